package dev.delayq.internal.keys.stream;

import static java.util.Objects.requireNonNull;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Delivery;
import com.rabbitmq.client.ShutdownSignalException;
import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.internal.rabbit.AmqpConnection;
import dev.delayq.internal.rabbit.AmqpErrors;
import java.io.IOException;
import java.util.Date;
import java.util.Map;
import java.util.OptionalLong;

/** Feeds a {@link KeyStreamRead} as an AMQP consumer of the key stream. */
final class KeyStreamConsumer {
  private static final int PREFETCH = 200;
  private static final int ACKNOWLEDGE_EVERY = 50;
  private static final String OFFSET = "x-stream-offset";

  private final Channel channel;
  private final KeyStreamRead<?> read;

  private KeyStreamConsumer(Channel channel, KeyStreamRead<?> read) {
    this.channel = channel;
    this.read = read;
  }

  /** Returns the action that unsubscribes. */
  static Runnable subscribe(AmqpConnection connection, String stream, KeyStreamRead<?> read)
      throws IOException {
    String alarm = connection.blockedBy();
    if (alarm != null) {
      throw new DelayQueueException(Reason.UNREACHABLE, "the broker has an alarm: " + alarm, null);
    }
    Channel channel = connection.takeChannel();
    KeyStreamConsumer consumer = new KeyStreamConsumer(channel, read);
    try {
      channel.basicQos(PREFETCH);
      channel.basicConsume(
          stream,
          false,
          Map.of(OFFSET, startOf(read)),
          (tag, delivery) -> consumer.take(delivery),
          // The broker cancels the consumers of a stream that is deleted.
          tag -> read.discard(),
          (tag, signal) -> read.end());
      return () -> connection.closeInBackground(channel);
    } catch (IOException | RuntimeException failure) {
      connection.closeInBackground(channel);
      if (AmqpErrors.replyCode(failure) == AMQP.PRECONDITION_FAILED) {
        // A stream is read from a replica on the same node, and this node has none. Try the next.
        connection.abort(AmqpErrors.describe(failure));
      }
      throw failure;
    }
  }

  @SuppressWarnings("JavaUtilDate") // AMQP timestamps are Dates.
  private static Object startOf(KeyStreamRead<?> read) {
    OptionalLong offset = read.offset();
    if (offset.isPresent()) {
      return offset.getAsLong();
    }
    return read.from() == KeyStreamRead.FROM_THE_START ? "first" : new Date(read.from());
  }

  private void take(Delivery delivery) {
    long tag = delivery.getEnvelope().getDeliveryTag();
    Number offset = (Number) requireNonNull(delivery.getProperties().getHeaders().get(OFFSET));
    try {
      if (read.take(offset.longValue(), delivery.getBody()) && tag % ACKNOWLEDGE_EVERY == 0) {
        channel.basicAck(tag, true);
      }
    } catch (IOException | ShutdownSignalException gone) {
      read.end();
    }
  }
}
