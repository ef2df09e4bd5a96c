package dev.delayq.inspect.doctor;

import com.fasterxml.jackson.databind.JsonNode;
import dev.delayq.inspect.broker.Binding;
import dev.delayq.inspect.broker.ExpectedTopology;
import dev.delayq.inspect.support.Text;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Finds what stops a queue's dead letters. Their headers and routing keys cannot be seen, so it
 * follows every binding from the dead-letter exchange, and names each queue that would refuse.
 */
record NextHops(
    ExpectedTopology expected,
    ActualTopology actual,
    boolean nativeDelay,
    Set<String> missingQueues,
    List<Binding> missingBindings) {

  /** A quorum queue that was full refuses messages until it is down to this share of its limit. */
  private static final double ACCEPTS_AGAIN = 0.8;

  /** Lists the queues that exist and that this one can dead-letter to. */
  List<QueueInfo> queuesAfter(QueueInfo holder) {
    return queueNamesAfter(holder).stream()
        .flatMap(name -> actual.anyQueue(name).stream())
        .toList();
  }

  /** Maps each queue, exchange or binding at fault to a sentence that says why. */
  Map<String, String> refusals(QueueInfo holder, Predicate<String> leaderless) {
    Map<String, String> refusals = new TreeMap<>();
    for (String name : queueNamesAfter(holder)) {
      actual
          .anyQueue(name)
          .map(queue -> fault(queue, leaderless))
          .orElse(Optional.of("is missing"))
          .ifPresent(fault -> refusals.put(name, "Queue \"" + name + "\" " + fault + "."));
    }
    Set<String> exchanges = exchangesAfter(holder);
    for (String name : exchanges) {
      if (!actual.exchanges().containsKey(name)) {
        refusals.put(name, "Exchange \"" + name + "\" is missing.");
      }
    }
    for (Binding binding : missingBindings) {
      if (exchanges.contains(binding.source())) {
        String name = binding.source() + " -> " + binding.destination();
        refusals.put(name, "The binding " + name + " is missing.");
      }
    }
    return refusals;
  }

  private Set<String> queueNamesAfter(QueueInfo holder) {
    Set<String> exchanges = exchangesAfter(holder);
    Set<String> queues = new TreeSet<>();
    JsonNode routingKey = holder.argumentOrPolicy("dead-letter-routing-key");
    if (exchanges.isEmpty() && routingKey.isTextual()) {
      queues.add(routingKey.asText());
    }
    // A deleted queue takes its bindings with it, so only the expected ones lead to it.
    Stream.concat(
            actual.bindings().stream(),
            expected.bindings().stream().filter(each -> missingQueues.contains(each.destination())))
        .filter(binding -> !binding.toExchange() && exchanges.contains(binding.source()))
        .forEach(binding -> queues.add(binding.destination()));
    return queues;
  }

  /** Empty for the default exchange. Exchanges may be bound in a circle. */
  private Set<String> exchangesAfter(QueueInfo holder) {
    Set<String> seen = new HashSet<>();
    Deque<String> next =
        new ArrayDeque<>(List.of(holder.argumentOrPolicy("dead-letter-exchange").asText()));
    while (!next.isEmpty()) {
      String exchange = next.remove();
      if (!exchange.isEmpty() && seen.add(exchange)) {
        expected.alternateOf(exchange).ifPresent(next::add);
        actual.bindings().stream()
            .filter(binding -> binding.toExchange() && binding.source().equals(exchange))
            .forEach(binding -> next.add(binding.destination()));
      }
    }
    return seen;
  }

  private Optional<String> fault(QueueInfo queue, Predicate<String> leaderless) {
    if (queue.isDown()) {
      return Optional.of("is down");
    } else if (leaderless.test(queue.name())) {
      return Optional.of("has no leader");
    } else if (!queue.rejectsPublish()) {
      return Optional.empty();
    }
    long delayed = nativeDelay ? queue.count("messages_delayed") : 0;
    long messages = queue.count("messages_ready") + delayed + queue.messagesDlx();
    long bytes = queue.count("message_bytes_ready") + queue.count("message_bytes_dlx");
    // A classic queue refuses just the message that would take it over a limit.
    String unit = actual.mayHoldPacks(queue.name(), expected) ? "pack" : "message";
    return full(queue, "max-length", messages, unit, queue.isQuorum() ? ACCEPTS_AGAIN : 1)
        .or(() -> full(queue, "max-length-bytes", bytes, "byte", ACCEPTS_AGAIN));
  }

  private static Optional<String> full(
      QueueInfo queue, String key, long used, String unit, double share) {
    OptionalLong limit = queue.limit(key);
    if (limit.isEmpty() || used < limit.getAsLong() * share) {
      return Optional.empty();
    }
    return Optional.of(
        "is %s (%s, %s %s) and rejects publishes"
            .formatted(
                used < limit.getAsLong() ? "nearly full" : "full",
                Text.count(used, unit),
                key,
                Text.number(limit.getAsLong())));
  }
}
