package dev.delayq.internal.jobs;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The keys of which this client is running an occurrence. Thread-safe. */
final class Runs {
  private final Map<String, Integer> counts = new ConcurrentHashMap<>();

  void add(String key) {
    counts.merge(key, 1, Integer::sum);
  }

  void remove(String key) {
    counts.computeIfPresent(key, (same, count) -> count == 1 ? null : count - 1);
  }

  boolean has(String key) {
    return counts.containsKey(key);
  }
}
