package dev.delayq.internal.rabbit.consume;

import dev.delayq.internal.rabbit.consume.Held.Stage;
import java.util.ArrayList;
import java.util.List;

/** One call of the handler. Its result counts for those messages that are still running. */
final class Run {
  final List<Held> batch = new ArrayList<>(1);
  final long startedAt;

  volatile boolean isInterrupted;

  /** Whether its handler has closed the consumer, and so must not be interrupted for that. */
  boolean isClosing;

  Run(long startedAt) {
    this.startedAt = startedAt;
  }

  /** Tells whether its result no longer counts, after a timeout or a lost channel. */
  boolean isOvertaken() {
    return batch.stream().noneMatch(each -> each.stage == Stage.RUNNING);
  }
}
