package dev.delayq.jdbc;

import dev.delayq.DelayQueueException;
import java.time.Duration;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * What became of a row's call, and so what is to become of the row.
 *
 * @param failure null if the broker confirmed the call, or a later call has made it needless
 * @param isRefused whether it failed for a reason that waiting for the broker does not mend
 */
record Outcome(Row row, @Nullable String failure, boolean isRefused) {
  private static final int FAILURE_LENGTH = 1_000;
  private static final Duration FIRST_PAUSE = Duration.ofSeconds(1);
  private static final Duration LONGEST_PAUSE = Duration.ofMinutes(5);
  private static final Duration LONGEST_PAUSE_IN_AN_OUTAGE = Duration.ofSeconds(10);

  static Outcome of(Row row, @Nullable Throwable thrown) {
    if (thrown == null) {
      return new Outcome(row, null, false);
    }
    Throwable cause =
        thrown instanceof CompletionException && thrown.getCause() != null
            ? thrown.getCause()
            : thrown;
    boolean isTransient =
        cause instanceof DelayQueueException failure
            && switch (failure.reason()) {
              case UNREACHABLE, NOT_SENT, UNCONFIRMED, CLOSED, INTERRUPTED -> true;
              default -> false;
            };
    String words = cause.getMessage() == null ? cause.toString() : cause.getMessage();
    return new Outcome(row, oneLine(words), !isTransient);
  }

  /** Makes text fit for the table and for a line of the log. */
  static String oneLine(String text) {
    return text.substring(0, Math.min(text.length(), FAILURE_LENGTH))
        .replaceAll("[\\p{Cc}\\p{Cs}]+", " ");
  }

  int refusals() {
    return row.refusals() + (isRefused ? 1 : 0);
  }

  /** No refusal is final: a full queue gets room, and a missing exchange is declared. */
  Duration pauseBeforeRetry() {
    Duration doubled = FIRST_PAUSE.multipliedBy(1L << Math.min(row.failures(), 20));
    Duration longest = isRefused ? LONGEST_PAUSE : LONGEST_PAUSE_IN_AN_OUTAGE;
    return doubled.compareTo(longest) < 0 ? doubled : longest;
  }
}
