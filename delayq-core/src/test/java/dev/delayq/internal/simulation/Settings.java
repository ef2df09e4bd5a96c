package dev.delayq.internal.simulation;

import dev.delayq.internal.client.DelayQueueBuilder;
import dev.delayq.internal.support.Pace;
import java.time.Duration;
import java.util.List;

/**
 * How the client and the broker of one run are set up. Times are in milliseconds.
 *
 * @param handlerTimeout zero for none
 * @param consumerTimeout the broker's
 */
public record Settings(
    String layout,
    int publishTimeout,
    int concurrency,
    int prefetch,
    int handlerTimeout,
    int consumerTimeout,
    boolean packing,
    int maxBytes,
    Pace pace) {

  /** A large body. It is small, so that it is cheap to read. */
  public static final int LARGE = 64 * 1024;

  /** With packing, there may also be batches and a rate limit. */
  static Settings random(Timeline time, boolean packing) {
    int concurrency = time.pick(List.of(1, 1, 2, 4, 16));
    int batchSize = packing ? time.pick(List.of(1, 1, 10, 100)) : 1;
    Pace.Rate rate =
        packing && time.oneIn(3)
            ? new Pace.Rate(time.pick(List.of(200, 5_000)), Duration.ofSeconds(3))
            : null;
    Duration longestWait = Duration.ofMillis(batchSize == 1 ? 0 : time.pick(List.of(0, 20, 2_000)));
    return new Settings(
        time.pick(List.of("clock", "clock", "clock", "single", "native")),
        time.pick(List.of(3_000, 10_000, 30_000, 30_000)),
        concurrency,
        Math.max(batchSize, concurrency * time.pick(List.of(1, 4, 32, 32))),
        time.pick(List.of(0, 0, 500, 10_000)),
        time.pick(List.of(15_000, 1_800_000, 1_800_000)),
        packing,
        LARGE * time.pick(List.of(8, 64, 64)),
        new Pace(batchSize, longestWait, rate));
  }

  DelayQueueBuilder builder() {
    DelayQueueBuilder builder = new DelayQueueBuilder();
    builder.name(Broker.NAMES.name()).publishTimeout(Duration.ofMillis(publishTimeout));
    if (packing) {
      builder.packing();
    }
    if (layout.equals("single")) {
      builder.singleWaitQueue("orders-waiting");
    } else if (layout.equals("native")) {
      builder.nativeDelay();
    }
    return builder;
  }

  public int confirmTimeout() {
    return Math.max(10_000, publishTimeout);
  }
}
