package dev.delayq.compat;

import static dev.delayq.compat.BrokerFixture.await;
import static java.time.Duration.ZERO;
import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;

import dev.delayq.DelayQueue;
import dev.delayq.compat.Program.SpringApplication;
import dev.delayq.devbroker.LocalNode;
import dev.delayq.devbroker.internal.testing.TestBrokers;
import dev.delayq.jdbc.Outbox;
import dev.delayq.spring.DelayTemplate;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What a Spring application stored with the second release is read whole on one client. */
@Tag("slow")
class SpringIT {
  private static final String JOBS = "Order-Service.jobs";

  @AutoClose private LocalNode node;
  @AutoClose private BrokerFixture fixture;

  @BeforeEach
  void startBroker() throws Exception {
    node = TestBrokers.privateNode().start();
    fixture = new BrokerFixture(node);
  }

  @Test
  void messagesKeysParkedOnesAJobAndOutboxRowsAreTakenOver() throws Exception {
    List<Path> release = ReleaseCompiler.starter(Release.SECOND);
    Path classes = ProgramLoader.compileSpringApplication(release);
    List<Path> current =
        Stream.of(DelayQueue.class, Outbox.class, DelayTemplate.class)
            .map(ClassPath::locationOf)
            .toList();
    Instant timer;
    try (SpringApplication old = start(classes, release, "failing=true")) {
      storeOnTheBroker(old);
      await().until(() -> !old.runs().isEmpty());
      old.stop("delayqConsumers");
      old.stop("delayqRelay");
      storeInTheOutbox(old);
      timer = timerOnceItHasArrived();
    }
    assertThat(rows("delayq_outbox")).isEqualTo(6);

    // The test cuts the waits short, so the guard would put every message back.
    try (SpringApplication shop =
        start(
            classes,
            current,
            "delayq.queues." + queue("orders") + ".early-guard=false",
            "delayq.queues." + queue("mails") + ".early-guard=false")) {
      await().until(() -> rows("delayq_outbox") + rows("delayq_outbox_calls") == 0);
      List<String> expected = new ArrayList<>();
      for (String kind : List.of("orders", "mails")) {
        assertThat(shop.parked(queue(kind))).singleElement().asString().contains("out of order");
        assertThat(shop.replayParked(queue(kind))).isOne();
        shop.cancel(queue(kind), "cancelled today");
        Stream.of("- plain", "kept keyed", "replaced second", "p parked", "- row", "r keyed row")
            .forEach(message -> expected.add(kind + " " + message));
      }
      await().until(() -> rows("delayq_outbox_calls") == 0);
      await().until(() -> shop.runs().size() >= 2);
      assertThat(shop.runs().get(0)).isEqualTo(timer);
      assertThat(shop.runs()).doesNotHaveDuplicates();

      await()
          .untilAsserted(
              () -> {
                fixture.deadLetter(queues().filter(name -> name.contains(".wait.")).toList());
                assertThat(shop.handled()).containsExactlyInAnyOrderElementsOf(expected);
              });
      // Once the ended ones have been read too, none of them has run or been parked.
      await().until(this::nothingIsLeft);
      assertThat(shop.handled()).containsExactlyInAnyOrderElementsOf(expected);
      assertThat(queues()).anyMatch(name -> name.startsWith("Order-Service/shared.wait."));
      // The fourth is the fixture's.
      await().until(() -> node.ctl("list_connections", "-s", "name").lines().count() == 4);
    }
  }

  private void storeOnTheBroker(SpringApplication old) throws SQLException {
    for (String queue : List.of(queue("orders"), queue("mails"))) {
      old.schedule(queue, "p", "parked", ZERO);
      old.schedule(queue, null, "plain", ofHours(2));
      old.schedule(queue, "kept", "keyed", ofHours(2));
      for (String key : List.of("replaced", "cancelled", "cancelled by a row", "cancelled today")) {
        old.schedule(queue, key, "first", ofHours(2));
      }
      // Otherwise the next two calls would only overwrite rows.
      await().until(() -> rows("delayq_outbox") == 0);
      old.schedule(queue, "replaced", "second", ofHours(2));
      old.cancel(queue, "cancelled");
      await().until(() -> rows("delayq_outbox") == 0 && old.parked(queue).size() == 1);
    }
  }

  private void storeInTheOutbox(SpringApplication old) {
    for (String queue : List.of(queue("orders"), queue("mails"))) {
      old.schedule(queue, null, "row", ZERO);
      old.schedule(queue, "r", "keyed row", ofHours(2));
      old.cancel(queue, "cancelled by a row");
    }
  }

  private Instant timerOnceItHasArrived() {
    await().until(() -> fixture.depth(JOBS + ".job/Work-sweep") > 0);
    try (DelayQueue jobs = DelayQueue.builder().uri(node.uri()).name(JOBS).build()) {
      return jobs.find("delayq-job:Work-sweep").orElseThrow().dueAt().orElseThrow();
    }
  }

  private SpringApplication start(Path classes, List<Path> delayq, String... more)
      throws Exception {
    List<String> properties = new ArrayList<>(List.of(more));
    properties.addAll(
        List.of(
            "name=" + fixture.name,
            "spring.application.name=Order Service",
            "spring.rabbitmq.addresses=" + node.uri(),
            "spring.datasource.url=" + database(),
            "spring.datasource.username=sa",
            "delayq.outbox.enabled=true",
            "delayq.outbox.create-tables=true",
            "delayq.queues." + queue("orders") + ".retry.max-attempts=1",
            "delayq.queues." + queue("mails") + ".retry.max-attempts=1"));
    SpringApplication started = ProgramLoader.startSpringApplication(classes, delayq, properties);
    assertThat(started.libraries()).map(ClassPath::locationOf).isSubsetOf(delayq);
    return started;
  }

  private String queue(String kind) {
    return fixture.name + "-" + kind;
  }

  private Stream<String> queues() {
    return node.ctl("list_queues", "-s", "name").lines();
  }

  /** A key stream keeps its records. */
  private boolean nothingIsLeft() {
    return node.ctl("list_queues", "-s", "name", "messages")
        .lines()
        .filter(line -> line.startsWith(fixture.name) && !line.contains(".keys\t"))
        .allMatch(line -> line.endsWith("\t0"));
  }

  private String database() {
    return "jdbc:h2:mem:" + fixture.name + ";DB_CLOSE_DELAY=-1";
  }

  private long rows(String table) throws SQLException {
    try (Connection connection = DriverManager.getConnection(database(), "sa", "");
        Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery("SELECT COUNT(*) FROM " + table)) {
      assertThat(rows.next()).isTrue();
      return rows.getLong(1);
    }
  }
}
