package dev.delayq.internal.packing;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.delayq.internal.broker.Transport;
import java.util.function.Supplier;

/**
 * A time by both of this machine's clocks.
 *
 * @param millis by the wall clock, which may be wrong
 * @param nanos by the monotonic clock
 */
record Moment(long millis, long nanos) {

  static Supplier<Moment> of(Transport transport) {
    return () -> new Moment(transport.clock().millis(), transport.ticker().nanoTime());
  }

  /** Rounds down, so that what is taken off a delay has certainly passed. */
  long millisSince(Moment earlier) {
    return NANOSECONDS.toMillis(nanos - earlier.nanos);
  }
}
