package dev.delayq.inspect.doctor;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.delayq.inspect.broker.Binding;
import dev.delayq.inspect.broker.ExpectedTopology;
import dev.delayq.inspect.broker.Inventory;
import dev.delayq.inspect.broker.ManagementApi;
import dev.delayq.inspect.broker.PauseState;
import dev.delayq.inspect.broker.QueueCounts.Depth;
import dev.delayq.inspect.broker.Role;
import dev.delayq.inspect.support.Json;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * A snapshot of the virtual host's topology.
 *
 * @param queues those of the delay queue
 * @param otherQueues all others
 * @param exchangePolicies the policy of each exchange that has one
 */
record ActualTopology(
    Map<String, QueueInfo> queues,
    Map<String, QueueInfo> otherQueues,
    Map<String, JsonNode> exchanges,
    Map<String, JsonNode> exchangePolicies,
    Set<Binding> bindings,
    Map<String, JsonNode> operatorPolicies) {

  static ActualTopology read(ManagementApi api, ExpectedTopology expected) {
    Map<String, JsonNode> statistics = api.queueStatistics();
    Map<String, JsonNode> metadata = api.byName("queues", "?disable_stats=true");
    Map<String, QueueInfo> queues = new LinkedHashMap<>();
    Set<String> names = new LinkedHashSet<>(expected.roles().keySet());
    names.addAll(new TreeSet<>(metadata.keySet()));
    for (String name : names) {
      Role role = expected.roleOf(name);
      if (role != Role.OTHER && metadata.containsKey(name)) {
        JsonNode counts = statistics.getOrDefault(name, Json.object());
        queues.put(name, new QueueInfo(role, metadata.get(name), counts));
      }
    }
    Map<String, QueueInfo> others = new LinkedHashMap<>();
    metadata.forEach(
        (name, queue) ->
            others.put(
                name,
                new QueueInfo(Role.OTHER, queue, statistics.getOrDefault(name, Json.object()))));
    others.keySet().removeAll(queues.keySet());
    Map<String, JsonNode> exchanges =
        api.byName("exchanges", "?disable_stats=true&columns=name,policy,arguments");
    Map<String, JsonNode> policies = api.byName("policies", "");
    Map<String, JsonNode> exchangePolicies = new HashMap<>();
    exchanges.forEach(
        (name, exchange) ->
            exchangePolicies.computeIfAbsent(
                name, any -> policies.get(exchange.path("policy").asText())));
    return new ActualTopology(
        queues,
        others,
        exchanges,
        exchangePolicies,
        api.bindings(),
        api.byName("operator-policies", ""));
  }

  /** Tells whether any part exists. An expiring queue is known by its delivery limit. */
  boolean has(ExpectedTopology expected) {
    QueueInfo target = queues.get(expected.target());
    return expected.roles().get(expected.target()) == Role.EXPIRING
        ? target != null
            && target.argument("delivery-limit").asInt() == ExpectedTopology.EXPIRING_DELIVERY_LIMIT
        : expected.anyPartExists(exchanges::containsKey, queues::containsKey);
  }

  /** Every queue is bound to the default exchange, which does not count. */
  boolean isBound(QueueInfo queue) {
    return bindings.stream()
        .anyMatch(
            each ->
                !each.source().isEmpty()
                    && !each.toExchange()
                    && each.destination().equals(queue.name()));
  }

  /** An expiring queue has no markers. */
  PauseState pauses(String name) {
    Map<String, Depth> markers = new HashMap<>();
    queues.values().stream()
        .filter(queue -> queue.role() == Role.PAUSE_MARKER)
        .forEach(queue -> markers.put(queue.name(), Depth.of(queue.statistics())));
    return markers.isEmpty()
        ? PauseState.NONE
        : PauseState.of(name, markers.keySet(), queue -> requireNonNull(markers.get(queue)));
  }

  /** Tells whether the counts of the delay queue's own queues may be counts of packs. */
  boolean packs() {
    return queues.values().stream().anyMatch(queue -> queue.role() == Role.PACKS);
  }

  /**
   * Like {@link #packs()} for one queue, which if it is the client's has other delay queues' packs
   * too.
   */
  boolean mayHoldPacks(String queue, ExpectedTopology expected) {
    if (!queues.containsKey(queue)) {
      return false;
    }
    if (packs() || !expected.isShared(queue)) {
      return packs();
    }
    Map<String, JsonNode> all = new HashMap<>();
    Stream.of(queues, otherQueues)
        .forEach(some -> some.forEach((name, info) -> all.put(name, info.metadata())));
    return new Inventory(all, bindings).clientsWithPacks().contains(expected.client());
  }

  Optional<QueueInfo> anyQueue(String name) {
    return Optional.ofNullable(queues.getOrDefault(name, otherQueues.get(name)));
  }

  /** Leaves out those that cannot report any: it is a queue's leader that does. */
  long queuesWithoutStatistics(Predicate<String> leaderless) {
    return queues.values().stream()
        .filter(queue -> !queue.isDown() && !leaderless.test(queue.name()))
        .filter(
            queue ->
                !queue.hasEffectivePolicy() || (!queue.hasStatistics() && !queue.role().isStream()))
        .count();
  }
}
