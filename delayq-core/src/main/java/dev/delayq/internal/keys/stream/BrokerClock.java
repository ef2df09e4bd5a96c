package dev.delayq.internal.keys.stream;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.rabbitmq.client.ShutdownSignalException;
import dev.delayq.internal.format.Rule;
import dev.delayq.internal.rabbit.AmqpErrors;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Text;
import dev.delayq.internal.support.Ticker;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads the broker's clock, to a second, with no more than the right to use the key stream. The
 * broker stamps what it stores, and a subscription from some time gets a fresh mark only if its
 * stamp is no earlier. Thread-safe.
 */
final class BrokerClock {
  private static final Logger LOG = LoggerFactory.getLogger(BrokerClock.class);

  /** A clock that is this close is taken as it is, since it is the finer of the two. */
  private static final long TOLERANCE_MILLIS = 2_000;

  private static final Duration TRUSTED_FOR = Duration.ofHours(1);
  private static final long LATEST_SECOND = Rule.NEVER / 1_000;

  private record Reading(long offset, long atMillis, long atNanos) {
    /** It is of no use once this machine's clock has been set. */
    boolean holdsAt(long millis, long nanos) {
      long age = NANOSECONDS.toMillis(nanos - atNanos);
      return age < TRUSTED_FOR.toMillis()
          && Math.abs(millis - atMillis - age) <= TOLERANCE_MILLIS / 2;
    }
  }

  private final KeyStream stream;
  private final String name;
  private final Clock clock;
  private final Ticker ticker;
  private @Nullable Reading last;

  BrokerClock(KeyStream stream, String name, Clock clock, Ticker ticker) {
    this.stream = stream;
    this.name = name;
    this.clock = clock;
    this.ticker = ticker;
  }

  /** Returns by how many milliseconds the broker's clock is ahead of this one, at the least. */
  synchronized long offset() {
    if (last == null || !last.holdsAt(clock.millis(), ticker.nanoTime())) {
      try {
        last = new Reading(measure(), clock.millis(), ticker.nanoTime());
      } catch (IOException | ShutdownSignalException failure) {
        throw AmqpErrors.translate("read the broker's clock", failure);
      }
    }
    return last.offset();
  }

  private long measure() throws IOException {
    long before = clock.millis();
    long first = stream.end(ticker);
    long latest = (clock.millis() + TOLERANCE_MILLIS) / 1_000 + 1;
    if (firstSince((before - TOLERANCE_MILLIS) / 1_000) <= first && firstSince(latest) > first) {
      return 0;
    }
    awaitAnotherSecond();
    long mark = stream.end(ticker);
    long after = clock.millis();
    long low = 0;
    for (long high = LATEST_SECOND; high - low > 1; ) {
      long middle = (low + high) / 2;
      if (firstSince(middle) <= mark) {
        low = middle;
      } else {
        high = middle;
      }
    }
    if (firstSince(low) <= first) {
      // Older messages have later stamps, so the broker's clock has been set back and tells
      // nothing.
      return 0;
    }
    long offset = low * 1_000 - after;
    LOG.warn(
        "This machine's clock is about {} {} the broker's. What repeats on {} goes by the"
            + " broker's.",
        Text.of(Duration.ofSeconds(Math.abs(offset) / 1_000)),
        offset < 0 ? "ahead of" : "behind",
        name);
    return offset;
  }

  /** Returns the offset of the first message with a stamp of this second or later. */
  private long firstSince(long second) throws IOException {
    try (KeyStream.Cursor cursor = stream.since(second)) {
      // Or the answer "none" would be silence.
      return cursor.next(ticker, stream.mark().stored()).offset();
    }
  }

  private void awaitAnotherSecond() throws IOException {
    Deadline over = Deadline.after(Duration.ofMillis(1_010), ticker);
    try (KeyStream.Cursor idle = stream.fromTheEnd()) {
      while (!over.hasPassed()) {
        var unused = idle.poll(Duration.ofNanos(over.remainingNanos()));
      }
    }
  }
}
