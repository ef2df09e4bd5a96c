package dev.delayq.bench.workload;

import dev.delayq.bench.measure.DelayPlan;
import dev.delayq.bench.measure.DeliveryRecorder;
import dev.delayq.bench.measure.Machine;
import dev.delayq.bench.measure.Sample;
import dev.delayq.bench.peer.Peer;
import dev.delayq.bench.peer.PeerQueue;
import dev.delayq.bench.report.Metric;
import dev.delayq.bench.report.Progress;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** The workloads that measure lateness. Their delays run in real time, undivided. */
record Lateness(Runner runner) {
  private static final int PER_SECOND = 500;
  private static final List<Long> SHORTEST = List.of(100L);

  /**
   * A round takes 20 seconds or more, and these peers' lateness is set by their design, not by
   * noise.
   */
  private static final List<Peer> FEWER_ROUNDS =
      List.of(Peer.BINARY, Peer.PLAIN, Peer.DB_SCHEDULER, Peer.REDISSON);

  void withoutBacklog() {
    DelayPlan mixed = mixed();
    runner.compare(
        Metric.LATENESS_P99,
        mixed.with(SHORTEST),
        Stream.concat(
                Stream.of(Peer.DELAYQ, Peer.DELAYQ_10MS, Peer.DELAYQ_NATIVE, Peer.DELAYQ_HOLDING),
                FEWER_ROUNDS.stream())
            .toList(),
        (peer, queue) -> warmUp(queue),
        (peer, queue) -> {
          if (!hasHadItsRounds(peer, Metric.LATENESS_P99)) {
            measure(peer, queue, mixed);
          }
        });
  }

  void atAHighRate() {
    DelayPlan second = DelayPlan.inRealTime(List.of(1_000L));
    int perSecond = runner.scaled(20_000);
    DelayPlan all =
        DelayPlan.inRealTime(
            Collections.nCopies((int) (perSecond * runner.scaledMillis(10_000) / 1_000), 1_000L));
    runner.compare(
        Metric.STEADY_P99,
        second,
        List.of(Peer.DELAYQ_PACKED),
        (peer, queue) -> LoadGenerator.paced(queue, all, perSecond),
        (peer, queue) -> {
          DeliveryRecorder recorder = LoadGenerator.paced(queue, all, perSecond);
          runner.record(Metric.STEADY_P50, peer, percentile(recorder, 50));
          runner.record(Metric.STEADY_P99, peer, percentile(recorder, 99));
        });
  }

  void mixedAtAHighRate() {
    int perSecond = runner.scaled(15_000);
    long millis = runner.scaledMillis(20_000);
    List<Long> delays = DelayPlan.random((int) (perSecond * millis / 1_000), millis / 20, millis);
    DelayPlan all = DelayPlan.inRealTime(delays);
    DelayPlan half = DelayPlan.inRealTime(delays.subList(0, delays.size() / 2));
    runner.compare(
        Metric.MIXED_P99,
        all,
        List.of(Peer.DELAYQ_PACKED, Peer.REDISSON),
        (peer, queue) -> LoadGenerator.paced(queue, half, perSecond),
        (peer, queue) -> {
          if (hasHadItsRounds(peer, Metric.MIXED_P99)) {
            return;
          }
          DeliveryRecorder recorder = LoadGenerator.paced(queue, all, perSecond);
          runner.record(Metric.MIXED_P50, peer, percentile(recorder, 50));
          runner.record(Metric.MIXED_P99, peer, percentile(recorder, 99));
          runner.record(Metric.MIXED_MAX, peer, percentile(recorder, 100));
        });
  }

  void withBacklog() {
    DelayPlan mixed = mixed();
    // Whole hours, so that no message of the backlog moves during the run.
    DelayPlan hours =
        DelayPlan.inRealTime(
            LongStream.rangeClosed(2, 9).map(n -> Duration.ofHours(n).toMillis()).boxed().toList());
    int backlog = runner.scaled(1_000_000);
    runner.compare(
        Metric.BACKLOG_P99,
        mixed.with(SHORTEST).with(hours.delays()),
        List.of(Peer.DELAYQ),
        (peer, queue) -> {
          warmUp(queue);
          // Measures lateness with no backlog, unless the lateness workload has done so already.
          while (runner.results().rounds(Metric.LATENESS_P99, peer) < runner.rounds()) {
            measure(peer, queue, mixed);
          }
          fill(queue, hours, backlog);
        },
        (peer, queue) -> {
          DeliveryRecorder recorder = LoadGenerator.paced(queue, mixed, PER_SECOND);
          LoadGenerator.checkWaiting(queue, backlog);
          runner.record(Metric.BACKLOG_P99, peer, percentile(recorder, 99));
        });
  }

  private boolean hasHadItsRounds(Peer peer, Metric metric) {
    return FEWER_ROUNDS.contains(peer) && runner.hasThirdsOfRounds(1, metric, peer);
  }

  private void warmUp(PeerQueue queue) throws Exception {
    LoadGenerator.unthrottled(queue, DelayPlan.inRealTime(SHORTEST), runner.scaled(5_000));
  }

  private DelayPlan mixed() {
    return DelayPlan.inRealTime(
        DelayPlan.random(runner.scaled(5_000), 100, runner.scaledMillis(10_000)));
  }

  private void measure(Peer peer, PeerQueue queue, DelayPlan mixed) throws Exception {
    DeliveryRecorder recorder = LoadGenerator.paced(queue, mixed, PER_SECOND);
    runner.results().addLateness(peer, recorder.lateness());
    runner.record(Metric.LATENESS_P50, peer, percentile(recorder, 50));
    runner.record(Metric.LATENESS_P99, peer, percentile(recorder, 99));
    runner.record(Metric.LATENESS_MAX, peer, percentile(recorder, 100));
  }

  private void fill(PeerQueue queue, DelayPlan hours, int backlog) throws Exception {
    double idle = Machine.heapMegabytes();
    Progress.print("filling the backlog");
    LoadGenerator.store(queue, hours, backlog);
    double full = Machine.heapMegabytes();
    runner.record(Metric.HEAP_IDLE, Peer.DELAYQ, Sample.of(idle));
    runner.record(Metric.HEAP_BACKLOG, Peer.DELAYQ, Sample.of(full));
    runner.record(Metric.HEAP_GROWTH, Peer.DELAYQ, Sample.of(full - idle));
    // The broker is still moving its log into segment files, which must not be measured.
    Thread.sleep(runner.scaledMillis(5_000));
  }

  private static Sample percentile(DeliveryRecorder recorder, double percentile) {
    return recorder.sample(recorder.lateness().getValueAtPercentile(percentile) / 1e3);
  }
}
