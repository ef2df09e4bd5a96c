package dev.delayq.internal.broker;

import java.time.Duration;

/** Runs steps later. */
@FunctionalInterface
public interface Timers {
  /** Runs a step, which must not block, after the pause, unless the client closes first. */
  void schedule(Duration pause, Runnable step);
}
