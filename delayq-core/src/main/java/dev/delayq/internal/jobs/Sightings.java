package dev.delayq.internal.jobs;

import java.util.HashMap;
import java.util.Map;

/** Counts for how many checks in a row each thing has looked the same. Not thread-safe. */
final class Sightings<T> {
  private Map<T, Integer> before = new HashMap<>();
  private Map<T, Integer> now = new HashMap<>();

  /** Returns how many earlier checks in a row saw it. */
  int see(T thing) {
    int count = before.getOrDefault(thing, 0);
    now.put(thing, count + 1);
    return count;
  }

  /** Returns the lowest count of the last check, or a great number if it saw nothing. */
  int fewest() {
    return before.values().stream().min(Integer::compare).orElse(Integer.MAX_VALUE);
  }

  /** Forgets what this check did not see. */
  void endCheck() {
    before = now;
    now = new HashMap<>();
  }
}
