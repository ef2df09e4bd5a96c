package dev.delayq.internal.rabbit.declare;

import dev.delayq.Health;
import dev.delayq.internal.broker.Timeouts;
import dev.delayq.internal.format.RouteNames;
import dev.delayq.internal.rabbit.RecoveringConnection;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Futures;
import dev.delayq.internal.support.Ticker;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** What is declared for one owner, and when the {@link TopologyChecker} looks at it. */
public final class KeptTopology {
  final String name;
  final DeclaredGroups declared;
  private final RecoveringConnection connection;
  private final Executor checks;
  private final DeclaringChannels channels;
  private final TopologyChecker checker;
  private Deadline nextRound;
  private boolean checkAllWanted;
  private boolean checking;

  KeptTopology(
      RecoveringConnection connection,
      RouteNames names,
      boolean mayDeclare,
      Executor workers,
      Executor checks,
      Executor flusher,
      Executor flushQueues) {
    Timeouts timeouts = connection.timeouts();
    this.connection = connection;
    this.name = names.name();
    this.checks = checks;
    this.nextRound = Deadline.after(timeouts.betweenLookUps());
    this.channels = new DeclaringChannels(connection);
    Declarer declarer =
        new AmqpDeclarer(
            channels,
            new FlushQueues(channels, names, flushQueues),
            new CreationLock(connection, names),
            names,
            mayDeclare);
    this.declared = new DeclaredGroups(declarer, workers, flusher, name, Ticker.SYSTEM);
    this.checker =
        new TopologyChecker(declarer, declared, name, timeouts.betweenBinds(), Ticker.SYSTEM);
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

  void connectionChanged() {
    declared.connectionChanged();
    checkAll();
  }

  synchronized void checkAll() {
    checkAllWanted = true;
  }

  synchronized void startCheckIfDue() {
    if (!checking && (checkAllWanted || nextRound.hasPassed()) && connection.current() != null) {
      Runnable check = checkAllWanted ? checker::checkAll : checker::checkRound;
      checkAllWanted = false;
      checking = true;
      Futures.whenDone(CompletableFuture.runAsync(check, checks), (done, failure) -> checked());
    }
  }

  private synchronized void checked() {
    checking = false;
    nextRound = Deadline.after(connection.timeouts().betweenLookUps());
  }
}
