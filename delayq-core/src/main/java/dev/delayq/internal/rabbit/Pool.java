package dev.delayq.internal.rabbit;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.delayq.internal.support.Deadline;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Up to so many threads, which start when there is work and end when they are idle. */
public final class Pool implements Executor {
  private static final Logger LOG = LoggerFactory.getLogger(Pool.class);
  private static final Duration KEEP_ALIVE = Duration.ofSeconds(10);
  private static final Duration BLOCKED_AFTER = Duration.ofSeconds(10);

  private final ThreadPoolExecutor executor;
  private final Set<Thread> threads = ConcurrentHashMap.newKeySet();

  /** When the task that measures the queue should have run. Null if none is waiting. */
  private volatile @Nullable Deadline probeDue;

  /** With {@link Integer#MAX_VALUE} threads no task waits. Otherwise callers bound the queue. */
  Pool(int maxThreads, ThreadFactory factory) {
    boolean isUnbounded = maxThreads == Integer.MAX_VALUE;
    executor =
        new ThreadPoolExecutor(
            isUnbounded ? 0 : maxThreads,
            maxThreads,
            KEEP_ALIVE.toMillis(),
            MILLISECONDS,
            isUnbounded ? new SynchronousQueue<>() : new LinkedBlockingQueue<>(),
            work -> factory.newThread(() -> asMember(work)),
            (task, closed) -> task.run());
    executor.allowCoreThreadTimeOut(true);
  }

  /** After closing, runs the task on the caller's thread. */
  @Override
  public void execute(Runnable task) {
    executor.execute(
        () -> {
          try {
            task.run();
          } catch (RuntimeException | Error bug) {
            LOG.error("A step of delayq's own failed", bug);
          }
        });
  }

  /** Lets the threads end once the queue is empty. */
  public void shutdown() {
    executor.shutdown();
  }

  boolean isCurrentThread() {
    return threads.contains(Thread.currentThread());
  }

  boolean hasThreads() {
    return !threads.isEmpty();
  }

  /** Tells whether a task has waited for 10 s, going by the calls of {@link #probe}. */
  boolean isBlocked() {
    Deadline due = probeDue;
    return due != null && due.hasPassed();
  }

  void probe() {
    if (probeDue == null && !executor.getQueue().isEmpty() && !executor.isShutdown()) {
      probeDue = Deadline.after(BLOCKED_AFTER);
      execute(() -> probeDue = null);
    }
  }

  /** Runs all that is queued, on the caller's thread if it is not done by the deadline. */
  void close(Deadline deadline) {
    shutdown();
    threads.forEach(thread -> ClientThreads.join(thread, deadline));
    BlockingQueue<Runnable> left = executor.getQueue();
    for (Runnable task = left.poll(); task != null; task = left.poll()) {
      task.run();
    }
  }

  boolean hasEnded() {
    return executor.isTerminated();
  }

  private void asMember(Runnable work) {
    threads.add(Thread.currentThread());
    try {
      work.run();
    } finally {
      threads.remove(Thread.currentThread());
    }
  }
}
