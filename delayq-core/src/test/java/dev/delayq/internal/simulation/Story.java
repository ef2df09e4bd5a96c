package dev.delayq.internal.simulation;

import dev.delayq.Message;

/** One message that a user scheduled: how its handler behaves, and what became of it. */
public final class Story {
  /** Its handler does not return before this time. */
  public long hangsUntil;

  public boolean killsItsConsumer;

  final Message message;

  /** How many attempts at it throw. */
  final int failures;

  /** By the test's own sums, from the first call for it. */
  long dueAt = Long.MAX_VALUE;

  boolean confirmed;
  boolean cancelAsked;
  boolean cancelledInTime;
  boolean handled;
  boolean parked;

  /** Whether a call of the handler has failed with this message alone. */
  boolean hasFailedAlone;

  /** How many copies of it the broker has, outside the parked queue. */
  int copies;

  /** How often a fault ended a channel that held it among the suspects. */
  int strikes;

  Story(Message message, int failures) {
    this.message = message;
    this.failures = failures;
  }

  /** Checks a handler's start. */
  public void starts(long now) {
    Rule.NO_MESSAGE_RUNS_EARLY.check(now >= dueAt, this);
    Rule.A_MESSAGE_CANCELLED_IN_TIME_DOES_NOT_RUN.check(!cancelledInTime, this);
  }

  public void timedOutAlone() {
    hasFailedAlone = true;
  }

  boolean isOver() {
    return handled || parked || cancelAsked;
  }

  @Override
  public String toString() {
    return "message " + message.id().orElseThrow();
  }
}
