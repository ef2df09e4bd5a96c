package dev.delayq.inspect;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import dev.delayq.inspect.support.Json;
import java.io.UncheckedIOException;

/** Reads the JSON that a test has written out. */
public final class TestJson {
  private TestJson() {}

  public static JsonNode parse(String json) {
    try {
      return Json.read(json);
    } catch (JsonProcessingException malformed) {
      throw new UncheckedIOException(malformed);
    }
  }
}
