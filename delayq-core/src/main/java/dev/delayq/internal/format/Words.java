package dev.delayq.internal.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.delayq.internal.format.KeyRecord.Token;
import java.net.URLDecoder;
import java.net.URLEncoder;

/**
 * Reads a line of the key stream from left to right. Each method throws {@link
 * IllegalArgumentException} if the line has no such word.
 */
public final class Words {
  private final String line;
  private int at;

  public Words(String line) {
    this.line = line;
  }

  public static String line(Object... words) {
    StringBuilder line = new StringBuilder().append(words[0]);
    for (int i = 1; i < words.length; i++) {
      line.append(' ').append(words[i]);
    }
    return line.toString();
  }

  /** Makes any text one word, as an HTML form does. */
  public static String encode(String text) {
    return URLEncoder.encode(text, UTF_8);
  }

  public String word() {
    int space = line.indexOf(' ', at);
    return upTo(space < 0 ? line.length() : space);
  }

  public String rest() {
    return upTo(line.length());
  }

  /** Returns what was given to {@link #encode}. */
  public String text() {
    String word = word();
    // Most have nothing to decode, and a start reads millions.
    return word.indexOf('%') < 0 ? word.replace('+', ' ') : URLDecoder.decode(word, UTF_8);
  }

  public long number() {
    return Long.parseLong(word());
  }

  public int integer() {
    return Integer.parseInt(word());
  }

  public Token token() {
    return Token.parse(word()).orElseThrow(() -> new IllegalArgumentException("it has no token"));
  }

  private String upTo(int end) {
    if (at > line.length()) {
      throw new IllegalArgumentException("the line is too short");
    }
    String word = line.substring(at, end);
    at = end + 1;
    return word;
  }
}
