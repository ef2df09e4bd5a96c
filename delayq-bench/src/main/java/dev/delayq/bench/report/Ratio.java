package dev.delayq.bench.report;

import static dev.delayq.bench.peer.Peer.BINARY;
import static dev.delayq.bench.peer.Peer.DB_SCHEDULER;
import static dev.delayq.bench.peer.Peer.DELAYQ;
import static dev.delayq.bench.peer.Peer.DELAYQ_10MS;
import static dev.delayq.bench.peer.Peer.DELAYQ_OUTBOX;
import static dev.delayq.bench.peer.Peer.DELAYQ_PACKED;
import static dev.delayq.bench.peer.Peer.DELAYQ_PACKED_KEYED;
import static dev.delayq.bench.peer.Peer.DELAYQ_PACKED_OUTBOX;
import static dev.delayq.bench.peer.Peer.PLAIN;
import static dev.delayq.bench.peer.Peer.REDISSON;

import dev.delayq.bench.peer.Peer;
import java.util.List;
import java.util.Optional;

/** One peer's median over another's, for the same work. */
record Ratio(Metric metric, Peer peer, Peer other) {
  static final List<Ratio> REPORTED =
      List.of(
          new Ratio(Metric.CONFIRMS, DELAYQ, PLAIN),
          new Ratio(Metric.BLOCKING, DELAYQ, PLAIN),
          new Ratio(Metric.ROUND, DELAYQ, PLAIN),
          new Ratio(Metric.ROUND, DELAYQ, BINARY),
          new Ratio(Metric.ROUND, DELAYQ_PACKED, PLAIN),
          new Ratio(Metric.ROUND, DELAYQ_PACKED, REDISSON),
          new Ratio(Metric.KEYED, DELAYQ_PACKED_KEYED, DELAYQ_PACKED),
          new Ratio(Metric.DAY, DELAYQ, BINARY),
          new Ratio(Metric.DAY, DELAYQ_PACKED, DB_SCHEDULER),
          new Ratio(Metric.DAY, DELAYQ_PACKED, REDISSON),
          new Ratio(Metric.COMMITS, DELAYQ_OUTBOX, DB_SCHEDULER),
          new Ratio(Metric.COMMITS, DELAYQ_PACKED_OUTBOX, DB_SCHEDULER),
          new Ratio(Metric.WRITES, DELAYQ_OUTBOX, DB_SCHEDULER),
          new Ratio(Metric.WRITES, DELAYQ_PACKED_OUTBOX, DB_SCHEDULER),
          new Ratio(Metric.LATENESS_P99, DELAYQ, BINARY),
          new Ratio(Metric.LATENESS_P99, DELAYQ_10MS, BINARY),
          new Ratio(Metric.MIXED_P99, DELAYQ_PACKED, REDISSON),
          new Ratio(Metric.BURST, DELAYQ, PLAIN),
          new Ratio(Metric.BURST, DELAYQ_PACKED, PLAIN));

  /** Is empty if either peer failed or did not run. */
  Optional<Double> in(Results results) {
    return median(results, peer)
        .flatMap(own -> median(results, other).filter(by -> by > 0).map(by -> own / by));
  }

  private Optional<Double> median(Results results, Peer of) {
    return Optional.ofNullable(results.of(metric).get(of))
        .filter(series -> series.failure().isEmpty())
        .map(Series::median);
  }
}
