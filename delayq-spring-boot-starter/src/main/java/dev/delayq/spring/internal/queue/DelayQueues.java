package dev.delayq.spring.internal.queue;

import dev.delayq.ConsumerBuilder;
import dev.delayq.CronParser;
import dev.delayq.DelayClient;
import dev.delayq.DelayQueue;
import dev.delayq.spring.DelayQueueCustomizer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.scheduling.support.CronExpression;
import org.springframework.util.Assert;

/** The application's delay queues by name, on one client. Each is built when first needed. */
public final class DelayQueues implements SmartInitializingSingleton, DisposableBean {
  private static final Logger LOG = LoggerFactory.getLogger(DelayQueues.class);

  public static final CronParser CRON = expression -> CronExpression.parse(expression)::next;

  /**
   * Each leaves queues on the broker, so a name that varies with the data must not go unnoticed.
   */
  private static final int MAX_UNCONFIGURED = 250;

  /** Consumers and the relay have stopped by then, so only a stray call is left to wait for. */
  private static final Duration TIME_TO_CLOSE = Duration.ofSeconds(2);

  private final DelayqProperties properties;
  private final Application application;
  private final PropertyBinding binding;
  private final QueueFactory factory;
  private final List<DelayQueueCustomizer> customizers;
  private final Map<String, DelayQueue> queues = new ConcurrentHashMap<>();
  private final Map<String, DelayQueue.Builder> builders = new HashMap<>();
  private final List<Consumer<String>> whenBuilt = new CopyOnWriteArrayList<>();
  private @Nullable DelayClient client;
  private boolean closed;

  public DelayQueues(
      DelayqProperties properties,
      Application application,
      PropertyBinding binding,
      QueueFactory factory,
      List<DelayQueueCustomizer> customizers) {
    this.properties = properties;
    this.application = application;
    this.binding = binding;
    this.factory = factory;
    this.customizers = customizers;
  }

  public DelayQueue get(String name) {
    Assert.notNull(name, "the queue is null; a name is required");
    DelayQueue queue = queues.get(name);
    return queue != null ? queue : build(name);
  }

  public DelayqProperties.Queue settings(String name) {
    return properties.queues().getOrDefault(name, binding.fromVariables(name));
  }

  public ConsumerBuilder listener(String name) {
    return settings(name).applyToListener(get(name).consumer());
  }

  public ConsumerBuilder job(String name) {
    return settings(name).applyToJob(get(name).consumer());
  }

  /** Returns the queue of the jobs that name none. */
  public String jobQueue() {
    return application.jobQueue();
  }

  /** Returns the step to take if these words of core's are about what the queues share. */
  public Optional<String> hintFor(String problem) {
    return problem.contains(sharedPrefix()) ? Optional.of(hint()) : Optional.empty();
  }

  /** Returns the route that a queue has, or would have, and builds nothing. */
  public synchronized String route(String name) {
    return builder(name).preparedRoute();
  }

  /** Tells of each queue that is built from now on. */
  public void whenBuilt(Consumer<String> listener) {
    whenBuilt.add(listener);
  }

  public Optional<DelayQueue> ifBuilt(String name) {
    return Optional.ofNullable(queues.get(name));
  }

  /** Returns the queues that have been built, by name. */
  public Map<String, DelayQueue> all() {
    return new TreeMap<>(queues);
  }

  /** So that a bad setting fails the start, and not the first call. */
  @Override
  public void afterSingletonsInstantiated() {
    DelayqProperties.Queue.DEFAULTS.applyTo(DelayQueue.builder(), properties);
    for (String name : properties.queues().keySet()) {
      var unused = PropertyNames.inErrors(name, () -> listener(name));
    }
  }

  @Override
  public void destroy() {
    DelayClient started;
    synchronized (this) {
      closed = true;
      started = client;
    }
    if (started != null) {
      started.close(TIME_TO_CLOSE);
    }
  }

  private synchronized DelayQueue build(String name) {
    DelayQueue queue = queues.get(name);
    if (queue == null) {
      Assert.state(!closed, "the application context has been closed");
      binding.checkVariablesMeanOnly(name, queues.keySet());
      Assert.state(
          properties.queues().containsKey(name)
              || queues.size() < MAX_UNCONFIGURED + properties.queues().size(),
          () ->
              "\"%s\" would be one more than %d delay queues that are not under delayq.queues; use few queues, and tell messages apart by key"
                  .formatted(name, MAX_UNCONFIGURED));
      queue = PropertyNames.inErrors(name, () -> open(builder(name)));
      queues.put(name, queue);
      whenBuilt.forEach(listener -> listener.accept(name));
      LOG.info("Using the delay queue {}", name);
    }
    return queue;
  }

  /** An application that uses no queue opens no connection. */
  private synchronized DelayQueue open(DelayQueue.Builder builder) {
    if (client == null) {
      boolean hasTargets =
          Stream.concat(properties.queues().values().stream(), binding.allFromVariables().stream())
              .anyMatch(DelayqProperties.Queue::hasTarget);
      client = factory.connect(application.newClient(), hasTargets);
      LOG.info(
          "Using the delay client {}. {}",
          application.clientName(),
          properties.ownWaitQueues()
              ? "Its queues keep their own wait queues."
              : "Its queues share the wait queues " + sharedPrefix() + "*.");
    }
    return client.queue(builder);
  }

  private String sharedPrefix() {
    return application.clientName() + "/shared.";
  }

  private String hint() {
    return "The application's delay queues share %s*. If the RabbitMQ user's permissions or the imported definitions name only the queues, add those names, or set delayq.own-wait-queues=true."
        .formatted(sharedPrefix());
  }

  /** Kept, so that the customizers run once for each queue. */
  private DelayQueue.Builder builder(String name) {
    DelayQueue.Builder known = builders.get(name);
    if (known != null) {
      return known;
    }
    DelayqProperties.Queue settings = settings(name);
    DelayQueue.Builder builder = DelayQueue.builder().name(name).cronParser(CRON);
    settings.applyTo(builder, properties);
    customizers.forEach(customizer -> customizer.customize(name, builder));
    builders.put(name, builder);
    return builder;
  }
}
