package dev.delayq.internal.simulation;

/** All that the simulation checks. */
public enum Rule {
  CONFIRMED_MEANS_STORED,
  NOT_STORED_MEANS_NOT_STORED,
  A_CALL_ENDS_ONCE_AND_BY_ITS_DEADLINE,
  A_FAULT_FAILS_NO_CALL_TO_ANOTHER_QUEUE,
  AT_MOST_SIXTEEN_CHANNELS_PUBLISH,
  A_BLOCKED_CHANNEL_NEVER_BLOCKS_THE_CONNECTION,
  A_STALLED_QUEUE_SHOWS_IN_HEALTH,
  EVERY_HOP_HAS_ONE_NEXT_QUEUE,
  NO_MESSAGE_RUNS_EARLY,
  A_MESSAGE_CANCELLED_IN_TIME_DOES_NOT_RUN,
  NOTHING_IS_ACKNOWLEDGED_UNSETTLED,
  NO_TAG_IS_ANSWERED_TWICE,
  A_RUNNING_MESSAGE_IS_NOT_STARTED_AGAIN,
  A_HANDLER_IS_INTERRUPTED_AT_ITS_TIMEOUT,
  A_FREE_HANDLER_GETS_WORK,
  WHAT_A_CONSUMER_HOLDS_IS_BOUNDED,
  A_SLOW_PACK_IS_SPLIT,
  THE_CONCURRENCY_THE_BATCH_SIZE_AND_THE_RATE_LIMIT_HOLD,
  A_MESSAGE_IS_PARKED_ONLY_FOR_ITS_OWN_FAILURES,
  NO_BUSY_LOOP,
  CLOSE_WAITS_ONLY_FOR_WORK,
  A_STALLED_CONSUMER_SHOWS_IN_HEALTH,
  NO_CONFIRMED_MESSAGE_IS_LOST,
  ALL_IS_WELL_ONCE_THE_FAULTS_STOP;

  /** The client catches what is thrown in its callbacks, so the run looks here too. */
  static final ThreadLocal<AssertionError> BROKEN = new ThreadLocal<>();

  public void check(boolean holds, Object subject) {
    if (!holds) {
      AssertionError failure = new AssertionError(this + " is broken by " + subject);
      if (BROKEN.get() == null) {
        BROKEN.set(failure);
      }
      throw failure;
    }
  }
}
