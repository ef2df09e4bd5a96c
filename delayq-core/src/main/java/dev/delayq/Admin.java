package dev.delayq;

import java.time.Instant;
import java.util.List;

/**
 * Removes or moves the stored messages of a delay queue. Each request to the broker times out after
 * 10 seconds with a {@link DelayQueueException}.
 */
public interface Admin {

  /**
   * Removes the waiting and the ready messages and returns how many. Parked messages stay, and so
   * do those that are moving between queues or are with a consumer. Schedules and recurring jobs go
   * on.
   *
   * @throws IllegalStateException if the queue {@linkplain DelayQueue.Builder#sharedWaitQueues
   *     shares its wait queues}, where its messages cannot be removed alone
   */
  long purge();

  /**
   * Like {@link #purge}, for the ready messages alone. It works with shared wait queues too.
   *
   * @throws IllegalStateException with the native delay, whose waiting messages are in the target
   *     and would go too
   */
  long purgeReady();

  /**
   * Closes this client's consumers, then deletes all that delayq keeps under the name, messages
   * included. A target or single wait queue that you named yourself stays, and so do the queues of
   * a recurring job that this client has not started, and the suspects and partitions of a queue
   * other than the target that it has not consumed. Other running clients declare what they need
   * again, and so does this one if it is used afterwards.
   *
   * <p>Its messages in {@linkplain DelayQueue.Builder#sharedWaitQueues shared wait queues} are
   * dropped as they fall due. That starts 30 seconds after the first of them, and stops if the
   * delay queue exists again.
   */
  void delete();

  /**
   * Returns what {@link DelayQueue#find} would for each key with this prefix, the soonest first and
   * those with no known due time last. The limit is 1 to 10,000.
   */
  List<Pending> pending(String prefix, int limit);

  /** Like {@link #pending}, for the schedules and the recurring jobs alone. */
  List<Pending> repeating(String prefix, int limit);

  /**
   * Counts the keyed messages that neither repeat nor are parked, by when they fall due. The first
   * count is of those before the first bound, and the last of those from the last bound on.
   *
   * @param bounds up to 1,000 instants, each later than the one before
   */
  List<Long> countPending(List<Instant> bounds);

  /**
   * {@linkplain DelayQueue#cancel Cancels} each key with this prefix that has a message, and
   * returns how many. It is not atomic, so call it again if it fails. It ends recurring jobs only
   * if the prefix starts with {@code delayq-job:}.
   *
   * @throws IllegalArgumentException if the prefix is empty
   */
  long cancelAll(String prefix);

  /**
   * Stops the queue's consumers and recurring jobs on every instance, within about two seconds and
   * until {@link #resume}. Running handlers go on, and so does scheduling. The broker keeps the
   * pause, so it also holds for instances that start later. Safe to repeat.
   *
   * @throws DelayQueueException if the broker did not store it, as under an alarm
   */
  void pause();

  /** Ends a {@link #pause}, also under an alarm. A job that was paused by itself stays so. */
  void resume();

  /** Asks the broker whether the queue is {@linkplain #pause paused}. */
  boolean isPaused();

  /**
   * Like {@link #pause}, for one recurring job. The occurrences that it misses run once in all.
   *
   * @throws DelayQueueException with {@code NOT_FOUND} if no instance has ever started the job
   */
  void pauseRecurring(String job);

  /** Ends a {@link #pauseRecurring}, and throws as that does. */
  void resumeRecurring(String job);

  /**
   * Runs a recurring job once more, now, and leaves its occurrences as they are. The run waits for
   * one that is under way, and for the end of a pause. Throws as {@link #pauseRecurring} does.
   */
  void triggerRecurring(String job);

  /**
   * Like {@link #triggerRecurring}, for the {@linkplain DelayQueue#repeat schedule} with this key.
   * If an occurrence is overdue, the run stands for it.
   *
   * @throws DelayQueueException with {@code NOT_FOUND} if the key has no schedule
   */
  void triggerSchedule(String key);

  /** Tells whether this client was built with {@link DelayQueue.Builder#history}. */
  boolean keepsHistory();

  /**
   * Returns what was scheduled, and what became of it.
   *
   * @throws IllegalStateException unless this client {@link #keepsHistory}
   */
  History history();

  /** Returns the messages that were given up on. */
  ParkedMessages parked();
}
