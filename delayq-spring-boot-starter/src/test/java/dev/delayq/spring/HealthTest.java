package dev.delayq.spring;

import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.spring.test.AutoConfigureInMemoryBroker;
import dev.delayq.testkit.InMemoryBroker;
import io.micrometer.core.instrument.MeterRegistry;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.context.ConfigurableApplicationContext;

/** Health is down only if this instance cannot work. */
class HealthTest {
  @RegisterExtension final Apps apps = new Apps();

  @AutoConfigureInMemoryBroker
  static class InMemory {}

  @Test
  void aRowThatIsSetAsideLeavesItUpButAnUnreachableDatabaseDoesNot() {
    ConfigurableApplicationContext app = apps.start(InMemory.class, "delayq.outbox.enabled=true");
    assertThat(outboxProblems(app, "OUTBOX_ROWS_SET_ASIDE")).isZero();
    for (int i = 0; i < 1_000; i++) {
      app.getBean(InMemoryBroker.class).failNextSchedule(Reason.REFUSED);
    }

    app.getBean(DelayTemplate.class).schedule("q", "refused", ofMinutes(1));

    Apps.eventually(() -> assertThat(outboxProblems(app, "OUTBOX_ROWS_SET_ASIDE")).isOne());
    assertThat(Apps.health(app)).startsWith("UP").contains("aside");

    app.getBean(HikariDataSource.class).close();

    Apps.eventually(() -> assertThat(Apps.health(app)).startsWith("DOWN"));
    assertThat(outboxProblems(app, "OUTBOX_UNREACHABLE")).isOne();
  }

  @Test
  void aClosedQueueTakesItDown() {
    ConfigurableApplicationContext app = apps.start(InMemory.class);

    app.getBean(DelayTemplate.class).queue("q").close();

    assertThat(Apps.health(app)).startsWith("DOWN").contains("closed");
  }

  private static double outboxProblems(ConfigurableApplicationContext app, String kind) {
    MeterRegistry meters = app.getBean(MeterRegistry.class);
    return meters.get("delayq.outbox.problems").tag("kind", kind).gauge().value();
  }
}
