package dev.delayq.inspect;

import dev.delayq.DelayQueue;
import dev.delayq.inspect.broker.RecordedLayout;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * All that a client of a delay queue is built from, so that equal recipes can share one.
 *
 * @param history its retention
 * @param client the one whose wait queues it shares, and whose strays it then consumes
 */
record Recipe(
    String name,
    RecordedLayout layout,
    @Nullable Duration history,
    @Nullable String client,
    @Nullable Duration queueTtl) {

  DelayQueue.Builder builder() {
    DelayQueue.Builder builder = layout.builder(name);
    Optional.ofNullable(history).ifPresent(builder::history);
    Optional.ofNullable(client).ifPresent(builder::sharedWaitQueues);
    Optional.ofNullable(queueTtl).ifPresent(builder::queueTtl);
    return builder;
  }
}
