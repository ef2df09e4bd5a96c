package dev.delayq.cli.doctor;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import dev.delayq.DelayQueue;
import dev.delayq.LeaderlessQueues;
import dev.delayq.Message;
import dev.delayq.cli.BrokerTestBase;
import dev.delayq.cli.Nodes;
import dev.delayq.cli.Run;
import dev.delayq.cli.VirtualHost;
import dev.delayq.cli.terminal.Json;
import dev.delayq.devbroker.LocalNode;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Queues without a leader, messages that are held or parked, and consumers that stall. */
@Tag("slow")
class DoctorStallsIT extends BrokerTestBase {
  private static final String DOCTOR = "doctor orders --json --observe 2s";
  private static final String SMALL = "--up-to 2s --without-keys";

  @Test
  void namesALeaderlessLaterHopAndItsRemedyDeliversTheHeldMessage() throws Exception {
    vhost.createLeaderless(Nodes.shared(), "orders.wait.1s");
    DelayQueue application = provisioned();
    CountDownLatch arrived = new CountDownLatch(1);
    application.consume(delivery -> arrived.countDown());
    application.schedule("a", Duration.ofMillis(1_100));

    Run run = heldBy("", "orders.wait.1s", "Queue \"orders.wait.1s\" has no leader.").exits(11);
    assertThat(run.finding("messages-held").path("subjects"))
        .containsExactly(Json.of("orders.wait.100ms"));
    JsonNode finding = run.finding("no-leader");
    assertThat(finding.path("subjects")).containsExactly(Json.of("orders.wait.1s"));
    assertThat(finding.path("problem").asText()).contains("never had a leader");
    assertThat(arrived.getCount()).isOne();

    Remedy.run(finding, List.of(Nodes.shared()));
    assertThat(arrived.await(VirtualHost.TIMEOUT.toSeconds(), SECONDS)).isTrue();
    vhost.eventually(DOCTOR, Run::ok);
  }

  @Test
  void theRemedyWorksWithAnyNames() throws Exception {
    String target = "wörk 'a' \"b\" $HOME `c` \\ ~p !订单".replace(' ', '+') + "x".repeat(170);
    try (VirtualHost odd = new VirtualHost(Nodes.shared(), "it's \"é\" $(x) \\ % ")) {
      odd.client();
      odd.createLeaderless(Nodes.shared(), target);
      String doctor = "doctor orders --observe 0s --target-queue " + target;
      JsonNode finding = odd.run(doctor + " --json").finding("no-leader");
      assertThat(odd.run(doctor).out()).contains("  Run:    " + finding.at("/commands/0").asText());

      Remedy.run(finding, List.of(Nodes.shared()));
      assertThat(odd.run(doctor + " --json").codes()).doesNotContain("no-leader");
    }
  }

  @Test
  void namesAStoppedReplicaWhichARestartBringsBackWithItsMessages() {
    try (LocalNode node = Nodes.builder().start()) {
      VirtualHost own = new VirtualHost(node);
      own.run("schedule orders 1h --body a").ok();
      node.ctl(
          "eval", "ra:stop_server(quorum_queues, {'" + own.name + "_orders.wait.1h', node()}).");
      JsonNode finding =
          own.run("doctor orders --json --observe 0s").exits(11).finding("no-leader");
      assertThat(finding.path("remedy").asText()).contains("Restart " + node.nodeName());

      node.restart();
      own.eventually(DOCTOR, run -> assertThat(run.codes()).containsExactly("no-consumer"));
      assertThat(own.count("waiting")).isOne();
    }
  }

  @ParameterizedTest
  @CsvSource({"quorum,max-length", "classic,max-length", "quorum,max-length-bytes"})
  void namesAFullQueueBehindTheTargetExchange(String type, String limit) throws Exception {
    Channel channel = vhost.channel();
    channel.exchangeBind("amq.fanout", "amq.topic", "#");
    channel.exchangeBind("amq.topic", "amq.fanout", "");
    for (String queue : List.of("full", "roomy", "unbound")) {
      int most = queue.equals("roomy") ? 1_000 : 2;
      channel.queueDeclare(
          queue,
          true,
          false,
          false,
          Map.of("x-queue-type", type, "x-" + limit, most, "x-overflow", "reject-publish"));
    }
    channel.queueBind("full", "amq.fanout", "");
    channel.queueBind("roomy", "amq.topic", "#");
    for (int i = 0; i < 3; i++) {
      channel.basicPublish("", "full", null, new byte[1]);
      channel.basicPublish("", "unbound", null, new byte[1]);
    }
    DelayQueue application = vhost.client(builder -> builder.targetExchange("amq.topic"));
    for (int i = 0; i < 5; i++) {
      application.schedule(Message.of("a").withRoutingKey("k"), Duration.ofMillis(100));
    }
    heldBy(" --target-exchange amq.topic", "full", limit + " 2) and rejects publishes");
  }

  @Test
  void namesALeaderlessQueueBehindTheTargetExchange() throws Exception {
    vhost.createLeaderless(Nodes.shared(), "billing");
    Channel channel = vhost.channel();
    channel.queueBind("billing", "amq.topic", "#");
    vhost
        .client(builder -> builder.targetExchange("amq.topic"))
        .schedule(Message.of("a").withRoutingKey("k"), Duration.ofMillis(100));
    Run run = heldBy(" --target-exchange amq.topic", "billing", "has no leader");
    assertThat(run.finding("no-leader").path("subjects")).containsExactly(Json.of("billing"));

    LeaderlessQueues.heal(Nodes.shared(), vhost.name, "billing");
    vhost.eventually(DOCTOR + " --target-exchange amq.topic", Run::ok);
    assertThat(channel.messageCount("billing")).isPositive();
  }

  @Test
  void namesAMissingLaterHopThatWasProvisioned() {
    DelayQueue application = provisioned();
    // The client would notice a missing queue, but not a missing binding.
    vhost.unbind("orders.after.100ms", "orders.wait.1s");
    application.schedule("a", Duration.ofMillis(1_100));
    vhost.send("DELETE", "queues/~/orders.wait.1s", "");
    heldBy(" --provisioned-up-to 2s", "orders.wait.1s", "Queue \"orders.wait.1s\" is missing.");

    JsonNode unnamed = vhost.run(DOCTOR).finding("messages-held");
    assertThat(unnamed.required("refusedBy")).isEmpty();
    assertThat(unnamed.path("remedy").asText()).contains("--provisioned-up-to");
  }

  @Test
  void namesAMissingTargetAfterASingleWaitQueue() throws Exception {
    vhost.client(builder -> builder.singleWaitQueue("later")).close();
    vhost.send("DELETE", "queues/~/orders", "");
    AMQP.BasicProperties due = new AMQP.BasicProperties.Builder().expiration("1").build();
    vhost.channel().basicPublish("", "later", due, new byte[1]);
    heldBy(" --single-wait-queue later", "orders", "Queue \"orders\" is missing.");
  }

  @Test
  void parkedMessagesAreANoteThatLeavesTheExitCodeAlone() throws Exception {
    vhost.client().consume(delivery -> {});
    assertThat(vhost.run(DOCTOR).json().required("notes")).isEmpty();
    vhost.channel().basicPublish("", "orders.parked", null, new byte[1]);
    vhost.eventually(
        DOCTOR,
        run -> {
          assertThat(run.ok().codes()).isEmpty();
          assertThat(run.json().path("notes").toString())
              .contains("messages-parked", "holds 1 message");
        });
    assertThat(vhost.run("doctor orders").ok().out())
        .contains("NOTE messages-parked", "parked list");
  }

  @Test
  void namesAStalledConsumerBesideOneThatIsOnlySlow() throws Exception {
    DelayQueue application = vhost.client();
    Channel stalled = vhost.channel();
    stalled.basicQos(3);
    stalled.basicConsume("orders", false, (tag, delivery) -> {}, tag -> {});
    Channel slow = vhost.channel();
    slow.basicQos(2);
    slow.basicConsume("orders", false, (tag, delivery) -> {}, tag -> {});
    for (int i = 0; i < 60; i++) {
      application.schedule("a", Duration.ZERO);
    }
    awaitUnackedByChannel(3, 2);
    vhost.eventually(
        DOCTOR,
        run ->
            assertThat(run.ok().json().path("unchecked").toString()).contains("--observe of 15s"));

    ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    try {
      var unused =
          timer.schedule(
              () -> {
                slow.basicAck(1, false);
                return null;
              },
              5,
              SECONDS);
      Run run = vhost.run("doctor orders --json --observe 15s").exits(10);
      assertThat(run.codes()).containsExactly("consumer-stalled");
      assertThat(run.finding("consumer-stalled").path("problem").asText())
          .contains("on channel \"127.0.0.1:", "holds 3 messages", "none in 15s");
    } finally {
      timer.shutdownNow();
    }
  }

  @Test
  void findsAStalledConsumerForAUserWhoMayNotSeeItsChannel() throws Exception {
    DelayQueue application = vhost.client();
    vhost.channel().basicConsume("orders", false, (tag, delivery) -> {}, tag -> {});
    application.schedule("a", Duration.ZERO);
    application.schedule("b", Duration.ZERO);
    vhost.environment.put("DELAYQ_URI", vhost.addUser("management"));
    vhost.send("PUT", "permissions/~/~", "{'configure':'^$','write':'^$','read':'^$'}");
    vhost.eventually(
        "doctor orders --json --observe 15s",
        run ->
            assertThat(run.finding("consumer-stalled").path("problem").asText())
                .startsWith("A consumer holds 2 messages"));
  }

  /** Each channel reports on its own timer, and doctor watches those that have reported. */
  private void awaitUnackedByChannel(Integer... counts) {
    await()
        .atMost(VirtualHost.TIMEOUT)
        .untilAsserted(
            () -> {
              assertThat(vhost.send("GET", "consumers/~", "").findValues("channel_details"))
                  .filteredOn(channel -> channel.has("name"))
                  .hasSameSizeAs(counts);
              assertThat(vhost.send("GET", "vhosts/~/channels", ""))
                  .filteredOn(channel -> channel.path("message_stats").has("ack"))
                  .extracting(channel -> channel.path("messages_unacknowledged").asInt())
                  .contains(counts);
            });
  }

  private DelayQueue provisioned() {
    vhost.provision(SMALL);
    return vhost.client(builder -> builder.provisionedUpTo(Duration.ofSeconds(2)));
  }

  private Run heldBy(String flags, String culprit, String why) {
    AtomicReference<Run> last = new AtomicReference<>();
    vhost.eventually(
        DOCTOR + flags,
        run -> {
          JsonNode finding = run.finding("messages-held");
          assertThat(finding.path("refusedBy")).containsExactly(Json.of(culprit));
          assertThat(finding.path("problem").asText()).contains(why);
          last.set(run);
        });
    return last.get();
  }
}
