package dev.delayq.cli.command;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.delayq.History;
import dev.delayq.cli.terminal.Json;
import dev.delayq.inspect.support.DelayText;
import dev.delayq.inspect.support.Text;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;

/** What happened to a key or an id within a range of time, as text and as JSON. */
record TimelineView(History.Timeline timeline, Instant from, Instant until) {
  ObjectNode addTo(ObjectNode json) {
    ArrayNode events =
        json.put("from", from.toString()).put("until", until.toString()).putArray("events");
    for (History.Event event : timeline.events()) {
      events
          .addObject()
          .put("kind", Json.name(event.kind()))
          .put("at", event.at().toString())
          .put("id", event.id().orElse(null))
          .put("key", event.key().orElse(null))
          .put("attempt", event.attempt())
          .put("dueAt", event.dueAt().map(Instant::toString).orElse(null))
          .put("latenessMillis", event.lateness().map(Duration::toMillis).orElse(null))
          .put("detail", event.detail().orElse(null))
          .set("content", event.message().map(ContentView::jsonOf).orElse(null));
    }
    ArrayNode gaps =
        json.put("omitted", timeline.omitted())
            .put("begins", timeline.coverage().begins().map(Instant::toString).orElse(null))
            .putArray("gaps");
    for (History.Gap gap : timeline.coverage().gaps()) {
      gaps.addObject()
          .put("from", gap.from().toString())
          .put("until", gap.until().toString())
          .put("why", gap.why());
    }
    return json;
  }

  List<String> lines() {
    List<String> lines = new ArrayList<>();
    for (History.Event event : timeline.events()) {
      lines.add(
          "%s  %-9s  %s"
              .formatted(seconds(event.at()), Json.name(event.kind()), facts(event))
              .strip());
      event.detail().ifPresent(detail -> lines.addAll(detailLines(event, detail)));
      event
          .message()
          .ifPresent(message -> lines.add("  body    " + new ContentView(message).shortBody()));
    }
    if (!lines.isEmpty()) {
      lines.add("");
    }
    lines.add(
        "%s from %s to %s."
            .formatted(
                Text.count(timeline.events().size(), "event"), seconds(from), seconds(until)));
    if (timeline.omitted() > 0) {
      lines.add(
          Text.count(timeline.omitted(), "earlier event") + " not shown; give an earlier --until.");
    }
    timeline
        .coverage()
        .begins()
        .ifPresent(begins -> lines.add("The history has nothing before " + seconds(begins) + "."));
    for (History.Gap gap : timeline.coverage().gaps()) {
      lines.add(
          "Events may be missing from %s to %s: %s."
              .formatted(seconds(gap.from()), seconds(gap.until()), gap.why()));
    }
    return lines;
  }

  private static String facts(History.Event event) {
    List<String> facts = new ArrayList<>();
    event.id().ifPresent(id -> facts.add("id " + id));
    event.key().ifPresent(key -> facts.add("key " + key));
    if (event.attempt() > 0) {
      facts.add("attempt " + event.attempt());
    }
    event.lateness().ifPresent(late -> facts.add(DelayText.format(late) + " late"));
    event.dueAt().ifPresent(due -> facts.add("due " + seconds(due)));
    return String.join(", ", facts);
  }

  private static List<String> detailLines(History.Event event, String detail) {
    return event.kind() == History.Kind.RETRIED || event.kind() == History.Kind.PARKED
        ? ParkedView.errorLines(detail)
        : List.of("  reason  " + ContentView.shorten(detail));
  }

  private static Instant seconds(Instant instant) {
    return instant.truncatedTo(ChronoUnit.SECONDS);
  }
}
