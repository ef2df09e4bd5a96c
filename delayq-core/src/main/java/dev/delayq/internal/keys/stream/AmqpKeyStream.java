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
import dev.delayq.internal.rabbit.declare.TopologyManager;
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

  private final RecoveringConnection connection;
  private final TopologyManager manager;
  private final Topology topology;
  private final KeyWriter writer;
  private final Duration publishTimeout;

  AmqpKeyStream(
      RecoveringConnection connection,
      TopologyManager manager,
      Topology topology,
      KeyWriter writer,
      Duration publishTimeout) {
    this.connection = connection;
    this.manager = manager;
    this.topology = topology;
    this.writer = writer;
    this.publishTimeout = publishTimeout;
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
    manager.declareNow(topology.toKeys().needs(), redeclare);
    AmqpConnection open = connection.await();
    String alarm = open.blockedBy();
    if (alarm != null) {
      throw new DelayQueueException(Reason.UNREACHABLE, "the broker has an alarm: " + alarm, null);
    }
    Subscription subscription = new Subscription(open, open.takeChannel());
    try {
      subscription.start(topology.settings().names().keys(), start);
      return subscription;
    } catch (IOException | RuntimeException failure) {
      subscription.close();
      if (AmqpErrors.replyCode(failure) == AMQP.PRECONDITION_FAILED) {
        // A stream is read from a replica on the same node, and this node has none. Try the next.
        open.abort(AmqpErrors.describe(failure));
      }
      throw failure;
    }
  }

  /** The prefetch bounds what it has received and not handed on. */
  private static final class Subscription implements Cursor {
    private final AmqpConnection connection;
    private final Channel channel;
    private final Deque<Delivery> received = new ArrayDeque<>();
    private @Nullable String whyEnded;
    private boolean isWoken;

    Subscription(AmqpConnection connection, Channel channel) {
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
    public synchronized void wake() {
      isWoken = true;
      notifyAll();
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
      Deadline.after(timeout).await(this, () -> isWoken || whyEnded != null || !received.isEmpty());
      isWoken = false;
      if (Thread.currentThread().isInterrupted()) {
        throw new DelayQueueException(
            Reason.INTERRUPTED, "Interrupted while reading the key stream", null);
      } else if (received.isEmpty() && whyEnded != null) {
        throw new IOException(whyEnded);
      }
      return received.poll();
    }

    private synchronized void receive(Delivery delivery) {
      if (whyEnded == null) {
        received.add(delivery);
        notifyAll();
      }
    }

    private synchronized void end(String why) {
      whyEnded = requireNonNullElse(whyEnded, why);
      notifyAll();
    }
  }
}
