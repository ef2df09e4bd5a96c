package dev.delayq.bench.workload;

import static java.util.Objects.requireNonNull;

import dev.delayq.History;
import dev.delayq.bench.measure.Sample;
import dev.delayq.bench.measure.TestMessage;
import dev.delayq.bench.measure.Timeouts;
import dev.delayq.bench.peer.Peer;
import dev.delayq.bench.report.Metric;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.BitSet;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/** Measures what history takes from the rate, and whether it kept every event meanwhile. */
record HistoryCost(Runner runner) {
  private static final List<Peer> WITH_HISTORY =
      List.of(Peer.DELAYQ_HISTORY, Peer.DELAYQ_KEYED_HISTORY, Peer.DELAYQ_PACKED_HISTORY);

  /** Events are written in the background, so the last of them come after the round's end. */
  private static final Duration BETWEEN_READS = Duration.ofSeconds(2);

  private record Held(long events, int gaps) {}

  void run() {
    List<Peer> inPairs =
        WITH_HISTORY.stream().flatMap(peer -> Stream.of(peer.withoutHistory(), peer)).toList();
    new Throughput(runner)
        .compareSteadily(
            Metric.HISTORY_RATE,
            inPairs,
            (peer, queue, began, messages) ->
                queue.history().ifPresent(history -> count(peer, history, began, messages)));
    WITH_HISTORY.forEach(this::compare);
  }

  private void compare(Peer peer) {
    if (ranEveryRound(peer) && ranEveryRound(peer.withoutHistory())) {
      double percent = 100 * medianRate(peer) / medianRate(peer.withoutHistory());
      runner.record(Metric.HISTORY_RATIO, peer, Sample.of(percent));
    }
  }

  private boolean ranEveryRound(Peer peer) {
    return runner.results().rounds(Metric.HISTORY_RATE, peer) == runner.rounds();
  }

  private double medianRate(Peer peer) {
    return requireNonNull(runner.results().of(Metric.HISTORY_RATE).get(peer)).median();
  }

  private void count(Peer peer, History history, Instant began, int messages) {
    long expected = 2L * messages;
    AtomicLong earlier = new AtomicLong(-1);
    Held held =
        Timeouts.await("the history to stop growing", Timeouts.LIMIT.multipliedBy(2))
            .pollInterval(BETWEEN_READS)
            .pollDelay(Duration.ofMillis(500))
            .until(
                () -> read(history, began),
                now -> now.events() == expected || earlier.getAndSet(now.events()) == now.events());
    if (held.events() < expected && held.gaps() == 0) {
      throw new IllegalStateException(
          "the history has %d of %d events, and reports no gap".formatted(held.events(), expected));
    }
    // Rounded down, so that 100 means all.
    runner.record(
        Metric.HISTORY_HELD, peer, Sample.of(Math.floor(1e3 * held.events() / expected) / 10));
    runner.record(Metric.HISTORY_GAPS, peer, Sample.of(held.gaps()));
  }

  /** Counts each event of the latest batch once, so that a repeat cannot stand in for a loss. */
  private static Held read(History history, Instant began) {
    TreeMap<Integer, BitSet> byBatch = new TreeMap<>();
    History.Coverage coverage =
        history
            .between(began.truncatedTo(ChronoUnit.MILLIS), Instant.now())
            .forEach(
                event -> {
                  boolean handled = event.kind() == History.Kind.HANDLED;
                  if (handled || event.kind() == History.Kind.SCHEDULED) {
                    TestMessage message = TestMessage.withId(event.id().orElseThrow());
                    byBatch
                        .computeIfAbsent(message.batch(), batch -> new BitSet())
                        .set(2 * message.index() + (handled ? 1 : 0));
                  }
                });
    long events = byBatch.isEmpty() ? 0 : byBatch.lastEntry().getValue().cardinality();
    return new Held(events, coverage.gaps().size());
  }
}
