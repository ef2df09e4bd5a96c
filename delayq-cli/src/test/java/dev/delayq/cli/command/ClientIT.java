package dev.delayq.cli.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.rabbitmq.client.Channel;
import dev.delayq.DelayClient;
import dev.delayq.DelayQueue;
import dev.delayq.Message;
import dev.delayq.cli.BrokerTestBase;
import dev.delayq.cli.Nodes;
import dev.delayq.cli.Run;
import dev.delayq.cli.VirtualHost;
import dev.delayq.cli.terminal.Json;
import dev.delayq.internal.broker.Timeouts;
import dev.delayq.internal.client.DelayClientBuilder;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The commands on delay queues that share the wait queues of the client "shop". */
@Tag("slow")
class ClientIT extends BrokerTestBase {
  private static final Duration HOUR = Duration.ofHours(1);
  private static final String STRAYS = "shop/shared.strays";
  private static final String DOCTOR = "doctor orders --json --observe 3s";

  @Test
  void theSharedCountsAreTheClientsAndAQueuesOwnIsUnknown() {
    vhost.run("schedule orders 1h --body a --client shop").ok();
    vhost.run("schedule orders 1h --body b").ok();
    vhost.run("schedule mails 1h --body c --client shop").ok();
    vhost.run("schedule alone 1h --body d").ok();

    JsonNode status = vhost.run("status orders --json").ok().json();
    assertThat(status.required("waiting").isNull()).isTrue();
    assertThat(status.required("waitQueues")).isEmpty();
    assertThat(status.required("clients").toString().replace('"', '\''))
        .isEqualTo(
            "[{'name':'shop','waiting':3,'strays':0,'waitQueues':[{'queue':'shop/shared.wait.1h','waiting':3}]}]");
    assertThat(vhost.run("status orders").out())
        .containsPattern("waiting +unknown")
        .contains("Client shop, all its queues together: waiting 3", "shop/shared.wait.1h  3");
    vhost.eventually(
        "list",
        run ->
            assertThat(run.ok().out().lines().skip(1).map(line -> line.replaceAll(" +", " ")))
                .containsExactly(
                    "alone 1 0 0 0 default",
                    "mails unknown 0 0 0 --client shop",
                    "orders unknown 0 0 0 --client shop",
                    "",
                    "Client shop, all its queues together: waiting 3, strays 0"));
    assertThat(vhost.run("list --client shop --json").ok().json().findValuesAsText("name"))
        .containsExactly("mails", "orders", "shop");
    vhost.run("list --client shoq").exits(3);

    vhost.environment.remove("DELAYQ_MANAGEMENT_URI");
    JsonNode flagged = vhost.run("status orders --json --client shop").ok().json();
    assertThat(flagged.required("waiting").isNull()).isTrue();
    assertThat(flagged.required("clients")).isEqualTo(status.required("clients"));
    assertThat(vhost.run("status orders --json").json().required("clients").isNull()).isTrue();
    assertThat(vhost.run("status orders").out()).contains("add --client");
  }

  @Test
  void aClientWithNoWaitQueuesLeftNoLongerCounts() {
    vhost.run("schedule orders 1h --body a --client shop").ok();
    vhost.client().schedule("b", HOUR);
    vhost.send("DELETE", "queues/~/shop%2Fshared.wait.1h", "");

    vhost.run("schedule orders 1h --body c").ok();
    assertThat(vhost.count("waiting")).isEqualTo(2);
    assertThat(vhost.run("purge orders --yes").ok().out()).contains("Purged 2");
  }

  @Test
  void scheduleAsksWhichOfTwoClients() {
    vhost.run("schedule orders 1h --body a --client shop").ok();
    vhost.run("schedule orders 1h --body a --client store").ok();
    assertThat(vhost.run("schedule orders 1h --body a").exits(3).err())
        .contains("--client shop, or --client store");

    vhost.run("delete orders --yes").ok();
    assertThat(vhost.everything())
        .contains("shop/shared.deleted/orders", "store/shared.deleted/orders");
  }

  @Test
  void purgeTakesOnlyWhatIsTheQueuesOwn() throws Exception {
    vhost.client().schedule("old", HOUR);
    try (DelayClient shop = shop()) {
      shop.queue("orders").schedule(Message.of("shared").withKey("k"), HOUR);
      shop.queue("orders").schedule("due", Duration.ZERO);
      shop.queue("mails").schedule("other", HOUR);
    }
    assertThat(vhost.run("purge orders --yes").exits(1).err())
        .contains("\"shop\"", "--ready", "--own-wait-queues", "cancel-all");
    assertThat(vhost.answer("y\n", "purge orders --ready").ok().err())
        .contains("Purge 1 ready message of");
    Channel channel = vhost.channel();
    assertThat(channel.messageCount("orders")).isZero();
    assertThat(channel.messageCount("orders.wait.1h")).isOne();

    assertThat(vhost.run("purge orders --own-wait-queues -y").ok().out()).contains("Purged 1 m");
    assertThat(channel.messageCount("orders.wait.1h")).isZero();
    assertThat(channel.messageCount("shop/shared.wait.1h")).isEqualTo(2);
    assertThat(vhost.run("find orders k").ok().out()).contains("waiting");
  }

  @Test
  void aDeletedQueuesMessagesAreDroppedAndTheOthersArrive() throws Exception {
    try (DelayClient shop = shop()) {
      shop.queue("orders").schedule("dropped", HOUR);
      shop.queue("mails").schedule("kept", HOUR);
    }
    vhost.run("delete orders --client shoq --yes").exits(3);
    Run delete = vhost.answer("y\n", "delete orders").ok();
    assertThat(delete.err())
        .contains("client \"shop\"", "dropped as they fall due", "in its own wait queues");

    Channel channel = vhost.channel();
    fallDue(channel);
    fallDue(channel);
    // Only the statistics count the one that the client holds for a while before it drops it.
    String path = "queues/" + vhost.name + "/" + STRAYS.replace("/", "%2F");
    Callable<Integer> strays = () -> vhost.request("GET", path, "").path("messages").asInt(-1);
    await().atMost(VirtualHost.TIMEOUT).until(strays, count -> count == 1);
    try (DelayClient shop = shopLookingUpEvery(HOUR)) {
      shop.queue("mails");
      vhost.eventually(
          "status mails --json",
          run -> assertThat(run.ok().json().at("/clients/0/strays").asInt()).isOne());
      vhost.eventually(
          "doctor mails --observe 1s --json",
          run ->
              assertThat(run.finding("strays-stay").path("severity").asText())
                  .isEqualTo("warning"));
    }
    try (DelayClient shop = shopLookingUpEvery(Duration.ofMillis(300))) {
      shop.queue("mails");
      await().atMost(VirtualHost.TIMEOUT).until(strays, count -> count == 0);
    }
    assertThat(channel.messageCount(STRAYS)).isZero();
    assertThat(channel.messageCount("mails")).isOne();
    assertThat(vhost.everything()).noneMatch(name -> name.startsWith("orders"));
  }

  @Test
  void oneDocumentServesAllTheQueuesOfAClient() {
    String uri = vhost.addUser("management");
    vhost.provision(
        "--client shop --up-to 1s --precision 1s --for-user "
            + vhost.name
            + " --and mails --precision 1s --and events --precision 1s --target-exchange"
            + " amq.topic");
    List<String> got = new CopyOnWriteArrayList<>();
    Duration second = Duration.ofSeconds(1);
    try (DelayClient shop =
        DelayClient.builder().uri(uri).name("shop").provisionedUpTo(second).build()) {
      for (String name : List.of("orders", "mails")) {
        shop.queue(name, options -> options.precision(second))
            .consume(each -> got.add(each.text()));
        vhost.run("schedule %s 1s --body %s --uri %s".formatted(name, name, uri)).ok();
      }
      vhost.run("schedule events 1s --body a --uri " + uri).ok();
      await().atMost(VirtualHost.TIMEOUT).until(() -> got.containsAll(List.of("orders", "mails")));
      vhost.run("status orders --uri " + uri).ok();
      vhost.eventually(DOCTOR + " --provisioned-up-to 1s --precision 1s", Run::ok);
    }
    assertThat(
            vhost
                .run(DOCTOR + " --provisioned-up-to 2s --precision 1s")
                .finding("missing-queue")
                .path("subjects"))
        .containsExactly(Json.of("shop/shared.wait.2s"));
  }

  @Test
  void doctorExaminesWhatIsShared() {
    try (DelayClient shop = shop()) {
      DelayQueue orders = shop.queue("orders");
      orders.schedule("a", HOUR);
      orders.consume(delivery -> {});
      vhost.eventually(DOCTOR, run -> assertThat(run.ok().json().required("unchecked")).isEmpty());
    }
    vhost.policy(
        "policies", "tidy", "{'max-length':9,'overflow':'reject-publish','expires':3600000}");
    vhost.unbind("shop%2Fshared.after.1h", "orders");
    vhost.send("DELETE", "exchanges/~/shop%2Fshared.after.1d", "");
    vhost.send("DELETE", "exchanges/~/shop%2Fshared.after.1m", "");
    vhost.send("PUT", "exchanges/~/shop%2Fshared.after.1m", "{'type':'headers','durable':true}");
    vhost.eventually(
        DOCTOR,
        run -> {
          assertThat(subjects(run, "policy-expires-queue")).contains("shop/shared.wait.1h", STRAYS);
          assertThat(subjects(run, "missing-binding")).contains("shop/shared.after.1h -> orders");
          assertThat(subjects(run, "missing-exchange")).containsExactly("shop/shared.after.1d");
          assertThat(subjects(run, "wrong-arguments")).containsExactly("shop/shared.after.1m");
          assertThat(run.out()).contains("stalls the other queues of the client");
        });
    vhost.send("DELETE", "queues/~/shop%2Fshared.strays", "");
    assertThat(subjects(vhost.run(DOCTOR), "missing-queue")).containsExactly(STRAYS);
  }

  @Test
  void doctorReportsStraysThatStayAndNoLookTakesThem() throws Exception {
    vhost.run("schedule orders 1h --body a --client shop").ok();
    vhost.unbind("shop%2Fshared.after.1h", "orders");
    fallDue(vhost.channel());
    vhost.eventually(
        DOCTOR,
        run ->
            assertThat(run.finding("strays-stay").path("remedy").asText())
                .contains("Start an instance"));
    vhost.run("parked list orders --client shop").ok();
    assertThat(
            vhost.run("status orders --json --client shop").json().at("/clients/0/strays").asLong())
        .isOne();

    try (DelayClient shop = shop()) {
      shop.queue("orders").consume(delivery -> {});
      vhost.eventually(DOCTOR, Run::ok);
    }
  }

  @Test
  void doctorNamesASharedWaitQueueWithNoLeader() {
    vhost.createLeaderless(Nodes.shared(), "shop/shared.wait.1s");
    vhost.provision("--client shop --up-to 1s --precision 1s --without-keys");
    assertThat(subjects(vhost.run(DOCTOR), "no-leader")).containsExactly("shop/shared.wait.1s");
  }

  /** It drops a deleted queue's strays after three such pauses. */
  private DelayClient shopLookingUpEvery(Duration pause) {
    Timeouts usual = Timeouts.DEFAULT;
    return new DelayClientBuilder()
        .timeouts(
            new Timeouts(usual.request(), pause, usual.betweenBinds(), usual.betweenJobChecks()))
        .uri(vhost.uri("guest:guest"))
        .name("shop")
        .build();
  }

  private DelayClient shop() {
    return DelayClient.builder().uri(vhost.uri("guest:guest")).name("shop").build();
  }

  /** A rejected message takes the way of an expired one. */
  private static void fallDue(Channel channel) throws Exception {
    channel.basicReject(
        channel.basicGet("shop/shared.wait.1h", false).getEnvelope().getDeliveryTag(), false);
  }

  private static List<String> subjects(Run doctor, String code) {
    return doctor.finding(code).path("subjects").valueStream().map(JsonNode::asText).toList();
  }
}
