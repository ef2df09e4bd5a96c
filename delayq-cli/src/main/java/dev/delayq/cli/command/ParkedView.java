package dev.delayq.cli.command;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.delayq.ParkedMessage;
import dev.delayq.cli.terminal.Json;
import dev.delayq.inspect.ErrorGroups;
import dev.delayq.inspect.support.Text;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;

/** One parked message, as text and as JSON. */
record ParkedView(ParkedMessage message) {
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
    return content().addTo(json);
  }

  List<String> lines() {
    Instant parkedAt = message.parkedAt().truncatedTo(ChronoUnit.SECONDS);
    String attempts = Text.count(message.attempts(), "attempt");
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
    lines.add("  body    " + content().shortBody());
    lines.add("");
    return lines;
  }

  static List<String> errorLines(String error) {
    List<String> lines = new ArrayList<>();
    String label = "  error   ";
    for (String line : ErrorGroups.traceLines(error)) {
      lines.add(
          label + ContentView.shorten(line.startsWith("\t") ? "  " + line.substring(1) : line));
      label = " ".repeat(label.length());
    }
    return lines;
  }

  private ContentView content() {
    return new ContentView(message.headers(), message.body(), message.text());
  }
}
