package dev.delayq.internal.client;

import dev.delayq.Stats;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The counts of one look at the broker.
 *
 * @param whyUnknown null if the wait queues tell how many messages wait
 */
record QueueStats(
    @Nullable String whyUnknown,
    long ready,
    long parked,
    int consumers,
    boolean countsPacks,
    Map<String, Long> waitingByQueue,
    Map<String, Long> sharedWaitQueues)
    implements Stats {
  @Override
  public long waiting() {
    if (whyUnknown != null) {
      throw new IllegalStateException(whyUnknown);
    }
    return waitingByQueue.values().stream().mapToLong(Long::longValue).sum();
  }

  @Override
  public String toString() {
    return "QueueStats[waiting=%s, ready=%s, parked=%s, consumers=%s, waitingByQueue=%s%s%s]"
        .formatted(
            whyUnknown != null ? "unknown" : waiting(),
            ready,
            parked,
            consumers,
            waitingByQueue,
            sharedWaitQueues.isEmpty() ? "" : ", sharedWaitQueues=" + sharedWaitQueues,
            countsPacks ? ", a pack counts as one" : "");
  }
}
