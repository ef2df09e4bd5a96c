package dev.delayq.spring.internal.transaction;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** A checked call that waits in memory for its transaction's commit. */
public interface DeferredCall {
  String queue();

  Optional<String> key();

  int bytes();

  /** Its failure rolls the transaction back. The future must time out by itself. */
  CompletableFuture<?> beforeCommit();

  /** Follows {@link #beforeCommit}, even if that failed. */
  CompletableFuture<?> after(Outcome outcome);
}
