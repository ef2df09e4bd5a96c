package dev.delayq.console.internal.view;

import dev.delayq.Message;
import dev.delayq.console.internal.text.BodyEdit;
import dev.delayq.console.internal.text.Words;
import java.util.ArrayList;
import java.util.Date;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A message's body, headers and properties as text. Templates see a message in no other form.
 *
 * @param body the text, or else a hex dump
 * @param cut whether the body has more than is shown
 */
public record Payload(
    String body,
    boolean isText,
    int bytes,
    boolean cut,
    List<Map.Entry<String, String>> headers,
    List<Map.Entry<String, String>> properties) {
  public static final int MAX_CHARACTERS = 1024 * 1024;

  private static final int HEX_BYTES = 4_096;
  private static final HexFormat HEX = HexFormat.ofDelimiter(" ");

  /** Empty for a viewer who may not see bodies. */
  public static Optional<Payload> of(Message message, Visit.Rights rights) {
    if (!rights.seesBodies()) {
      return Optional.empty();
    }
    byte[] bytes = message.body();
    boolean isText = BodyEdit.isText(message);
    String text = isText ? message.text() : "";
    String shown = isText ? Words.shorten(text, MAX_CHARACTERS) : hexDump(bytes);
    return Optional.of(
        new Payload(
            Words.visible(shown),
            isText,
            bytes.length,
            isText ? !shown.equals(text) : bytes.length > HEX_BYTES,
            new TreeMap<>(message.headers())
                .entrySet().stream()
                    .map(each -> entry(each.getKey(), describe(each.getValue())))
                    .toList(),
            properties(message)));
  }

  /** About how many it takes to show. */
  public long characters() {
    return body.length()
        + headers.stream()
            .mapToLong(each -> each.getKey().length() + each.getValue().length())
            .sum();
  }

  private static List<Map.Entry<String, String>> properties(Message message) {
    var amqp = message.properties();
    List<Map.Entry<String, String>> set = new ArrayList<>();
    add(set, "Content type", amqp.getContentType());
    add(set, "Encoding", amqp.getContentEncoding());
    add(set, "Routing key", message.routingKey());
    add(set, "Type", amqp.getType());
    add(set, "Correlation id", amqp.getCorrelationId());
    add(set, "Reply to", amqp.getReplyTo());
    add(set, "Application", amqp.getAppId());
    add(set, "Priority", amqp.getPriority());
    add(set, "Timestamp", amqp.getTimestamp());
    return set;
  }

  private static void add(
      List<Map.Entry<String, String>> set, String name, @Nullable Object value) {
    if (value != null && !value.equals("")) {
      set.add(entry(name, describe(value)));
    }
  }

  private static Map.Entry<String, String> entry(String name, String value) {
    return Map.entry(Words.visible(name), Words.visible(value));
  }

  @SuppressWarnings("JavaUtilDate") // AMQP's timestamps are of that type.
  private static String describe(@Nullable Object value) {
    if (value instanceof byte[] bytes) {
      return "0x" + HexFormat.of().formatHex(bytes);
    } else if (value instanceof Date date) {
      return date.toInstant().toString();
    } else if (value instanceof List<?> list) {
      return list.stream().map(Payload::describe).collect(Collectors.joining(", ", "[", "]"));
    } else if (value instanceof Map<?, ?> map) {
      return map.entrySet().stream()
          .map(each -> each.getKey() + ": " + describe(each.getValue()))
          .collect(Collectors.joining(", ", "{", "}"));
    }
    return String.valueOf(value);
  }

  private static String hexDump(byte[] bytes) {
    StringBuilder dump = new StringBuilder();
    int shown = Math.min(bytes.length, HEX_BYTES);
    for (int at = 0; at < shown; at += 16) {
      int end = Math.min(shown, at + 16);
      dump.append("%04x  %-47s  ".formatted(at, HEX.formatHex(bytes, at, end)));
      for (int i = at; i < end; i++) {
        dump.append(bytes[i] >= ' ' && bytes[i] <= '~' ? (char) bytes[i] : '.');
      }
      dump.append('\n');
    }
    return dump.toString();
  }
}
