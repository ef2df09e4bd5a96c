package dev.delayq.inspect;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The delay queues that were acted on so lately that the broker's statistics do not show it. */
final class Changes {
  private static final Duration AGE_OF_STATISTICS = Duration.ofSeconds(12);

  private final Map<String, Long> changedAt = new ConcurrentHashMap<>();

  void add(String name) {
    changedAt.put(name, System.nanoTime());
  }

  boolean include(String name) {
    changedAt.values().removeIf(at -> System.nanoTime() - at > AGE_OF_STATISTICS.toNanos());
    return changedAt.containsKey(name);
  }
}
