package dev.delayq.bench.measure;

import java.util.concurrent.locks.LockSupport;

/** Spaces one thread's sends evenly, from the first on. A sender that falls behind catches up. */
public final class Pacer {
  private final double perSecond;
  private long start;

  public Pacer(double perSecond) {
    this.perSecond = perSecond;
  }

  /** Returns when this send should have begun, by {@link System#nanoTime}. */
  public long awaitTurn(int index) {
    if (index == 0) {
      start = System.nanoTime();
    }
    long intended = start + (long) (index * 1e9 / perSecond);
    while (System.nanoTime() - intended < 0) {
      LockSupport.parkNanos(intended - System.nanoTime());
    }
    return intended;
  }
}
