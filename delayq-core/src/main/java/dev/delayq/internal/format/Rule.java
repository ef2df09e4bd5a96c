package dev.delayq.internal.format;

import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.Locale;
import java.util.Optional;

/**
 * When a message repeats, as it is stored.
 *
 * @param text a cron expression, a period or a time in ISO 8601, or what identifies a user's code
 */
public record Rule(Kind kind, Optional<ZoneId> zone, String text) {
  /** The time of an occurrence that will not come: the last day of the year 9999. */
  public static final long NEVER = 253_402_214_400_000L;

  private static final String NO_ZONE = "-";

  /** The sorts of rule. */
  public enum Kind {
    CRON,
    EVERY,
    DAILY,
    CUSTOM
  }

  /** Returns empty for one that a later release wrote, or whose zone this JVM does not know. */
  public static Optional<Rule> parse(String stored) {
    Words words = new Words(stored);
    try {
      Kind kind = Kind.valueOf(words.word().toUpperCase(Locale.ROOT));
      Optional<ZoneId> zone =
          Optional.of(words.word()).filter(id -> !id.equals(NO_ZONE)).map(ZoneId::of);
      return Optional.of(new Rule(kind, zone, words.rest()));
    } catch (IllegalArgumentException | DateTimeException unknown) {
      return Optional.empty();
    }
  }

  /** Returns it as a user would say it, without the zone. */
  public String words() {
    return switch (kind) {
      case CRON -> text;
      case EVERY -> "every " + text;
      case DAILY -> "daily at " + text;
      case CUSTOM -> "custom";
    };
  }

  public String stored() {
    return Words.line(
        kind.name().toLowerCase(Locale.ROOT), zone.map(ZoneId::getId).orElse(NO_ZONE), text);
  }
}
