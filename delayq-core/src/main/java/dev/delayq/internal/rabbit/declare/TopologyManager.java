package dev.delayq.internal.rabbit.declare;

import static java.util.Objects.requireNonNull;

import dev.delayq.DelayQueueException;
import dev.delayq.internal.broker.Timeouts;
import dev.delayq.internal.format.RouteNames;
import dev.delayq.internal.layout.DeclarationGroup;
import dev.delayq.internal.rabbit.ClientThreads;
import dev.delayq.internal.rabbit.Pool;
import dev.delayq.internal.rabbit.RecoveringConnection;
import dev.delayq.internal.support.Backoff;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Failures;
import dev.delayq.internal.support.Futures;
import dev.delayq.internal.support.LogThrottle;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Declares groups on request, each by the {@link KeptTopology} of its owner. */
public final class TopologyManager {
  private static final Logger LOG = LoggerFactory.getLogger(TopologyManager.class);

  /** For one owner, whose requests may hang. The others have half as many more. */
  private static final int MAX_DECLARERS = 8;

  private static final int MAX_CHECKERS = 4;
  private static final Backoff BETWEEN_TRIES =
      new Backoff(Duration.ofMillis(200), Duration.ofSeconds(5));

  private final RecoveringConnection connection;
  private final Timeouts timeouts;
  private final ClientThreads threads;
  private final Map<Object, KeptTopology> byOwner = new ConcurrentHashMap<>();
  private final LogThrottle warnings = new LogThrottle();

  /** Starting many queues at once must not take a thread and a channel for each. */
  private final Pool workers;

  /** Apart from the workers, so that no publish waits for the checks of other queues. */
  private final Executor checks;

  private final Executor flusher;
  private final Executor flushQueues;

  public TopologyManager(RecoveringConnection connection, ClientThreads threads) {
    this.connection = connection;
    this.timeouts = connection.timeouts();
    this.threads = threads;
    this.workers = threads.newPool("declarer", MAX_DECLARERS * 3 / 2);
    this.checks = threads.newPool("checker", MAX_CHECKERS);
    this.flusher = threads.newPool("flusher", 1);
    this.flushQueues = threads.newPool("flush-queue", FlushQueues.MAX_AT_ONCE);
    connection.addListener(() -> byOwner.values().forEach(KeptTopology::connectionChanged));
    threads.everyTick(() -> byOwner.values().forEach(KeptTopology::startCheckIfDue));
  }

  /** Declares and repairs the groups of this owner, until {@link #release}. */
  public KeptTopology keep(Object owner, RouteNames names, boolean mayDeclare) {
    KeptTopology kept =
        new KeptTopology(
            connection,
            names,
            mayDeclare,
            workers.atMost(MAX_DECLARERS),
            checks,
            flusher,
            flushQueues);
    byOwner.put(owner, kept);
    return kept;
  }

  public void release(Object owner) {
    byOwner.remove(owner);
  }

  public boolean isDeclared(List<DeclarationGroup> groups) {
    for (DeclarationGroup group : groups) {
      KeptTopology kept = byOwner.get(group.owner());
      if (kept == null || !kept.declared.contains(group)) {
        return false;
      }
    }
    return true;
  }

  /**
   * Declares in the background, one owner's groups after another's. Callers that need the same
   * group share the work.
   */
  public CompletableFuture<Void> declare(List<DeclarationGroup> groups, boolean redeclare) {
    Object owner = groups.get(0).owner();
    KeptTopology kept = byOwner.get(owner);
    if (kept == null) {
      return CompletableFuture.failedFuture(Failures.closed());
    }
    Map<Boolean, List<DeclarationGroup>> isFirst =
        groups.stream().collect(Collectors.partitioningBy(group -> group.owner().equals(owner)));
    List<DeclarationGroup> rest = requireNonNull(isFirst.get(false));
    CompletableFuture<Void> first =
        kept.declared.declare(requireNonNull(isFirst.get(true)), redeclare);
    return rest.isEmpty() ? first : first.thenCompose(done -> declare(rest, redeclare));
  }

  /** Declares and waits, trying again while the failure is transient. */
  public void declareNow(List<DeclarationGroup> groups, boolean redeclare) {
    Deadline deadline = Deadline.after(timeouts.request());
    Futures.await(
        declareWhile(
            failure -> Failures.isWorthAnotherTry(failure, deadline), groups, redeclare, 1),
        Deadline.after(timeouts.request().multipliedBy(3)),
        "declare the queues of " + nameOf(groups));
  }

  /** Declares in the background, and tries again whatever the failure. */
  public void declareEventually(List<DeclarationGroup> groups) {
    var unused = declareWhile(failure -> keepsTrying(groups, failure), groups, false, 1);
  }

  /** Runs a look at the broker that no publish waits for. */
  public void check(Runnable look) {
    checks.execute(look);
  }

  /** Has all the groups of these groups' owners checked, after a sign that one was deleted. */
  public void checkAll(List<DeclarationGroup> groups) {
    owners(groups).forEach(KeptTopology::checkAll);
  }

  private CompletableFuture<Void> declareWhile(
      Predicate<DelayQueueException> triesAgain,
      List<DeclarationGroup> groups,
      boolean redeclare,
      int attempt) {
    return declare(groups, redeclare)
        .exceptionallyCompose(
            failure -> {
              if (Failures.unwrap(failure).reason() == DelayQueueException.Reason.CLOSED
                  || !triesAgain.test(Failures.unwrap(failure))) {
                return CompletableFuture.failedFuture(failure);
              }
              CompletableFuture<Boolean> paused = new CompletableFuture<>();
              threads.schedule(BETWEEN_TRIES.after(attempt), () -> paused.complete(true));
              return paused.thenCompose(
                  over -> declareWhile(triesAgain, groups, redeclare, attempt + 1));
            });
  }

  private boolean keepsTrying(List<DeclarationGroup> groups, DelayQueueException failure) {
    if (!Failures.isTransient(failure) && warnings.allows()) {
      LOG.warn("{} is not set up yet, and keeps trying: {}", nameOf(groups), failure.getMessage());
    }
    return true;
  }

  private Stream<KeptTopology> owners(List<DeclarationGroup> groups) {
    return groups.stream()
        .flatMap(group -> Stream.ofNullable(byOwner.get(group.owner())))
        .distinct();
  }

  private String nameOf(List<DeclarationGroup> groups) {
    return owners(groups).map(kept -> kept.name).collect(Collectors.joining(" and "));
  }
}
