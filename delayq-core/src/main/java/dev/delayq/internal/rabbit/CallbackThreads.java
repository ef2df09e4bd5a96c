package dev.delayq.internal.rabbit;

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

/**
 * The threads that run one queue's callbacks and listeners, so that no thread of delayq's own does.
 */
public final class CallbackThreads implements Callbacks {
  private static final Logger LOG = LoggerFactory.getLogger(CallbackThreads.class);
  private static final int MAX_THREADS = 16;
  private static final long MAX_EVENT_BYTES = 64L * 1024 * 1024;

  /** What a queue may hold beyond that, so that another's slow listener costs it no event. */
  private static final long RESERVED_EVENT_BYTES = 1024 * 1024;

  /** What an event weighs beside its message's body. It makes the limit 65,536 events at most. */
  private static final long EVENT_BYTES = 1024;

  /** What those of one client have in common. A callback of one queue may call another. */
  record Shared(AtomicLong eventBytes, ThreadLocal<Boolean> completesFutures) {
    Shared() {
      this(new AtomicLong(), ThreadLocal.withInitial(() -> false));
    }
  }

  // The queues of these two are bounded by the client's limit on unfinished calls.
  private final Pool futures;

  /** For calls that a callback makes. All the other threads may be waiting for one of those. */
  private final Pool nestedFutures;

  /** One thread, so that a listener hears "recovered" after "disconnected". */
  private final Pool listeners;

  @SuppressWarnings("ThreadLocalUsage") // It is about one client.
  private final ThreadLocal<Boolean> completesFutures;

  private final AtomicLong clientsEventBytes;
  private final AtomicLong eventBytes = new AtomicLong();
  private final LogThrottle warnings = new LogThrottle();

  CallbackThreads(ClientThreads threads, Shared shared) {
    this.completesFutures = shared.completesFutures();
    this.futures = threads.newPool("callbacks", MAX_THREADS);
    this.nestedFutures = threads.newPool("nested-callbacks", MAX_THREADS);
    this.listeners = threads.newPool("listener", 1);
    this.clientsEventBytes = shared.eventBytes();
  }

  @Override
  public Executor forFutures() {
    Pool pool = isCompletingFutures() ? nestedFutures : futures;
    return callback ->
        pool.execute(
            () -> {
              boolean before = completesFutures.get();
              completesFutures.set(true);
              try {
                callback.run();
              } finally {
                if (!before) {
                  completesFutures.remove();
                }
              }
            });
  }

  @Override
  public boolean isCompletingFutures() {
    return completesFutures.get();
  }

  public boolean includeCurrentThread() {
    return isCompletingFutures() || listeners.isCurrentThread();
  }

  /** What is queued still runs. */
  public void close() {
    List.of(futures, nestedFutures, listeners).forEach(Pool::shutdown);
  }

  @Override
  public void tellListener(long bodyBytes, Runnable event) {
    long bytes = EVENT_BYTES + bodyBytes;
    if (clientsEventBytes.get() >= MAX_EVENT_BYTES && eventBytes.get() >= RESERVED_EVENT_BYTES) {
      warnOfMissedEvent();
      return;
    }
    hold(bytes);
    listeners.execute(
        () -> {
          hold(-bytes);
          // Otherwise the client has closed, which a slow listener must not hold up.
          if (listeners.isCurrentThread()) {
            event.run();
          } else {
            warnOfMissedEvent();
          }
        });
  }

  private void hold(long bytes) {
    eventBytes.addAndGet(bytes);
    clientsEventBytes.addAndGet(bytes);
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
    if (listeners.hasWork()) {
      CountDownLatch told = new CountDownLatch(1);
      listeners.execute(told::countDown);
      deadline.await(told);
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
