package dev.delayq;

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
   * included. A target or single wait queue that you named yourself stays, and so do the queue of a
   * recurring job that this client has not started, and the suspects of a queue other than the
   * target that it has not consumed. Other running clients declare what they need again, and so
   * does this one if it is used afterwards.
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
   * {@linkplain DelayQueue#cancel Cancels} each key with this prefix that has a message, and
   * returns how many. It is not atomic, so call it again if it fails. It ends recurring jobs only
   * if the prefix starts with {@code delayq-job:}.
   *
   * @throws IllegalArgumentException if the prefix is empty
   */
  long cancelAll(String prefix);

  /** Returns the messages that were given up on. */
  ParkedMessages parked();
}
