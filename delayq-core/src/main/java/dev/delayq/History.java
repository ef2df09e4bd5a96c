package dev.delayq;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.DoubleConsumer;

/**
 * What was scheduled on a delay queue, and what became of it. Thread-safe.
 *
 * <p>Each call reads a stream on the caller's thread, and an interrupt ends it. It throws a {@link
 * DelayQueueException} if the broker is silent for 10 seconds.
 */
public interface History {

  /** What happened. Later releases may add kinds. */
  enum Kind {
    /** The broker stored the message. */
    SCHEDULED,
    /** Its handler succeeded. */
    HANDLED,
    /** An attempt failed, or asked for another. */
    RETRIED,
    /** Its handler said "not now". */
    SNOOZED,
    /** It was given up on. */
    PARKED,
    /** Its key was cancelled. */
    CANCELLED,
    /** Its key was scheduled again. Only a {@link Timeline} has this kind. */
    REPLACED,
    /** It fell due, and did not run because it had been cancelled, replaced or handled. */
    DROPPED,
    /** It was parked, and has been sent back. */
    REPLAYED,
    /** It was parked, and has been deleted. */
    DISCARDED
  }

  /** One thing that happened. */
  interface Event {
    /** Returns what happened. */
    Kind kind();

    /** Returns when, by the clock of the client that recorded it. */
    Instant at();

    /** Returns the message's id. A cancel has one only in a {@link Timeline} that tells it. */
    Optional<String> id();

    /** Returns the message's key. That of a recurring job is {@code delayq-job:NAME}. */
    Optional<String> key();

    /** Returns the attempt that it concerns, from 1, or 0 if it concerns none. */
    int attempt();

    /** Returns when the message falls due next, after a schedule, a retry, a snooze or a replay. */
    Optional<Instant> dueAt();

    /** Returns how long after its due time the handler began, if this is the end of an attempt. */
    Optional<Duration> lateness();

    /** Returns the error of a retry, or the reason for which it was parked or dropped. */
    Optional<String> detail();

    /** Returns the message as it was scheduled or replayed, unless it had more than 1 MiB. */
    Optional<Message> message();
  }

  /**
   * A time for which events may be missing.
   *
   * @param from its start
   * @param until its end
   * @param why the cause, in words for people
   */
  record Gap(Instant from, Instant until, String why) {}

  /**
   * What a search could not see.
   *
   * @param begins when the oldest event that is still kept was recorded, if the search began
   *     earlier
   * @param gaps the first 100 of them
   */
  record Coverage(Optional<Instant> begins, List<Gap> gaps) {}

  /**
   * What happened to a key or an id.
   *
   * @param events the oldest first; at most the latest 1,000, with at most 16 MiB of messages
   * @param omitted how many earlier events are left out for that reason
   * @param coverage what may be missing besides
   */
  record Timeline(List<Event> events, long omitted, Coverage coverage) {}

  /** A range of time to look through. Immutable. */
  interface Search {
    /** Returns a search that tells, again and again, what share from 0 to 1 it has read. */
    Search onProgress(DoubleConsumer listener);

    /** Lists what happened to the messages of a key. */
    Timeline ofKey(String key);

    /** Lists what happened to the messages with an id. */
    Timeline ofId(String id);

    /** Gives the action every event, in the order in which they were stored. */
    Coverage forEach(Consumer<? super Event> action);
  }

  /** Returns a search of the events from one instant until another, both included. */
  Search between(Instant from, Instant until);

  /**
   * Returns the message that {@link DelayQueue#find} finds, with its body. It reads from the newest
   * event backwards. Empty if the key has no message, or the history does not have that one.
   */
  Optional<Message> message(String key);

  /**
   * Has a key's waiting message fall due at another time, at attempt 1 and with the same id.
   *
   * @return empty if the key has no {@linkplain Pending.State#WAITING waiting} message, or that is
   *     due within 5 seconds anyway
   * @throws DelayQueueException with {@code NOT_FOUND} if the history does not have the message
   * @throws IllegalArgumentException if the time has passed, or it is the key of a schedule or a
   *     recurring job
   */
  Optional<Scheduled> move(String key, Instant dueAt);

  /** Like {@link #move}, to now. */
  Optional<Scheduled> runNow(String key);
}
