package dev.delayq.cli.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.delayq.ParkedMessage;
import dev.delayq.cli.terminal.Json;
import dev.delayq.inspect.ErrorGroups;
import dev.delayq.inspect.support.Text;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Optional;

/** One parked message, as text and as JSON. */
record ParkedView(ParkedMessage message) {
  private static final int SHOWN_CHARACTERS = 200;

  JsonNode json() {
    ObjectNode json =
        Json.object()
            .put("id", message.id())
            .put("key", message.key().orElse(null))
            .put("dropReason", message.dropReason().map(Json::name).orElse(null))
            .put("queue", message.queue())
            .put("attempts", message.attempts())
            .put("parkedAt", message.parkedAt().toString())
            .put("error", message.error());
    json.set("headers", Json.of(message.headers()));
    Optional<String> text = text();
    return json.put("bodyEncoding", text.isPresent() ? "utf-8" : "base64")
        .put("body", text.orElseGet(() -> Base64.getEncoder().encodeToString(message.body())));
  }

  List<String> lines() {
    Instant parkedAt = message.parkedAt().truncatedTo(ChronoUnit.SECONDS);
    String attempts = Text.count(message.attempts(), "attempt");
    String binary = "(" + Text.count(message.body().length, "byte") + ", not UTF-8)";
    List<String> lines = new ArrayList<>();
    lines.add(message.id());
    lines.add("  parked  " + parkedAt + " from " + message.queue() + ", after " + attempts);
    message.key().ifPresent(key -> lines.add("  key     " + key));
    message
        .dropReason()
        .ifPresent(
            reason ->
                lines.add(
                    "  status  "
                        + Json.name(reason)
                        + " by its key, so a replay leaves it parked"));
    lines.addAll(errorLines(message.error()));
    lines.add("  body    " + text().map(ParkedView::shorten).orElse(binary));
    lines.add("");
    return lines;
  }

  static List<String> errorLines(String error) {
    List<String> lines = new ArrayList<>();
    String label = "  error   ";
    for (String line : ErrorGroups.traceLines(error)) {
      lines.add(label + shorten(line.startsWith("\t") ? "  " + line.substring(1) : line));
      label = " ".repeat(label.length());
    }
    return lines;
  }

  private static String shorten(String text) {
    return text.codePointCount(0, text.length()) <= SHOWN_CHARACTERS
        ? text
        : text.substring(0, text.offsetByCodePoints(0, SHOWN_CHARACTERS)) + "...";
  }

  private Optional<String> text() {
    try {
      return Optional.of(UTF_8.newDecoder().decode(ByteBuffer.wrap(message.body())).toString());
    } catch (CharacterCodingException binary) {
      return Optional.empty();
    }
  }
}
