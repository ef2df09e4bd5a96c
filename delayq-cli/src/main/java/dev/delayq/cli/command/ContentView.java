package dev.delayq.cli.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.delayq.Message;
import dev.delayq.cli.terminal.Json;
import dev.delayq.inspect.support.Text;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * A message's headers and body, as text and as JSON.
 *
 * @param decoded the body in the charset that the message declares
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record ContentView(Map<String, Object> headers, byte[] body, String decoded) {
  private static final int SHOWN_CHARACTERS = 200;

  ContentView(Message message) {
    this(message.headers(), message.body(), message.text());
  }

  static ObjectNode jsonOf(Message message) {
    return new ContentView(message)
        .addTo(Json.object().put("contentType", message.contentType().orElse(null)));
  }

  ObjectNode addTo(ObjectNode json) {
    json.set("headers", Json.of(headers));
    Optional<String> text = utf8();
    return json.put("bodyEncoding", text.isPresent() ? "utf-8" : "base64")
        .put("body", text.orElseGet(() -> Base64.getEncoder().encodeToString(body)));
  }

  /** Has the whole body. Each of its lines is indented, so none can pass for the command's own. */
  List<String> lines() {
    List<String> lines = new ArrayList<>();
    new TreeMap<>(headers)
        .forEach(
            (name, value) ->
                lines.add(
                    "  header   "
                        + name
                        + ": "
                        + (value instanceof String ? value : Json.of(value))));
    String label = "  body     ";
    for (String line : text().orElseGet(this::size).split("\n", -1)) {
      lines.add(label + line);
      label = " ".repeat(label.length());
    }
    return lines;
  }

  String shortBody() {
    return text().map(ContentView::shorten).orElseGet(this::size);
  }

  static String shorten(String text) {
    return text.codePointCount(0, text.length()) <= SHOWN_CHARACTERS
        ? text
        : text.substring(0, text.offsetByCodePoints(0, SHOWN_CHARACTERS)) + "...";
  }

  private String size() {
    return "(" + Text.count(body.length, "byte") + ", not UTF-8)";
  }

  /** The replacement character stands for bytes that the charset lacks, unless it was sent. */
  private Optional<String> text() {
    return decoded.indexOf('\uFFFD') < 0 ? Optional.of(decoded) : utf8();
  }

  private Optional<String> utf8() {
    try {
      return Optional.of(UTF_8.newDecoder().decode(ByteBuffer.wrap(body)).toString());
    } catch (CharacterCodingException binary) {
      return Optional.empty();
    }
  }
}
