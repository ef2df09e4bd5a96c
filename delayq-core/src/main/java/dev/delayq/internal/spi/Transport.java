package dev.delayq.internal.spi;

import dev.delayq.DelayQueue;
import dev.delayq.DelayQueueListener;
import dev.delayq.Health;
import dev.delayq.internal.layout.DeclarationGroup;
import dev.delayq.internal.layout.DelaySettings;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

/**
 * One client's access to a broker: RabbitMQ, or the test kit's. The defaults suit a broker that has
 * no connection and no threads.
 */
public interface Transport extends Publishing, Consuming {
  /** A builder that can make its queue over any transport. */
  interface Pluggable {
    /** The listener is for this one queue. The builder is left as it was. */
    DelayQueue buildOver(Function<DelaySettings, Transport> transport, DelayQueueListener listener);
  }

  Clock clock();

  /** Tells whether messages fall due by that clock, so that no other can measure a wait. */
  default boolean ownsTheClock() {
    return false;
  }

  /** Returns the most bytes that a message's properties may take. */
  int frameMax();

  KeyLog keys();

  Administration administration();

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

  /** Runs a step, which may block, after each pause until it returns false or the client closes. */
  default void repeat(Duration pause, BooleanSupplier step) {}

  default List<Health.Problem> problems() {
    return List.of();
  }

  /** Fails what is still unconfirmed, and disconnects. */
  default void close() {}
}
