package dev.delayq.inspect.support;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Formats text for people. */
public final class Text {
  private static final Pattern INVISIBLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Cs}\\p{Zl}\\p{Zp}]");

  private Text() {}

  /** Makes visible whatever could move the cursor, change the screen or reorder a line. */
  public static String escape(String text) {
    return INVISIBLE
        .matcher(text.replace("\n", "\\n").replace("\r", "\\r").replace("\t", "\\t"))
        .replaceAll(match -> Matcher.quoteReplacement(unicodeEscape(match.group().codePointAt(0))));
  }

  public static String number(long number) {
    return String.format(Locale.ROOT, "%,d", number);
  }

  public static String numberOrUnknown(@Nullable Long number) {
    return number == null ? "unknown" : number(number);
  }

  /** Writes "1 message" or "1,500 messages". */
  public static String count(long number, String noun) {
    return number(number) + " " + noun + (number == 1 ? "" : "s");
  }

  public static String unicodeEscape(int codePoint) {
    return "\\u%04x".formatted(codePoint);
  }
}
