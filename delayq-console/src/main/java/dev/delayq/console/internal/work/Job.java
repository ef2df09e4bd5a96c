package dev.delayq.console.internal.work;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One piece of work in the background, which any number of requests may watch. */
public final class Job<T> {
  private final Instant asked = Instant.now();
  private final Progress progress = new Progress();
  private final CountDownLatch over = new CountDownLatch(1);
  private volatile @Nullable T value;
  private volatile @Nullable Failure failure;
  private volatile Instant began = asked;
  private volatile Instant ended = asked;

  private Job() {}

  public static <T> Job<T> start(Executor executor, Function<Progress, T> work) {
    Job<T> job = new Job<>();
    try {
      executor.execute(() -> job.run(work));
    } catch (RejectedExecutionException busy) {
      job.failure = Failure.of(busy);
      job.over.countDown();
    }
    return job;
  }

  private void run(Function<Progress, T> work) {
    began = Instant.now();
    try {
      value = work.apply(progress);
    } catch (RuntimeException | Error thrown) {
      failure = Failure.of(thrown);
    } finally {
      ended = Instant.now();
      over.countDown();
    }
  }

  /** Tells whether it is over by then. */
  public boolean await(Duration longest) {
    progress.wanted();
    try {
      return over.await(longest.toNanos(), NANOSECONDS);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      return isOver();
    }
  }

  public boolean isOver() {
    return over.getCount() == 0;
  }

  public Optional<T> value() {
    return Optional.ofNullable(value);
  }

  public Optional<Failure> failure() {
    return Optional.ofNullable(failure);
  }

  public Progress progress() {
    return progress;
  }

  Instant asked() {
    return asked;
  }

  Instant began() {
    return began;
  }

  Instant ended() {
    return ended;
  }
}
