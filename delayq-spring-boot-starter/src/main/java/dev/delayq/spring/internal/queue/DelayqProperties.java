package dev.delayq.spring.internal.queue;

import static java.util.Objects.requireNonNullElse;

import dev.delayq.ConsumerBuilder;
import dev.delayq.DelayQueue;
import dev.delayq.RetryPolicy;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.Assert;

/**
 * The properties under {@code delayq}. A misspelt one fails the start.
 *
 * @param queues Settings for each delay queue, by its name. A queue with the defaults needs none.
 * @param clientName What the shared wait queues and the connections are named after. By default
 *     that is spring.application.name.
 * @param ownWaitQueues Whether each queue keeps wait queues of its own, and shares none.
 * @param history For how long each queue keeps what happened to its messages, with their bodies. By
 *     default none is kept.
 * @param console Settings of the web console.
 * @param outbox Settings of the transactional outbox.
 * @param consume Whether this instance runs its DelayListener and Recurring methods.
 * @param continueTraces Whether a handler's span is in the trace that scheduled its message. By
 *     default it starts a new trace, which links to that one.
 * @param shutdownTimeout How long running handlers may take to finish when the application stops.
 */
@ConfigurationProperties(prefix = "delayq", ignoreUnknownFields = false)
public record DelayqProperties(
    @DefaultValue Map<String, Queue> queues,
    @Nullable String clientName,
    @DefaultValue("false") boolean ownWaitQueues,
    @Nullable Duration history,
    @DefaultValue ConsoleSettings console,
    @DefaultValue OutboxSettings outbox,
    @DefaultValue("true") boolean consume,
    @DefaultValue("false") boolean continueTraces,
    @DefaultValue("20s") Duration shutdownTimeout) {

  /**
   * The web console.
   *
   * @param path Where to serve it, such as /delayq. By default it is not served.
   * @param readRoles The roles whose users may look at it.
   * @param actRoles The roles whose users may also cancel, replay, discard and pause.
   * @param readOnly Whether to refuse every action, whoever asks.
   * @param hideBodies Whether to keep the bodies of messages off its pages.
   * @param managementUri The address of RabbitMQ's management API, which it then also reads.
   */
  public record ConsoleSettings(
      @Nullable String path,
      @DefaultValue List<String> readRoles,
      @DefaultValue List<String> actRoles,
      @DefaultValue("false") boolean readOnly,
      @DefaultValue("false") boolean hideBodies,
      @Nullable String managementUri) {
    /** Returns the path with one slash before it and none after, however it was written. */
    public String mountedAt() {
      String clean = "/" + requireNonNullElse(path, "").strip().replaceAll("^/+|/[/*]*$", "");
      Assert.state(
          clean.matches("(/[\\w~-][\\w.~-]*)+"),
          () ->
              ("delayq.console.path is \"%s\"; give a path of its own in letters, digits and . _ -,"
                      + " such as /delayq")
                  .formatted(path));
      return clean;
    }

    /** Leaves out the address, which may hold a password. */
    @Override
    public String toString() {
      return "ConsoleSettings[path=" + path + "]";
    }
  }

  /**
   * The transactional outbox.
   *
   * @param enabled Whether the DelayTemplate joins the current database transaction.
   * @param table Name of the outbox's table, which may have a schema.
   * @param createTables Whether to create the tables at the start. By default that is done on an
   *     embedded database only.
   */
  public record OutboxSettings(
      @DefaultValue("false") boolean enabled,
      @DefaultValue("delayq_outbox") String table,
      @Nullable Boolean createTables) {}

  /**
   * One delay queue. What is not set has the default of the builders in delayq-core.
   *
   * @param concurrency How many handlers run at once.
   * @param prefetch How many messages a consumer holds unacknowledged.
   * @param handlerTimeout How long a handler may run.
   * @param allowOverlap Whether a run of a schedule or a job may start while an earlier one lasts.
   * @param retry What follows a failed attempt.
   * @param rateLimit How fast each instance's listener may start messages.
   * @param groupConcurrency How many messages of one group run at once, across all instances.
   * @param groupRateLimit How fast one group's messages may start, across all instances.
   * @param batch What a listener that asks for batches gets.
   * @param consumeFrom Queue that the listener reads, in place of the target queue.
   * @param earlyTolerance How far the producers' clocks may be ahead of this one.
   * @param earlyGuard Whether a message that arrives earlier than that is put back.
   * @param lateAfter How overdue messages must be for health to report them.
   * @param precision How late a message may be: 10ms, 100ms, 1s or 1m.
   * @param queueTtl The longest that any message waits.
   * @param nativeDelay Whether to use the native delay of RabbitMQ 4.4.
   * @param packing Whether messages that fall due together may travel as one broker message.
   * @param ownWaitQueues Whether it keeps wait queues of its own; by default as all queues do.
   * @param history For how long it keeps a history; by default as all queues do, and with 0 none.
   * @param publishTimeout How long a call may wait for the broker.
   * @param provisionedUpTo The longest delay for which the broker was given the definitions.
   * @param targetQueue Queue to deliver to, in place of the one with the delay queue's name.
   * @param targetExchange Exchange to deliver to. A RabbitTemplate's x-delay for it is served here.
   * @param replacesExchange The plugin's exchange, whose name in the code now means the target.
   */
  public record Queue(
      @Nullable Integer concurrency,
      @Nullable Integer prefetch,
      @Nullable Duration handlerTimeout,
      boolean allowOverlap,
      @Nullable Retry retry,
      @Nullable RateLimit rateLimit,
      @Nullable Integer groupConcurrency,
      @Nullable RateLimit groupRateLimit,
      @Nullable Batch batch,
      @Nullable String consumeFrom,
      @Nullable Duration earlyTolerance,
      @Nullable Boolean earlyGuard,
      @Nullable Duration lateAfter,
      @Nullable Duration precision,
      @Nullable Duration queueTtl,
      boolean nativeDelay,
      boolean packing,
      @Nullable Boolean ownWaitQueues,
      @Nullable Duration history,
      @Nullable Duration publishTimeout,
      @Nullable Duration provisionedUpTo,
      @Nullable String targetQueue,
      @Nullable String targetExchange,
      @Nullable String replacesExchange) {
    static final Queue DEFAULTS = new Binder().bindOrCreate("defaults", Queue.class);

    /** Tells whether a property is set that jobs have no use for. */
    public boolean needsListener() {
      return rateLimit != null
          || groupConcurrency != null
          || groupRateLimit != null
          || batch != null
          || consumeFrom != null;
    }

    boolean hasTarget() {
      return targetQueue != null || targetExchange != null;
    }

    void applyTo(DelayQueue.Builder builder, DelayqProperties all) {
      Assert.state(
          replacesExchange == null || targetExchange != null,
          "replaces-exchange is set without target-exchange; name the exchange that takes its"
              + " place");
      Optional.ofNullable(precision).ifPresent(builder::precision);
      Optional.ofNullable(queueTtl).ifPresent(builder::queueTtl);
      Optional.ofNullable(publishTimeout).ifPresent(builder::publishTimeout);
      Optional.ofNullable(lateAfter).ifPresent(builder::lateAfter);
      Optional.ofNullable(provisionedUpTo).ifPresent(builder::provisionedUpTo);
      Optional.ofNullable(targetQueue).ifPresent(builder::targetQueue);
      Optional.ofNullable(targetExchange).ifPresent(builder::targetExchange);
      if (nativeDelay) {
        builder.nativeDelay();
      }
      if (packing) {
        builder.packing();
      }
      if (requireNonNullElse(ownWaitQueues, all.ownWaitQueues())) {
        builder.ownWaitQueues();
      }
      if (history != null) {
        keepHistory(builder, "history", history);
      } else if (all.history() != null) {
        keepHistory(builder, "delayq.history", all.history());
      }
    }

    /** Only here is it known whether a bad value is the queue's own. */
    private static void keepHistory(
        DelayQueue.Builder builder, String property, Duration retention) {
      try {
        if (!retention.isZero()) {
          builder.history(retention);
        }
      } catch (IllegalArgumentException bad) {
        throw new IllegalArgumentException(
            String.valueOf(bad.getMessage()).replace("the history's retention", property), bad);
      }
    }

    ConsumerBuilder applyToListener(ConsumerBuilder builder) {
      Optional.ofNullable(consumeFrom).ifPresent(builder::queue);
      if (rateLimit != null) {
        rateLimit.applyAs("rate-limit", builder::rateLimit);
      }
      Optional.ofNullable(groupConcurrency).ifPresent(builder::groupConcurrency);
      if (groupRateLimit != null) {
        groupRateLimit.applyAs("group-rate-limit", builder::groupRateLimit);
      }
      return applyToJob(builder);
    }

    ConsumerBuilder applyToJob(ConsumerBuilder builder) {
      Optional.ofNullable(concurrency).ifPresent(builder::concurrency);
      Optional.ofNullable(prefetch).ifPresent(builder::prefetch);
      Optional.ofNullable(handlerTimeout).ifPresent(builder::handlerTimeout);
      Optional.ofNullable(retry).map(Retry::toPolicy).ifPresent(builder::retry);
      Optional.ofNullable(earlyTolerance).ifPresent(builder::earlyTolerance);
      if (allowOverlap) {
        builder.allowOverlap();
      }
      if (Boolean.FALSE.equals(earlyGuard)) {
        Assert.state(
            earlyTolerance == null, "early-tolerance has no effect while early-guard is false");
        builder.withoutEarlyGuard();
      }
      return builder;
    }
  }

  /**
   * A backoff that doubles.
   *
   * @param firstDelay The backoff after the first failure.
   * @param maxDelay The longest backoff. It is 10m by default, or the first if that is longer.
   * @param maxAttempts How many attempts a message gets before it is parked.
   * @param giveUpAfter For how long a message is retried. It lifts the default of 20 attempts.
   * @param jitter The fraction by which a backoff may be shortened at random.
   * @param parkOn Exceptions that park a message at once, also as the cause of another.
   */
  public record Retry(
      @Nullable Duration firstDelay,
      @Nullable Duration maxDelay,
      @Nullable Integer maxAttempts,
      @Nullable Duration giveUpAfter,
      @Nullable Double jitter,
      @DefaultValue List<Class<?>> parkOn) {
    RetryPolicy toPolicy() {
      RetryPolicy standard = RetryPolicy.standard();
      Duration first = requireNonNullElse(firstDelay, standard.firstDelay());
      Duration longest = first.compareTo(standard.maxDelay()) > 0 ? first : standard.maxDelay();
      RetryPolicy policy =
          RetryPolicy.exponential(first, requireNonNullElse(maxDelay, longest))
              .jitter(requireNonNullElse(jitter, standard.jitter()));
      if (maxAttempts != null) {
        policy = policy.maxAttempts(maxAttempts);
      }
      if (giveUpAfter != null) {
        policy = policy.giveUpAfter(giveUpAfter);
      }
      for (Class<?> type : parkOn) {
        Assert.state(
            Throwable.class.isAssignableFrom(type),
            "retry.park-on has " + type.getName() + "; it must be an exception");
        policy = policy.parkOn(type.asSubclass(Throwable.class));
      }
      return policy;
    }
  }

  /**
   * A limit on how fast messages start.
   *
   * @param permits How many messages may start in a period.
   * @param period The length of that period.
   */
  public record RateLimit(int permits, @DefaultValue("1s") Duration period) {
    /** Core has the same words for both limits, so only here is it known which one is wrong. */
    void applyAs(String property, BiConsumer<Integer, Duration> option) {
      try {
        option.accept(permits, period);
      } catch (IllegalArgumentException bad) {
        throw new IllegalArgumentException(
            property + "." + String.valueOf(bad.getMessage()).replaceFirst("^the ", ""), bad);
      }
    }
  }

  /**
   * The batches of a listener.
   *
   * @param size The most messages in a batch.
   * @param longestWait How long a message may wait for its batch to fill.
   */
  public record Batch(@DefaultValue("100") int size, @DefaultValue("100ms") Duration longestWait) {
    public static final Batch DEFAULTS = new Binder().bindOrCreate("defaults", Batch.class);
  }
}
