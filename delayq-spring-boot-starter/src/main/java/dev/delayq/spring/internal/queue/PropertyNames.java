package dev.delayq.spring.internal.queue;

import java.lang.reflect.RecordComponent;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;

/** The names of a queue's properties, and core's errors in those terms. */
public final class PropertyNames {
  private static final String PREFIX = "delayq.queues";
  private static final Map<String, String> BY_CORES_WORDS = byCoresWords();

  /** Such as {@code retry.max-attempts}. */
  static final List<String> ALL = BY_CORES_WORDS.values().stream().distinct().toList();

  /** What is in quotes is the user's own text. */
  private static final Pattern WORDS =
      Pattern.compile(
          BY_CORES_WORDS.keySet().stream()
              .sorted(Comparator.comparing(String::length).reversed())
              .map(Pattern::quote)
              .collect(Collectors.joining("|", "\"[^\"]*\"|(?<![\\w.-])(?:", ")(?![\\w-])")));

  private PropertyNames() {}

  /** Returns what the properties of this queue begin with. */
  public static String of(String queue) {
    return queue.contains(".") ? PREFIX + "[" + queue + "]" : PREFIX + "." + queue;
  }

  /** Runs builder calls, whose errors name methods that a Spring application never calls. */
  public static <T> T inErrors(String queue, Supplier<T> calls) {
    try {
      return calls.get();
    } catch (IllegalArgumentException | IllegalStateException bad) {
      String said = String.valueOf(bad.getMessage()).replaceFirst("^queue\\b", "consume-from");
      String worded =
          WORDS
              .matcher(said)
              .replaceAll(
                  words ->
                      Matcher.quoteReplacement(
                          BY_CORES_WORDS.getOrDefault(words.group(), words.group())));
      boolean leadsWithProperty = ALL.stream().anyMatch(worded::startsWith);
      if (worded.startsWith(PREFIX) || (!leadsWithProperty && worded.equals(said))) {
        throw bad;
      }
      throw new IllegalStateException(of(queue) + (leadsWithProperty ? "." : ": ") + worded, bad);
    }
  }

  private static Map<String, String> byCoresWords() {
    Map<String, String> names = new HashMap<>();
    for (RecordComponent outer : DelayqProperties.Queue.class.getRecordComponents()) {
      boolean isGroup = outer.getType().isRecord();
      String group = isGroup ? dashed(outer) + "." : "";
      (isGroup ? Stream.of(outer.getType().getRecordComponents()) : Stream.of(outer))
          .forEach(property -> names.put(property.getName(), group + dashed(property)));
    }
    // Alone, these two are everyday words.
    names.put("the batch size", names.remove("size"));
    names.put("the period", names.remove("period"));
    names.put("the first backoff", "retry.first-delay");
    names.put("the longest backoff", "retry.max-delay");
    names.put("consumer().queue(...)", "consume-from");
    return names;
  }

  private static String dashed(RecordComponent component) {
    return DataObjectPropertyName.toDashedForm(component.getName());
  }
}
