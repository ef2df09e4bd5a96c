package dev.delayq;

import java.util.List;

/**
 * What a client knows of its own condition and of its queue. For a readiness probe, choose the
 * kinds that matter: some, such as {@link Kind#NO_CONSUMER}, are no fault of this process.
 */
public interface Health {
  /** What kind of thing is wrong. Later releases may add kinds. */
  enum Kind {
    /** A connection to the broker is down, and the client is reconnecting. */
    DISCONNECTED,
    /** The broker has a memory or disk alarm, and blocks publishing. */
    BROKER_ALARM,
    /** A queue confirms nothing, refuses messages or cannot be declared. Other routes work. */
    ROUTE_FAILING,
    /** A consumer has lost its queue or its channel, and is subscribing again. */
    CONSUMER_UNSUBSCRIBED,
    /** A consumer holds messages and has settled none for long, or a handler does not return. */
    CONSUMER_STALLED,
    /** The broker took messages back, because one was held past its consumer timeout. */
    CONSUMER_TIMEOUT,
    /** A consumer holds a message whose retry, parked copy or key record cannot be stored. */
    REPUBLISH_FAILING,
    /** Keyed messages wait, because the key stream cannot be read or written. */
    KEY_STREAM_UNREACHABLE,
    /** Keyed messages wait while a consumer reads the key stream up to its end. */
    KEY_STREAM_CATCHING_UP,
    /** Listeners or futures' callbacks block every thread that there is for them. */
    CALLBACKS_BLOCKED,
    /** One of the client's threads has died. Close the client and build another. */
    THREAD_DIED,
    /** The client has been closed. */
    CLOSED,
    /** An outbox has rows that were written long ago, and are not on the broker yet. */
    OUTBOX_LAGGING,
    /** An outbox has set rows aside, because they were refused. */
    OUTBOX_ROWS_SET_ASIDE,
    /** An outbox's relay cannot use its table. */
    OUTBOX_UNREACHABLE,
    /**
     * Messages are parked, because the key stream has lost what would tell if they are cancelled.
     */
    KEY_RECORDS_MISSING,
    /** An occurrence of a schedule or a recurring job is over a minute late. */
    RECURRENCE_OVERDUE,
    /** A schedule or a recurring job has no next occurrence, because its rule fails. */
    RECURRENCE_FAILING,
    /** Messages reach this client's handlers over {@link DelayQueue.Builder#lateAfter} late. */
    MESSAGES_LATE,
    /** Messages have been ready for that long, and no process consumes the target queue. */
    NO_CONSUMER,
    /** The history cannot be written, or has just dropped events. Messages are not affected. */
    HISTORY_INCOMPLETE
  }

  /**
   * One thing that is wrong.
   *
   * @param kind what code can test
   * @param description the words for people, which name the queue and the cause
   */
  record Problem(Kind kind, String description) {
    /** Returns the description. */
    @Override
    public String toString() {
      return description;
    }
  }

  /** Tells whether there are no {@link #problems}. */
  default boolean isHealthy() {
    return problems().isEmpty();
  }

  /** Returns what is wrong. */
  List<Problem> problems();

  /** Names the queues and the jobs' queues that are {@linkplain Admin#pause paused}: no problem. */
  default List<String> paused() {
    return List.of();
  }
}
