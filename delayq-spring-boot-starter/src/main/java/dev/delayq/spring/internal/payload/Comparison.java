package dev.delayq.spring.internal.payload;

import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Date;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ObjectUtils;

/**
 * Finds where a payload and its copy differ. A class may have no {@code equals}, or one that looks
 * only at an id, so all but the JDK's own values are compared by their parts. Values are never
 * quoted, because errors end up in logs.
 */
final class Comparison {
  /** Each object's copies that match or are being compared. A child may refer to its parent. */
  private final IdentityHashMap<Object, Set<Object>> met = new IdentityHashMap<>();

  private Comparison() {}

  static void checkSame(Object sent, @Nullable Object copy) {
    String difference = new Comparison().difference("", sent, copy);
    if (difference != null) {
      throw new IllegalArgumentException(difference);
    }
  }

  private @Nullable String difference(String path, @Nullable Object sent, @Nullable Object copy) {
    if (sent == null || copy == null) {
      return Objects.equals(sent, copy) ? null : changed(path, sent, copy);
    } else if (isPlainValue(sent) && Objects.deepEquals(sent, copy)) {
      return null;
    }
    Set<Object> copies =
        met.computeIfAbsent(sent, unused -> Collections.newSetFromMap(new IdentityHashMap<>(1)));
    String difference = copies.add(copy) ? inParts(path, sent, copy) : null;
    if (difference != null) {
      copies.remove(copy);
    }
    return difference;
  }

  private static boolean isPlainValue(Object value) {
    return !(value instanceof Collection<?>
            || value instanceof Map<?, ?>
            || value instanceof Optional<?>
            || value instanceof Object[])
        && (value instanceof Enum<?>
            || value.getClass().isArray()
            || Fields.isBuiltIn(value.getClass()));
  }

  private @Nullable String inParts(String path, Object sent, Object copy) {
    if (sent instanceof Collection<?> these
        && copy instanceof Collection<?> those
        && these.size() == those.size()) {
      return inElements(path, these, those);
    } else if (sent instanceof Map<?, ?> these && copy instanceof Map<?, ?> those) {
      return inEntries(path, these, those);
    } else if (!sent.getClass().equals(copy.getClass())) {
      return changed(path, sent, copy);
    } else if (sent instanceof Optional<?> some && copy instanceof Optional<?> other) {
      return difference(path, some.orElse(null), other.orElse(null));
    } else if (sent.getClass().isArray()) {
      return difference(
          path,
          Arrays.asList(ObjectUtils.toObjectArray(sent)),
          Arrays.asList(ObjectUtils.toObjectArray(copy)));
    } else if (sent instanceof Enum<?> || sent instanceof Date || sent instanceof Collection<?>) {
      return changed(path, sent, copy);
    } else if (Fields.isBuiltIn(sent.getClass())) {
      return sent.toString().equals(copy.toString()) ? null : changed(path, sent, copy);
    }
    for (Field field : Fields.of(sent.getClass())) {
      String difference =
          difference(
              path + "." + field.getName(), Fields.read(field, sent), Fields.read(field, copy));
      if (difference != null) {
        return difference;
      }
    }
    return null;
  }

  @SuppressWarnings("JdkObsolete") // Elements are removed from the front.
  private @Nullable String inElements(String path, Collection<?> sent, Collection<?> copy) {
    boolean anyOrder = sent instanceof Set<?> || copy instanceof Set<?>;
    List<?> left = new LinkedList<>(anyOrder ? inOrderOf(sent, copy) : copy);
    int index = 0;
    for (Object element : sent) {
      String at = path + "." + index++;
      Iterator<?> candidates = left.iterator();
      String first = difference(at, element, candidates.next());
      boolean found = first == null;
      while (!found && anyOrder && candidates.hasNext()) {
        found = difference(at, element, candidates.next()) == null;
      }
      if (!found) {
        return first;
      }
      candidates.remove();
    }
    return null;
  }

  /** Puts equal elements at equal places, so that a large set needs no search. */
  private static List<?> inOrderOf(Collection<?> sent, Collection<?> copy) {
    Map<@Nullable Object, Integer> places = new HashMap<>();
    sent.forEach(element -> places.putIfAbsent(element, places.size()));
    return copy.stream()
        .sorted(Comparator.comparingInt(element -> places.getOrDefault(element, places.size())))
        .toList();
  }

  private @Nullable String inEntries(String path, Map<?, ?> sent, Map<?, ?> copy) {
    // Some maps throw when asked for a key of another class.
    Map<?, ?> copied = new HashMap<>(copy);
    for (Map.Entry<?, ?> entry : sent.entrySet()) {
      String at = path + "." + entry.getKey();
      String difference =
          copied.containsKey(entry.getKey())
              ? difference(at, entry.getValue(), copied.get(entry.getKey()))
              : place(at) + " would be lost, or have a key of another class";
      if (difference != null) {
        return difference;
      }
    }
    return sent.size() == copy.size() ? null : changed(path, sent, copy);
  }

  private static String changed(String path, @Nullable Object sent, @Nullable Object copy) {
    return kind(sent).equals(kind(copy))
        ? place(path) + " would have another value"
        : place(path) + " is " + kind(sent) + ", and would be read as " + kind(copy);
  }

  private static String place(String path) {
    return path.isEmpty() ? "it" : "the field " + path.substring(1);
  }

  private static String kind(@Nullable Object value) {
    return value == null ? "null" : "a " + value.getClass().getTypeName();
  }
}
