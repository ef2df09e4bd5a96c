package dev.delayq;

import java.util.List;

/**
 * Removes or moves the stored messages of a delay queue. Each request to the broker times out after
 * 10 seconds with a {@link DelayQueueException}.
 */
public interface Admin {

  /**
   * Removes the waiting and the ready messages and returns how many. Parked messages stay, and so
   * do those that are moving between queues or are with a consumer.
   */
  long purge();

  /**
   * Closes this client's consumers, then deletes all that delayq keeps under the name, messages
   * included. A target or single wait queue that you named yourself stays, and so do the queue of a
   * recurring job that this client has not started, and the suspects of a queue other than the
   * target that it has not consumed. Other running clients declare what they need again, and so
   * does this one if it is used afterwards.
   */
  void delete();

  /**
   * Returns what {@link DelayQueue#find} would for each key with this prefix, the soonest first and
   * those with no known due time last. The limit is 1 to 10,000.
   */
  List<Pending> pending(String prefix, int limit);

  /** Returns the messages that were given up on. */
  ParkedMessages parked();
}
