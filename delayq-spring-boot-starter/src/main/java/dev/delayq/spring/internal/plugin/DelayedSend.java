package dev.delayq.spring.internal.plugin;

import com.rabbitmq.client.AMQP.BasicProperties;
import dev.delayq.DelayQueue;
import dev.delayq.Message;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A send that asks to wait.
 *
 * @param dueAt its delivery time, or null if it waits for its {@code x-delay}
 */
record DelayedSend(Message message, @Nullable Instant dueAt) {
  static final String DELAY = "x-delay";
  static final String DELIVERY_TIME = "x-opt-delivery-time";

  static boolean hasHeader(@Nullable Map<String, Object> headers) {
    return headers != null && (headers.get(DELAY) != null || headers.get(DELIVERY_TIME) != null);
  }

  /**
   * Is empty for a message that is due now. Of a delay and a delivery time the later counts, since
   * a received message that is sent again still has the one that it waited for.
   */
  static Optional<DelayedSend> of(
      String routingKey, @Nullable BasicProperties properties, @Nullable Object body) {
    if (properties == null || !hasHeader(properties.getHeaders())) {
      return Optional.empty();
    }
    Map<String, Object> headers = new HashMap<>(properties.getHeaders());
    Duration delay = delayOf(headers.get(DELAY));
    Instant time = timeOf(headers.get(DELIVERY_TIME));
    boolean byTime = time.isAfter(Instant.now().plus(delay));
    if (!byTime && delay.isZero()) {
      return Optional.empty();
    }
    if (body != null && !(body instanceof byte[])) {
      throw new IllegalArgumentException("delayq cannot delay a ByteBuffer; publish a byte[]");
    }
    if (properties.getExpiration() != null) {
      // The queue would refuse it too, but in a transaction only at the commit.
      throw new IllegalArgumentException(
          "A delayed message cannot have an Expiration; give the destination queue a TTL");
    }
    headers.remove(byTime ? DELAY : DELIVERY_TIME);
    Message message = Message.from(properties.builder().headers(headers).build(), (byte[]) body);
    return Optional.of(new DelayedSend(message.withRoutingKey(routingKey), byTime ? time : null));
  }

  void scheduleOn(DelayQueue queue) {
    if (dueAt == null) {
      queue.schedule(message);
    } else {
      queue.scheduleAt(message, dueAt);
    }
  }

  private static Duration delayOf(@Nullable Object header) {
    return header == null
        ? Duration.ZERO
        : Message.of("").withHeader(DELAY, header).delayHeader().orElseThrow();
  }

  private static Instant timeOf(@Nullable Object header) {
    if (header == null) {
      return Instant.EPOCH;
    }
    if (header instanceof Long millis) {
      return Instant.ofEpochMilli(millis);
    }
    throw new IllegalArgumentException(
        "%s is a %s; it must be a Long of epoch milliseconds, as setDeliveryTime makes it"
            .formatted(DELIVERY_TIME, header.getClass().getSimpleName()));
  }
}
