package dev.delayq.internal.broker;

import dev.delayq.Health;
import dev.delayq.internal.layout.DeclarationGroup;
import dev.delayq.internal.layout.Topology;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Ticker;
import java.time.Clock;
import java.time.Duration;
import java.util.List;

/**
 * One queue's access to a broker: RabbitMQ, or the test kit's. The defaults suit a broker that has
 * no connection and no threads.
 */
public interface Transport extends Publishing, Consuming, Timers {
  Clock clock();

  /** Returns the clock for timeouts. */
  default Ticker ticker() {
    return Ticker.SYSTEM;
  }

  /** Tells whether messages fall due by that clock, so that no other can measure a wait. */
  default boolean ownsTheClock() {
    return false;
  }

  /** Returns the most bytes that a message's properties may take. */
  int frameMax();

  /** Returns the user that the broker knows the publisher as. */
  String login();

  Administration administration();

  Pauses pauses();

  Lookout lookout();

  /** Is asked once, and only of a queue with a history. */
  default HistoryStream history(Topology topology) {
    throw new UnsupportedOperationException("this broker keeps no history");
  }

  /** Returns the one that knows the wait queues that are shared with other delay queues. */
  default Administration sharedAdministration() {
    return administration();
  }

  @Override
  default void schedule(Duration pause, Runnable step) {}

  /** Tells whether starting a client or a consumer must not wait for the broker. */
  default boolean isLazy() {
    return false;
  }

  /** Returns once the queues, exchanges and bindings exist, unless it {@link #isLazy}. */
  default void declare(List<DeclarationGroup> groups) {}

  default Callbacks callbacks() {
    return Callbacks.INLINE;
  }

  /**
   * Runs a close action. On one of the client's own threads it would wait for itself, so there it
   * runs in the background.
   */
  default void runClose(Runnable action) {
    action.run();
  }

  /** Runs a chore after each pause, until the client closes. */
  default void repeat(Duration pause, Chore chore) {}

  default List<Health.Problem> problems() {
    return List.of();
  }

  /** Gives key records until the deadline, fails what is still unconfirmed, and disconnects. */
  default void close(Deadline deadline) {}
}
