package dev.delayq.jdbc;

import dev.delayq.DelayQueue;
import dev.delayq.Health;
import dev.delayq.PreparedCalls;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * The delay queues of an outbox. Both functions throw for a name that they do not know.
 *
 * @param known the names that can be listed
 */
record Queues(
    Function<String, DelayQueue> byName, UnaryOperator<String> routes, Set<String> known) {
  private static final Set<Health.Kind> CUT_OFF =
      Set.of(Health.Kind.DISCONNECTED, Health.Kind.BROKER_ALARM, Health.Kind.CLOSED);

  PreparedCalls callsOf(String queue) {
    return byName.apply(queue).preparedCalls();
  }

  /** Tells whether this process has the lane's queue as its writer meant it, and a broker. */
  boolean canSend(Lane lane) {
    try {
      return (lane.route().equals(Lane.ANY_ROUTE) || lane.leadsAs(routes.apply(lane.queue())))
          && byName.apply(lane.queue()).health().problems().stream()
              .noneMatch(problem -> CUT_OFF.contains(problem.kind()));
    } catch (RuntimeException unknown) {
      return false;
    }
  }
}
