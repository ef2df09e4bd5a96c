package dev.delayq.inspect.doctor;

import com.fasterxml.jackson.databind.JsonNode;
import dev.delayq.inspect.broker.ExpectedTopology;
import dev.delayq.inspect.broker.Role;
import dev.delayq.inspect.doctor.Finding.Code;
import dev.delayq.inspect.support.Text;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/** Finds strays that stay. They circle in their queue, so it is suspect until it is seen empty. */
final class StrayCheck {
  private final Map<String, JsonNode> suspects = new HashMap<>();

  private final Set<String> exchanges;

  StrayCheck(ActualTopology actual) {
    this.exchanges = actual.exchanges().keySet();
    actual.queues().values().stream()
        .filter(queue -> queue.role() == Role.STRAYS && count(queue.statistics()) > 0)
        .forEach(queue -> suspects.put(queue.name(), queue.statistics()));
  }

  boolean anySuspect() {
    return !suspects.isEmpty();
  }

  void observe(Map<String, JsonNode> statistics) {
    suspects.replaceAll(statistics::getOrDefault);
    suspects.values().removeIf(queue -> count(queue) == 0);
  }

  void report(Predicate<String> packs, Findings findings) {
    suspects.forEach(
        (name, queue) -> {
          boolean isConsumed = queue.path("consumers").asLong() > 0;
          boolean mayBeDropped = isConsumed && ExpectedTopology.hasDeletedQueue(name, exchanges);
          String remedy =
              isConsumed
                  ? "The client cannot repair their route; its health() and its log say why. If it"
                      + " may not declare, import the output of 'delayq definitions' for all its"
                      + " queues."
                  : "Start an instance of the client that opens one of its queues, and it sends"
                      + " them on.";
          findings.add(
              Finding.Severity.errorIf(!mayBeDropped),
              Code.STRAYS_STAY,
              name,
              "The client has %s whose next queue is missing, of any of its delay queues."
                  .formatted(Text.messages(count(queue), packs.test(name))),
              mayBeDropped
                  ? "Look again in a minute: those of a deleted delay queue are dropped after 30s."
                      + " If they stay: "
                      + remedy
                  : remedy);
        });
  }

  private static long count(JsonNode queue) {
    return queue.path("messages_ready").asLong() + queue.path("messages_unacknowledged").asLong();
  }
}
