package dev.delayq.internal.broker;

import dev.delayq.DelayQueueException;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.support.Deadline;
import java.util.concurrent.CompletableFuture;

/** Publishes with confirms. */
@FunctionalInterface
public interface Publishing {
  /**
   * Publishes without blocking. By the deadline the future has the time of the first write, in
   * epoch milliseconds, or a {@link DelayQueueException}. What is chained to it must not block.
   */
  CompletableFuture<Long> publish(OutboundMessage message, Deadline deadline);
}
