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

  private record Answer<T>(
      @Nullable T value, @Nullable DelayQueueException failure, long at, long changesSeen) {}

  private final Supplier<T> source;
  private final AtomicLong changes = new AtomicLong();
  private volatile @Nullable Answer<T> last;

  Recent(Supplier<T> source) {
    this.source = source;
  }

  /** Waits for an answer that is under way only if the last one is too old. */
  T get(Duration maxAge) {
    T known = known(maxAge);
    return known != null ? known : fetch(maxAge);
  }

  private @Nullable T known(Duration maxAge) {
    Answer<T> answer = last;
    if (answer == null) {
      return null;
    }
    long age = System.nanoTime() - answer.at();
    DelayQueueException failure = answer.failure();
    if (failure != null && age < FAILURE_LASTS.toNanos()) {
      throw failure;
    }
    return age < maxAge.toNanos() && answer.changesSeen() == changes.get() ? answer.value() : null;
  }

  private synchronized T fetch(Duration maxAge) {
    T known = known(maxAge);
    if (known != null) {
      return known;
    }
    long changesSeen = changes.get();
    try {
      T value = source.get();
      last = new Answer<>(value, null, System.nanoTime(), changesSeen);
      return value;
    } catch (DelayQueueException failure) {
      // An interrupt concerns only its own thread.
      if (failure.reason() != DelayQueueException.Reason.INTERRUPTED) {
        last = new Answer<>(null, failure, System.nanoTime(), changesSeen);
      }
      throw failure;
    }
  }

  /** Does not wait for an answer that is under way, and makes that one old too. */
  void forget() {
    changes.incrementAndGet();
  }
}
