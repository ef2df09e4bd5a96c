package dev.delayq.inspect.support;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Parses delays such as "1h30m", "2 days" or "PT30M", and formats them as "1h 30m". */
public final class DelayText {
  public static final Duration MAX_DELAY = Duration.ofDays(3650);

  private static final String NUMBER = "(?:[0-9]+(?:[.,][0-9]+)?|\\.[0-9]+)";
  private static final Pattern BARE = Pattern.compile(NUMBER);
  private static final Pattern TERM =
      Pattern.compile("(" + NUMBER + ") ?(\\p{L}*)(?:,? and |, ?| |)");
  private static final Pattern THOUSANDS = Pattern.compile("[1-9][0-9]{0,2}[.,][0-9]{3}");
  private static final Pattern CALENDAR = Pattern.compile("mos?|mons?|mths?|months?|y|yrs?|years?");
  private static final Pattern ISO =
      Pattern.compile(
          "P(?=.)(?:(#)W)?(?:(#)D)?(?:T(?=.)(?:(#)H)?(?:(#)M)?(?:(#)S)?)?".replace("#", NUMBER),
          Pattern.CASE_INSENSITIVE);

  /** The end of an interval as PostgreSQL and Python print it: "1 day 02:30:00". */
  private static final Pattern CLOCK =
      Pattern.compile("(?<=^|[a-z,] )([0-9]+):([0-5][0-9]):([0-5][0-9])(\\.[0-9]+)?$");

  private static final String EXAMPLES = "write it like 30m, 1h30m, 90s, 1.5h, 2 days or PT30M";

  /** Largest first, which is also the order of the groups in {@link #ISO}. */
  private enum Unit {
    WEEK(Duration.ofDays(7), "w", "wks?|weeks?"),
    DAY(Duration.ofDays(1), "d", "days?"),
    HOUR(Duration.ofHours(1), "h", "hrs?|hours?"),
    MINUTE(Duration.ofMinutes(1), "m", "mins?|minutes?"),
    SECOND(Duration.ofSeconds(1), "s", "secs?|seconds?"),
    MILLISECOND(Duration.ofMillis(1), "ms", "msecs?|millis|milliseconds?"),
    // The micro sign and the Greek letter look alike.
    MICROSECOND(Duration.ofNanos(1_000), "us", "[\u00b5\u03bc]s|usecs?|micros|microseconds?"),
    NANOSECOND(Duration.ofNanos(1), "ns", "nsecs?|nanos|nanoseconds?");

    final Duration length;
    final String symbol;
    final String words;

    Unit(Duration length, String symbol, String words) {
      this.length = length;
      this.symbol = symbol;
      this.words = words;
    }

    static Optional<Unit> named(String word) {
      return Stream.of(values())
          .filter(unit -> word.matches("(?i)" + unit.symbol + "|" + unit.words))
          .findAny();
    }

    BigDecimal millis(String amount) {
      return new BigDecimal(amount.replace(',', '.'))
          .multiply(BigDecimal.valueOf(length.toNanos(), 6));
    }
  }

  private DelayText() {}

  /** Rounds up to the millisecond, as core does. */
  public static Duration parse(String typed) {
    String text = typed.replaceAll("[\\h\\v]+", " ").strip();
    BigDecimal millis =
        text.matches("(?i)p[t0-9].*") ? sumIso(typed, text) : sumTerms(typed, withUnits(text));
    if (millis.compareTo(BigDecimal.valueOf(MAX_DELAY.toMillis())) > 0) {
      throw refused(typed, "is too long; the longest is 3650 days");
    }
    return Duration.ofMillis(millis.setScale(0, RoundingMode.CEILING).longValueExact());
  }

  /** True for "2" and "days", which the shell passes as two arguments. */
  public static boolean isAmountAndUnit(String first, String second) {
    return BARE.matcher(first).matches() && Unit.named(second).isPresent();
  }

  public static String format(Duration delay) {
    List<String> terms = new ArrayList<>();
    long left = delay.toMillis();
    for (Unit unit : Unit.values()) {
      long millis = unit.length.toMillis();
      if (unit != Unit.WEEK && millis > 0 && left >= millis) {
        terms.add(left / millis + unit.symbol);
        left %= millis;
      }
    }
    return terms.isEmpty() ? "0s" : String.join(" ", terms);
  }

  /** The added zeros keep a fraction such as 12.500 from looking like thousands. */
  private static String withUnits(String text) {
    return CLOCK
        .matcher(text)
        .replaceFirst(
            clock -> clock.group(4) == null ? "$1h$2m$3s" : "$1h$2m$3" + clock.group(4) + "000s");
  }

  private static BigDecimal sumIso(String typed, String text) {
    Matcher parts = ISO.matcher(text);
    if (!parts.matches()) {
      throw refused(
          typed,
          text.matches("(?i)p[^t]*[ym].*")
              ? "counts months or years, whose length varies; write days as P30D, or minutes as"
                  + " PT30M"
              : "is not an ISO 8601 duration such as PT30M or P1DT12H");
    }
    BigDecimal sum = BigDecimal.ZERO;
    for (int group = 1; group <= parts.groupCount(); group++) {
      if (parts.group(group) != null) {
        sum = sum.add(Unit.values()[group - 1].millis(parts.group(group)));
      }
    }
    return sum;
  }

  private static BigDecimal sumTerms(String typed, String text) {
    if (BARE.matcher(text).matches()) {
      throw refused(
          typed, "has no unit; do you mean %1$sms, %1$ss, %1$sm, %1$sh or %1$sd?".formatted(text));
    } else if (text.matches("[0-9]+(:[0-9]+)+.*")) {
      throw refused(typed, "is ambiguous; give each part its unit, as in 1h30m or 1m30s");
    } else if (text.matches("[0-9]{4}-[0-9]{2}-[0-9]{2}.*")) {
      throw refused(typed, "is a date; to schedule for a time, use --at");
    } else if (text.indexOf(0xFFFD) >= 0) {
      throw refused(typed, "has characters that this locale cannot read; set LC_ALL=C.UTF-8");
    } else if (text.startsWith("-")) {
      throw refused(typed, "is negative; a delay runs from 0s to 3650 days");
    }
    BigDecimal sum = BigDecimal.ZERO;
    Unit previous = null;
    Matcher term = TERM.matcher(text);
    int at = 0;
    do {
      if (!term.region(at, text.length()).lookingAt()) {
        throw refused(typed, "is not a delay; " + EXAMPLES);
      }
      String amount = term.group(1);
      Unit unit = unit(typed, amount, term.group(2), previous);
      if (THOUSANDS.matcher(amount).matches()) {
        throw refused(
            typed,
            "is ambiguous; write thousands as "
                + amount.replaceAll("[.,]", "")
                + ", or a fraction as "
                + amount.replace(',', '.')
                + "0");
      } else if (previous != null && amount.startsWith(".")) {
        throw refused(
            typed, "is ambiguous; write the fraction as 0" + amount + ", or leave out the point");
      }
      sum = sum.add(unit.millis(amount));
      previous = unit;
      at = term.end();
    } while (at < text.length());
    return sum;
  }

  private static Unit unit(String typed, String amount, String word, @Nullable Unit previous) {
    if (word.isEmpty()) {
      throw refused(typed, "has no unit after " + amount + "; " + EXAMPLES);
    } else if (CALENDAR.matcher(word.toLowerCase(Locale.ROOT)).matches()) {
      throw refused(typed, "counts months or years, whose length varies; write days, as in 30d");
    } else if (word.equals("M") && previous != Unit.HOUR && previous != Unit.DAY) {
      throw refused(typed, "is ambiguous, as M can mean months; write minutes as " + amount + "m");
    }
    Unit unit =
        Unit.named(word)
            .orElseThrow(() -> refused(typed, "has an unknown unit; use ms, s, m, h, d or w"));
    if (previous != null && unit.length.compareTo(previous.length) >= 0) {
      throw refused(typed, "is ambiguous; give each unit once, the largest first");
    }
    return unit;
  }

  private static IllegalArgumentException refused(String typed, String why) {
    return new IllegalArgumentException("The delay \"" + typed + "\" " + why);
  }
}
