package dev.delayq.internal.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.rabbitmq.client.LongString;
import dev.delayq.internal.support.Checks;
import dev.delayq.internal.support.Text;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.Date;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What an AMQP table can hold. amqp-client finds out only while it writes, which is too late. */
public final class FieldTables {
  private static final int TABLE_BYTES = 64 * 1024;
  private static final int DEEPEST = 16;

  private FieldTables() {}

  /** Checks the names, the values and the size of a user's headers. */
  public static void checkTable(Map<String, Object> headers) {
    checkValues(headers);
    long bytes = size(headers);
    if (bytes > TABLE_BYTES) {
      throw new IllegalArgumentException(
          "the headers have "
              + bytes
              + " bytes, the largest being "
              + Text.quote(largest(headers))
              + "; at most "
              + TABLE_BYTES
              + " are allowed, so put large values in the body");
    }
  }

  public static void checkValues(Map<String, Object> headers) {
    headers.forEach((name, value) -> check(Checks.shortString("header name", name), value, 0));
  }

  /** Returns an unmodifiable deep copy in which text is a {@code String}. */
  public static Map<String, Object> copy(Map<?, ?> table) {
    if (table.isEmpty()) {
      return Map.of();
    }
    Map<String, Object> copy = new LinkedHashMap<>();
    table.forEach((name, value) -> copy.put(name.toString(), copyValue(value)));
    return Collections.unmodifiableMap(copy);
  }

  /** Returns at least the number of bytes that the value takes in a frame. */
  static long size(@Nullable Object value) {
    if (value instanceof String text) {
      return 5L + text.getBytes(UTF_8).length;
    } else if (value instanceof LongString text) {
      return 5 + text.length();
    } else if (value instanceof byte[] bytes) {
      return 5L + bytes.length;
    } else if (value instanceof Map<?, ?> table) {
      long bytes = 5;
      for (Map.Entry<?, ?> field : table.entrySet()) {
        bytes += 1L + field.getKey().toString().getBytes(UTF_8).length + size(field.getValue());
      }
      return bytes;
    } else if (value instanceof List<?> list) {
      return 5 + list.stream().mapToLong(FieldTables::size).sum();
    } else if (value instanceof Object[] array) {
      return size(Arrays.asList(array));
    }
    return 9;
  }

  static String largest(Map<String, Object> headers) {
    return Collections.max(
        headers.keySet(), Comparator.comparingLong(name -> size(headers.get(name))));
  }

  public static @Nullable String text(@Nullable Object value) {
    return value instanceof String || value instanceof LongString ? value.toString() : null;
  }

  @SuppressWarnings("JavaUtilDate") // AMQP timestamps are Dates.
  static @Nullable Object copyValue(@Nullable Object value) {
    if (value instanceof LongString text) {
      return decode(text);
    } else if (value instanceof byte[] bytes) {
      return bytes.clone();
    } else if (value instanceof Date date) {
      return new Date(date.getTime());
    } else if (value instanceof Map<?, ?> table) {
      return copy(table);
    } else if (value instanceof List<?> list) {
      return list.stream().map(FieldTables::copyValue).toList();
    } else if (value instanceof Object[] array) {
      return copyValue(Arrays.asList(array));
    }
    return value;
  }

  private static Object decode(LongString text) {
    try {
      return UTF_8.newDecoder().decode(ByteBuffer.wrap(text.getBytes())).toString();
    } catch (CharacterCodingException binary) {
      // Some clients put raw bytes in a string field, and decoding would damage them.
      return text;
    }
  }

  private static void check(String header, @Nullable Object value, int depth) {
    if (depth > DEEPEST) {
      throw refusal(header, "is nested too deeply; at most " + DEEPEST + " levels are allowed");
    } else if (value instanceof Map<?, ?> table) {
      table.forEach(
          (name, field) -> {
            if (!(name instanceof String text)) {
              throw refusal(header, "has a map whose keys are not all strings");
            }
            Checks.shortString("header name", text);
            check(header, field, depth + 1);
          });
    } else if (value instanceof List<?> list) {
      list.forEach(element -> check(header, element, depth + 1));
    } else if (value instanceof Object[] array) {
      check(header, Arrays.asList(array), depth);
    } else if (value instanceof BigDecimal number) {
      if (number.scale() < 0 || number.scale() > 255 || number.unscaledValue().bitLength() > 31) {
        throw refusal(
            header,
            "is "
                + number
                + ", which does not fit 32 bits with a scale of 0 to 255; send it as a String");
      }
    } else if (value instanceof Double || value instanceof Float) {
      if (!Double.isFinite(((Number) value).doubleValue())) {
        throw refusal(header, "is " + value + "; only finite numbers are allowed");
      }
    } else if (value != null && !isPlain(value)) {
      throw refusal(
          header,
          "is a "
              + value.getClass().getName()
              + "; use a String, Boolean, number, Date, byte[], List or Map");
    }
  }

  private static boolean isPlain(Object value) {
    return text(value) != null
        || value instanceof Boolean
        || value instanceof Byte
        || value instanceof Short
        || value instanceof Integer
        || value instanceof Long
        || value instanceof Date
        || value instanceof byte[];
  }

  private static IllegalArgumentException refusal(String header, String problem) {
    return new IllegalArgumentException("header " + Text.quote(header) + " " + problem);
  }
}
