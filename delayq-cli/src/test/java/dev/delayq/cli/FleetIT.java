package dev.delayq.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

import com.rabbitmq.client.ConnectionFactory;
import dev.delayq.DelayQueue;
import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.Message;
import dev.delayq.Recurrence;
import dev.delayq.devbroker.TcpProxy;
import dev.delayq.inspect.Fleet;
import dev.delayq.inspect.Fleet.Count;
import dev.delayq.inspect.Fleet.Summary;
import dev.delayq.inspect.doctor.Finding;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** The console's view of a broker. It is tested here, to share this module's node. */
class FleetIT extends BrokerTestBase {
  private static final Duration HOUR = Duration.ofHours(1);

  @Test
  void aVirtualHostIsListedAndLookedAtWithoutAChange() throws Exception {
    DelayQueue orders = vhost.client(on -> on.history(HOUR));
    orders.schedule(Message.of("a").withKey("k"), HOUR);
    park(orders);
    vhost.client(on -> on.name("mails").sharedWaitQueues("shop")).schedule("b", HOUR);
    vhost.client(on -> on.name("events").targetExchange("amq.topic")).schedule("c", HOUR);
    List<String> before = topologyWithHistory();

    try (Fleet fleet = virtualHost()) {
      eventually(
          fleet,
          "orders",
          summary -> {
            assertThat(List.of(summary.waiting(), summary.parked())).containsOnly(known(1));
            assertThat(List.of(summary.ready(), summary.held())).containsOnly(known(0));
            assertThat(summary.hasKeys()).isTrue();
            assertThat(summary.browsing().safe()).isTrue();
            assertThat(summary.waitQueues())
                .filteredOn(each -> each.messages().equals(known(1)))
                .singleElement()
                .satisfies(each -> assertThat(each.stay()).isLessThanOrEqualTo(HOUR));
          });
      assertThat(fleet.queues()).map(Summary::name).containsExactly("events", "mails", "orders");
      eventually(
          fleet,
          "mails",
          summary -> {
            assertThat(summary.waiting().whyUnknown()).contains("shares its client's");
            assertThat(summary.shared()).map(Fleet.Shared::waiting).containsExactly(known(1));
            assertThat(summary.hasKeys()).isFalse();
          });
      assertThat(fleet.queue("events").orElseThrow().ready().whyUnknown()).contains("exchange");

      assertThat(fleet.<Boolean>look("orders", queue -> queue.find("k").isPresent())).isTrue();
      eventually(
          () ->
              assertThat(
                      fleet.<Boolean>look(
                          "orders", queue -> queue.admin().history().message("k").isPresent()))
                  .isTrue());
      for (String name : List.of("events", "mails", "orders")) {
        int parked = fleet.look(name, queue -> queue.admin().parked().peek(5).size());
        assertThat(parked).isEqualTo(name.equals("orders") ? 1 : 0);
      }
      fails(Reason.NOT_FOUND, () -> fleet.act("typo", queue -> queue.schedule("a", HOUR)));
      assertThat(fleet.doctor("orders").notes())
          .map(Finding::code)
          .contains(Finding.Code.MESSAGES_PARKED);

      assertThat(topology()).containsExactlyInAnyOrderElementsOf(before);
      assertThat(vhost.channel().consumerCount("shop/shared.strays")).isLessThanOrEqualTo(1);
      assertThat(linesAboutMissingQueues()).noneMatch(line -> line.contains(".wait.5m"));
    }
  }

  @Test
  void anActionShowsAtOnceAndUsesTheRecordedLayout() {
    DelayQueue orders = vhost.client(on -> on.targetQueue("inbox"));
    park(orders);

    try (Fleet fleet = virtualHost()) {
      eventually(fleet, "orders", summary -> assertThat(summary.parked()).isEqualTo(known(1)));
      long replayed =
          fleet.act(
              "orders",
              queue -> {
                queue.admin().pause();
                return queue.admin().parked().replay(any -> true);
              });

      assertThat(replayed).isOne();
      Summary after = fleet.queue("orders").orElseThrow();
      assertThat(after.pauses().queue()).isTrue();
      assertThat(after.parked()).isEqualTo(known(0));
      assertThat(after.ready()).isEqualTo(known(1));
      assertThat(vhost.everything()).doesNotContain("orders");
    }
  }

  @Test
  void moreQueuesCostNoMoreRequestsOrConnections() throws Exception {
    List<String> names = List.of("a", "b", "c", "d");
    vhost.request(
        "POST",
        "definitions",
        vhost.run("definitions a --up-to 1s --precision 1s --and b --and c --and d").ok().out());
    try (CountingApi api = new CountingApi(vhost);
        Fleet fleet = Fleet.ofVirtualHost(vhost.uri("guest:guest"), api.uri())) {
      assertThat(fleet.queues()).map(Summary::name).isEqualTo(names);
      assertThat(api.requests).hasSize(5);

      names.forEach(name -> fleet.look(name, queue -> queue.admin().pending("", 1)));
      eventually(() -> assertThat(connections()).isBetween(1, 4));
    }
    eventually(() -> assertThat(connections()).isZero());
  }

  @Test
  void aQueueThatHasHadTwoTargetsIsLookedAtAndNotActedOn() {
    vhost.client().close();
    vhost.client(on -> on.targetQueue("inbox"));

    try (Fleet fleet = virtualHost()) {
      assertThat(fleet.queue("orders").orElseThrow().ready().whyUnknown()).contains("layout");
      assertThat(fleet.<Boolean>look("orders", queue -> queue.admin().isPaused())).isFalse();
      fails(Reason.CONFLICT, () -> fleet.act("orders", queue -> queue.schedule("a", HOUR)));
      assertThat(fleet.doctor("orders").unchecked())
          .anyMatch(line -> line.contains("--target-queue inbox"));
    }
  }

  @Test
  void aDeliveryLimitMakesBrowsingUnsafe() {
    vhost.client();
    vhost.policy("policies", "limit", "{'delivery-limit':7}");

    try (Fleet fleet = virtualHost()) {
      eventually(
          fleet,
          "orders",
          summary -> {
            assertThat(summary.browsing().safe()).isFalse();
            assertThat(summary.browsing().why()).contains("orders.parked", "limit of 7");
          });
    }
  }

  @Test
  void anApplicationSeesOnlyItsOwnQueuesWithOrWithoutTheApi() {
    DelayQueue orders = vhost.client(on -> on.history(HOUR));
    orders.schedule("a", HOUR);
    orders.recurring("report", Recurrence.every(HOUR), delivery -> {});
    orders.admin().pauseRecurring("report");
    vhost.client(on -> on.name("foreign"));
    Map<String, DelayQueue> own = Map.of("orders", orders);
    List<String> before = topologyWithHistory();

    try (Fleet without = Fleet.ofApplication(() -> own);
        Fleet with = Fleet.ofApplication(() -> own, broker(), Nodes.shared().managementUri())) {
      for (Fleet fleet : List.of(without, with)) {
        assertThat(fleet.queues()).map(Summary::name).containsExactly("orders");
        fails(Reason.NOT_FOUND, () -> fleet.look("foreign", DelayQueue::health));
        fails(Reason.NOT_FOUND, () -> fleet.act("foreign", DelayQueue::health));
        fails(Reason.NOT_FOUND, () -> fleet.doctor("foreign"));
        eventually(
            fleet,
            "orders",
            summary -> {
              assertThat(summary.parked()).isEqualTo(known(0));
              assertThat(summary.pauses().jobs()).containsExactly("report");
              assertThat(summary.pauses().queue()).isFalse();
            });
      }
      Summary blind = without.queue("orders").orElseThrow();
      assertThat(blind.waiting()).isEqualTo(new Count(null, "needs the management API"));
      assertThat(blind.browsing().safe()).isNull();
      assertThat(without.doctor("orders").unchecked()).singleElement().asString().contains("API");
      eventually(with, "orders", summary -> assertThat(summary.waiting()).isEqualTo(known(2)));
      assertThat(with.doctor("orders").notes()).map(Finding::code).contains(Finding.Code.PAUSED);
      assertThat(topology()).containsExactlyInAnyOrderElementsOf(before);

      without.act(
          "orders",
          queue -> {
            queue.admin().pause();
            return queue;
          });
      assertThat(without.queue("orders").orElseThrow().pauses().queue()).isTrue();
    }
    assertThat(orders.admin().isPaused()).as("its client is still open").isTrue();
  }

  @Test
  void anApplicationIsNotShownCountsThatAreNotItsOwn() throws Exception {
    Map<String, DelayQueue> own =
        Map.of(
            "orders", vhost.client(),
            "events", vhost.client(on -> on.name("events").targetExchange("amq.topic")));
    ConnectionFactory otherHost = broker();
    otherHost.setVirtualHost("/");

    try (Fleet elsewhere =
        Fleet.ofApplication(() -> own, otherHost, Nodes.shared().managementUri())) {
      assertThat(elsewhere.queue("orders").orElseThrow().browsing().why()).contains("not on");
      assertThat(elsewhere.doctor("orders").unchecked())
          .singleElement()
          .asString()
          .contains("not on");

      Summary events = elsewhere.queue("events").orElseThrow();
      assertThat(List.of(events.ready(), events.parked(), events.consumers()))
          .allMatch(count -> count.value() == null);
    }
  }

  @Test
  void actionsShareAClientThatKnowsTheTtlOfASingleWaitQueue() {
    Duration ttl = Duration.ofMinutes(30);
    vhost.client(on -> on.singleWaitQueue("later").queueTtl(ttl)).schedule("a", ttl);

    try (Fleet fleet = virtualHost()) {
      assertThat(fleet.<Duration>act("orders", queue -> queue.schedule("b", HOUR).delay()))
          .isEqualTo(ttl);
      assertThat(fleet.<DelayQueue>act("orders", queue -> queue))
          .isSameAs(fleet.<DelayQueue>act("orders", queue -> queue));
    }
    assertThat(vhost.run("schedule orders 2h --body c").ok().out())
        .contains("due in 30m (capped by the wait queue's TTL)");
    assertThat(vhost.run("schedule orders 2h --body c --queue-ttl 20m").ok().out())
        .contains("due in 20m (capped by --queue-ttl)");
  }

  @Test
  void aClientThatIsOutOfDateStaysOpenForItsLastUser() {
    vhost.client();

    try (Fleet fleet = virtualHost()) {
      DelayQueue old =
          fleet.look(
              "orders",
              first -> {
                vhost.client(on -> on.history(HOUR));
                eventually(fleet, "orders", summary -> assertThat(summary.hasHistory()).isTrue());
                assertThat(fleet.<DelayQueue>look("orders", second -> second)).isNotSameAs(first);
                assertThat(first.admin().isPaused()).isFalse();
                return first;
              });
      assertThat(old.health().isHealthy()).as("closed").isFalse();
    }
  }

  @Test
  void anOutageOfTheBrokerOrTheApiIsReportedAndPasses() {
    vhost.client();
    try (TcpProxy amqp = TcpProxy.to(Nodes.shared().port());
        TcpProxy http = TcpProxy.to(URI.create(Nodes.shared().managementUri()).getPort());
        Fleet fleet =
            Fleet.ofVirtualHost(
                "amqp://guest:guest@127.0.0.1:" + amqp.port() + "/" + vhost.name,
                "http://127.0.0.1:" + http.port())) {
      ThrowingCallable look = () -> fleet.look("orders", queue -> queue.admin().isPaused());
      fleet.look("orders", DelayQueue::health);

      amqp.refuse();
      eventually(() -> fails(Reason.UNREACHABLE, fleet::queues));
      fails(Reason.UNREACHABLE, look);
      amqp.accept();
      await()
          .atMost(VirtualHost.TIMEOUT)
          .ignoreException(DelayQueueException.class)
          .until(() -> fleet.look("orders", queue -> queue.admin().parked().peek(1).isEmpty()));

      http.goSilent();
      eventually(
          () ->
              assertThatExceptionOfType(DelayQueueException.class)
                  .isThrownBy(fleet::queues)
                  .withMessageContaining("management API did not answer"));
    }
  }

  private Fleet virtualHost() {
    return Fleet.ofVirtualHost(vhost.uri("guest:guest"), Nodes.shared().managementUri());
  }

  private ConnectionFactory broker() {
    ConnectionFactory broker = new ConnectionFactory();
    broker.setHost("127.0.0.1");
    broker.setPort(Nodes.shared().port());
    broker.setVirtualHost(vhost.name);
    return broker;
  }

  /** Names every queue, exchange and binding. */
  private List<String> topology() {
    Stream<String> bindings =
        vhost
            .send("GET", "bindings/~", "")
            .valueStream()
            .filter(each -> !each.path("source").asText().isEmpty())
            .map(Object::toString)
            .filter(each -> !each.contains(".flush."));
    return Stream.concat(vhost.everything().stream(), bindings).toList();
  }

  /** A client declares its history in the background, and binds it last. */
  private List<String> topologyWithHistory() {
    eventually(
        () -> assertThat(topology()).anyMatch(each -> each.contains("\"orders.history/all\"")));
    return topology();
  }

  private int connections() {
    return vhost.send("GET", "vhosts/~/connections", "").size();
  }

  private void park(DelayQueue queue) {
    var consumer = queue.consume(delivery -> delivery.park("no"));
    try (consumer) {
      queue.schedule("bad", Duration.ZERO);
      eventually(() -> assertThat(queue.admin().parked().peek(1)).hasSize(1));
    }
  }

  private List<String> linesAboutMissingQueues() throws IOException {
    return new String(Files.readAllBytes(Nodes.shared().logFile()), UTF_8)
        .lines()
        .filter(line -> line.contains("no queue") && line.contains(vhost.name))
        .toList();
  }

  private static Count known(long value) {
    return new Count(value, "");
  }

  private static void fails(Reason reason, ThrowingCallable call) {
    assertThatExceptionOfType(DelayQueueException.class)
        .isThrownBy(call)
        .satisfies(failure -> assertThat(failure.reason()).as("%s", failure).isEqualTo(reason));
  }

  private static void eventually(Fleet fleet, String name, Consumer<Summary> check) {
    eventually(() -> check.accept(fleet.queue(name).orElseThrow()));
  }

  private static void eventually(Runnable check) {
    await().pollInSameThread().atMost(VirtualHost.TIMEOUT).untilAsserted(check::run);
  }
}
