package dev.delayq;

import java.time.Instant;
import java.time.ZoneId;
import java.util.Optional;

/** The message of a key, which has been neither handled, cancelled nor replaced. */
public interface Pending {
  /** Where a message stands. */
  enum State {
    /** Its due time, or that of its retry, is still to come or is not known. */
    WAITING,
    /** Its due time has passed. It waits for a consumer, or its handler is running. */
    DUE,
    /** It was given up on. */
    PARKED,
    /** It repeats, and a run of it is under way. */
    RUNNING
  }

  /** Returns the key. */
  String key();

  /** Returns the message's id, or empty if release 0.1.0 scheduled it. */
  Optional<String> id();

  /**
   * Returns when this attempt falls or fell due; for a message that repeats, its first occurrence
   * that has not run. It is empty if there is none, or release 0.1.0 scheduled the message.
   */
  Optional<Instant> dueAt();

  /** Returns which attempt is next or running, from 1; for a parked message, its last. */
  int attempt();

  /** Returns where it stood when it was looked up. */
  State state();

  /**
   * Returns the rule of a message that repeats: its cron expression, {@code every PT15M}, {@code
   * daily at 02:00}, or {@code custom} for a {@link Recurrence} of your own.
   */
  Optional<String> rule();

  /** Returns the time zone of its {@link #rule}, if that has one. */
  Optional<ZoneId> zone();
}
