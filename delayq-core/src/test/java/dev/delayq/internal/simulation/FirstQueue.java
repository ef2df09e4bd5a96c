package dev.delayq.internal.simulation;

/** A queue that the client publishes to: as the publisher sees it. */
public final class FirstQueue {
  enum Condition {
    HEALTHY,
    /** Blocks the channel for 65 s, and then nacks. */
    NO_LEADER,
    /** Stores, and confirms nothing. */
    LOSES_CONFIRMS,
    /** Nacks. */
    FULL,
    /** Stores, and nacks. */
    CRASHING,
    /** Returns, also after a declare. */
    UNROUTABLE,
    /** Returns some and stores others, as while a binding spreads through a cluster. */
    HALF_BOUND,
    /** Closes the channel with 404. */
    NO_EXCHANGE,
    /** Closes the channel with 403. */
    FORBIDDEN
  }

  final String name;

  Condition condition = Condition.HEALTHY;

  /** A deleted binding returns messages until the client declares it again. */
  boolean bound = true;

  int hangingDeclares;
  long lastConfirmAt;
  long stalledInSilence;

  /** Calls that began up to this time may fail by the queue's own fault. */
  long faultyUntil = -1;

  FirstQueue(String name) {
    this.name = name;
  }
}
