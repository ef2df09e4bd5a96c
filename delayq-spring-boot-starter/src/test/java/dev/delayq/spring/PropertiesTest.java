package dev.delayq.spring;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.delayq.ConsumerBuilder;
import dev.delayq.spring.internal.queue.DelayQueues;
import java.io.IOException;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How the properties under {@code delayq} are read, and what they reach. */
class PropertiesTest {
  @RegisterExtension final Apps apps = new Apps();

  static class Failing extends InMemoryApp {
    @DelayListener("x-timeouts")
    void work(String text) {
      seen.add(text);
      throw new IllegalStateException(new IOException("no luck"));
    }
  }

  static class Working extends InMemoryApp {
    @DelayListener("q")
    void work(Integer number) {
      seen.add(number);
    }

    @DelayListener(value = "many", batch = true)
    void many(List<Integer> numbers) {}

    @Recurring(cron = "@yearly", queue = "jobs")
    void job() {}
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "delayq.queues.q.retry.first-delay=30",
        "delayq.queues.q.handler-timeout=${unset:30}",
        "delayq.shutdown-timeout=30"
      })
  void aDurationWithNoUnitIsRefused(String property) {
    assertThatThrownBy(() -> apps.start(Working.class, property))
        .hasStackTraceContaining(property.split("=", -1)[0])
        .hasStackTraceContaining("30 has no unit");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          q.rate-limit.permits=0      | delayq.queues.q.rate-limit.permits is 0
          q.group-rate-limit.permits=0| delayq.queues.q.group-rate-limit.permits is 0
          q.history=30s               | delayq.queues.q.history is 30 s
          q.late-after=0s             | delayq.queues.q.late-after is 0
          many.group-concurrency=1    | many.group-concurrency and group-rate-limit cannot be combined with batch = true
          jobs.group-concurrency=1    | delayq.queues.jobs has a rate-limit, group limits
          q.retry.max-attempts=0      | delayq.queues.q.retry.max-attempts is 0
          q.retry.first-delay=0s      | delayq.queues.q.retry.first-delay is 0
          q.retry.park-on=java.io.File| delayq.queues.q.retry.park-on has java.io.File
          q.handler-timeout=2d        | delayq.queues.q.handler-timeout is 2
          q.early-tolerance=2d        | delayq.queues.q.early-tolerance is 2
          q.target-exchange=e         | with consume-from
          q.batch.size=5              | delayq.queues.q.batch is set
          many.batch.size=0           | delayq.queues.many.batch.size is 0
          many.prefetch=5             | delayq.queues.many.prefetch is 5
          jobs.rate-limit.permits=1   | delayq.queues.jobs has a rate-limit
          """)
  void anErrorNamesTheProperty(String property, String error) {
    assertThatThrownBy(() -> apps.start(Working.class, "delayq.queues." + property))
        .hasStackTraceContaining(error);
  }

  /** A new option fails this until it has a property. */
  @Test
  void everyConsumerOptionHasAProperty() {
    assertThat(Stream.of(ConsumerBuilder.class.getMethods()).map(Method::getName))
        .filteredOn(name -> !name.startsWith("start"))
        .containsOnly(
            "concurrency",
            "prefetch",
            "handlerTimeout",
            "rateLimit",
            "groupConcurrency",
            "groupRateLimit",
            "retry",
            "queue",
            "earlyTolerance",
            "withoutEarlyGuard",
            "allowOverlap");
  }

  @Test
  void aRateLimitSpreadsTheMessages() {
    InMemoryApp app =
        InMemoryApp.of(
            apps.start(
                Working.class,
                "delayq.queues.q.rate-limit.permits=1",
                "delayq.queues.q.rate-limit.period=1m"));

    assertThat(app.schedule("q", 1, 2, 3).seenWhenDue()).containsExactly(1);
    app.broker().advance(ofMinutes(1));
    assertThat(app.seen).containsExactly(2);
  }

  @Test
  void aGroupsRateLimitHoldsUpNoOtherGroupAlsoThroughTheOutbox() {
    apps.variables.put("DELAYQ_QUEUES_Q_GROUPRATELIMIT_PERMITS", "1");
    InMemoryApp app =
        InMemoryApp.of(
            apps.start(
                Working.class,
                "delayq.queues.q.group-rate-limit.period=1m",
                "delayq.outbox.enabled=true"));
    DelayTemplate delays = app.context.getBean(DelayTemplate.class);
    delays.withGroup(7).schedule("q", 70, ofHours(1));
    delays.withGroup("7").schedule("q", "key", 70, ofHours(1));
    delays.withGroup(8).schedule("q", 80, ofHours(1));

    assertThat(app.schedule("q", 1, 2).seenWhenDue()).containsExactlyInAnyOrder(70, 80, 1, 2);
    app.broker().advance(ofMinutes(2));
    assertThat(app.seen).containsExactly(70);
    assertThatThrownBy(() -> delays.withGroup(null)).hasMessageContaining("the group is null");
  }

  @Test
  void giveUpAfterLiftsTheDefaultNumberOfAttempts() {
    String retry = "delayq.queues.x-timeouts.retry.";

    assertThat(
            attempts(
                Map.of(),
                retry + "first-delay=10m",
                retry + "jitter=0",
                retry + "give-up-after=5h"))
        .isEqualTo(31);
  }

  @Test
  void aListedExceptionParksAtOnce() {
    assertThat(
            attempts(
                Map.of(),
                "delayq.queues.x-timeouts.retry.park-on=java.lang.Error,java.io.IOException"))
        .isOne();
  }

  @ParameterizedTest
  @CsvSource({
    "DELAYQ_QUEUES_XTIMEOUTS_RETRY_MAXATTEMPTS, 1",
    "DELAYQ_QUEUES_X_TIMEOUTS_RETRY_MAX_ATTEMPTS, 1",
    "DELAYQ_QUEUES_XTIMEOUTS_RETRY_PARKON_0, java.io.IOException"
  })
  void aVariableAloneReachesAQueueWithADash(String variable, String value) {
    assertThat(attempts(Map.of(variable, value))).isOne();
  }

  @Test
  void aVariableOverridesAndAddsToOtherProperties() {
    Map<String, Object> variables = Map.of("DELAYQ_QUEUES_XTIMEOUTS_RETRY_MAXATTEMPTS", "2");

    assertThat(attempts(variables, "delayq.queues.x-timeouts.retry.max-attempts=5")).isEqualTo(2);
    assertThat(attempts(variables, "delayq.queues.x-timeouts.retry.first-delay=2d")).isOne();
  }

  @Test
  void aVariableThatIsMisspeltOrHasNoUnitOrFitsTwoQueuesIsRefused() {
    assertThatThrownBy(() -> attempts(Map.of("DELAYQ_QUEUES_XTIMEOUTS_CONCURENCY", "2")))
        .hasStackTraceContaining("DELAYQ_QUEUES_XTIMEOUTS_CONCURENCY is not");
    assertThatThrownBy(() -> attempts(Map.of("DELAYQ_QUEUES_X_TIMEOUTS_QUEUE_TTL", "30")))
        .hasStackTraceContaining("30 has no unit");
    InMemoryApp app = start(Map.of("DELAYQ_QUEUES_XTIMEOUTS_CONCURRENCY", "2"));
    assertThatThrownBy(() -> app.schedule("x.timeouts", "a"))
        .hasMessageContaining("fit both \"x-timeouts\" and \"x.timeouts\"");
  }

  @Test
  void variablesReachTheClientsProperties() {
    InMemoryApp app =
        start(
            Map.of(
                "DELAYQ_CLIENT_NAME", "shop",
                "DELAYQ_OWNWAITQUEUES", "true",
                "DELAYQ_QUEUES_B_OWN_WAIT_QUEUES", "false"));
    DelayQueues queues = app.schedule("a", 1).schedule("b", 2).context.getBean(DelayQueues.class);

    assertThat(queues.get("a").stats().waitingByQueue()).containsOnlyKeys("a.wait.1h");
    assertThat(queues.get("b").stats().sharedWaitQueues()).containsOnlyKeys("shop/shared.wait.1h");
  }

  @Test
  void historyIsOffByDefaultAndAQueueOverridesThatOfAll() {
    DelayQueues few =
        start(Map.of("DELAYQ_QUEUES_A_HISTORY", "7d")).context.getBean(DelayQueues.class);
    DelayQueues most =
        start(Map.of(), "delayq.history=7d", "delayq.queues.b.history=0")
            .context
            .getBean(DelayQueues.class);

    for (DelayQueues queues : List.of(few, most)) {
      assertThat(queues.get("a").admin().keepsHistory()).isTrue();
      assertThat(queues.get("b").admin().keepsHistory()).isFalse();
    }
    assertThatThrownBy(() -> start(Map.of(), "delayq.history=30s"))
        .hasStackTraceContaining("delayq.history is 30 s");
  }

  /** Returns how often a failing message runs in a day. */
  private int attempts(Map<String, Object> variables, String... properties) {
    InMemoryApp app = start(variables, properties).schedule("x-timeouts", "a");
    app.broker().advance(ofDays(1));
    assertThat(app.context.getBean(DelayQueues.class).all()).containsOnlyKeys("x-timeouts");
    return app.seen.size();
  }

  private InMemoryApp start(Map<String, Object> variables, String... properties) {
    apps.variables.clear();
    apps.variables.putAll(variables);
    return InMemoryApp.of(apps.start(Failing.class, properties));
  }
}
