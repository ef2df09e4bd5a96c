package dev.delayq.internal.rabbit;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.delayq.Health;
import dev.delayq.internal.broker.Callbacks;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.LogThrottle;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The threads that run users' callbacks and listeners, so that no thread of delayq's own does. */
public final class CallbackThreads implements Callbacks {
  private static final Logger LOG = LoggerFactory.getLogger(CallbackThreads.class);
  private static final int MAX_THREADS = 16;
  private static final long MAX_EVENT_BYTES = 64L * 1024 * 1024;

  /** What an event weighs beside its message's body. It makes the limit 65,536 events at most. */
  private static final long EVENT_BYTES = 1024;

  // The queues of these two are bounded by the client's limit on unfinished calls.
  private final Pool futures;

  /** For calls that a callback makes. All the other threads may be waiting for one of those. */
  private final Pool nestedFutures;

  /** One thread, so that a listener hears "recovered" after "disconnected". */
  private final Pool listeners;

  private final AtomicLong eventBytes = new AtomicLong();
  private final LogThrottle warnings = new LogThrottle();

  CallbackThreads(ClientThreads threads) {
    this.futures = threads.newPool("callbacks", MAX_THREADS);
    this.nestedFutures = threads.newPool("nested-callbacks", MAX_THREADS);
    this.listeners = threads.newPool("listener", 1);
    threads.everyTick(() -> List.of(futures, nestedFutures, listeners).forEach(Pool::probe));
  }

  @Override
  public Executor forFutures() {
    return isCompletingFutures() ? nestedFutures : futures;
  }

  @Override
  public boolean isCompletingFutures() {
    return futures.isCurrentThread() || nestedFutures.isCurrentThread();
  }

  public boolean includeCurrentThread() {
    return isCompletingFutures() || listeners.isCurrentThread();
  }

  @Override
  public void tellListener(long bodyBytes, Runnable event) {
    long bytes = EVENT_BYTES + bodyBytes;
    if (eventBytes.getAndAdd(bytes) >= MAX_EVENT_BYTES) {
      eventBytes.addAndGet(-bytes);
      warnOfMissedEvent();
      return;
    }
    listeners.execute(
        () -> {
          eventBytes.addAndGet(-bytes);
          // Otherwise the client has closed, which a slow listener must not hold up.
          if (listeners.isCurrentThread()) {
            event.run();
          } else {
            warnOfMissedEvent();
          }
        });
  }

  private void warnOfMissedEvent() {
    if (warnings.allows()) {
      LOG.warn(
          "A listener is too far behind, so it misses events, and the log misses retries and parked"
              + " messages. Messages are not affected.");
    }
  }

  /** Waits until the listeners have been told of all that has happened so far. */
  public void awaitListeners(Deadline deadline) {
    if (listeners.hasThreads()) {
      CountDownLatch told = new CountDownLatch(1);
      listeners.execute(told::countDown);
      try {
        var unused = told.await(deadline.remainingNanos(), NANOSECONDS);
      } catch (InterruptedException interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  public List<Health.Problem> problems() {
    List<String> problems = new ArrayList<>();
    if (futures.isBlocked() || nestedFutures.isBlocked()) {
      problems.add("futures cannot complete, because " + MAX_THREADS + " of their callbacks block");
    }
    if (listeners.isBlocked()) {
      problems.add("a listener blocks, or is more than 10 s behind");
    }
    return problems.stream()
        .map(words -> new Health.Problem(Health.Kind.CALLBACKS_BLOCKED, words))
        .toList();
  }
}
