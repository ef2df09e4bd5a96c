package dev.delayq.internal.client;

import dev.delayq.Stats;
import java.util.Map;

/** The counts of one look at the broker. */
record QueueStats(
    boolean nativeDelay, long ready, long parked, int consumers, Map<String, Long> waitingByQueue)
    implements Stats {

  @Override
  public long waiting() {
    if (nativeDelay) {
      throw new IllegalStateException(
          "with nativeDelay() the broker does not tell a client how many messages wait; use delayq"
              + " status or the management API for the count");
    }
    return waitingByQueue.values().stream().mapToLong(Long::longValue).sum();
  }

  @Override
  public String toString() {
    return "QueueStats[waiting=%s, ready=%s, parked=%s, consumers=%s, waitingByQueue=%s]"
        .formatted(nativeDelay ? "unknown" : waiting(), ready, parked, consumers, waitingByQueue);
  }
}
