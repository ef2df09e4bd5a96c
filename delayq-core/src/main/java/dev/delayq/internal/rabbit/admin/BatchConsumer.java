package dev.delayq.internal.rabbit.admin;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.DefaultConsumer;
import com.rabbitmq.client.Envelope;
import com.rabbitmq.client.ShutdownSignalException;
import dev.delayq.internal.broker.Administration.Unacked;
import dev.delayq.internal.format.InboundMessage;
import dev.delayq.internal.support.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;

/** Consumes one batch of messages, and cancels. */
final class BatchConsumer extends DefaultConsumer {
  /** Nothing tells a consumer that its queue has run empty. */
  private static final Duration SILENCE_OF_AN_EMPTY_QUEUE = Duration.ofSeconds(2);

  private final List<Unacked> batch = new ArrayList<>();
  private boolean ended;

  BatchConsumer(Channel channel) {
    super(channel);
  }

  static Unacked unacked(Envelope envelope, BasicProperties properties, byte[] body) {
    return new Unacked(
        envelope.getDeliveryTag(),
        new InboundMessage(envelope.getRoutingKey(), properties, body, envelope.isRedeliver()));
  }

  /** The channel's prefetch must let no more than the wanted ones in. */
  List<Unacked> take(String queue, String tag, int wanted, Duration timeout) throws IOException {
    // A quorum queue can deliver once more after a cancel.
    getChannel().setDefaultConsumer(this);
    getChannel().basicConsume(queue, false, tag, this);
    // The broker requeues a delivery that a cancel overtakes, which would change its place.
    awaitWhileDelivering(() -> ended || batch.size() >= wanted, SILENCE_OF_AN_EMPTY_QUEUE);
    if (!awaitWhileDelivering(() -> ended, Duration.ZERO)) {
      getChannel().basicCancel(tag);
    }
    if (!awaitWhileDelivering(() -> ended, timeout)) {
      throw new IOException(new TimeoutException());
    }
    return takeBatch();
  }

  @Override
  public synchronized void handleDelivery(
      String tag, Envelope envelope, BasicProperties properties, byte[] body) {
    batch.add(unacked(envelope, properties, body));
    notifyAll();
  }

  @Override
  public void handleCancelOk(String tag) {
    end();
  }

  @Override
  public void handleCancel(String tag) {
    end();
  }

  @Override
  public void handleShutdownSignal(String tag, ShutdownSignalException signal) {
    end();
  }

  private synchronized void end() {
    ended = true;
    notifyAll();
  }

  /** The channel keeps this consumer, which must not keep the bodies. */
  private synchronized List<Unacked> takeBatch() {
    List<Unacked> taken = List.copyOf(batch);
    batch.clear();
    return taken;
  }

  /** Gives up after a time with no delivery. An interrupt is kept for after the batch. */
  private synchronized boolean awaitWhileDelivering(BooleanSupplier condition, Duration silence) {
    boolean interrupted = false;
    Deadline deadline = Deadline.after(silence);
    while (!condition.getAsBoolean() && !deadline.hasPassed()) {
      int before = batch.size();
      if (deadline.await(this, () -> batch.size() > before || condition.getAsBoolean())) {
        deadline = Deadline.after(silence);
      }
      interrupted |= Thread.interrupted();
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    return condition.getAsBoolean();
  }
}
