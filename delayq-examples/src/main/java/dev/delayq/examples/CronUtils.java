package dev.delayq.examples;

import com.cronutils.model.CronType;
import com.cronutils.model.definition.CronDefinitionBuilder;
import com.cronutils.model.time.ExecutionTime;
import dev.delayq.CronParser;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;

/** A {@link CronParser} on the library cron-utils: {@code builder.cronParser(CronUtils::parse)}. */
public final class CronUtils {
  private CronUtils() {}

  /** Takes six fields, the seconds first, as Spring does. */
  public static CronParser.Cron parse(String expression) {
    var parser =
        new com.cronutils.parser.CronParser(
            CronDefinitionBuilder.instanceDefinitionFor(CronType.SPRING53));
    ExecutionTime times = ExecutionTime.forCron(parser.parse(expression));
    // UTC has no daylight saving, so it stands for local time. delayq applies the real zone.
    return after ->
        times
            .nextExecution(after.truncatedTo(ChronoUnit.SECONDS).atZone(ZoneOffset.UTC))
            .map(ZonedDateTime::toLocalDateTime)
            .orElse(null);
  }
}
