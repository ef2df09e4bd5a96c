package dev.delayq.internal.rabbit.declare;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.GetResponse;
import dev.delayq.internal.broker.Timeouts;
import dev.delayq.internal.format.HeaderNames;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Finds out, in a scratch queue, whether a node holds messages and how its clock compares with
 * ours. It publishes four with different delivery times, and looks which are ready.
 */
final class NativeDelayProbe {
  static final Duration CLOCK_MARGIN = Duration.ofSeconds(2);

  private static final Duration FAR = Duration.ofDays(365);
  private static final int MESSAGES = 4;

  enum Result {
    HOLDS,
    HOLDS_WITH_CLOCK_BEHIND,
    HOLDS_WITH_CLOCK_AHEAD,
    DELIVERS_AT_ONCE,
    /** A policy interfered, or another client that took the same queue. */
    UNCLEAR
  }

  private NativeDelayProbe() {}

  /** The queue must exist. */
  static Result run(Channel channel, String queue, Clock clock)
      throws IOException, InterruptedException, TimeoutException {
    String firstId = UUID.randomUUID().toString();
    String farId = UUID.randomUUID().toString();
    channel.confirmSelect();
    long start = clock.millis();
    publish(channel, queue, firstId, null);
    publish(channel, queue, "past", start - CLOCK_MARGIN.toMillis());
    publish(channel, queue, "soon", start + CLOCK_MARGIN.toMillis());
    publish(channel, queue, farId, start + FAR.toMillis());
    if (!channel.waitForConfirms(Timeouts.DEFAULT.request().toMillis())) {
      return Result.UNCLEAR;
    }
    GetResponse first = channel.basicGet(queue, true);
    long elapsed = clock.millis() - start;
    if (first == null) {
      return Result.UNCLEAR;
    }
    // While our first message heads the queue, nobody has taken any of the others.
    if (firstId.equals(first.getProps().getMessageId()) && first.getMessageCount() < MESSAGES - 1) {
      return switch (first.getMessageCount()) {
        case 0 -> Result.HOLDS_WITH_CLOCK_BEHIND;
        case 1 -> Result.HOLDS;
        // A slow probe lets "soon" fall due by itself.
        default ->
            elapsed < CLOCK_MARGIN.toMillis() / 2 ? Result.HOLDS_WITH_CLOCK_AHEAD : Result.HOLDS;
      };
    }
    return nextIds(channel, queue).contains(farId) ? Result.DELIVERS_AT_ONCE : Result.UNCLEAR;
  }

  private static void publish(Channel channel, String queue, String id, @Nullable Long deliveryTime)
      throws IOException {
    Map<String, Object> headers =
        deliveryTime == null ? Map.of() : Map.of(HeaderNames.NATIVE_DELIVERY_TIME, deliveryTime);
    channel.basicPublish(
        "",
        queue,
        new BasicProperties.Builder().messageId(id).headers(headers).build(),
        new byte[0]);
  }

  private static List<String> nextIds(Channel channel, String queue) throws IOException {
    List<String> ids = new ArrayList<>();
    for (int i = 1; i < MESSAGES; i++) {
      GetResponse next = channel.basicGet(queue, true);
      if (next != null) {
        ids.add(next.getProps().getMessageId());
      }
    }
    return ids;
  }
}
