package dev.delayq.console.internal.text;

import dev.delayq.inspect.support.Text;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;

/** Numbers, times and users' text, as people read them. */
public final class Words {
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss z", Locale.US);

  private Words() {}

  public static String number(long number) {
    return Text.number(number);
  }

  public static String count(long number, String thing) {
    return Text.count(number, thing);
  }

  /** A broker's count, as "1,500 parked messages" or "15 parked packs". */
  public static String messages(long number, String kind, boolean packs) {
    return Text.messages(number, kind, packs);
  }

  /** In at most five characters, to fit above a bar on a phone. */
  public static String brief(long number) {
    if (number < 10_000) {
      return number(number);
    }
    return number < 999_500
        ? Math.round(number / 1e3) + "k"
        : String.format(Locale.US, "%.1fM", number / 1e6);
  }

  /** Its two largest units. */
  public static String duration(Duration duration) {
    Duration length = duration.abs();
    if (length.toDays() > 0) {
      return units(length.toDays(), " d", length.toHoursPart(), " h");
    } else if (length.toHours() > 0) {
      return units(length.toHours(), " h", length.toMinutesPart(), " min");
    } else if (length.toMinutes() > 0) {
      return units(length.toMinutes(), " min", length.toSecondsPart(), " s");
    }
    return length.toSeconds() > 0 ? length.toSeconds() + " s" : length.toMillis() + " ms";
  }

  private static String units(long large, String largeUnit, int small, String smallUnit) {
    return number(large) + largeUnit + (small == 0 ? "" : " " + small + smallUnit);
  }

  public static String relative(Instant at, Instant now) {
    Duration away = Duration.between(now, at);
    if (away.abs().toSeconds() == 0) {
      return away.isNegative() || away.isZero() ? "just now" : "in a moment";
    }
    return away.isNegative() ? duration(away) + " ago" : "in " + duration(away);
  }

  public static String time(Instant at, ZoneId zone) {
    return TIME.format(at.atZone(zone));
  }

  /** {@code CANCELLED} as "Cancelled". */
  public static String name(Enum<?> value) {
    return value.name().charAt(0) + lower(value).substring(1).replace('_', ' ');
  }

  public static String lower(Enum<?> value) {
    return value.name().toLowerCase(Locale.ROOT);
  }

  /** Spells out what would be invisible or would reorder its neighbours, but for tabs and lines. */
  public static String visible(String text) {
    StringBuilder shown = new StringBuilder(text.length());
    for (char c : text.replace("\r\n", "\n").toCharArray()) {
      boolean reorders = (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
      boolean breaksLine = c == 0x2028 || c == 0x2029;
      if ((Character.isISOControl(c) && c != '\n' && c != '\t') || reorders || breaksLine) {
        shown.append(Text.unicodeEscape(c));
      } else {
        shown.append(c);
      }
    }
    return shown.toString();
  }

  /** On one line and in quotes that it cannot end, for a log. */
  public static String quote(String text) {
    String escaped = text.replace("\\", "\\\\").replace("\"", "\\\"");
    return '"' + visible(escaped.replace("\r", "\\r").replace("\n", "\\n")) + '"';
  }

  /** The first few, and how many more. */
  public static String some(List<String> names) {
    String first = String.join(", ", names.subList(0, Math.min(5, names.size())));
    return names.size() <= 5 ? first : first + " and " + number(names.size() - 5L) + " more";
  }

  public static String shorten(String text, int characters) {
    return text.codePointCount(0, text.length()) <= characters
        ? text
        : text.substring(0, text.offsetByCodePoints(0, characters)) + "…";
  }
}
