package dev.delayq.inspect.doctor;

import com.fasterxml.jackson.databind.JsonNode;
import dev.delayq.inspect.broker.BrokerVersion;
import dev.delayq.inspect.broker.ExpectedTopology;
import dev.delayq.inspect.broker.Role;
import dev.delayq.inspect.doctor.Finding.Code;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;

/** Tells whether the native delay is in use, and finds nodes that lack it. */
record NativeDelayChecks(ExpectedTopology expected, ActualTopology actual) {

  /** A delayed-retry policy, which RabbitMQ 4.3 has too, fills the same count as the delay. */
  boolean isInUse(Supplier<String> brokerVersion) {
    QueueInfo target = actual.queues().get(expected.target());
    return actual.queues().containsKey(expected.holdingQueue())
        || (target != null
            && target.role() == Role.TARGET
            && target.count("messages_delayed") > 0
            && !target.delaysRequeues()
            && BrokerVersion.hasNativeDelay(brokerVersion.get()));
  }

  boolean hasWaitQueues() {
    return actual.queues().values().stream()
        .anyMatch(
            queue -> queue.role() == Role.WAIT && !queue.name().equals(expected.holdingQueue()));
  }

  /**
   * Returns what could not be checked.
   *
   * @param nodes empty if the user may not list them
   * @param answering the version of the node that the API runs on, which any user may read
   */
  static Optional<String> checkNodes(
      Map<String, JsonNode> nodes, String answering, Findings findings) {
    Map<String, String> versions = new TreeMap<>();
    nodes.forEach((name, node) -> versions.put(name, versionOf(node)));
    versions.values().removeIf(String::isEmpty);
    boolean allKnown = !nodes.isEmpty() && versions.size() == nodes.size();
    if (!allKnown && !versions.containsValue(answering)) {
      versions.put("the management API's node", answering);
    }
    versions.forEach(
        (node, version) -> {
          if (!BrokerVersion.hasNativeDelay(version)) {
            findings.error(
                Code.NODE_TOO_OLD,
                node,
                "A node runs RabbitMQ %s, which has no native delay, so clients that use it refuse"
                        .formatted(version)
                    + " to publish there.",
                "Upgrade every node to 4.4 or later. Until then, leave nativeDelay() out of the"
                    + " application to use wait queues.");
          }
        });
    return allKnown
        ? Optional.empty()
        : Optional.of(
            "that every node has the native delay. That takes the monitoring tag, and statistics"
                + " from every node.");
  }

  /** Older releases give it only among the node's applications. Empty without statistics. */
  private static String versionOf(JsonNode node) {
    return node.path("applications")
        .valueStream()
        .filter(application -> application.path("name").asText().equals("rabbit"))
        .map(application -> application.path("version").asText())
        .findAny()
        .filter(any -> !node.has("rabbitmq_version"))
        .orElse(node.path("rabbitmq_version").asText());
  }
}
