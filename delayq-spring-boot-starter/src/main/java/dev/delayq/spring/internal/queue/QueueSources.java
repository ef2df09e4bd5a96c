package dev.delayq.spring.internal.queue;

import static org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form.ORIGINAL;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.util.Assert;

/**
 * The application's property sources, with environment variables given the names that they mean. A
 * variable cannot spell dashes, dots or capitals, so only its letters and digits count.
 */
final class QueueSources {
  private static final ConfigurationPropertyName QUEUES =
      ConfigurationPropertyName.of("delayq.queues");
  private static final int QUEUE = QUEUES.getNumberOfElements();

  private final List<ConfigurationPropertySource> all = new ArrayList<>();
  private final Map<String, ConfigurationPropertyName> listed = new TreeMap<>();
  private final Map<String, ConfigurationPropertyName> inVariables = new HashMap<>();

  QueueSources(Iterable<ConfigurationPropertySource> sources) {
    for (ConfigurationPropertySource source : sources) {
      if (!isEnvironment(source)) {
        names(source).forEach(name -> list(name.chop(QUEUE + 1)));
      }
    }
    for (ConfigurationPropertySource source : sources) {
      if (isEnvironment(source)) {
        Map<ConfigurationPropertyName, ConfigurationPropertyName> meanings = new HashMap<>();
        names(source).forEach(variable -> meanings.put(meaningOf(variable), variable));
        all.add(renamed(source, meanings));
      }
      all.add(source);
    }
  }

  List<ConfigurationPropertySource> all() {
    return all;
  }

  /** Returns the prefix of each queue that a file or an argument names. */
  Map<String, ConfigurationPropertyName> listed() {
    return listed;
  }

  /** Returns the prefix of each queue that a variable names, by {@link #inVariable}. */
  Map<String, ConfigurationPropertyName> inVariables() {
    return inVariables;
  }

  static String inVariable(String name) {
    return name.replaceAll("[^A-Za-z0-9]", "").toUpperCase(Locale.ROOT);
  }

  static String queueOf(ConfigurationPropertyName prefix) {
    return prefix.getElement(QUEUE, ORIGINAL);
  }

  private void list(ConfigurationPropertyName prefix) {
    String queue = queueOf(prefix);
    listed.forEach(
        (other, its) ->
            Assert.state(
                other.equals(queue) || !its.equals(prefix),
                () ->
                    "delayq.queues has \"%s\" and \"%s\", which Spring takes for one name; spell them alike, or put both in brackets"
                        .formatted(other, queue)));
    listed.put(queue, prefix);
  }

  /**
   * No property's name ends with another's, so the end of a variable tells where its queue ends.
   */
  private ConfigurationPropertyName meaningOf(ConfigurationPropertyName variable) {
    int size = variable.getNumberOfElements();
    int end = variable.isNumericIndex(size - 1) ? size - 1 : size;
    String index = end < size ? "[" + variable.getElement(end, ORIGINAL) + "]" : "";
    for (int split = QUEUE + 1; split < end; split++) {
      String rest = inVariable(joined(variable, split, end));
      for (String property : PropertyNames.ALL) {
        if (inVariable(property).equals(rest)) {
          return inVariables
              .computeIfAbsent(inVariable(joined(variable, QUEUE, split)), this::prefixOf)
              .append(property + index);
        }
      }
    }
    throw new IllegalStateException(
        "the environment variable %s is not a queue's name followed by one of its properties"
            .formatted(joined(variable, 0, size).toUpperCase(Locale.ROOT)));
  }

  private ConfigurationPropertyName prefixOf(String spelt) {
    return listed.values().stream()
        .filter(prefix -> inVariable(queueOf(prefix)).equals(spelt))
        .findFirst()
        .orElseGet(() -> QUEUES.append("[" + spelt.toLowerCase(Locale.ROOT) + "]"));
  }

  private static ConfigurationPropertySource renamed(
      ConfigurationPropertySource source,
      Map<ConfigurationPropertyName, ConfigurationPropertyName> meanings) {
    return name -> {
      ConfigurationPropertyName variable = meanings.get(name);
      ConfigurationProperty found =
          variable == null ? null : source.getConfigurationProperty(variable);
      return found == null
          ? null
          : new ConfigurationProperty(name, found.getValue(), found.getOrigin());
    };
  }

  private static String joined(ConfigurationPropertyName name, int from, int to) {
    return IntStream.range(from, to)
        .mapToObj(index -> name.getElement(index, ORIGINAL))
        .collect(Collectors.joining("_"));
  }

  private static boolean isEnvironment(ConfigurationPropertySource source) {
    return source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource;
  }

  private static List<ConfigurationPropertyName> names(ConfigurationPropertySource source) {
    return source instanceof IterableConfigurationPropertySource iterable
        ? iterable.stream().filter(QUEUES::isAncestorOf).toList()
        : List.of();
  }
}
