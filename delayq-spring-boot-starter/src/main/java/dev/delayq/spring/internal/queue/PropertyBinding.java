package dev.delayq.spring.internal.queue;

import static java.util.Objects.requireNonNull;

import dev.delayq.spring.internal.queue.DelayqProperties.Queue;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.boot.context.properties.ConfigurationPropertiesBindHandlerAdvisor;
import org.springframework.boot.context.properties.bind.AbstractBindHandler;
import org.springframework.boot.context.properties.bind.BindContext;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.PlaceholdersResolver;
import org.springframework.boot.context.properties.bind.PropertySourcesPlaceholdersResolver;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.core.env.Environment;
import org.springframework.util.Assert;

/**
 * Mends two guesses that Boot would make under {@code delayq}: that a bare number is milliseconds,
 * and that an environment variable spells a queue's name exactly.
 */
public final class PropertyBinding implements ConfigurationPropertiesBindHandlerAdvisor {
  private static final ConfigurationPropertyName DELAYQ = ConfigurationPropertyName.of("delayq");

  private final PlaceholdersResolver placeholders;

  /** Kept apart from the listed queues, because the exact name is known only at its first use. */
  private final Map<String, Queue> byVariable = new ConcurrentHashMap<>();

  public PropertyBinding(Environment environment) {
    placeholders = new PropertySourcesPlaceholdersResolver(environment);
  }

  @Override
  public BindHandler apply(BindHandler parent) {
    return new AbstractBindHandler(parent) {
      @Override
      public Object onSuccess(
          ConfigurationPropertyName name, Bindable<?> target, BindContext context, Object result) {
        if (result instanceof Duration duration && DELAYQ.isAncestorOf(name)) {
          checkUnit(duration, requireNonNull(context.getConfigurationProperty()).getValue());
        }
        return super.onSuccess(name, target, context, withVariables(result, context));
      }

      @Override
      public Object onCreate(
          ConfigurationPropertyName name, Bindable<?> target, BindContext context, Object result) {
        return super.onCreate(name, target, context, withVariables(result, context));
      }
    };
  }

  Queue fromVariables(String queue) {
    return byVariable.getOrDefault(QueueSources.inVariable(queue), Queue.DEFAULTS);
  }

  Collection<Queue> allFromVariables() {
    return byVariable.values();
  }

  void checkVariablesMeanOnly(String queue, Set<String> others) {
    String spelt = QueueSources.inVariable(queue);
    for (String other : others) {
      Assert.state(
          !byVariable.containsKey(spelt) || !QueueSources.inVariable(other).equals(spelt),
          () ->
              "the environment variables DELAYQ_QUEUES_%s_* fit both \"%s\" and \"%s\"; set these properties in a file, or rename a queue"
                  .formatted(spelt, other, queue));
    }
  }

  private void checkUnit(Duration duration, Object written) {
    String text = String.valueOf(placeholders.resolvePlaceholders(written)).strip();
    Assert.isTrue(
        duration.isZero() || !text.matches("[+-]?\\d+"),
        () -> "%1$s has no unit; write it as %1$sms, %1$ss, %1$sm, %1$sh or %1$sd".formatted(text));
  }

  private Object withVariables(Object bound, BindContext context) {
    if (!(bound instanceof DelayqProperties all)) {
      return bound;
    }
    QueueSources sources = new QueueSources(context.getSources());
    Binder binder = new Binder(sources.all(), placeholders, null, null, apply(BindHandler.DEFAULT));
    Map<String, Queue> queues = new HashMap<>();
    sources.listed().forEach((queue, prefix) -> queues.put(queue, bind(binder, prefix)));
    sources
        .inVariables()
        .forEach(
            (spelt, prefix) -> {
              Queue settings = bind(binder, prefix);
              byVariable.put(spelt, settings);
              // A RabbitTemplate names only the exchange, so no use would tell the queue's name.
              if (settings.targetExchange() != null) {
                queues.put(QueueSources.queueOf(prefix), settings);
              }
            });
    return new DelayqProperties(
        queues,
        all.clientName(),
        all.ownWaitQueues(),
        all.history(),
        all.console(),
        all.outbox(),
        all.consume(),
        all.continueTraces(),
        all.shutdownTimeout());
  }

  private static Queue bind(Binder binder, ConfigurationPropertyName prefix) {
    return binder.bind(prefix, Bindable.of(Queue.class)).orElse(Queue.DEFAULTS);
  }
}
