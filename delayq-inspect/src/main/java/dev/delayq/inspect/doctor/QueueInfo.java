package dev.delayq.inspect.doctor;

import com.fasterxml.jackson.databind.JsonNode;
import dev.delayq.inspect.broker.QueueState;
import dev.delayq.inspect.broker.Role;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Stream;

/**
 * What the management API says of one queue.
 *
 * @param metadata its arguments, state and members, which are up to date
 * @param statistics its counts, which are some seconds old, and empty while it is new or down
 */
record QueueInfo(Role role, JsonNode metadata, JsonNode statistics) {
  private static final String POLICY = "effective_policy_definition";

  String name() {
    return metadata.path("name").asText();
  }

  JsonNode argument(String name) {
    return metadata.path("arguments").path("x-" + name);
  }

  /** Reads the effective policy, which merges the policy and the operator policy. */
  JsonNode policyValue(String key) {
    return policySource().path(POLICY).path(key);
  }

  JsonNode argumentOrPolicy(String key) {
    return argument(key).isMissingNode() ? policyValue(key) : argument(key);
  }

  boolean isQuorum() {
    return metadata.path("type").asText().equals("quorum");
  }

  /** For a quorum queue's overflow, unlike its dead-letter settings, a policy wins. */
  boolean rejectsPublish() {
    return isQuorum()
        ? policyValue("overflow").asText(argument("overflow").asText()).equals("reject-publish")
        : argumentOrPolicy("overflow").asText().startsWith("reject-publish");
  }

  boolean delaysRequeues() {
    return !policyValue("delayed-retry-type").asText("disabled").equals("disabled");
  }

  /** Of an argument and a policy, the lower limit wins. */
  OptionalLong limit(String key) {
    return Stream.of(argument(key), policyValue(key))
        .filter(JsonNode::isNumber)
        .mapToLong(JsonNode::asLong)
        .min();
  }

  long count(String statistic) {
    return statistics.path(statistic).asLong();
  }

  boolean isTarget() {
    return role == Role.TARGET || role == Role.USER_TARGET || role == Role.EXPIRING;
  }

  boolean isConsumed() {
    return isTarget()
        || role == Role.PARKED
        || role == Role.SUSPECTS
        || role == Role.PARTITION
        || role == Role.PACKS
        || role == Role.STRAYS;
  }

  List<String> offlineNodes() {
    List<String> online = nodes("online");
    return nodes("members").stream().filter(node -> !online.contains(node)).toList();
  }

  boolean hasMajorityOnline() {
    return nodes("online").size() > nodes("members").size() / 2;
  }

  List<String> nodes(String field) {
    return metadata.path(field).valueStream().map(JsonNode::asText).sorted().toList();
  }

  String policy() {
    return policySource().path("policy").asText("");
  }

  String operatorPolicy() {
    return policySource().path("operator_policy").asText("");
  }

  boolean hasEffectivePolicy() {
    return policySource().has(POLICY);
  }

  boolean hasStatistics() {
    return statistics.has("consumers");
  }

  boolean isDown() {
    return QueueState.isDown(metadata.path("state").asText());
  }

  /** Counts the messages that have expired and that the next queue has not confirmed. */
  long messagesDlx() {
    return statistics.path("messages_dlx").asLong();
  }

  /** RabbitMQ 3.13 reports policies only in the statistics. */
  private JsonNode policySource() {
    return metadata.has(POLICY) ? metadata : statistics;
  }
}
