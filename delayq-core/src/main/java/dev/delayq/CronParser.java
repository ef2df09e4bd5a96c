package dev.delayq;

import java.time.LocalDateTime;
import org.jspecify.annotations.Nullable;

/**
 * Reads cron expressions, for which delayq has no parser of its own. With Spring's it is {@code
 * expression -> CronExpression.parse(expression)::next}. A parser knows no time zone: delayq turns
 * its local times into instants, by the rule of {@link Recurrence#dailyAt}.
 */
@FunctionalInterface
@SuppressWarnings("exports") // Users need no JSpecify to compile against it.
public interface CronParser {
  /** The local times of one expression. */
  @FunctionalInterface
  interface Cron {
    /** Returns the first that is later than this one, or null if there is none. */
    @Nullable LocalDateTime next(LocalDateTime after);
  }

  /**
   * Reads an expression. It must give the same times in every process.
   *
   * @throws IllegalArgumentException if it is not one
   */
  Cron parse(String expression);
}
