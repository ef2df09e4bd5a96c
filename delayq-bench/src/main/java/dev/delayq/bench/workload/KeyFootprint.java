package dev.delayq.bench.workload;

import dev.delayq.ConsumerHandle;
import dev.delayq.DelayQueue;
import dev.delayq.Message;
import dev.delayq.Recurrence;
import dev.delayq.bench.measure.Machine;
import dev.delayq.bench.measure.Sample;
import dev.delayq.bench.peer.Peer;
import dev.delayq.bench.report.Metric;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Measures a consumer's heap and start-up time with few keys pending, and with a million. */
record KeyFootprint(
    Runner runner, DelayQueue.Builder builder, DelayQueue producer, KeyStreamWriter stream) {
  private static final Duration TIME_TO_READ = Duration.ofMinutes(6);
  private static final String WANTED = "wanted";
  private static final String CANCELLED = "cancelled";

  static void run(Runner runner) throws Exception {
    KeyStreamWriter.onNewQueue(
        runner,
        (builder, producer, stream) ->
            new KeyFootprint(runner, builder, producer, stream).measure());
  }

  private void measure() throws Exception {
    int pending = runner.scaled(1_000_000);

    timeStarts(Metric.KEYS_START_FEW);
    stream.addKeys(pending, false);

    timeStarts(Metric.KEYS_START_MANY);
    try (DelayQueue consumer = builder.build()) {
      consumer.recurring("job", Recurrence.every(Duration.ofSeconds(1)), delivery -> {});
      try {
        record(Metric.KEYS_HEAP, heapAfterReadingKeys(consumer));
        stream.addKeys(10 * pending, true);
        record(Metric.KEYS_HEAP_CHURNED, heapAfterReadingKeys(consumer));
      } finally {
        // Only a client that has run a job deletes its queue.
        consumer.admin().delete();
      }
    }
  }

  private void timeStarts(Metric metric) throws Exception {
    for (int round = 0; round < runner.rounds(); round++) {
      sendProbes();
      System.gc();
      long start = System.nanoTime();
      try (DelayQueue consumer = builder.build()) {
        record(metric, (receiveProbes(consumer) - start) / 1e6);
      }
    }
  }

  private double heapAfterReadingKeys(DelayQueue consumer) throws Exception {
    sendProbes();
    receiveProbes(consumer);
    var unused = consumer.find(WANTED);
    return Machine.heapMegabytes();
  }

  /** A consumer drops the cancelled probe only if it has read the key stream to its end. */
  private void sendProbes() throws Exception {
    producer.schedule(Message.of(CANCELLED).withKey(CANCELLED), Duration.ZERO);
    stream.cancel(CANCELLED);
    producer.schedule(Message.of(WANTED).withKey(WANTED), Duration.ZERO);
  }

  /** Returns the {@code nanoTime} at which the handler ran. */
  private static long receiveProbes(DelayQueue consumer) throws Exception {
    CompletableFuture<Long> handled = new CompletableFuture<>();
    ConsumerHandle handle =
        consumer.consume(
            delivery -> {
              if (delivery.text().equals(WANTED)) {
                handled.complete(System.nanoTime());
              } else {
                handled.completeExceptionally(
                    new IllegalStateException(
                        "the consumer ignored the key records; has their format changed?"));
              }
            });
    try (handle) {
      return handled.get(TIME_TO_READ.toSeconds(), TimeUnit.SECONDS);
    }
  }

  private void record(Metric metric, double value) {
    runner.record(metric, Peer.DELAYQ_KEYED, Sample.of(value));
  }
}
