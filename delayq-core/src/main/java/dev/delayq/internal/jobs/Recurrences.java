package dev.delayq.internal.jobs;

import dev.delayq.CronParser;
import dev.delayq.Recurrence;
import dev.delayq.internal.format.Rule;
import dev.delayq.internal.support.Checks;
import dev.delayq.internal.support.Text;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalTime;
import java.time.ZoneId;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The recurrences that are data, so that any instance can follow one that another has stored. */
public final class Recurrences {

  /** A recurrence with its stored form. */
  record Stored(Rule rule, Recurrence recurrence, @Nullable CronParser parser)
      implements Recurrence {
    @Override
    public Instant next(Instant after) {
      return recurrence.next(after);
    }

    @Override
    public String toString() {
      return rule.words() + rule.zone().map(zone -> " in " + zone).orElse("");
    }
  }

  private Recurrences() {}

  public static Recurrence every(Duration period) {
    long millis = period.toMillis();
    return new Stored(
        new Rule(Rule.Kind.EVERY, Optional.empty(), Duration.ofMillis(millis).toString()),
        after -> Instant.ofEpochMilli((Math.floorDiv(after.toEpochMilli(), millis) + 1) * millis),
        null);
  }

  public static Recurrence dailyAt(LocalTime time, ZoneId zone) {
    CronParser.Cron daily =
        after ->
            after.toLocalDate().plusDays(time.isAfter(after.toLocalTime()) ? 0 : 1).atTime(time);
    return new Stored(
        new Rule(Rule.Kind.DAILY, Optional.of(zone), time.toString()),
        new LocalTimes(daily, zone),
        null);
  }

  public static Recurrence cron(String expression, ZoneId zone, CronParser parser) {
    return storedCron(expression, zone, parser);
  }

  static Stored storedCron(String expression, ZoneId zone, CronParser parser) {
    Checks.given("the zone", zone);
    String text =
        Checks.printable(
            "the cron expression",
            Checks.given("the cron expression", expression).replaceAll("(?U)\\s+", " ").strip());
    CronParser.Cron cron;
    try {
      cron = parser.parse(text);
    } catch (RuntimeException refused) {
      throw new IllegalArgumentException(
          "the cron expression "
              + Text.quote(text)
              + " is not valid: "
              + Text.escape(String.valueOf(refused.getMessage())),
          refused);
    }
    return new Stored(
        new Rule(Rule.Kind.CRON, Optional.of(zone), text),
        new LocalTimes(Checks.given("the result of the cron parser", cron), zone),
        parser);
  }

  /** Returns empty if it takes code that this client lacks: a user's own, or a cron parser. */
  static Optional<Recurrence> of(Rule rule, @Nullable CronParser parser) {
    return switch (rule.kind()) {
      case EVERY -> Optional.of(every(Duration.parse(rule.text())));
      case DAILY -> rule.zone().map(zone -> dailyAt(LocalTime.parse(rule.text()), zone));
      case CRON ->
          parser == null
              ? Optional.empty()
              : rule.zone().map(zone -> cron(rule.text(), zone, parser));
      case CUSTOM -> Optional.empty();
    };
  }

  /** Returns the first occurrence later than this, rounded up to the millisecond. */
  static long first(Recurrence recurrence, long after) {
    Instant start = Instant.ofEpochMilli(after);
    Instant next = recurrence.next(start);
    if (next == null || !next.isAfter(start)) {
      throw new IllegalArgumentException(
          "the recurrence gives %s as the occurrence after %s; it must be later, or Instant.MAX for none"
              .formatted(next, start));
    }
    return next.isAfter(Instant.ofEpochMilli(Rule.NEVER))
        ? Rule.NEVER
        : next.plusNanos(999_999).toEpochMilli();
  }
}
