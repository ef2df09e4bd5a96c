package dev.delayq.internal.keys;

import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.DropReason;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.handle.Verdict;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Futures;
import dev.delayq.internal.support.Text;
import dev.delayq.internal.support.Ticker;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells which of many messages were cancelled or replaced, in few round trips. One verify answers
 * for a second. After one that fails, the answers go by what has been read. Thread-safe.
 */
public final class KeyLookup {
  private static final Logger LOG = LoggerFactory.getLogger(KeyLookup.class);

  /** A read that has broken off is only noticed, and resumed, by a verify. */
  private static final Duration TRUSTED_FOR = Duration.ofSeconds(1);

  private final Supplier<KeyLog> keys;
  private final String stream;
  private final Duration timeout;
  private final Ticker ticker;
  private Deadline trustedUntil;

  private boolean gaveUp;

  /** The key log is asked for only when needed, because that opens a connection. */
  public KeyLookup(Supplier<KeyLog> keys, String stream, Duration timeout, Ticker ticker) {
    this.keys = keys;
    this.stream = stream;
    this.timeout = timeout;
    this.ticker = ticker;
    this.trustedUntil = Deadline.after(Duration.ZERO, ticker);
  }

  /** Looks the claim up when first asked, and gives the same answer from then on. */
  public Supplier<Optional<DropReason>> lazily(KeyRecord.Claim claim) {
    return new Supplier<>() {
      private boolean asked;
      private @Nullable DropReason answer;

      @Override
      public synchronized Optional<DropReason> get() {
        if (!asked) {
          answer = dropReason(claim).orElse(null);
          asked = true;
        }
        return Optional.ofNullable(answer);
      }
    };
  }

  private synchronized Optional<DropReason> dropReason(KeyRecord.Claim claim) {
    if (gaveUp || !trustedUntil.hasPassed()) {
      return keys.get().dropReason(claim);
    }
    CompletableFuture<Verdict> pending = keys.get().verify(claim);
    try {
      Optional<DropReason> answer =
          Futures.await(pending, Deadline.after(timeout, ticker), "read " + Text.quote(stream))
              .dropReason();

      trustedUntil = Deadline.after(TRUSTED_FOR, ticker);
      return answer;
    } catch (DelayQueueException failure) {
      // Or the key reader would go on trying for nobody.
      pending.cancel(false);
      if (failure.reason() == Reason.INTERRUPTED) {
        throw failure;
      }
      gaveUp = true;
      LOG.warn(
          "Parked messages may have been cancelled or replaced without showing it. {}",
          failure.getMessage());
      return keys.get().dropReason(claim);
    }
  }
}
