package dev.delayq.internal.keys.stream;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Delivery;
import com.rabbitmq.client.ShutdownSignalException;
import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.internal.format.FieldTables;
import dev.delayq.internal.format.HeaderNames;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.layout.Topology;
import dev.delayq.internal.rabbit.AmqpConnection;
import dev.delayq.internal.rabbit.AmqpErrors;
import dev.delayq.internal.rabbit.RecoveringConnection;
import dev.delayq.internal.support.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Date;
import java.util.Deque;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The key stream over AMQP 0-9-1. */
final class AmqpKeyStream implements KeyStream {
  private static final int PREFETCH = 200;
  private static final int ACKNOWLEDGE_EVERY = 50;
  private static final String OFFSET = "x-stream-offset";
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
    Subscription subscription = new Subscription(open, open.takeChannel(), wake);
    try {
      subscription.start(topology.settings().names().keys(), start);
      return subscription;
    } catch (IOException | RuntimeException failure) {
      subscription.close();
      if (AmqpErrors.replyCode(failure) == AMQP.PRECONDITION_FAILED) {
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

  /** The prefetch bounds what it has received and not handed on. */
  private static final class Subscription implements Cursor {
    private final AmqpConnection connection;
    private final Channel channel;
    private final Runnable wake;
    private final Deque<Delivery> received = new ArrayDeque<>();
    private @Nullable String whyEnded;

    Subscription(AmqpConnection connection, Channel channel, Runnable wake) {
      this.wake = wake;
      this.connection = connection;
      this.channel = channel;
    }

    void start(String stream, Object start) throws IOException {
      channel.basicQos(PREFETCH);
      channel.basicConsume(
          stream,
          false,
          Map.of(OFFSET, start),
          (tag, delivery) -> receive(delivery),
          tag -> end("the stream was deleted, or its replica has stopped"),
          (tag, signal) -> end(AmqpErrors.describe(signal)));
    }

    @Override
    public @Nullable Batch poll(Duration timeout) throws IOException {
      var delivery = take(timeout);
      if (delivery == null) {
        return null;
      }
      long tag = delivery.getEnvelope().getDeliveryTag();
      if (tag % ACKNOWLEDGE_EVERY == 0) {
        acknowledge(tag);
      }
      Map<String, Object> headers = delivery.getProperties().getHeaders();
      return new Batch(
          ((Number) requireNonNull(headers.get(OFFSET))).longValue(),
          delivery.getBody(),
          FieldTables.text(headers.get(HeaderNames.SNAPSHOT)));
    }

    @Override
    public void wake() {
      wake.run();
    }

    @Override
    public void close() {
      end("the read was closed");
      connection.closeInBackground(channel);
    }

    private void acknowledge(long tag) {
      try {
        channel.basicAck(tag, true);
      } catch (IOException | ShutdownSignalException gone) {
        end(AmqpErrors.describe(gone));
      }
    }

    private synchronized @Nullable Delivery take(Duration timeout) throws IOException {
      Deadline.after(timeout).await(this, () -> whyEnded != null || !received.isEmpty());

      if (Thread.currentThread().isInterrupted()) {
        throw new DelayQueueException(
            Reason.INTERRUPTED, "Interrupted while reading the key stream", null);
      } else if (received.isEmpty() && whyEnded != null) {
        throw new IOException(whyEnded);
      }
      return received.poll();
    }

    private void receive(Delivery delivery) {
      synchronized (this) {
        if (whyEnded == null) {
          received.add(delivery);
          notifyAll();
        }
      }
      wake();
    }

    private void end(String why) {
      synchronized (this) {
        whyEnded = requireNonNullElse(whyEnded, why);
        notifyAll();
      }
      wake();
    }
  }
}
