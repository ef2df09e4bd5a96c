package dev.delayq.internal.rabbit;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.delayq.Health;
import dev.delayq.internal.broker.Timers;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Text;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes one client's threads and waits for their end. They keep the JVM alive while it is open. */
public final class ClientThreads implements Timers {
  private static final Logger LOG = LoggerFactory.getLogger(ClientThreads.class);
  private static final Duration TICK = Duration.ofMillis(50);

  private final String prefix;
  private final Set<Thread> tracked = ConcurrentHashMap.newKeySet();
  private final List<Pool> pools = new CopyOnWriteArrayList<>();
  private final List<Runnable> onTick = new CopyOnWriteArrayList<>();
  private final Map<String, Throwable> deaths = new ConcurrentHashMap<>();
  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(work -> track(named("timer", work)));

  ClientThreads(String name) {
    this.prefix = "delayq-" + name + "-";
    schedule(TICK, this::tick);
  }

  public Thread start(String role, Runnable work) {
    Thread thread = track(named(role, work));
    try {
      thread.start();
    } catch (Error noThreadLeft) {
      tracked.remove(thread);
      throw noThreadLeft;
    }
    return thread;
  }

  /** The threads of a pool with several are numbered. */
  public Pool newPool(String role, int maxThreads) {
    AtomicInteger made = new AtomicInteger();
    Pool pool =
        new Pool(
            maxThreads,
            work ->
                track(named(maxThreads == 1 ? role : role + "-" + made.incrementAndGet(), work)));
    pools.removeIf(Pool::hasEnded);
    pools.add(pool);
    return pool;
  }

  /** Runs a step, which must not block, on the timer thread every 50 ms. */
  public void everyTick(Runnable step) {
    onTick.add(step);
  }

  @Override
  public void schedule(Duration pause, Runnable step) {
    try {
      var unused = timer.schedule(() -> runTimed(step), pause.toNanos(), NANOSECONDS);
    } catch (RejectedExecutionException alreadyClosed) {
      LOG.trace("A timed step came after closing", alreadyClosed);
    }
  }

  /** Runs an action that waits for these threads: at once, or on a new thread if this is one. */
  public void runClose(Runnable action) {
    if (tracked.contains(Thread.currentThread())) {
      named("closer", action).start();
    } else {
      action.run();
    }
  }

  public List<Health.Problem> problems() {
    return deaths.entrySet().stream()
        .map(
            death ->
                "thread "
                    + death.getKey()
                    + " died of "
                    + Text.escape(Text.describe(death.getValue())))
        .map(words -> new Health.Problem(Health.Kind.THREAD_DIED, "the client is broken: " + words))
        .toList();
  }

  /** Runs the remaining tasks and then waits for all the threads, each for the timeout. */
  public void close(Duration timeout) {
    Deadline drained = Deadline.after(timeout);
    pools.forEach(pool -> pool.close(drained));
    timer.shutdownNow();
    Deadline ended = Deadline.after(timeout);
    tracked.forEach(thread -> join(thread, ended));
  }

  Thread track(Thread thread) {
    tracked.removeIf(earlier -> earlier.getState() == Thread.State.TERMINATED);
    tracked.add(thread);
    return thread;
  }

  private void tick() {
    try {
      onTick.forEach(this::runTimed);
    } finally {
      schedule(TICK, this::tick);
    }
  }

  /** The timer thread lives on, but a deadline or a retry may have been dropped. */
  private void runTimed(Runnable step) {
    try {
      step.run();
    } catch (RuntimeException | Error failure) {
      died(Thread.currentThread(), failure);
    }
  }

  private Thread named(String role, Runnable work) {
    Thread thread = new Thread(work, prefix + role);
    thread.setDaemon(false);
    thread.setUncaughtExceptionHandler(this::died);
    return thread;
  }

  private void died(Thread thread, Throwable failure) {
    if (deaths.putIfAbsent(thread.getName(), failure) == null) {
      LOG.error(
          "Thread {} failed. Close the client and build another.",
          thread.getName(),
          Text.forLog(failure));
    }
  }

  /** Tells whether the thread has ended. A thread does not wait for itself. */
  public static boolean join(Thread thread, Deadline deadline) {
    try {
      if (!thread.equals(Thread.currentThread())) {
        NANOSECONDS.timedJoin(thread, deadline.remainingNanos());
      }
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
    }
    return !thread.isAlive();
  }
}
