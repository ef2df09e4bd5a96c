package dev.delayq.internal.keys;

import dev.delayq.internal.format.KeyRecord;

/**
 * Where a repeating message stands.
 *
 * @param rule a stored {@link dev.delayq.internal.format.Rule}
 * @param message what its timers are made from
 * @param due the first occurrence that has not run
 * @param isKnown false if the rule could not tell, so that the occurrence is only known to be no
 *     sooner and has no timer
 * @param resends how often this occurrence's timer has been taken for lost
 */
public record Repetition(String rule, String message, long due, boolean isKnown, int resends) {

  Repetition as(String otherRule, String otherMessage) {
    return new Repetition(otherRule, otherMessage, due, isKnown, resends);
  }

  /** It never moves back, so a record that is late or repeated does no harm. */
  Repetition after(KeyRecord.Next next) {
    if (next.due() < due) {
      return this;
    }
    return next.due() == due && isKnown
        ? new Repetition(rule, message, due, true, resends + 1)
        : new Repetition(rule, message, next.due(), next.isKnown(), 0);
  }
}
