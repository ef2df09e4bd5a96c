package dev.delayq.compat;

import static dev.delayq.compat.BrokerFixture.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.delayq.DelayQueue;
import dev.delayq.Message;
import dev.delayq.compat.Program.DelayClient;
import dev.delayq.compat.Program.Layout;
import dev.delayq.compat.Program.Received;
import dev.delayq.devbroker.LocalNode;
import dev.delayq.devbroker.internal.testing.TestBrokers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** The moves from the queues that the releases declared to those of this build. */
@Execution(ExecutionMode.SAME_THREAD)
@Tag("slow")
class TopologyIT {
  private static final Release FIRST = Release.FIRST;
  private static final Duration SHORT = Duration.ofMillis(100);

  /** More than the 32 that a wait queue forwards unconfirmed. */
  private static final int MANY = 50;

  @AutoClose private static LocalNode node;

  @AutoClose private BrokerFixture fixture;
  @TempDir private Path directory;
  private final Program old = ProgramLoader.load(FIRST, FIRST.build());
  private final Program current = ProgramLoader.load(FIRST, Build.current());

  @BeforeAll
  static void startNode() {
    node =
        TestBrokers.privateNode().management().config("collect_statistics_interval", "500").start();
  }

  @BeforeEach
  void declareTarget() throws Exception {
    fixture = new BrokerFixture(node);
    fixture.declareTargetExchange(Samples.ROUTING_KEY);
  }

  @Test
  void aNewClientHealsAStalledWaitQueueAndEveryMessageArrivesOnce() throws Exception {
    rejectPublishes();
    List<String> sent = new ArrayList<>();
    try (DelayClient writer = open(old)) {
      for (int i = 0; i < MANY; i++) {
        sent.add("m" + i);
        writer.schedule(Samples.routed("m" + i), SHORT);
      }
      writer.schedule(Samples.routed("waits"), Duration.ofHours(1));
      await().until(() -> fixture.depth(own()) >= 32);
    }
    await()
        .untilAsserted(
            () -> assertThat(doctor()).contains("policy-changes-overflow", "messages-held"));
    assertThat(fixture.depth(own())).as("what came through the stall").isLessThan(MANY);

    try (DelayClient healer = open(current)) {
      healer.consume();
      await().until(() -> healer.received().size() >= MANY);
      fixture.deadLetter(List.of(fixture.name + ".wait.1h"));
      sent.add("waits");

      await()
          .untilAsserted(() -> assertThat(ids(healer)).containsExactlyInAnyOrderElementsOf(sent));
    }
    await()
        .untilAsserted(
            () -> assertThat(doctor()).contains("no longer in use").doesNotContain("\"error\""));
  }

  @Test
  void aProvisionedClientWorksWithTheOldDefinitionsAndMovesToTheNew() throws Exception {
    importDefinitions(FIRST.build(), "");
    try (DelayQueue queue =
        DelayQueue.builder()
            .uri(node.uri())
            .name(fixture.name)
            .targetExchange(own())
            .provisionedUpTo(SHORT)
            .build()) {
      passesUnroutableMessages(queue, 1);
      await()
          .untilAsserted(
              () -> assertThat(doctor()).contains("outdated-queue").doesNotContain("missing-"));

      importDefinitions(Build.current(), "");
      fixture.deleteQueue(fixture.name + ".unrouted");

      passesUnroutableMessages(queue, 2);
      assertThat(queue.health().problems()).isEmpty();
    }
  }

  @Test
  void aProvisionedConsumerWorksWithNoQueueOfSuspectsAndSaysWhatToImport() throws Exception {
    importDefinitions(Release.SECOND.build(), "--consumer-queue " + own());
    try (DelayQueue queue =
        DelayQueue.builder()
            .uri(node.uri())
            .name(fixture.name)
            .targetExchange(own())
            .provisionedUpTo(SHORT)
            .build()) {
      List<String> handled = new CopyOnWriteArrayList<>();
      queue.consumer().queue(own()).start(delivery -> handled.add(delivery.text()));
      queue.schedule(Message.of("m").withRoutingKey(Samples.ROUTING_KEY), SHORT);

      await().until(() -> handled.contains("m"));
      assertThat(queue.health().problems().toString()).contains("suspects", "import");

      importDefinitions(Build.current(), "--consumer-queue " + own());
      await().untilAsserted(() -> assertThat(queue.health().problems()).isEmpty());
    }
  }

  private void passesUnroutableMessages(DelayQueue queue, int arrivedInAll) {
    for (int i = 0; i < MANY; i++) {
      queue.schedule("matches no binding", SHORT);
    }
    queue.schedule(Message.of("m").withRoutingKey(Samples.ROUTING_KEY), SHORT);
    await().until(() -> fixture.depth(own()) == arrivedInAll);
  }

  private void rejectPublishes() {
    node.ctl("set_policy", fixture.name, "^" + fixture.name, "{\"overflow\":\"reject-publish\"}");
  }

  private void importDefinitions(Build by, String flags) throws Exception {
    Subprocess definitions = cli(by, "definitions", "--up-to 100ms " + flags);
    assertThat(definitions.exitCode()).as(definitions.err()).isZero();
    Path file = Files.writeString(directory.resolve("definitions.json"), definitions.out());
    // The command of this name would return before the import has ended.
    node.ctl(
        "eval",
        "{ok, Json} = file:read_file(\"" + file + "\"), ok = rabbit_definitions:import_raw(Json).");
  }

  private String doctor() {
    return cli(Build.current(), "doctor", "--json --observe 3s").out();
  }

  private Subprocess cli(Build build, String command, String flags) {
    return new Cli(
            build, Map.of("DELAYQ_URI", node.uri(), "DELAYQ_MANAGEMENT_URI", node.managementUri()))
        .run(String.join(" ", command, fixture.name, "--target-exchange", own(), flags));
  }

  private DelayClient open(Program program) {
    return program.openDelayQueue(node.uri(), fixture.name, Layout.TARGET_EXCHANGE);
  }

  private String own() {
    return fixture.name + ".own";
  }

  private static List<String> ids(DelayClient client) {
    return client.received().stream().map(Received::content).map(Program.Content::id).toList();
  }
}
