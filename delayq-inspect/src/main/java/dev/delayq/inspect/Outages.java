package dev.delayq.inspect;

import dev.delayq.DelayQueue;
import dev.delayq.DelayQueueException;
import dev.delayq.Health;
import dev.delayq.inspect.support.Failure;
import java.util.Optional;

/** Fails at once where a client would wait for its broker to come back. */
final class Outages {
  private Outages() {}

  static Optional<DelayQueueException> of(Health health) {
    return health.problems().stream()
        .filter(problem -> problem.kind() == Health.Kind.DISCONNECTED)
        .findFirst()
        .map(
            problem ->
                Failure.of(
                    DelayQueueException.Reason.UNREACHABLE,
                    "The broker cannot be reached: " + problem.description()));
  }

  static DelayQueue requireNone(DelayQueue queue) {
    requireNone(queue.health());
    return queue;
  }

  static void requireNone(Health health) {
    DelayQueueException outage = of(health).orElse(null);
    if (outage != null) {
      throw outage;
    }
  }
}
