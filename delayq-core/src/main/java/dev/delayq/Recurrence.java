package dev.delayq;

import dev.delayq.internal.jobs.Recurrences;
import dev.delayq.internal.support.Checks;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalTime;
import java.time.ZoneId;

/** When a {@linkplain DelayQueue#recurring recurring job} runs. */
@FunctionalInterface
public interface Recurrence {
  /**
   * Returns the first occurrence later than this instant, or {@link Instant#MAX} if there is none.
   * It must give the same answer for the same instant, in every process.
   */
  Instant next(Instant after);

  /**
   * Occurs at the multiples of a period since 1970 in UTC, whenever the application starts: every
   * 15 minutes means at :00, :15, :30 and :45. The period is from 100 ms to 3,650 days.
   */
  static Recurrence every(Duration period) {
    return Recurrences.every(
        Checks.between("the period", period, Duration.ofMillis(100), Checks.LONGEST_DELAY));
  }

  /**
   * Occurs once a day. Where daylight saving skips the time, it occurs later by the length of the
   * gap: 02:30 becomes 03:30. Where the time is repeated, it occurs the first time only.
   */
  static Recurrence dailyAt(LocalTime time, ZoneId zone) {
    return Recurrences.dailyAt(Checks.given("the time", time), Checks.given("the zone", zone));
  }

  /**
   * Occurs at the local times of a cron expression. Daylight saving is as for {@link #dailyAt}, so
   * an hour that is repeated has no occurrences the second time.
   *
   * @throws IllegalArgumentException if the parser refuses the expression
   */
  static Recurrence cron(String expression, ZoneId zone, CronParser parser) {
    return Recurrences.cron(expression, zone, Checks.given("the parser", parser));
  }
}
