package dev.delayq.internal.format;

import dev.delayq.internal.support.Text;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.Optional;

/**
 * A recurring job's next occurrence, as the id of the keyed message that waits for it. It names the
 * instant from which it was worked out, so that an instance can tell whether it has another rule.
 */
public record JobTimer(Instant occurrence, Instant after) {
  private static final String KEY_PREFIX = "delayq-job:";
  private static final String SEPARATOR = " after ";

  public static String key(String job) {
    return KEY_PREFIX + ResourceNames.checkJob(job);
  }

  public static boolean isKey(String key) {
    return key.startsWith(KEY_PREFIX);
  }

  /** Refuses a key with which a user's message would take a timer's place. */
  public static void checkNotKey(String key) {
    if (isKey(key)) {
      throw new IllegalArgumentException(
          "key "
              + Text.quote(key)
              + " is reserved for recurring jobs; it must not start with "
              + KEY_PREFIX);
    }
  }

  public static Optional<JobTimer> parse(String id) {
    String[] times = id.split(SEPARATOR, 2);
    try {
      return times.length < 2
          ? Optional.empty()
          : Optional.of(new JobTimer(Instant.parse(times[0]), Instant.parse(times[1])));
    } catch (DateTimeParseException foreign) {
      return Optional.empty();
    }
  }

  public String id() {
    return occurrence + SEPARATOR + after;
  }
}
