package dev.delayq.console.internal.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.net.URLEncoder;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * The fields of a query string or a form. Immutable. Every page is in one directory and every link
 * is relative, so the console need not know the address at which a browser sees it.
 */
public final class Query {
  private static final int MAX_FIELDS = 5_000;

  private final List<Map.Entry<String, String>> fields;

  private Query(List<Map.Entry<String, String>> fields) {
    this.fields = fields;
  }

  /** Takes names and values in turn. */
  public static Query of(Object... pairs) {
    Query query = new Query(List.of());
    for (int i = 0; i < pairs.length; i += 2) {
      query = query.plus(pairs[i].toString(), pairs[i + 1]);
    }
    return query;
  }

  public static String link(String page, Object... pairs) {
    return of(pairs).link(page);
  }

  public String link(String page) {
    return fields.isEmpty() ? page.isEmpty() ? "./" : page : page + "?" + this;
  }

  /** Throws {@link IllegalArgumentException} if it is malformed, without repeating it. */
  public static Query parse(String encoded) {
    String[] pairs = encoded.split("&", MAX_FIELDS + 1);
    if (pairs.length > MAX_FIELDS) {
      throw new IllegalArgumentException("The request has over " + MAX_FIELDS + " fields.");
    }
    List<Map.Entry<String, String>> fields = new ArrayList<>();
    for (String pair : pairs) {
      String[] parts = pair.split("=", 2);
      if (parts.length == 2) {
        fields.add(Map.entry(decode(parts[0]), decode(parts[1])));
      }
    }
    return new Query(fields);
  }

  private static String decode(String encoded) {
    try {
      return URLDecoder.decode(encoded, UTF_8);
    } catch (IllegalArgumentException malformed) {
      throw new IllegalArgumentException("The address has a % that encodes nothing. Write %25.");
    }
  }

  /** An empty value is left out. An instant is written in milliseconds. */
  public Query plus(String name, Object value) {
    String text = value instanceof Instant at ? Long.toString(at.toEpochMilli()) : value.toString();
    List<Map.Entry<String, String>> more = new ArrayList<>(fields);
    if (!text.isEmpty()) {
      more.add(Map.entry(name, text));
    }
    return new Query(more);
  }

  public Query without(String name) {
    return new Query(fields.stream().filter(field -> !field.getKey().equals(name)).toList());
  }

  public Query with(String name, Object value) {
    return without(name).plus(name, value);
  }

  public List<String> all(String name) {
    return fields.stream()
        .filter(field -> field.getKey().equals(name))
        .map(Map.Entry::getValue)
        .toList();
  }

  /** Empty if there is none. */
  public String text(String name) {
    return all(name).stream().findFirst().orElse("");
  }

  public String required(String name) {
    String value = text(name);
    if (value.isEmpty()) {
      throw new IllegalArgumentException("The address names no " + name + ".");
    }
    return value;
  }

  public Optional<Long> number(String name) {
    String value = text(name);
    if (!value.matches("(-?\\d{1,15})?")) {
      throw new IllegalArgumentException("The address has no whole number as its " + name + ".");
    }
    return value.isEmpty() ? Optional.empty() : Optional.of(Long.parseLong(value));
  }

  public long requiredNumber(String name) {
    return number(name)
        .orElseThrow(() -> new IllegalArgumentException("The address names no " + name + "."));
  }

  public Optional<Instant> instant(String name) {
    return number(name).map(Instant::ofEpochMilli);
  }

  @Override
  public String toString() {
    return fields.stream()
        .map(
            field ->
                URLEncoder.encode(field.getKey(), UTF_8)
                    + "="
                    + URLEncoder.encode(field.getValue(), UTF_8))
        .collect(Collectors.joining("&"));
  }
}
