package dev.delayq.inspect;

import dev.delayq.DelayQueueException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * An answer of the broker that callers share. A failure is shared too, or each of those who waited
 * for a silent broker would then wait again by itself.
 */
final class Recent<T> {
  private static final Duration FAILURE_LASTS = Duration.ofSeconds(1);

  private final Supplier<T> source;
  private final AtomicLong changes = new AtomicLong();
  private @Nullable T value;
  private @Nullable DelayQueueException failure;
  private long answeredAt;
  private long changesSeen;

  Recent(Supplier<T> source) {
    this.source = source;
  }

  synchronized T get(Duration maxAge) {
    long age = System.nanoTime() - answeredAt;
    if (failure != null && age < FAILURE_LASTS.toNanos()) {
      throw failure;
    } else if (value != null && age < maxAge.toNanos() && changesSeen == changes.get()) {
      return value;
    }
    changesSeen = changes.get();
    value = null;
    failure = null;
    try {
      value = source.get();
      return value;
    } catch (DelayQueueException failed) {
      // An interrupt concerns only its own thread.
      failure = failed.reason() == DelayQueueException.Reason.INTERRUPTED ? null : failed;
      throw failed;
    } finally {
      answeredAt = System.nanoTime();
    }
  }

  /** Does not wait for an answer that is under way, and makes that one old too. */
  void forget() {
    changes.incrementAndGet();
  }
}
