package dev.delayq.inspect.doctor;

import com.fasterxml.jackson.databind.JsonNode;
import dev.delayq.inspect.doctor.Finding.Code;
import dev.delayq.inspect.doctor.Finding.Severity;
import dev.delayq.inspect.support.DelayText;
import dev.delayq.inspect.support.Text;
import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;

/**
 * Finds consumers that hold messages and acknowledge none. It watches each consumer's channel, so
 * that a healthy consumer cannot hide a stalled one, or the whole queue if it may see no channel.
 */
final class ConsumerCheck {
  /** Stands in for a channel's name when the counts are those of the whole queue. */
  static final String WHOLE_QUEUE = "";

  /** Counts can stand still for 10 s merely because the broker has not refreshed them. */
  static final Duration SHORTEST_WATCH = Duration.ofSeconds(15);

  private record Counts(long unacked, long acks) {
    static Counts of(JsonNode statistics) {
      return new Counts(
          statistics.path("messages_unacknowledged").asLong(),
          statistics.at("/message_stats/ack").asLong());
    }
  }

  private final Map<String, Counts> suspects = new TreeMap<>();
  private boolean acksUncounted;

  /** Takes the statistics of each channel, by name. */
  ConsumerCheck(Map<String, JsonNode> channels) {
    channels.forEach(
        (channel, statistics) -> {
          Counts counts = Counts.of(statistics);
          if (counts.unacked() > 0 && !statistics.path("message_stats").has("ack")) {
            acksUncounted = true;
          } else if (counts.unacked() > 0
              && statistics.at("/message_stats/ack_details/rate").asDouble() <= 0) {
            suspects.put(channel, counts);
          }
        });
  }

  boolean anySuspect() {
    return !suspects.isEmpty();
  }

  /** True if a consumer holds messages and the broker keeps no count of its acknowledgements. */
  boolean acksUncounted() {
    return acksUncounted;
  }

  void observe(Map<String, JsonNode> channels) {
    suspects.keySet().retainAll(channels.keySet());
    channels.forEach(
        (channel, statistics) -> {
          Counts now = Counts.of(statistics);
          suspects.computeIfPresent(
              channel,
              (name, last) ->
                  now.acks() == last.acks() && now.unacked() >= last.unacked() ? now : null);
        });
  }

  void report(String queue, long ready, boolean packs, Duration watched, Findings findings) {
    suspects.forEach(
        (channel, counts) ->
            findings.add(
                // One message with none behind it is what a slow handler looks like.
                counts.unacked() > 1 || ready > 0 ? Severity.WARNING : Severity.NOTE,
                Code.CONSUMER_STALLED,
                queue,
                "%s holds %s, and acknowledged none in %s."
                    .formatted(
                        channel.equals(WHOLE_QUEUE)
                            ? "A consumer"
                            : "The consumer on channel \"" + channel + "\"",
                        Text.messages(counts.unacked(), packs),
                        DelayText.format(watched)),
                "Its handlers hang, or it cannot publish a retry: see the application's health()"
                    + " and a thread dump. Restarting the application returns the messages to the"
                    + " queue. If a handler may take this long, give a longer --observe. If a node"
                    + " of a cluster has died and no application holds them, restart the node of"
                    + " the queue's leader."));
  }
}
