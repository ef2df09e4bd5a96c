package dev.delayq.bench.workload;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.delayq.DelayQueue;
import dev.delayq.Pending;
import dev.delayq.bench.measure.Machine;
import dev.delayq.bench.measure.Sample;
import dev.delayq.bench.peer.Peer;
import dev.delayq.bench.report.Metric;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.Random;
import java.util.UUID;
import org.HdrHistogram.Histogram;

/** Measures the time and the heap that {@code find} takes with a million keys pending. */
final class KeyLookUps {
  private static final int FEW = 10;

  private final Runner runner;
  private final DelayQueue.Builder builder;
  private final KeyStreamWriter stream;
  private final long firstDue = Instant.now().plus(Duration.ofDays(1)).toEpochMilli();
  private final Random random = new Random(1);
  private int pending;

  /** What one fresh client took. */
  private record Round(double firstMillis, double p50Millis, double p99Millis, double megabytes) {}

  private KeyLookUps(Runner runner, DelayQueue.Builder builder, KeyStreamWriter stream) {
    this.runner = runner;
    this.builder = builder;
    this.stream = stream;
  }

  static void run(Runner runner) throws Exception {
    KeyStreamWriter.onNewQueue(
        runner, (builder, producer, stream) -> new KeyLookUps(runner, builder, stream).measure());
  }

  private void measure() throws Exception {
    fillUpTo(FEW);
    // This round is the warm-up too.
    double withFew = freshClient().megabytes();
    fillUpTo(runner.scaled(1_000_000));
    for (int i = 0; i < runner.rounds(); i++) {
      Round round = freshClient();
      record(Metric.FIND_FIRST, round.firstMillis());
      record(Metric.FIND_P50, round.p50Millis());
      record(Metric.FIND_P99, round.p99Millis());
      record(Metric.FIND_HEAP, round.megabytes() - withFew);
    }
  }

  private void fillUpTo(int keys) throws Exception {
    for (; pending < keys; pending++) {
      stream.schedule(key(pending), id(pending), firstDue + pending);
    }
    stream.flush();
  }

  private Round freshClient() {
    System.gc();
    try (DelayQueue client = builder.build()) {
      long first = timeFind(client, pending - 1);
      Histogram nanos = new Histogram(3);
      for (int i = 0; i < runner.scaled(2_000); i++) {
        // Every tenth key was never scheduled.
        nanos.recordValue(timeFind(client, random.nextInt(pending) + (i % 10 == 1 ? pending : 0)));
      }
      return new Round(
          first / 1e6,
          nanos.getValueAtPercentile(50) / 1e6,
          nanos.getValueAtPercentile(99) / 1e6,
          Machine.heapMegabytes());
    }
  }

  /** Returns the nanoseconds that it took, or throws if the answer is wrong. */
  private long timeFind(DelayQueue client, int index) {
    String key = key(index);
    long start = System.nanoTime();
    Optional<Pending> found = client.find(key);
    long took = System.nanoTime() - start;
    boolean right = index < pending ? found.isPresent() && is(found.get(), index) : found.isEmpty();
    if (!right) {
      throw new IllegalStateException("find gave the wrong answer for " + key + ": " + found);
    }
    return took;
  }

  private boolean is(Pending found, int index) {
    return found.key().equals(key(index))
        && found.id().equals(Optional.of(id(index)))
        && found.dueAt().equals(Optional.of(Instant.ofEpochMilli(firstDue + index)))
        && found.attempt() == 1
        && found.state() == Pending.State.WAITING;
  }

  private static String key(int index) {
    return "order-" + index;
  }

  /** Follows from the key, so that checking an answer keeps nothing on the heap. */
  private static String id(int index) {
    return UUID.nameUUIDFromBytes(key(index).getBytes(UTF_8)).toString();
  }

  private void record(Metric metric, double value) {
    runner.record(metric, Peer.DELAYQ_KEYED, Sample.of(value));
  }
}
