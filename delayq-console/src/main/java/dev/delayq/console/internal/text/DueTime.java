package dev.delayq.console.internal.text;

import dev.delayq.inspect.support.DelayText;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Map;

/** Reads the form that moves a message. What it cannot read is an argument error, in words. */
public final class DueTime {

  private static final Map<String, Duration> UNITS =
      Map.of(
          "minutes",
          Duration.ofMinutes(1),
          "hours",
          Duration.ofHours(1),
          "days",
          Duration.ofDays(1));

  private DueTime() {}

  public static Instant after(String amount, String unit, Instant now) {
    Duration length = UNITS.get(unit);
    if (length == null || !amount.strip().matches("\\d{1,9}(\\.\\d{1,9})?|\\.\\d{1,9}")) {
      throw new IllegalArgumentException(
          "Give the delay as a number of minutes, hours or days, such as 30 or 1.5.");
    }
    BigDecimal millis = new BigDecimal(amount.strip()).multiply(new BigDecimal(length.toMillis()));
    return inRange(now.plusMillis(millis.setScale(0, RoundingMode.CEILING).longValueExact()), now);
  }

  public static Instant at(String time, String zoneName, Instant now) {
    LocalDateTime local = local(time);
    ZoneId zone = zone(zoneName.strip());
    List<ZoneOffset> offsets = zone.getRules().getValidOffsets(local);
    if (offsets.isEmpty()) {
      throw new IllegalArgumentException(
          "That time does not exist in " + zone + ", where the clocks skip it.");
    } else if (offsets.size() > 1) {
      throw new IllegalArgumentException(
          "That time comes twice in %s, where the clocks go back. Give %s or %s as the zone."
              .formatted(zone, offsets.get(0), offsets.get(1)));
    }
    Instant due = local.toInstant(offsets.get(0));
    if (due.isBefore(now)) {
      throw new IllegalArgumentException(
          "That time was " + Words.relative(due, now) + ". Check the date and the zone.");
    }
    return inRange(due, now);
  }

  private static LocalDateTime local(String time) {
    try {
      return LocalDateTime.parse(time.strip().replaceFirst("\\h+", "T"));
    } catch (DateTimeParseException unreadable) {
      throw new IllegalArgumentException(
          "Give a date and a time that exist, such as 2030-01-31 09:00.", unreadable);
    }
  }

  private static ZoneId zone(String name) {
    try {
      return ZoneId.of(
          ZoneId.getAvailableZoneIds().stream()
              .filter(name.replace(' ', '_')::equalsIgnoreCase)
              .findAny()
              .orElse(name));
    } catch (DateTimeException unknown) {
      throw new IllegalArgumentException(
          "There is no zone %s. Give one such as Europe/Berlin, UTC or +01:00."
              .formatted(Words.quote(name)),
          unknown);
    }
  }

  private static Instant inRange(Instant due, Instant now) {
    if (due.isAfter(now.plus(DelayText.MAX_DELAY))) {
      throw new IllegalArgumentException("That is too far away. The longest delay is 3,650 days.");
    }
    return due;
  }
}
