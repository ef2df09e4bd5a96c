package dev.delayq.compat.second;

import dev.delayq.DelayQueue;
import dev.delayq.Recurrence;
import java.time.Duration;
import java.util.List;
import java.util.function.BiFunction;

/** Runs a job of every second until it is closed, and adds each run's id to a list. */
public final class JobInstance implements BiFunction<List<String>, List<String>, AutoCloseable> {
  @Override
  public AutoCloseable apply(List<String> uriAndName, List<String> runs) {
    DelayQueue queue = DelayQueue.builder().uri(uriAndName.get(0)).name(uriAndName.get(1)).build();
    queue.recurring(
        "job", Recurrence.every(Duration.ofSeconds(1)), delivery -> runs.add(delivery.id()));
    return queue;
  }
}
