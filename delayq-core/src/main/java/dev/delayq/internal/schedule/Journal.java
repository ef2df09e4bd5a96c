package dev.delayq.internal.schedule;

import dev.delayq.internal.format.HistoryRecord;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Takes what happens to messages, for a history. Nothing that it does affects them. */
public interface Journal {
  /** That of a queue with no history. */
  Journal OFF = event -> {};

  /** Neither blocks nor throws. */
  void add(Supplier<HistoryRecord> event);

  /** Writes all that it holds at once. The future completes once that has ended, however it did. */
  default CompletableFuture<?> flush() {
    return CompletableFuture.completedFuture(true);
  }

  /** Drops what it has not written, since the history is being deleted. */
  default void forget() {}

  default void close() {}
}
