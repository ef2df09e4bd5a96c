package dev.delayq.internal.handle;

import dev.delayq.DropReason;
import dev.delayq.internal.format.DelayHeaders;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** What is known of a message outside it, and can withdraw it: its key. */
@FunctionalInterface
public interface Ledger {
  /** Returns empty for a message of which nothing is kept. */
  Optional<Entry> entryOf(DelayHeaders headers, String id);

  /** One message's entry. Each record is stored when its future completes. */
  interface Entry {
    /** Tells why the message must not run, once all is known. Cancelling withdraws the question. */
    CompletableFuture<Optional<DropReason>> check();

    /** Like {@link #check}, by what is known now. */
    Optional<DropReason> dropReason();

    CompletableFuture<?> recordDone();

    CompletableFuture<?> recordRetry(long due, int attempt);

    CompletableFuture<?> recordParked(long due, int attempt);
  }
}
