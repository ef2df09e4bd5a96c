package dev.delayq.internal.rabbit.consume;

import dev.delayq.internal.broker.DeliveryProcessor.Move;
import org.jspecify.annotations.Nullable;

/**
 * The one rule for poison messages, which kill their consumer.
 *
 * <p>The broker raises the delivery count of all that a consumer held when its channel ended, so
 * the count does not show which message was the cause. One that has come back three times therefore
 * moves to the queue of suspects. That is read one at a time, so there the count does show it.
 */
final class Redeliveries {
  static final int UNTIL_SUSPECT = 3;
  static final int UNTIL_PARKED = 5;

  private Redeliveries() {}

  /**
   * Returns where an arriving message goes in place of running, if anywhere.
   *
   * @param isExcused whether this consumer has just outlived a lost connection, which explains it
   */
  static @Nullable Move onArrival(int deliveryCount, boolean amongSuspects, boolean isExcused) {
    if (deliveryCount < UNTIL_SUSPECT) {
      return null;
    } else if (isExcused) {
      return afresh(amongSuspects);
    } else if (!amongSuspects) {
      return Move.SUSPECTS;
    }
    return deliveryCount < UNTIL_PARKED ? null : Move.PARKED;
  }

  /**
   * Tells whether one more requeue leaves it above suspicion. Unlike a copy, that keeps the order.
   */
  static boolean mayBeRequeued(int deliveryCount) {
    return deliveryCount + 1 < UNTIL_SUSPECT;
  }

  /**
   * Tells whether it may run where it is if its move fails, so that consuming goes on under an
   * alarm. If it always could, a crash loop would take others to the broker's delivery limit.
   */
  static boolean mayRunUnmoved(int deliveryCount) {
    return deliveryCount < UNTIL_PARKED;
  }

  /** Returns the move that starts its count again. */
  static Move afresh(boolean amongSuspects) {
    return amongSuspects ? Move.SUSPECTS : Move.BACK_OF_THE_QUEUE;
  }
}
