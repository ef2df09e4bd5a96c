package dev.delayq;

import java.util.Map;

/**
 * How many messages a delay queue holds. The queues are counted one after another, so a message
 * that is moving between them can be left out or counted twice. Those with a consumer are left out.
 * A cancelled or replaced message counts until it falls due. See also {@link #countsPacks}.
 */
public interface Stats {

  /**
   * Returns how many are not yet due, retries included. It leaves out those that another client
   * scheduled with {@link DelayQueue.Builder#nativeDelay}.
   *
   * @throws IllegalStateException if this client uses the native delay, since only the management
   *     API counts those messages, or if it {@linkplain DelayQueue.Builder#sharedWaitQueues shares
   *     its wait queues}
   */
  long waiting();

  /** Returns how many are due and wait for a consumer; zero when the target is an exchange. */
  long ready();

  /** Returns how many were given up on. */
  long parked();

  /** Returns how many consumers the target queue has, in all processes. */
  int consumers();

  /**
   * Tells whether a client of this delay queue has used {@linkplain DelayQueue.Builder#packing
   * packing}. The broker counts a pack of up to 100 messages as one, so each count is then only the
   * least that there can be.
   */
  boolean countsPacks();

  /**
   * Returns the count of each of its own wait queues that exists, by name, the shortest wait first.
   * The holding queue of the native delay is not among them. The queue of mixed packs comes last,
   * while any wait in it.
   */
  Map<String, Long> waitingByQueue();

  /**
   * Like {@link #waitingByQueue}, for the wait queues that it {@linkplain
   * DelayQueue.Builder#sharedWaitQueues shares}. Each count is of all the client's queues together.
   */
  Map<String, Long> sharedWaitQueues();
}
