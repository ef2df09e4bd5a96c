package dev.delayq.inspect.broker;

import com.fasterxml.jackson.databind.JsonNode;
import dev.delayq.inspect.support.Json;
import dev.delayq.internal.format.Destination;
import dev.delayq.internal.format.LayoutRecord;
import dev.delayq.internal.layout.Declaration;
import java.util.Optional;

/** A binding, in a form that compares an expected one with one from the management API. */
public record Binding(String source, String destination, boolean toExchange, JsonNode arguments) {

  static Binding of(Declaration.Binding declared) {
    Destination to = declared.destination();
    return new Binding(
        declared.source(), to.name(), to.isExchange(), Json.of(declared.arguments()));
  }

  /** Empty unless it is the record of a layout, which routes nothing. */
  Optional<LayoutRecord> record() {
    return toExchange && source.equals(destination)
        ? LayoutRecord.parse(name -> arguments.path(name).textValue())
        : Optional.empty();
  }

  static Binding of(JsonNode json) {
    return new Binding(
        json.path("source").asText(),
        json.path("destination").asText(),
        json.path("destination_type").asText().equals("exchange"),
        json.path("arguments"));
  }
}
