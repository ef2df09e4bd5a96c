package dev.delayq.internal.rabbit.declare;

import dev.delayq.DelayQueueException;
import dev.delayq.Health;
import dev.delayq.internal.broker.Timeouts;
import dev.delayq.internal.broker.Timers;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.layout.DeclarationGroup;
import dev.delayq.internal.rabbit.ClientThreads;
import dev.delayq.internal.rabbit.RecoveringConnection;
import dev.delayq.internal.support.Backoff;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Failures;
import dev.delayq.internal.support.Futures;
import dev.delayq.internal.support.LogThrottle;
import dev.delayq.internal.support.Ticker;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Declares groups on request, on threads of its own, and runs the {@link TopologyChecker}. */
public final class TopologyManager {
  private static final Logger LOG = LoggerFactory.getLogger(TopologyManager.class);
  private static final int MAX_DECLARERS = 8;
  private static final Backoff BETWEEN_TRIES =
      new Backoff(Duration.ofMillis(200), Duration.ofSeconds(5));

  private final RecoveringConnection connection;
  private final Timeouts timeouts;
  private final Timers timers;
  private final String name;
  private final Executor workers;
  private final DeclaringChannels channels;
  private final DeclaredGroups declared;
  private final TopologyChecker checker;
  private final LogThrottle warnings = new LogThrottle();
  private Deadline nextRound;
  private boolean checkAllWanted;
  private boolean checking;
  private boolean closed;

  public TopologyManager(
      RecoveringConnection connection,
      ResourceNames names,
      boolean mayDeclare,
      ClientThreads threads) {
    this.connection = connection;
    this.timeouts = connection.timeouts();
    this.timers = threads;
    this.nextRound = Deadline.after(timeouts.betweenLookUps());
    this.name = names.name();
    this.workers = threads.newPool("declarer", MAX_DECLARERS);
    this.channels = new DeclaringChannels(connection);
    FlushQueues flushQueues =
        new FlushQueues(channels, names, threads.newPool("flush-queue", FlushQueues.MAX_AT_ONCE));
    Declarer declarer = new AmqpDeclarer(channels, flushQueues, names, mayDeclare);
    this.declared =
        new DeclaredGroups(declarer, workers, threads.newPool("flusher", 1), name, Ticker.SYSTEM);
    this.checker =
        new TopologyChecker(declarer, declared, name, timeouts.betweenBinds(), Ticker.SYSTEM);
  }

  public void start(ClientThreads threads) {
    connection.addListener(declared::connectionChanged);
    connection.addListener(this::checkAll);
    threads.everyTick(this::startCheckIfDue);
  }

  public boolean isDeclared(List<DeclarationGroup> groups) {
    return declared.containsAll(groups);
  }

  /** Declares in the background. Callers that need the same group share the work. */
  public CompletableFuture<Void> declare(List<DeclarationGroup> groups, boolean redeclare) {
    return isClosed()
        ? CompletableFuture.failedFuture(Failures.closed())
        : declared.declare(groups, redeclare);
  }

  /** Declares and waits, trying again while the failure is transient. */
  public void declareNow(List<DeclarationGroup> groups, boolean redeclare) {
    Deadline deadline = Deadline.after(timeouts.request());
    Futures.await(
        declareWhile(
            failure -> Failures.isTransient(failure) && !deadline.hasPassed(),
            groups,
            redeclare,
            1),
        Deadline.after(timeouts.request().multipliedBy(3)),
        "declare the queues of " + name);
  }

  /** Declares in the background, and tries again whatever the failure. */
  public void declareEventually(List<DeclarationGroup> groups) {
    var unused = declareWhile(this::keepsTrying, groups, false, 1);
  }

  /** Has every group in use checked, after a sign that something was deleted. */
  public synchronized void checkAll() {
    checkAllWanted = true;
  }

  /** Forgets every group, and keeps repairs away while the caller deletes them. */
  public void delete(Runnable deletion) {
    channels.exclusively(
        "delete " + name,
        () -> {
          declared.forgetAll();
          deletion.run();
        });
  }

  public List<Health.Problem> problems() {
    return declared.problems().stream()
        .map(words -> new Health.Problem(Health.Kind.ROUTE_FAILING, words))
        .toList();
  }

  public synchronized void close() {
    closed = true;
  }

  private CompletableFuture<Void> declareWhile(
      Predicate<DelayQueueException> triesAgain,
      List<DeclarationGroup> groups,
      boolean redeclare,
      int attempt) {
    return declare(groups, redeclare)
        .exceptionallyCompose(
            failure -> {
              if (isClosed() || !triesAgain.test(Failures.unwrap(failure))) {
                return CompletableFuture.failedFuture(failure);
              }
              CompletableFuture<Boolean> paused = new CompletableFuture<>();
              timers.schedule(BETWEEN_TRIES.after(attempt), () -> paused.complete(true));
              return paused.thenCompose(
                  over -> declareWhile(triesAgain, groups, redeclare, attempt + 1));
            });
  }

  private boolean keepsTrying(DelayQueueException failure) {
    if (!Failures.isTransient(failure) && warnings.allows()) {
      LOG.warn("{} is not set up yet, and keeps trying: {}", name, failure.getMessage());
    }
    return true;
  }

  private synchronized void startCheckIfDue() {
    if (!closed
        && !checking
        && (checkAllWanted || nextRound.hasPassed())
        && connection.current() != null) {
      Runnable check = checkAllWanted ? checker::checkAll : checker::checkRound;
      checkAllWanted = false;
      checking = true;
      Futures.whenDone(CompletableFuture.runAsync(check, workers), (done, failure) -> checked());
    }
  }

  private synchronized void checked() {
    checking = false;
    nextRound = Deadline.after(timeouts.betweenLookUps());
  }

  private synchronized boolean isClosed() {
    return closed;
  }
}
