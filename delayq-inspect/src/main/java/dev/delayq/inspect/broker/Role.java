package dev.delayq.inspect.broker;

/** What a queue is for, which decides what can harm it. The names match core's roles. */
public enum Role {
  WAIT,
  SINGLE_WAIT,
  /** The target that delayq declares, which has the delay queue's name. */
  TARGET,
  /** The target given by --target-queue. */
  USER_TARGET,
  SUSPECTS,
  /** Takes some of the groups of a consumed queue. */
  PARTITION,
  /**
   * Where packs of mixed delays arrive to be packed again. Only a delay queue that packs has it.
   */
  PACKS,
  /** Its length says whether consumers are paused. Its messages are nobody's. */
  PAUSE_MARKER,
  PARKED,
  KEYS,
  /** No message depends on it. */
  HISTORY,
  DISCARD,
  /** A client's queue for the messages whose next queue was missing. */
  STRAYS,
  /** What 0.1.0 declared in place of the discard queue. */
  UNROUTED,
  EXPIRING,
  /** Any other queue in the virtual host, such as one behind the target exchange. */
  OTHER;

  public boolean isStream() {
    return this == KEYS || this == HISTORY;
  }
}
