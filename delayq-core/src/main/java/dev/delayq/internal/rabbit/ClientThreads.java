package dev.delayq.internal.rabbit;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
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
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes one client's threads and waits for their end. They keep the JVM alive while it is open. */
public final class ClientThreads implements Timers {
  private static final Logger LOG = LoggerFactory.getLogger(ClientThreads.class);
  private static final Duration TICK = Duration.ofMillis(50);

  private static final Duration KEEP_ALIVE = Duration.ofSeconds(10);

  /** amqp-client would take one for each core and connection. They never block. */
  private static final int DELIVERY_THREADS = 4;

  private final String prefix;
  private final Set<Thread> tracked = ConcurrentHashMap.newKeySet();
  private final List<Pool> pools = new CopyOnWriteArrayList<>();
  private final List<Runnable> onTick = new CopyOnWriteArrayList<>();
  private final Map<String, Throwable> deaths = new ConcurrentHashMap<>();
  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(work -> track(named("timer", work)));

  /** The threads that the pools borrow, by their factory. Handlers get none of delayq's own. */
  private final Map<ThreadFactory, ExecutorService> spare = new ConcurrentHashMap<>();

  private final ThreadFactory forOwnWork = work -> named("idle", work);
  private final ThreadFactory forHandlers = work -> named("idle", work);
  private final ThreadPoolExecutor deliveries;

  ClientThreads(String name) {
    this.prefix = "delayq-" + name + "-";
    this.deliveries =
        new ThreadPoolExecutor(
            DELIVERY_THREADS,
            DELIVERY_THREADS,
            KEEP_ALIVE.toMillis(),
            MILLISECONDS,
            new LinkedBlockingQueue<>(),
            work -> track(named("deliveries", work)),
            (task, closed) -> task.run());
    deliveries.allowCoreThreadTimeOut(true);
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

  public Pool newPool(String role, int maxThreads) {
    return keep(new Pool(maxThreads, inRole(role, threadsOf(forOwnWork))));
  }

  /** The threads of a user's factory keep the names that it gave them. */
  public Pool newHandlerPool(String role, int maxThreads, @Nullable ThreadFactory users) {
    return keep(
        new Pool(
            maxThreads, users == null ? inRole(role, threadsOf(forHandlers)) : threadsOf(users)));
  }

  /** Returns where amqp-client hands deliveries over. */
  ExecutorService deliveries() {
    return deliveries;
  }

  /** Runs a step, which must not block, on the timer thread every 50 ms. Returns what ends that. */
  public Runnable everyTick(Runnable step) {
    onTick.add(step);
    return () -> onTick.remove(step);
  }

  @Override
  public void schedule(Duration pause, Runnable step) {
    try {
      var unused = timer.schedule(() -> runTimed(step), pause.toNanos(), NANOSECONDS);
    } catch (RejectedExecutionException alreadyClosed) {
      LOG.trace("A timed step came after closing", alreadyClosed);
    }
  }

  public boolean includeCurrentThread() {
    return tracked.contains(Thread.currentThread());
  }

  /** Runs an action that waits for these threads: at once, or on a new thread if this is one. */
  public void runClose(Runnable action) {
    if (includeCurrentThread()) {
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
    spare.values().forEach(ExecutorService::shutdown);
    deliveries.shutdown();
    Deadline ended = Deadline.after(timeout);
    tracked.forEach(thread -> join(thread, ended));
  }

  Thread track(Thread thread) {
    tracked.removeIf(earlier -> earlier.getState() == Thread.State.TERMINATED);
    tracked.add(thread);
    return thread;
  }

  private Pool keep(Pool pool) {
    pools.removeIf(Pool::hasEnded);
    pools.add(pool);
    return pool;
  }

  private Executor threadsOf(ThreadFactory factory) {
    return spare.computeIfAbsent(
        factory,
        first ->
            new ThreadPoolExecutor(
                0,
                Integer.MAX_VALUE,
                KEEP_ALIVE.toMillis(),
                MILLISECONDS,
                new SynchronousQueue<>(),
                work ->
                    track(requireNonNull(factory.newThread(work), "the ThreadFactory gave none"))));
  }

  /** Names a borrowed thread after its work, for logs and thread dumps. */
  private Executor inRole(String role, Executor threads) {
    String busy = prefix + role;
    return work ->
        threads.execute(
            () -> {
              Thread thread = Thread.currentThread();
              String idle = thread.getName();
              thread.setName(busy);
              try {
                work.run();
              } finally {
                thread.setName(idle);
              }
            });
  }

  private void tick() {
    try {
      onTick.forEach(this::runTimed);
      pools.forEach(Pool::tick);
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
