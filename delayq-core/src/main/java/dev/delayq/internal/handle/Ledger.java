package dev.delayq.internal.handle;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** What is known of a message outside it, and can keep it from running: its key. */
@FunctionalInterface
public interface Ledger {
  /** Returns empty for a message of which nothing is kept. */
  Optional<Entry> entryOf(ReceivedMessage message);

  /** One message's entry. Each record is stored when its future completes. */
  interface Entry {
    /** Returns the message as it is handled, retried and parked. Its start can change that. */
    default ReceivedMessage asRun(ReceivedMessage message) {
      return message;
    }

    /** Gives a verdict once all is known. Cancelling withdraws the question. */
    CompletableFuture<Verdict> check();

    /** Has the last word, on the handler's thread and just before it. It may block. */
    Verdict start();

    /** Follows {@link #start} on the same thread, once the handler has ended. */
    void end();

    CompletableFuture<?> recordDone();

    CompletableFuture<?> recordDropped();

    CompletableFuture<?> recordRetry(long due, int attempt);

    /** It has not run, and waits again until then. */
    CompletableFuture<?> recordPutOff(long due, int attempt);

    CompletableFuture<?> recordParked(long due, int attempt);

    CompletableFuture<?> recordDoubt(long due, int attempt);
  }
}
