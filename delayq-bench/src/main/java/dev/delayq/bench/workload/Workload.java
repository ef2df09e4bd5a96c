package dev.delayq.bench.workload;

import dev.delayq.bench.peer.Peer;
import dev.delayq.bench.report.Metric;
import java.util.Locale;

/** The workloads in running order. The backlog is last, as it leaves the broker under load. */
public enum Workload {
  CONFIRMS,
  BLOCKING,
  ROUND,
  KEYED,
  DAY,
  COMMITS,
  WRITES,
  LATENESS,
  STEADY,
  MIXED,
  BURST,
  KEYS,
  FIND,
  SNAPSHOTS,
  HISTORY,
  CONSOLE,
  SCHEDULES,
  OUTBOX,
  KINDS,
  TENANTS,
  BACKLOG;

  public void run(Runner runner) {
    switch (this) {
      case CONFIRMS -> new Throughput(runner).confirms();
      case BLOCKING -> new Throughput(runner).blocking();
      case ROUND -> new Throughput(runner).round();
      case KEYED -> new Throughput(runner).keyed();
      case DAY -> new Throughput(runner).day();
      case COMMITS -> new Throughput(runner).commits();
      case WRITES -> new Throughput(runner).writes();
      case LATENESS -> new Lateness(runner).withoutBacklog();
      case STEADY -> new Lateness(runner).atAHighRate();
      case MIXED -> new Lateness(runner).mixedAtAHighRate();
      case BURST -> new Throughput(runner).burst();
      case KEYS -> keys(runner);
      case FIND -> keyed(runner, Metric.FIND_P99, () -> KeyLookUps.run(runner));
      case HISTORY -> new HistoryCost(runner).run();
      case CONSOLE -> ConsolePages.run(runner);
      case SNAPSHOTS -> keyed(runner, Metric.SNAPSHOTS_WORST, () -> KeySnapshots.run(runner));
      case SCHEDULES -> keyed(runner, Metric.SCHEDULES_MISSED, () -> ManySchedules.run(runner));
      case OUTBOX -> OutboxRelaying.run(runner);
      case KINDS -> ManyKinds.run(runner);
      case TENANTS -> Tenants.run(runner);
      case BACKLOG -> new Lateness(runner).withBacklog();
    }
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }

  private static void keys(Runner runner) {
    keyed(runner, Metric.KEYS_RUN, () -> Cancellation.run(runner));
    // KeyFootprint records this figure last, so a failure at any step leaves it missing.
    keyed(runner, Metric.KEYS_HEAP_CHURNED, () -> KeyFootprint.run(runner));
  }

  private static void keyed(Runner runner, Metric metric, Runner.Step step) {
    if (runner.peers().contains(Peer.DELAYQ_KEYED)) {
      runner.attempt(metric, Peer.DELAYQ_KEYED, step);
    }
  }
}
