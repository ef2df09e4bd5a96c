package dev.delayq.internal.support;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.function.BooleanSupplier;

/** The end of a wait, on the monotonic clock. */
public final class Deadline {
  private static final Duration FARTHEST = Duration.ofDays(36_500);

  private final Ticker ticker;
  private final long nanos;

  private Deadline(Ticker ticker, long nanos) {
    this.ticker = ticker;
    this.nanos = nanos;
  }

  public static Deadline after(Duration timeout) {
    return after(timeout, Ticker.SYSTEM);
  }

  public static Deadline after(Duration timeout, Ticker ticker) {
    Duration bounded = timeout.compareTo(FARTHEST) > 0 ? FARTHEST : timeout;
    return new Deadline(ticker, ticker.nanoTime() + bounded.toNanos());
  }

  public long remainingNanos() {
    return Math.max(0, nanos - ticker.nanoTime());
  }

  public boolean hasPassed() {
    return remainingNanos() == 0;
  }

  public Deadline orSooner(Deadline other) {
    return nanos - other.nanos <= 0 ? this : other;
  }

  /** Tells whether the latch has opened. An interrupt ends the wait and stays set. */
  public boolean await(CountDownLatch latch) {
    try {
      return latch.await(remainingNanos(), NANOSECONDS);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  /**
   * Waits on a monitor that the caller holds, and tells whether the condition came true. An
   * interrupt ends the wait and stays set.
   */
  public boolean await(Object monitor, BooleanSupplier condition) {
    try {
      while (!condition.getAsBoolean()) {
        if (hasPassed()) {
          return false;
        }
        NANOSECONDS.timedWait(monitor, remainingNanos());
      }
      return true;
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      return false;
    }
  }
}
