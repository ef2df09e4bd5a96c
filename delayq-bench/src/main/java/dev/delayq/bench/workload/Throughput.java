package dev.delayq.bench.workload;

import static dev.delayq.bench.peer.Peer.BINARY;
import static dev.delayq.bench.peer.Peer.DB_SCHEDULER;
import static dev.delayq.bench.peer.Peer.DELAYQ;
import static dev.delayq.bench.peer.Peer.PLAIN;
import static dev.delayq.bench.peer.Peer.REDISSON;
import static java.util.Objects.requireNonNull;

import dev.delayq.bench.measure.DelayPlan;
import dev.delayq.bench.measure.DeliveryRecorder;
import dev.delayq.bench.measure.Sample;
import dev.delayq.bench.peer.Peer;
import dev.delayq.bench.peer.PeerQueue;
import dev.delayq.bench.report.Metric;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;
import java.util.function.ToLongFunction;
import java.util.stream.LongStream;

/** The workloads that measure messages per second. */
record Throughput(Runner runner) {
  private static final List<Long> HALF_AN_HOUR = List.of(Duration.ofMinutes(30).toMillis());

  /** On few cores the JIT compiler competes with the work, and needs about this long. */
  private static final Duration WARM_UP = Duration.ofSeconds(6);

  private static final Duration STEADY = Duration.ofSeconds(10);

  private static final List<Peer> ON_POSTGRES =
      List.of(Peer.DELAYQ_OUTBOX, Peer.DELAYQ_PACKED_OUTBOX, DB_SCHEDULER);

  private interface Load {
    Sample run(PeerQueue queue, DelayPlan plan, int messages) throws Exception;
  }

  /** What is looked at once a round has been timed. */
  interface Check {
    Check NONE = (peer, queue, began, messages) -> {};

    void afterRound(Peer peer, PeerQueue queue, Instant began, int messages);
  }

  void confirms() {
    compare(
        Metric.CONFIRMS,
        DelayPlan.inRealTime(HALF_AN_HOUR),
        Map.of(DELAYQ, 100_000, PLAIN, 100_000, DB_SCHEDULER, 40_000, REDISSON, 10_000),
        (queue, plan, messages) -> purgeAfter(queue, LoadGenerator.store(queue, plan, messages)));
  }

  void blocking() {
    compare(
        Metric.BLOCKING,
        DelayPlan.inRealTime(HALF_AN_HOUR),
        Map.of(DELAYQ, 16_000, PLAIN, 16_000, DB_SCHEDULER, 10_000, REDISSON, 10_000),
        (queue, plan, messages) ->
            purgeAfter(queue, LoadGenerator.storeBlocking(queue, plan, messages)));
  }

  void round() {
    compareSteadily(
        Metric.ROUND, List.of(DELAYQ, Peer.DELAYQ_PACKED, PLAIN, BINARY, DB_SCHEDULER, REDISSON));
  }

  void keyed() {
    compareSteadily(
        Metric.KEYED,
        List.of(DELAYQ, Peer.DELAYQ_KEYED, Peer.DELAYQ_PACKED, Peer.DELAYQ_PACKED_KEYED));
  }

  void day() {
    compareOverADay(
        Metric.DAY,
        List.of(
            DELAYQ,
            Peer.DELAYQ_PACKED,
            Peer.DELAYQ_NATIVE,
            Peer.DELAYQ_HOLDING,
            BINARY,
            DB_SCHEDULER,
            REDISSON),
        Throughput::deliveryRate);
  }

  void commits() {
    compareOverADay(Metric.COMMITS, ON_POSTGRES, LoadGenerator::storedFirst);
  }

  void writes() {
    compareOverADay(Metric.WRITES, ON_POSTGRES, Throughput::deliveryRate);
  }

  void burst() {
    // Unpacked, delayq needs longer to schedule them, as most of its messages make a hop meanwhile.
    Map<Peer, Long> leads = Map.of(DELAYQ, 44_000L, PLAIN, 18_000L, Peer.DELAYQ_PACKED, 8_000L);
    ToLongFunction<Peer> lead =
        peer -> runner.scaledMillis(requireNonNull(leads.get(peer))) + 1_000;
    DelayPlan plan =
        DelayPlan.inRealTime(
            LongStream.rangeClosed(1, lead.applyAsLong(DELAYQ) / 100 + 1)
                .map(n -> n * 100)
                .boxed()
                .toList());
    runner.compare(
        Metric.BURST,
        plan,
        List.of(DELAYQ, Peer.DELAYQ_PACKED, PLAIN),
        (peer, queue) ->
            warmUp(queue, DelayPlan.inRealTime(List.of(100L)), Throughput::deliveryRate),
        (peer, queue) -> {
          if (runner.hasThirdsOfRounds(2, Metric.BURST, peer)) {
            return; // A round can take a minute.
          }
          DeliveryRecorder recorder =
              LoadGenerator.atOneInstant(queue, runner.scaled(200_000), lead.applyAsLong(peer));
          runner.record(Metric.BURST, peer, recorder.sample(recorder.perSecond()));
        });
  }

  private void compareSteadily(Metric metric, List<Peer> peers) {
    compareSteadily(metric, peers, Check.NONE);
  }

  void compareSteadily(Metric metric, List<Peer> peers, Check check) {
    compareSteadily(
        metric, DelayPlan.divided(HALF_AN_HOUR), peers, Throughput::deliveryRate, check);
  }

  private void compareOverADay(Metric metric, List<Peer> peers, Load load) {
    List<Long> delays = DelayPlan.random(runner.scaled(10_000), 1, Duration.ofDays(1).toMillis());
    compareSteadily(metric, DelayPlan.divided(delays), peers, load, Check.NONE);
  }

  /** Sizes each round by the peer's last rate, and repeats one that was too short to be steady. */
  private void compareSteadily(
      Metric metric, DelayPlan plan, List<Peer> peers, Load load, Check check) {
    double seconds = STEADY.toSeconds() * runner.scale();
    Map<Peer, Double> rates = new EnumMap<>(Peer.class);
    runner.compare(
        metric,
        plan,
        peers,
        (peer, queue) -> rates.put(peer, warmUp(queue, plan, load)),
        (peer, queue) -> {
          int messages;
          Sample rate;
          Instant began;
          do {
            began = Instant.now();
            messages = (int) Math.ceil(requireNonNull(rates.get(peer)) * seconds * 1.2);
            rate = load.run(queue, plan, messages);
            rates.merge(peer, rate.value(), Math::max);
          } while (messages < rate.value() * seconds);
          runner.record(metric, peer, rate);
          check.afterRound(peer, queue, began, messages);
        });
  }

  /** Returns the highest rate of rounds that take about two seconds each. */
  private double warmUp(PeerQueue queue, DelayPlan plan, Load load) throws Exception {
    long end = System.nanoTime() + (long) (WARM_UP.toNanos() * runner.scale());
    double rate = 0;
    do {
      int messages = runner.scaled((int) Math.max(5_000, 2 * rate));
      rate = Math.max(rate, load.run(queue, plan, messages).value());
    } while (System.nanoTime() - end < 0);
    return rate;
  }

  private void compare(Metric metric, DelayPlan plan, Map<Peer, Integer> sizes, Load load) {
    ToIntFunction<Peer> size = peer -> runner.scaled(requireNonNull(sizes.get(peer)));
    runner.compare(
        metric,
        plan,
        sizes.keySet().stream().sorted().toList(),
        (peer, queue) -> {
          long warmUpEnd = System.nanoTime() + (long) (WARM_UP.toNanos() * runner.scale());
          do {
            load.run(queue, plan, size.applyAsInt(peer) / 2);
          } while (System.nanoTime() - warmUpEnd < 0);
        },
        (peer, queue) -> runner.record(metric, peer, load.run(queue, plan, size.applyAsInt(peer))));
  }

  private static Sample purgeAfter(PeerQueue queue, double rate) throws Exception {
    queue.purge();
    return Sample.of(rate);
  }

  private static Sample deliveryRate(PeerQueue queue, DelayPlan plan, int messages)
      throws Exception {
    DeliveryRecorder recorder = LoadGenerator.unthrottled(queue, plan, messages);
    return recorder.sample(recorder.perSecond());
  }
}
