package dev.delayq.inspect.broker;

import com.fasterxml.jackson.databind.JsonNode;
import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.internal.format.ResourceNames;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * How many messages wait by the native delay. AMQP counts them as zero, and the management API
 * keeps them out of its ready, unacknowledged and dead-lettering counts.
 *
 * @param applies false if the broker has no native delay and the user did not ask for it
 * @param messages null if unknown
 * @param whyUnknown empty if the count is known
 */
public record DelayedCount(boolean applies, @Nullable Long messages, String whyUnknown) {
  public static final DelayedCount NOT_APPLICABLE = new DelayedCount(false, 0L, "");

  private static final Duration TIMEOUT = Duration.ofSeconds(4);

  static DelayedCount unknown(String why) {
    return new DelayedCount(
        true, null, "Only the management API counts natively delayed messages. " + why);
  }

  /** Adds up the holding queue and delayq's own target. A queue that is absent has no entry. */
  public static DelayedCount of(
      String name, boolean ownsTarget, Function<String, Optional<JsonNode>> statistics) {
    String holding = new ResourceNames(name).holding();
    long total = 0;
    for (String holder : ownsTarget ? List.of(holding, name) : List.of(holding)) {
      JsonNode queue = statistics.apply(holder).orElse(null);
      if (queue == null || !queue.path("type").asText("quorum").equals("quorum")) {
        continue;
      } else if (QueueState.isDown(queue.path("state").asText())) {
        return unknown("Queue \"" + holder + "\" is down; see 'delayq doctor'.");
      } else if (!queue.has("messages_delayed") && !queue.has("messages_dlx")) {
        // A queue reports both together, or before RabbitMQ 4.3 the second alone.
        return unknown(
            "It has no statistics of queue \"%s\". Try again in 10s if the queue is new;"
                    .formatted(holder)
                + " otherwise it has no leader, or the broker's statistics are off.");
      }
      total += queue.path("messages_delayed").asLong();
    }
    return new DelayedCount(true, total, "");
  }

  static DelayedCount read(ManagementApi api, String name, boolean ownsTarget) {
    return of(name, ownsTarget, queue -> statistics(api, queue));
  }

  private static Optional<JsonNode> statistics(ManagementApi api, String queue) {
    try {
      return Optional.of(api.queue(queue, "type,state,messages_delayed,messages_dlx", TIMEOUT));
    } catch (DelayQueueException failure) {
      if (failure.reason() != Reason.NOT_FOUND) {
        throw failure;
      }
      return Optional.empty();
    }
  }
}
