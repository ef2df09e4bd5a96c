package dev.delayq.internal.rabbit;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Delivery;
import com.rabbitmq.client.ShutdownSignalException;
import dev.delayq.DelayQueueException;
import dev.delayq.internal.support.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads a stream on a channel of its own. The prefetch bounds what it has not yet handed on. */
public final class StreamSubscription implements AutoCloseable {
  private static final String OFFSET = "x-stream-offset";

  private final AmqpConnection connection;
  private final Channel channel;
  private final int prefetch;
  private final Runnable wake;
  private final Deque<Delivery> received = new ArrayDeque<>();
  private @Nullable String whyEnded;

  private StreamSubscription(AmqpConnection connection, int prefetch, Runnable wake)
      throws IOException {
    this.connection = connection;
    this.channel = connection.takeChannel();
    this.prefetch = prefetch;
    this.wake = wake;
  }

  /**
   * Subscribes from an offset, a {@code Date} or {@code "next"}.
   *
   * @param wake is run whenever there is more to poll
   */
  public static StreamSubscription start(
      AmqpConnection connection, String stream, Object start, int prefetch, Runnable wake)
      throws IOException {
    StreamSubscription subscription = new StreamSubscription(connection, prefetch, wake);
    try {
      subscription.channel.basicQos(prefetch);
      subscription.channel.basicConsume(
          stream,
          false,
          Map.of(OFFSET, start),
          (tag, delivery) -> subscription.receive(delivery),
          tag -> subscription.end("the stream was deleted, or its replica has stopped"),
          (tag, signal) -> subscription.end(AmqpErrors.describe(signal)));
      return subscription;
    } catch (IOException | RuntimeException failure) {
      subscription.close();
      throw failure;
    }
  }

  /**
   * A stream is read from a replica on the connection's node, and this is how it says it has none.
   */
  public static boolean isOnAnotherNode(Throwable failure) {
    return AmqpErrors.replyCode(failure) == AMQP.PRECONDITION_FAILED;
  }

  public static long offsetOf(Delivery delivery) {
    return ((Number) requireNonNull(delivery.getProperties().getHeaders().get(OFFSET))).longValue();
  }

  /** Returns null if nothing comes in time, and throws if nothing more will. */
  public @Nullable Delivery poll(Duration timeout) throws IOException {
    Delivery delivery = take(timeout);
    if (delivery != null
        && delivery.getEnvelope().getDeliveryTag() % Math.max(1, prefetch / 4) == 0) {
      try {
        channel.basicAck(delivery.getEnvelope().getDeliveryTag(), true);
      } catch (IOException | ShutdownSignalException gone) {
        end(AmqpErrors.describe(gone));
      }
    }
    return delivery;
  }

  @Override
  public void close() {
    end("the read was closed");
    connection.closeInBackground(channel);
  }

  private synchronized @Nullable Delivery take(Duration timeout) throws IOException {
    Deadline.after(timeout).await(this, () -> whyEnded != null || !received.isEmpty());
    if (Thread.currentThread().isInterrupted()) {
      throw new DelayQueueException(
          DelayQueueException.Reason.INTERRUPTED, "Interrupted while reading a stream", null);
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
    wake.run();
  }

  private void end(String why) {
    synchronized (this) {
      whyEnded = requireNonNullElse(whyEnded, why);
      notifyAll();
    }
    wake.run();
  }
}
