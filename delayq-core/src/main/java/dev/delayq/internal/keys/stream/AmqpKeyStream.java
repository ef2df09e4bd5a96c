package dev.delayq.internal.keys.stream;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.rabbitmq.client.AMQP;
import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.internal.format.FieldTables;
import dev.delayq.internal.format.HeaderNames;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.layout.Topology;
import dev.delayq.internal.rabbit.AmqpConnection;
import dev.delayq.internal.rabbit.AmqpErrors;
import dev.delayq.internal.rabbit.RecoveringConnection;
import dev.delayq.internal.rabbit.StreamSubscription;
import dev.delayq.internal.support.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.Date;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The key stream over AMQP 0-9-1. */
final class AmqpKeyStream implements KeyStream {
  private static final int PREFETCH = 200;

  private static final Duration MARK_TIMEOUT = Duration.ofSeconds(3);

  private final StreamKeyLog.Shared shared;
  private final Topology topology;
  private final KeyWriter writer;
  private final Duration publishTimeout;
  private final Runnable wake;

  /** Null unless the node of the client's connection has had no replica of this stream. */
  private @Nullable RecoveringConnection ownConnection;

  private boolean closed;

  AmqpKeyStream(
      StreamKeyLog.Shared shared,
      Topology topology,
      KeyWriter writer,
      Duration publishTimeout,
      Runnable wake) {
    this.shared = shared;
    this.topology = topology;
    this.writer = writer;
    this.publishTimeout = publishTimeout;
    this.wake = wake;
  }

  synchronized void close() {
    closed = true;
    if (ownConnection != null) {
      ownConnection.close(Deadline.after(Duration.ofMillis(200)));
    }
  }

  @Override
  public Cursor from(long offset) throws IOException {
    return open(offset);
  }

  @Override
  @SuppressWarnings("JavaUtilDate") // AMQP timestamps are Dates.
  public Cursor since(long epochSecond) throws IOException {
    return open(new Date(SECONDS.toMillis(epochSecond)));
  }

  @Override
  public Cursor fromTheEnd() throws IOException {
    return open("next");
  }

  @Override
  public Mark mark() {
    return writer.mark(Deadline.after(MARK_TIMEOUT));
  }

  @Override
  public void append(KeyRecord.Fact fact) {
    var unused = writer.append(fact, Deadline.after(publishTimeout));
  }

  @Override
  public CompletableFuture<?> append(byte[] part, @Nullable String pointer) {
    return writer.publish(part, pointer, Deadline.after(publishTimeout));
  }

  @Override
  public void pointTo(@Nullable String pointer) {
    writer.pointTo(pointer);
  }

  private Cursor open(Object start) throws IOException {
    try {
      return subscribe(start, false);
    } catch (IOException failure) {
      if (AmqpErrors.replyCode(failure) != AMQP.NOT_FOUND) {
        throw failure;
      }
      return subscribe(start, true);
    }
  }

  private Cursor subscribe(Object start, boolean redeclare) throws IOException {
    shared.manager().declareNow(topology.toKeys().needs(), redeclare);
    AmqpConnection open = connection().await();
    String alarm = open.blockedBy();
    if (alarm != null) {
      throw new DelayQueueException(Reason.UNREACHABLE, "the broker has an alarm: " + alarm, null);
    }
    try {
      return new Read(
          StreamSubscription.start(open, topology.settings().names().keys(), start, PREFETCH, wake),
          wake);
    } catch (IOException | RuntimeException failure) {
      if (StreamSubscription.isOnAnotherNode(failure)) {
        tryNextNode(open, AmqpErrors.describe(failure));
      }
      throw failure;
    }
  }

  private synchronized RecoveringConnection connection() {
    return requireNonNullElse(ownConnection, shared.connection());
  }

  /** A stream is read from a replica on the same node. Other streams keep their connection. */
  private synchronized void tryNextNode(AmqpConnection tried, String why) {
    if (ownConnection == null && !closed) {
      ownConnection = shared.connections().openUnwatched(topology.settings().names().keys());
    } else if (!tried.equals(shared.connection().current())) {
      tried.abort(why);
    }
  }

  private record Read(StreamSubscription subscription, Runnable onNews) implements Cursor {
    @Override
    public @Nullable Batch poll(Duration timeout) throws IOException {
      var delivery = subscription.poll(timeout);
      return delivery == null
          ? null
          : new Batch(
              StreamSubscription.offsetOf(delivery),
              delivery.getBody(),
              FieldTables.text(delivery.getProperties().getHeaders().get(HeaderNames.SNAPSHOT)));
    }

    @Override
    public void wake() {
      onNews.run();
    }

    @Override
    public void close() {
      subscription.close();
    }
  }
}
