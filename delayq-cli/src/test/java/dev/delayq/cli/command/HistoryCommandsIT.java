package dev.delayq.cli.command;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.delayq.ConsumerHandle;
import dev.delayq.DelayQueue;
import dev.delayq.Delivery;
import dev.delayq.Message;
import dev.delayq.RetryPolicy;
import dev.delayq.cli.BrokerTestBase;
import dev.delayq.cli.Nodes;
import dev.delayq.cli.Run;
import dev.delayq.cli.VirtualHost;
import dev.delayq.inspect.Fleet;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;

/** The commands that need a history or add to one, and editing, which does without. */
class HistoryCommandsIT extends BrokerTestBase {
  private static final Duration DAY = Duration.ofDays(1);
  private static final String STREAM = "orders.history/all";
  private static final String MARKUP = "\033[2J\nFORGED";

  private final BlockingQueue<Delivery> handled = new LinkedBlockingQueue<>();

  @Test
  void aWaitingMessageIsShownMovedAndRun() {
    DelayQueue application = withHistory();
    application.consume(handled::add);
    application.schedule(
        Message.of("pay" + MARKUP).withKey("k").withId("m1").withHeader("who", MARKUP), DAY);

    vhost.eventually(
        "show orders k --json",
        run -> assertThat(run.ok().json().at("/content/body").asText()).isEqualTo("pay" + MARKUP));
    assertThat(vhost.run("show orders k").ok().out().lines())
        .contains("  header   who: \\u001b[2J\\nFORGED", "  body     pay\\u001b[2J")
        .noneMatch(line -> line.startsWith("FORGED") || line.contains("\033"));
    assertThat(vhost.run("show orders other --json").ok().json().required("content").isNull())
        .isTrue();

    Instant later = Instant.now().plus(DAY.multipliedBy(3)).truncatedTo(ChronoUnit.SECONDS);
    vhost.run("move orders k --at " + later).ok();
    assertThat(application.find("k").orElseThrow().dueAt()).contains(later);
    assertThat(
            vhost.run("move orders k 2 hours --json").ok().json().required("delayMillis").asLong())
        .isBetween(Duration.ofMinutes(110).toMillis(), Duration.ofMinutes(121).toMillis());
    assertThat(vhost.run("run-now orders k --json").ok().json().required("id").asText())
        .isEqualTo("m1");

    Delivery delivery = next();
    assertThat(delivery.text()).isEqualTo("pay" + MARKUP);
    assertThat(delivery.headers()).containsEntry("who", MARKUP);
    assertThat(vhost.run("run-now orders other").exits(3).err()).contains("no pending message");
    assertThat(vhost.run("run-now typo k").exits(3).err()).contains("was not found");
    assertThat(vhost.everything()).noneMatch(each -> each.startsWith("typo"));
  }

  @Test
  void whatTheCommandsDoIsRecordedAlsoWithoutTheApi() {
    DelayQueue application = withHistory();
    ConsumerHandle failing =
        application
            .consumer()
            .retry(RetryPolicy.fixed(Duration.ofMillis(100)).maxAttempts(2))
            .start(
                delivery -> {
                  throw new IllegalStateException(MARKUP);
                });
    try (failing) {
      vhost.run("schedule orders 0s --body a --key a --id m1").ok();
      vhost.run("schedule orders 0s --body b --key b").ok();
      awaitParked(application, 2);
    }
    vhost.environment.remove("DELAYQ_MANAGEMENT_URI");
    vhost.run("parked replay orders --key a").ok();
    vhost.run("parked discard orders --key b -y").ok();
    vhost.run("cancel orders a").ok();

    awaitKinds("--key a", "scheduled", "retried", "parked", "replayed", "cancelled");
    awaitKinds("--key b --last 1h", "scheduled", "retried", "parked", "discarded");
    assertThat(vhost.run("history orders --id m1").ok().out())
        .containsSubsequence(
            "scheduled  id m1, key a", "body    a", "retried", "\\u001b[2J\\nFORGED")
        .contains("The history has nothing before")
        .doesNotContain("\033");
    awaitKinds("--key a --from 2020-01-01T00:00Z --until 2020-01-02T00:00Z");
  }

  @Test
  void aGapIsShown() throws Exception {
    withHistory();
    vhost.channel().basicPublish("", STREAM, null, "damaged".getBytes(UTF_8));

    vhost.eventually(
        "history orders --key k",
        run -> assertThat(run.ok().out()).contains("0 events", "Events may be missing", "damaged"));
    assertThat(vhost.run("history orders --key k --json").ok().json().required("gaps")).hasSize(1);
  }

  @Test
  void withoutHistoryEachCommandSaysWhatToDoAndMakesNone() {
    vhost.client().schedule(Message.of("a").withKey("k"), DAY);

    for (String line :
        List.of(
            "show orders k", "run-now orders k", "move orders k 1h", "history orders --key k")) {
      assertThat(vhost.run(line).exits(3).err()).contains("history(retention)", "Without it");
    }
    vhost.run("schedule orders 1h --body b --key k").ok();
    vhost.run("cancel orders k").ok();
    assertThat(vhost.run("doctor orders --observe 0s --json").out()).doesNotContain("history");
    assertThat(vhost.everything()).doesNotContain(STREAM);
  }

  @Test
  void oneParkedMessageIsEditedWithoutHistory() {
    DelayQueue application = vhost.client();
    ConsumerHandle parking = application.consume(delivery -> delivery.park("no"));
    try (parking) {
      Message message = Message.of("bad").withHeader("old", "1").withHeader("kept", 2);
      application.schedule(message.withKey("k").withId("m1"), Duration.ZERO);
      application.schedule(Message.of("first").withId("twin"), Duration.ZERO);
      awaitParked(application, 2);
      application.schedule(Message.of("second").withId("twin"), Duration.ZERO);
      awaitParked(application, 3);
    }
    application.consume(handled::add);

    vhost.run("parked edit orders --id none --body x").exits(3);
    vhost.run("parked edit orders --id m1 --remove-header typo").exits(2);
    assertThat(vhost.run("parked edit orders --id twin --body x").exits(2).err())
        .contains("--parked-at");
    vhost
        .answer("gööd", "parked edit orders --key k --body-file - -H new=3 --remove-header old")
        .ok();
    Delivery edited = next();
    assertThat(List.of(edited.id(), edited.key().orElseThrow(), edited.text()))
        .containsExactly("m1", "k", "gööd");
    assertThat(edited.headers()).containsExactlyInAnyOrderEntriesOf(Map.of("kept", 2, "new", "3"));

    Instant second =
        application
            .admin()
            .parked()
            .peek(each -> each.text().equals("second"), 1)
            .get(0)
            .parkedAt();
    vhost.run("parked edit orders --id twin --body mended --parked-at " + second).ok();
    assertThat(next().text()).isEqualTo("mended");
    assertThat(application.admin().parked().peek(5))
        .singleElement()
        .matches(each -> each.text().equals("first"));
  }

  @Test
  void aMessageThatIsAlmostDueIsLeftAndItsCharsetIsRead() {
    DelayQueue application = withHistory();
    Message latin =
        Message.of("gööd".getBytes(ISO_8859_1)).withContentType("text/plain; charset=ISO-8859-1");
    application.schedule(latin.withKey("k"), DAY);
    vhost.eventually("show orders k", run -> assertThat(run.ok().out()).contains("body     gööd"));

    await()
        .atMost(VirtualHost.TIMEOUT)
        .untilAsserted(
            () -> {
              application.schedule(latin.withKey("k"), Duration.ofMillis(4900));
              assertThat(vhost.run("run-now orders k").exits(3).err()).contains("within 5 seconds");
            });
  }

  @Test
  void anEditByKeyPassesOverThoseThatWereReplaced() {
    DelayQueue application = vhost.client();
    ConsumerHandle parking = application.consume(delivery -> delivery.park("no"));
    try (parking) {
      for (int count = 1; count <= 6; count++) {
        application.schedule(Message.of("bad").withKey("k").withId("m" + count), Duration.ZERO);
        awaitParked(application, count);
      }
    }

    assertThat(vhost.run("parked edit orders --id m1 --body x").exits(1).err())
        .contains("replaced");
    assertThat(vhost.run("parked edit orders --key k --body x").ok().out()).contains("replayed m6");
  }

  @Test
  void aScheduleIsTriggeredAndNotMoved() {
    DelayQueue application =
        vhost.client(on -> on.history(DAY).cronParser(any -> after -> after.plusDays(1)));
    application.consume(handled::add);
    application.repeat(Message.of("report").withKey("daily"), "daily", ZoneOffset.UTC);
    awaitStream();

    assertThat(vhost.run("run-now orders daily").exits(2).err()).contains("delayq trigger orders");
    vhost.run("trigger orders --key other").exits(3);
    assertThat(vhost.run("trigger orders --key daily --json").ok().json().required("key").asText())
        .isEqualTo("daily");
    assertThat(next().text()).isEqualTo("report");
  }

  @Test
  void aProvisionedHistoryServesItsUserIsSoundAndIsDeleted() {
    String user = " --uri " + vhost.addUser("");
    vhost.provision("--up-to 1s --precision 1s --history 2 days --for-user " + vhost.name);
    assertThat(
            vhost
                .send("GET", "queues/~/orders.history%2Fall", "")
                .at("/arguments/x-max-age")
                .asText())
        .isEqualTo("172800s");

    vhost.run("cancel orders k" + user).ok();
    awaitKinds("--key k" + user, "cancelled");
    vhost.eventually(
        "doctor orders --observe 0s --provisioned-up-to 1s --precision 1s --json",
        run -> {
          assertThat(run.codes()).containsExactly("no-consumer");
          assertThat(run.json().required("unchecked")).isEmpty();
        });
    vhost.unbind("orders.in", "orders.history%2Fall");
    JsonNode unbound = vhost.run("doctor orders --observe 0s --json").finding("missing-binding");
    assertThat(unbound.required("severity").asText()).isEqualTo("warning");

    assertThat(vhost.answer("y\n", "delete orders").ok().err()).contains("and its history?");
    assertThat(vhost.everything()).isEmpty();
  }

  @Test
  void aHistoryThatIsLeftOverIsListedAndDeleted() throws Exception {
    vhost.channel().queueDeclare(STREAM, true, false, false, Map.of("x-queue-type", "stream"));

    assertThat(vhost.run("list --json").ok().json().findValuesAsText("name"))
        .containsExactly("orders");
    vhost.run("delete orders -y").ok();
    assertThat(vhost.everything()).isEmpty();
  }

  @Test
  void aFleetFindsAHistoryThatBeginsWhileItLooks() {
    vhost.client();
    try (Fleet fleet =
        Fleet.ofVirtualHost(vhost.uri("guest:guest"), Nodes.shared().managementUri())) {
      assertThat(fleet.<Boolean>look("orders", queue -> queue.admin().keepsHistory())).isFalse();
      DelayQueue application = withHistory();
      application.consume(handled::add);
      application.schedule(Message.of("a").withKey("k"), DAY);

      await()
          .atMost(VirtualHost.TIMEOUT)
          .until(
              () ->
                  fleet.queue("orders").orElseThrow().hasHistory()
                      && fleet.look(
                          "orders", queue -> queue.admin().history().message("k").isPresent()));
      var unused = fleet.act("orders", queue -> queue.admin().history().runNow("k").orElseThrow());
      assertThat(next().text()).isEqualTo("a");
      assertThat(Fleet.ofApplication(() -> Map.of("orders", application)).queues())
          .singleElement()
          .matches(Fleet.Summary::hasHistory);
    }
  }

  private DelayQueue withHistory() {
    DelayQueue application = vhost.client(on -> on.history(DAY));
    awaitStream();
    return application;
  }

  private void awaitStream() {
    await().atMost(VirtualHost.TIMEOUT).until(() -> vhost.everything().contains(STREAM));
  }

  private void awaitKinds(String flags, String... kinds) {
    vhost.eventually(
        "history orders --json " + flags,
        (Run run) -> assertThat(run.ok().json().findValuesAsText("kind")).containsExactly(kinds));
  }

  private static void awaitParked(DelayQueue application, int count) {
    await()
        .atMost(VirtualHost.TIMEOUT)
        .until(() -> application.admin().parked().peek(10).size() == count);
  }

  private Delivery next() {
    return await().atMost(VirtualHost.TIMEOUT).until(handled::poll, delivery -> delivery != null);
  }
}
