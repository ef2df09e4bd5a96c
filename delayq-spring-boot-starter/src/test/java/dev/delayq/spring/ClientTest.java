package dev.delayq.spring;

import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.delayq.Stats;
import dev.delayq.spring.internal.queue.DelayQueues;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;

/** The application's one client: its name, and which queues share its wait queues. */
class ClientTest {
  @RegisterExtension final Apps apps = new Apps();

  static class WithJob extends InMemoryApp {
    @Recurring(cron = "@yearly")
    void job() {}
  }

  static class Customized extends InMemoryApp {
    final List<String> customized = new CopyOnWriteArrayList<>();

    @Bean
    DelayQueueCustomizer customizer() {
      return (name, builder) -> customized.add(name);
    }
  }

  /** Spelt out, because brokers and permissions hold them. */
  static Stream<Arguments> names() {
    String start = "a".repeat(40);
    return Stream.of(
        Arguments.of(null, "application", "application.jobs"),
        Arguments.of("", "application", ".jobs"),
        Arguments.of("shop", "shop", "shop.jobs"),
        Arguments.of("Order Service", "Order-Service", "Order-Service.jobs"),
        Arguments.of("订单", "application-c2c15bb3", "--.jobs"),
        Arguments.of("支付", "application-175fc5c6", "--.jobs"),
        Arguments.of("Aufträge", "Auftr-ge-9d7ac55a", "Auftr-ge.jobs"),
        Arguments.of("amq.x", "amq-x-abd6747b", "amq-x-abd6747b.jobs"),
        Arguments.of("amq", "amq-41052c45", "amq-41052c45.jobs"),
        Arguments.of("a".repeat(110), start + "-ec2312a6", "a".repeat(110) + ".jobs"),
        Arguments.of("a".repeat(300), start + "-89971909", start + "-89971909.jobs"));
  }

  @ParameterizedTest
  @MethodSource("names")
  void anyApplicationNameGivesAClientAndAJobQueue(String application, String client, String jobs) {
    InMemoryApp app =
        application == null ? start() : start("spring.application.name=" + application);

    assertThat(app.context.getBean(DelayQueues.class).all()).containsOnlyKeys(jobs);
    assertThat(afterScheduling(app, "q").sharedWaitQueues())
        .containsKey(client + "/shared.wait.1h");
  }

  @Test
  void theClientsNameCanBeGivenAndMovesNoJob() {
    InMemoryApp app = start("spring.application.name=shop", "delayq.client-name=store");

    assertThat(app.context.getBean(DelayQueues.class).all()).containsOnlyKeys("shop.jobs");
    assertThat(afterScheduling(app, "q").sharedWaitQueues()).containsKey("store/shared.wait.1h");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "Order Service", "amq.x"})
  void aBadClientNameFailsTheStartAlsoIfNoQueueIsUsed(String name) {
    assertThatThrownBy(() -> apps.start(InMemoryApp.class, "delayq.client-name=" + name))
        .hasMessageContainingAll("delayq.client-name: ", "1 to 100 ASCII");
  }

  @Test
  void aQueuesOwnSettingBeatsTheApplications() {
    InMemoryApp sharing = start("delayq.queues.a.own-wait-queues=true");
    InMemoryApp apart =
        start("delayq.own-wait-queues=true", "delayq.queues.a.own-wait-queues=false");

    assertThat(afterScheduling(sharing, "a").waiting()).isOne();
    assertThatThrownBy(afterScheduling(sharing, "b")::waiting).hasMessageContaining("shares");
    assertThatThrownBy(afterScheduling(apart, "a")::waiting).hasMessageContaining("shares");
    assertThat(afterScheduling(apart, "b").waiting()).isOne();
  }

  @Test
  void aCustomizerRunsOnceForEachQueue() {
    InMemoryApp app = InMemoryApp.of(apps.start(Customized.class, "delayq.outbox.enabled=true"));

    app.schedule("a", 1, 2).schedule("b", 3);

    assertThat(((Customized) app).customized).containsExactly("a", "b");
  }

  @Test
  void hundredsOfKindsNeedNoConfigurationButNamesFromDataAreStopped() {
    InMemoryApp app = InMemoryApp.of(apps.start(InMemoryApp.class));
    for (int kind = 0; kind < 250; kind++) {
      app.schedule("kind-" + kind, kind);
    }

    assertThatThrownBy(() -> app.schedule("kind-250", 0)).hasMessageContaining("more than 250");
    assertThat(app.broker().pending()).hasSize(250);
  }

  private InMemoryApp start(String... properties) {
    return InMemoryApp.of(apps.start(WithJob.class, properties));
  }

  private static Stats afterScheduling(InMemoryApp app, String queue) {
    DelayTemplate delays = app.context.getBean(DelayTemplate.class);
    delays.schedule(queue, "text", ofHours(1));
    return delays.queue(queue).stats();
  }
}
