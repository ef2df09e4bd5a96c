package dev.delayq.console.internal.text;

import dev.delayq.Message;
import java.util.Arrays;
import java.util.Base64;

/**
 * How a body is put in a text area, so that what nobody touches keeps its bytes. A browser sends
 * every line end as CRLF, and drops or replaces control characters.
 */
public enum BodyEdit {
  LF,
  CRLF,
  /** For what is not text in its charset, or has control characters or mixed line ends. */
  BASE64;

  /** Six times this fits in a request, as a body of nothing but line ends needs. */
  public static final int MAX_BYTES = 256 * 1024;

  public static BodyEdit of(Message message) {
    String text = message.text();
    if (!isText(message)) {
      return BASE64;
    } else if (text.indexOf('\r') < 0) {
      return LF;
    }
    String rest = text.replace("\r\n", "");
    return rest.indexOf('\r') < 0 && rest.indexOf('\n') < 0 ? CRLF : BASE64;
  }

  /** Tells whether its text has all that its bytes have, and can be read. */
  public static boolean isText(Message message) {
    String text = message.text();
    try {
      return text.chars().noneMatch(c -> Character.isISOControl(c) && "\t\r\n".indexOf(c) < 0)
          && Arrays.equals(message.withBody(text).body(), message.body());
    } catch (IllegalArgumentException notInItsCharset) {
      return false;
    }
  }

  public String show(Message message) {
    return this == BASE64 ? Base64.getMimeEncoder().encodeToString(message.body()) : message.text();
  }

  /** Throws {@link IllegalArgumentException} if what was typed cannot be this message's body. */
  public Message apply(Message message, String typed) {
    String lines = typed.replace("\r\n", "\n");
    return switch (this) {
      case LF -> message.withBody(lines);
      case CRLF -> message.withBody(lines.replace("\n", "\r\n"));
      case BASE64 -> message.withBody(decode(typed));
    };
  }

  private static byte[] decode(String typed) {
    try {
      // The MIME decoder would skip a mistyped character.
      return Base64.getDecoder().decode(typed.replaceAll("\\s", ""));
    } catch (IllegalArgumentException malformed) {
      throw new IllegalArgumentException(
          "That is not Base64: " + malformed.getMessage(), malformed);
    }
  }
}
