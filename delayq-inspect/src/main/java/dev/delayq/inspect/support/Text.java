package dev.delayq.inspect.support;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Formats text for people. */
public final class Text {
  /** Explains the mark of a count that may be of packs. */
  public static final String WHAT_A_PACK_IS =
      "A pack is one or more messages, which the broker counts as one.";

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
    return number(number) + " " + noun(number, noun);
  }

  /** Writes a broker's count that stands without a noun: "1,500", "15 packs" or "unknown". */
  public static String amount(@Nullable Long number, boolean packs) {
    return numberOrUnknown(number) + mark(number, packs);
  }

  /** Returns what follows such a count. No packs are no messages, so zero has no mark. */
  public static String mark(@Nullable Long number, boolean packs) {
    return packs && number != null && number > 0 ? " " + noun(number, "pack") : "";
  }

  /** Writes a broker's count as "1,500 messages" or "15 packs". */
  public static String messages(long number, boolean packs) {
    return messages(number, "", packs);
  }

  /** Writes a broker's count as "1,500 held messages" or "15 held packs". */
  public static String messages(long number, String kind, boolean packs) {
    return count(number, (kind + (packs && number > 0 ? " pack" : " message")).strip());
  }

  private static String noun(long number, String singular) {
    return singular + (number == 1 ? "" : "s");
  }

  public static String unicodeEscape(int codePoint) {
    return "\\u%04x".formatted(codePoint);
  }
}
