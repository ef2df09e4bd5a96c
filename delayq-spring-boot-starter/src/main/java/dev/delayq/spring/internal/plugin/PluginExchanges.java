package dev.delayq.spring.internal.plugin;

import static java.util.Objects.requireNonNullElse;

import dev.delayq.spring.internal.queue.DelayqProperties;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The exchanges whose delays the properties give to delayq. */
final class PluginExchanges {
  /**
   * One such exchange.
   *
   * @param queue the delay queue that serves it
   * @param nameInCode the name that the application knows it by
   */
  record Delayed(String queue, String name, String nameInCode) {}

  private final Map<String, Delayed> byName = new HashMap<>();
  private final Map<String, Delayed> byQueue = new HashMap<>();

  PluginExchanges(DelayqProperties properties) {
    new TreeMap<>(properties.queues())
        .forEach(
            (queue, settings) -> {
              String name = settings.targetExchange();
              if (name != null) {
                Delayed each =
                    new Delayed(queue, name, requireNonNullElse(settings.replacesExchange(), name));
                // If several queues have one exchange, any of them will do.
                byName.putIfAbsent(name, each);
                byName.putIfAbsent(each.nameInCode(), each);
                byQueue.put(queue, each);
              }
            });
  }

  boolean isEmpty() {
    return byName.isEmpty();
  }

  Optional<Delayed> named(@Nullable String exchange) {
    return Optional.ofNullable(byName.get(exchange));
  }

  Optional<Delayed> servedBy(String queue) {
    return Optional.ofNullable(byQueue.get(queue));
  }
}
