package dev.delayq.cli.command;

import com.fasterxml.jackson.databind.JsonNode;
import dev.delayq.Pending;
import dev.delayq.cli.terminal.Json;
import dev.delayq.inspect.support.Text;
import java.time.Instant;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The pending message of one key, as text and as JSON. */
record PendingView(Pending message) {
  private static final String UNKNOWN = "unknown";

  static List<String> table(List<PendingView> rows) {
    int width = rows.stream().mapToInt(row -> row.key().length()).reduce(3, Math::max);
    String format = "%-" + width + "s  %-7s  %-20s  %7s  %s";
    List<String> lines = new ArrayList<>();
    lines.add(format.formatted("KEY", "STATE", "DUE", "ATTEMPT", "ID"));
    for (PendingView row : rows) {
      lines.add(
          format.formatted(
              row.key(),
              row.state(),
              row.due(),
              row.attempt(),
              row.id() + row.rule().map(rule -> "  (repeats " + rule + ")").orElse("")));
    }
    return lines;
  }

  JsonNode json() {
    return Json.object()
        .put("key", message.key())
        .put("id", message.id().orElse(null))
        .put("state", state())
        .put("dueAt", message.dueAt().map(Instant::toString).orElse(null))
        .put("attempt", message.attempt())
        .put("rule", message.rule().orElse(null))
        .put("zone", message.zone().map(ZoneId::getId).orElse(null));
  }

  List<String> lines() {
    List<String> lines =
        new ArrayList<>(
            List.of(
                key(),
                "  state    " + state(),
                "  due      " + due(),
                "  attempt  " + attempt(),
                "  id       " + id()));
    rule().ifPresent(rule -> lines.add("  repeats  " + rule));
    return lines;
  }

  /** Tells of the message in the past tense, for after a cancel. */
  String asCancelled() {
    if (message.rule().isPresent()) {
      return "It repeated (%s), and has ended%s."
          .formatted(
              rule().orElseThrow(),
              message.state() == Pending.State.RUNNING ? " after the run that is under way" : "");
    }
    return switch (message.state()) {
      case WAITING ->
          "A message was pending (id %s, due %s). It counts as waiting until it is due."
              .formatted(id(), due());
      case DUE, RUNNING ->
          "A message was pending (id %s), but due since %s, so a handler may already have it."
              .formatted(id(), due());

      case PARKED -> "Its message (id %s) was parked, and stays so.".formatted(id());
    };
  }

  /** Output would escape it too, but only after the columns have been measured. */
  private String key() {
    return Text.escape(message.key());
  }

  private Optional<String> rule() {
    return message.rule().map(rule -> rule + message.zone().map(zone -> " in " + zone).orElse(""));
  }

  private String state() {
    return Json.name(message.state());
  }

  private String due() {
    return message.dueAt().map(at -> at.truncatedTo(ChronoUnit.SECONDS).toString()).orElse(UNKNOWN);
  }

  private String attempt() {
    return Text.number(message.attempt());
  }

  private String id() {
    return message.id().orElse(UNKNOWN);
  }
}
