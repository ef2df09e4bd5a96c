package dev.delayq.cli.terminal;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.EnumNamingStrategies;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.delayq.inspect.support.Text;

/** Reads and writes JSON. */
public final class Json {
  private static final ObjectMapper MAPPER =
      JsonMapper.builder().enumNamingStrategy(EnumNamingStrategies.KEBAB_CASE).build();

  private Json() {}

  public static ObjectNode object() {
    return MAPPER.createObjectNode();
  }

  public static JsonNode of(Object value) {
    return MAPPER.valueToTree(value);
  }

  public static JsonNode read(String text) throws JsonProcessingException {
    return MAPPER.readTree(text);
  }

  /** Writes ASCII, which is safe on any terminal. Jackson's ESCAPE_NON_ASCII lets DEL through. */
  static String write(JsonNode node) {
    StringBuilder ascii = new StringBuilder();
    node.toString().chars().forEach(c -> ascii.append(c <= '~' ? (char) c : Text.unicodeEscape(c)));
    return ascii.toString();
  }

  /** Spells NOT_FOUND as "not-found". */
  public static String name(Enum<?> constant) {
    return of(constant).asText();
  }
}
