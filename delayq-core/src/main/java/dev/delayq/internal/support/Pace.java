package dev.delayq.internal.support;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How many messages a consumer starts at once, and how often.
 *
 * @param batchSize one for a handler of single messages
 * @param longestWait how long a message may wait for its batch to fill
 */
public record Pace(int batchSize, Duration longestWait, @Nullable Rate rate) {
  public static final Pace UNLIMITED = new Pace(1, Duration.ZERO, null);

  /** A consumer with a rate limit takes only what it can start within this time. */
  private static final Duration SOON = Duration.ofSeconds(1);

  /** It holds nothing while its next start is further off, and so looks absent to the broker. */
  public static final Duration LONGEST_HOLD = Duration.ofSeconds(30);

  /** At most this many messages in any period of this length. */
  public record Rate(int permits, Duration period) {}

  /** Returns the most messages that are worth holding unstarted. */
  public int startableSoon() {
    if (rate == null) {
      return Integer.MAX_VALUE;
    }
    long soon = rate.permits() * SOON.toNanos() / rate.period().toNanos();
    return (int) Math.min(Integer.MAX_VALUE, Math.max(soon, largestBatch()));
  }

  /** Returns how long a message may rightly stay unstarted while a handler is free. */
  public Duration longestIdle() {
    return rate == null
        ? longestWait
        : longestWait.plus(Collections.min(List.of(LONGEST_HOLD, rate.period())));
  }

  public int largestBatch() {
    return rate == null ? batchSize : Math.min(batchSize, rate.permits());
  }
}
