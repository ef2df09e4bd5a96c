package dev.delayq.inspect.broker;

import com.fasterxml.jackson.databind.JsonNode;
import dev.delayq.DelayQueueException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How many of a queue's messages are with consumers, which AMQP does not tell.
 *
 * @param messages null if unknown
 * @param whyUnknown empty if the count is known, or the API was not asked
 */
record UnackedCount(@Nullable Long messages, String whyUnknown) {
  static final UnackedCount NOT_ASKED = unknown("");

  private static final Duration TIMEOUT = Duration.ofSeconds(2);

  private static UnackedCount unknown(String why) {
    return new UnackedCount(null, why);
  }

  /** A queue that is down keeps its last statistics, and one that never had a leader has none. */
  static UnackedCount of(JsonNode queue) {
    JsonNode count = queue.path("messages_unacknowledged");
    if (QueueState.isDown(queue.path("state").asText())) {
      return unknown("The target queue is down.");
    }
    return count.isIntegralNumber()
        ? new UnackedCount(count.asLong(), "")
        : unknown(
            "The target queue has no statistics. It is new or has no leader, or the broker's"
                + " metrics collector is off.");
  }

  /** Adds the partitions, from which a consumer with group limits takes its messages. */
  static UnackedCount read(ManagementApi api, String target, List<String> partitions) {
    UnackedCount ofTarget = read(api, target);
    Long total = ofTarget.messages();
    if (total == null) {
      return ofTarget;
    }
    for (String partition : partitions) {
      Long more = read(api, partition).messages();
      if (more == null) {
        return unknown("The partition \"" + partition + "\" is down or has no statistics.");
      }
      total += more;
    }
    return new UnackedCount(total, "");
  }

  static UnackedCount read(ManagementApi api, String queue) {
    try {
      return of(api.queue(queue, "state,messages_unacknowledged", TIMEOUT));
    } catch (DelayQueueException failure) {
      return unknown(String.valueOf(failure.getMessage()));
    }
  }
}
