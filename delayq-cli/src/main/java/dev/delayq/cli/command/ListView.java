package dev.delayq.cli.command;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.delayq.cli.terminal.Json;
import dev.delayq.inspect.broker.Listing;
import dev.delayq.inspect.broker.Listing.Row;
import dev.delayq.inspect.broker.RecordedLayout;
import dev.delayq.inspect.broker.Records;
import dev.delayq.inspect.support.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The delay queues of a virtual host, as text and as JSON. */
record ListView(Listing listing) {
  JsonNode json() {
    ObjectNode json = Json.object().put("virtualHost", listing.virtualHost());
    ArrayNode queues = json.putArray("delayQueues");
    for (Row row : listing.rows()) {
      ObjectNode queue = queues.addObject();
      ArrayNode layouts =
          queue
              .put("name", row.name())
              .put("waiting", row.waiting())
              .put("ready", row.counts().ready())
              .put("parked", row.counts().parked())
              .put("consumers", row.counts().consumers())
              .<ObjectNode>set("clients", Json.of(row.records().clients()))
              .putArray("layouts");
      for (RecordedLayout layout : row.records().layouts()) {
        layouts
            .addObject()
            .put("targetQueue", layout.targetQueue())
            .put("targetExchange", layout.targetExchange())
            .put("singleWaitQueue", layout.singleWaitQueue());
      }
      StatusView.putPacks(queue, row.counts().packs());
      StatusView.putHeld(queue, row.counts().held());
      StatusView.putPauses(queue, row.pauses());
    }
    StatusView.putClients(json, listing.clients());
    return json;
  }

  List<String> lines() {
    if (listing.rows().isEmpty() && listing.clients().isEmpty()) {
      return List.of("There is no delay queue in virtual host \"" + listing.virtualHost() + "\".");
    }
    int width = listing.rows().stream().mapToInt(row -> row.name().length()).reduce(4, Math::max);
    String format =
        "%-"
            + width
            + "s"
            + column(Row::waiting)
            + column(row -> row.counts().ready())
            + column(row -> row.counts().parked())
            + "  %9s  %s";
    List<String> lines = new ArrayList<>();
    lines.add(format.formatted("NAME", "WAITING", "READY", "PARKED", "CONSUMERS", "LAYOUT"));
    for (Row row : listing.rows()) {
      boolean toExchange = row.deliversToExchange();
      boolean packs = row.counts().packs();
      lines.add(
          format.formatted(
              row.name(),
              Text.amount(row.waiting(), packs),
              toExchange ? "-" : Text.amount(row.counts().ready(), packs),
              Text.amount(row.counts().parked(), packs),
              toExchange ? "-" : Text.numberOrUnknown(row.counts().consumers()),
              describe(row.records())));
    }
    List<String> remarks = new ArrayList<>();
    for (Row row : listing.rows()) {
      row.pauses().pauses(row.name()).forEach(pause -> remarks.add(pause.line()));
      StatusView.heldLine(row.name(), row.counts().held()).ifPresent(remarks::add);
    }
    if (!remarks.isEmpty()) {
      lines.add("");
      lines.addAll(remarks);
    }
    listing.clients().forEach(shared -> lines.addAll(List.of("", StatusView.summary(shared))));
    StatusView.explainPacks(
        lines, listing.rows().stream().anyMatch(row -> row.counts().packs()), listing.clients());
    return lines;
  }

  private String column(Function<Row, @Nullable Long> count) {
    int width =
        listing.rows().stream()
            .mapToInt(row -> Text.amount(count.apply(row), row.counts().packs()).length())
            .reduce(10, Math::max);
    return "  %" + width + "s";
  }

  private static String describe(Records records) {
    String own =
        records.currentClients().isEmpty()
            ? "default"
            : "--client " + String.join(", or --client ", records.currentClients());
    return records.layouts().isEmpty()
        ? "no record"
        : records.layouts().stream()
            .map(layout -> layout.flags().isEmpty() ? own : layout.flags())
            .collect(joining(", or "));
  }
}
