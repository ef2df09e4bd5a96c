package dev.delayq.cli.terminal;

import static java.util.Objects.requireNonNullElse;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.DateTimeParseException;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Parses a time as ISO 8601, {@code date}, PostgreSQL and Java write it. It must name one instant
 * whatever this machine's zone and locale are.
 */
public final class TimeText {
  private static final String EXAMPLES =
      "write it like 2030-01-31T09:00Z or 2030-01-31T10:00+01:00";

  /** {@code date} puts the year after the zone, and C's {@code asctime} after the clock. */
  private static final Pattern PARTS =
      Pattern.compile(
          "(?i)(?<date>.+?)[T ](?<clock>\\d{1,2}:\\d\\d(?::\\d\\d(?:[.,]\\d{0,9})?)?)"
              + "(?: ?(?<half>[AP]M)\\b)?(?<year> \\d{4}\\b)?(?<zone>.*?)(?<lastYear> \\d{4})?");

  /** A name after an offset, as in "+01:00[Europe/Berlin]" or "+0100 CET", adds nothing. */
  private static final Pattern OFFSET =
      Pattern.compile(
          "(?:Z|UTC?|GMT|(?:UTC|GMT)?([+-]\\d{1,2}(?::?\\d\\d){0,2}))"
              + "(?:\\[.+]| \\(.+\\)| [A-Z]{3,5})?",
          Pattern.CASE_INSENSITIVE);

  private static final DateTimeFormatter DATE =
      strict(pattern("[uuuu-MM-dd][[EEE ]MMM d uuuu][[EEE ]d MMM uuuu]"));
  private static final DateTimeFormatter CLOCK = strict(clock("H"));
  private static final DateTimeFormatter HALF_DAY_CLOCK = strict(clock("h").appendPattern("a"));

  private TimeText() {}

  public static Instant parse(String typed) {
    String text = typed.replaceAll("[\\h\\v]+", " ").strip();
    if (text.matches("@\\d{1,11}")) {
      return Instant.ofEpochSecond(Long.parseLong(text.substring(1)));
    }
    Matcher parts = PARTS.matcher(text);
    if (!parts.matches()) {
      throw refused(typed, whyNoTime(text));
    }
    String date =
        parts.group("date").replace(",", "")
            + requireNonNullElse(parts.group("year"), "")
            + requireNonNullElse(parts.group("lastYear"), "");
    String half = requireNonNullElse(parts.group("half"), "");
    String clock = parts.group("clock").replace(',', '.') + half;
    try {
      LocalDateTime local =
          LocalDate.parse(date, DATE)
              .atTime(LocalTime.parse(clock, half.isEmpty() ? CLOCK : HALF_DAY_CLOCK));
      return local.toInstant(offset(typed, parts.group("zone").strip(), local));
    } catch (DateTimeParseException unreadable) {
      // Only text that has the right form, but impossible values, gives a cause.
      Throwable impossible = unreadable.getCause();
      throw refused(
          typed,
          impossible == null
              ? "has a date that is not year-month-day, or in English with a year; " + EXAMPLES
              : "does not exist: " + impossible.getMessage());
    } catch (DateTimeException badZone) {
      throw refused(typed, "has a zone that does not exist: " + badZone.getMessage());
    }
  }

  private static String whyNoTime(String text) {
    if (text.matches("@?\\d+")) {
      return "is a bare number, or too large; write seconds since 1970 like @1896080400";
    }
    return text.matches("\\d{4}-\\d\\d-\\d\\d")
        ? "has no time of day; write it like " + text + "T09:00Z"
        : "is not a date with a time of day; " + EXAMPLES;
  }

  private static ZoneOffset offset(String typed, String zone, LocalDateTime local) {
    Matcher offset = OFFSET.matcher(zone);
    if (offset.matches()) {
      return ZoneOffset.of(requireNonNullElse(offset.group(1), "Z"));
    } else if (zone.isEmpty()) {
      throw refused(typed, "has no offset or zone; add one, such as Z, +01:00 or Europe/Berlin");
    } else if (zone.matches("[A-Z]{2,5}")) {
      throw refused(
          typed,
          "abbreviates its zone, and some abbreviations stand for several; give an offset, as"
              + " 'date -Iseconds' does, or a region such as Europe/Berlin");
    } else if (!zone.contains("/")) {
      throw refused(typed, "has something other than an offset or zone at its end; " + EXAMPLES);
    }
    List<ZoneOffset> valid =
        ZoneId.of(zone.replaceAll("^\\[|]$", "")).getRules().getValidOffsets(local);
    if (valid.size() != 1) {
      throw refused(
          typed,
          valid.isEmpty()
              ? "does not exist, as the clocks there skip it"
              : "comes twice, as the clocks there go back; give the offset, "
                  + valid.stream().map(ZoneOffset::getId).collect(Collectors.joining(" or ")));
    }
    return valid.get(0);
  }

  private static DateTimeFormatterBuilder clock(String hour) {
    return pattern(hour + ":mm")
        .optionalStart()
        .appendPattern(":ss")
        .appendFraction(ChronoField.NANO_OF_SECOND, 0, 9, true)
        .optionalEnd();
  }

  private static DateTimeFormatterBuilder pattern(String pattern) {
    return new DateTimeFormatterBuilder().parseCaseInsensitive().appendPattern(pattern);
  }

  private static DateTimeFormatter strict(DateTimeFormatterBuilder builder) {
    return builder.toFormatter(Locale.US).withResolverStyle(ResolverStyle.STRICT);
  }

  private static CliException refused(String typed, String why) {
    return CliException.usage("The time \"" + typed + "\" " + why);
  }
}
