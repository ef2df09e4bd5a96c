package dev.delayq.internal.keys.stream;

import dev.delayq.internal.support.Deadline;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/** Runs some work whenever it is asked for, one run at a time, so that it holds no idle thread. */
final class OnDemand {
  private final Executor threads;

  /** Returns how long to back off. If that is not zero, it then runs again unasked. */
  private final Supplier<Duration> work;

  private boolean isWanted;
  private boolean isRunning;
  private Deadline notBefore = Deadline.after(Duration.ZERO);

  OnDemand(Executor threads, Supplier<Duration> work) {
    this.threads = threads;
    this.work = work;
  }

  /** Has a run begin after this call. */
  void ask() {
    synchronized (this) {
      isWanted = true;
    }
    tick();
  }

  /** Like {@link #ask}, whatever the backoff. */
  void askNow() {
    synchronized (this) {
      notBefore = Deadline.after(Duration.ZERO);
    }
    ask();
  }

  /** Starts a run that had to wait for its backoff, or for a thread. */
  void tick() {
    synchronized (this) {
      if (isRunning || !isWanted || !notBefore.hasPassed()) {
        return;
      }
      isRunning = true;
    }
    try {
      threads.execute(this::run);
    } catch (RuntimeException | Error noThread) {
      synchronized (this) {
        isRunning = false;
      }
    }
  }

  private void run() {
    synchronized (this) {
      isWanted = false;
    }
    Duration pause = Duration.ZERO;
    try {
      pause = work.get();
    } finally {
      synchronized (this) {
        isRunning = false;
        isWanted |= !pause.isZero();
        notBefore = Deadline.after(pause);
      }
    }
    // Through the executor, so that other work gets its turn.
    tick();
  }
}
