package dev.delayq.jdbc;

import java.time.Duration;

/** A stretch of time that can be begun again. At first it is over. */
final class Interval {
  private final long nanos;
  private volatile long endsAt = System.nanoTime();

  Interval(Duration length) {
    this.nanos = length.toNanos();
  }

  boolean isOver() {
    return System.nanoTime() - endsAt >= 0;
  }

  void restart() {
    restartFrom(System.nanoTime());
  }

  void restartFrom(long nanoTime) {
    endsAt = nanoTime + nanos;
  }

  /** Tells whether it was over. */
  boolean restartIfOver() {
    boolean wasOver = isOver();
    if (wasOver) {
      restart();
    }
    return wasOver;
  }
}
