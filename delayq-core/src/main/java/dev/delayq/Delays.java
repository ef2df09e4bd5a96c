package dev.delayq;

import dev.delayq.internal.support.Checks;
import dev.delayq.internal.support.Text;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.regex.Pattern;

/** Reads the two ways in which a message carries a delay. */
final class Delays {
  private static final Pattern WHOLE = Pattern.compile("[+-]?[0-9]+");
  private static final Pattern DECIMAL = Pattern.compile("[+-]?[0-9]{1,40}(\\.[0-9]{1,40})?");
  private static final BigDecimal LONGEST = BigDecimal.valueOf(Checks.LONGEST_DELAY.toMillis());

  private static final String EXAMPLE = "; for ten seconds, write \"10000\"";

  private Delays() {}

  /** Takes exactly the strings that the broker takes: a sign and leading zeros, but no space. */
  static long parseExpiration(String text) {
    Checks.shortString("Expiration", text);
    if (WHOLE.matcher(text).matches()) {
      BigDecimal millis = new BigDecimal(text);
      if (millis.signum() >= 0 && millis.compareTo(LONGEST) <= 0) {
        return millis.longValueExact();
      }
    }
    throw new IllegalArgumentException(
        "Expiration "
            + Text.quote(text)
            + " is not whole milliseconds from 0 to "
            + LONGEST
            + EXAMPLE);
  }

  static Duration parseDelayHeader(Object value) {
    String text = value.toString().strip();
    if (!(value instanceof Number) && !DECIMAL.matcher(text).matches()) {
      throw new IllegalArgumentException(
          "x-delay " + Text.quote(text) + " is not a number of milliseconds" + EXAMPLE);
    }
    BigDecimal millis = new BigDecimal(text).max(BigDecimal.ZERO);
    if (millis.compareTo(LONGEST) > 0) {
      throw new IllegalArgumentException(
          "x-delay " + text + " is more than " + LONGEST + " milliseconds (3650 days)");
    }
    return Duration.ofMillis(millis.setScale(0, RoundingMode.CEILING).longValueExact());
  }
}
