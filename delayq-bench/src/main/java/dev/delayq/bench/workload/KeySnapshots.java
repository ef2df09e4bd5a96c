package dev.delayq.bench.workload;

import dev.delayq.DelayQueue;
import dev.delayq.bench.measure.Sample;
import dev.delayq.bench.peer.Peer;
import dev.delayq.bench.report.Metric;
import java.time.Duration;

/** Measures what many keys that have come and gone add to a fresh client's first {@code find}. */
record KeySnapshots(Runner runner, DelayQueue.Builder builder, KeyStreamWriter stream) {
  private static final String KEY = "pending";

  /** A consumer's first check comes after 5 s, and a snapshot of these keys takes about one. */
  private static final Duration UNTIL_SNAPSHOT = Duration.ofSeconds(10);

  static void run(Runner runner) throws Exception {
    KeyStreamWriter.onNewQueue(
        runner, (builder, producer, stream) -> new KeySnapshots(runner, builder, stream).measure());
  }

  private void measure() throws Exception {
    int pending = runner.scaled(100_000);
    stream.schedule(KEY, KEY, 0);
    stream.addKeys(pending - 1, false);
    for (int warmUp = 0; warmUp < runner.rounds(); warmUp++) {
      var unused = firstFind();
    }
    time(Metric.SNAPSHOTS_NONE);

    try (DelayQueue consumer = builder.build()) {
      consumer.consume(delivery -> {});
      for (int i = 0; i < 100; i++) {
        stream.addKeys(pending, true);
        // A real consumer is never far behind, since it writes a quarter of these records.
        var unused = consumer.find(KEY);
      }
      Thread.sleep(runner.scaledMillis(UNTIL_SNAPSHOT.toMillis()));
    }
    time(Metric.SNAPSHOTS_BEST);

    // Three records for each pending key call for a snapshot, and a key that has gone took four.
    stream.addKeys(pending * 3 / 4, true);
    time(Metric.SNAPSHOTS_WORST);
  }

  private void time(Metric metric) {
    for (int round = 0; round < runner.rounds(); round++) {
      runner.record(metric, Peer.DELAYQ_KEYED, Sample.of(firstFind() / 1e6));
    }
  }

  private long firstFind() {
    System.gc();
    try (DelayQueue client = builder.build()) {
      long start = System.nanoTime();
      if (client.find(KEY).isEmpty()) {
        throw new IllegalStateException("the pending key was not found");
      }
      return System.nanoTime() - start;
    }
  }
}
