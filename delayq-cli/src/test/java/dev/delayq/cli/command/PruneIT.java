package dev.delayq.cli.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.GetResponse;
import dev.delayq.DelayQueue;
import dev.delayq.Message;
import dev.delayq.cli.BrokerTestBase;
import dev.delayq.cli.Nodes;
import dev.delayq.cli.Run;
import dev.delayq.cli.VirtualHost;
import dev.delayq.cli.terminal.Json;
import dev.delayq.inspect.broker.BrokerAddress;
import dev.delayq.inspect.broker.Inventory;
import dev.delayq.inspect.broker.ManagementApi;
import dev.delayq.inspect.broker.Pruner;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class PruneIT extends BrokerTestBase {
  private static final String PRUNE = "prune orders --yes --observe 15s";
  private static final Duration TWO_STEPS = Duration.ofMinutes(65);
  private static final List<String> OWN = List.of("orders.wait.5m", "orders.wait.1h");

  @Test
  void removesAQueuesOwnOnceAllAreEmpty() {
    vhost.run("prune orders --yes").exits(3);
    vhost.run("schedule orders 65m --body a").ok();
    assertThat(vhost.run(PRUNE).exits(1).err()).contains("on no client");
    vhost.run("schedule orders 1h --body b --client shop").ok();
    for (String kept : List.of("orders.wait.0ms", "orders.wait.0s")) {
      vhost.send("PUT", "queues/~/" + kept, "{'durable':true}");
    }
    vhost.run("prune orders").exits(6);
    assertThat(vhost.run(PRUNE).exits(1).err()).contains("\"orders.wait.5m\" holds 1 message");
    assertThat(vhost.everything()).containsAll(OWN);

    vhost.run("purge orders --own-wait-queues --yes").ok();
    assertThat(vhost.run(PRUNE + " --json").ok().json().required("removed"))
        .isEqualTo(Json.of(OWN));
    assertThat(vhost.everything())
        .filteredOn(name -> name.contains(".wait."))
        .containsOnly("orders.wait.0ms", "orders.wait.0s", "shop/shared.wait.1h");
    assertThat(vhost.run(PRUNE).ok().out()).contains("Removed 0");
  }

  @Test
  void removesAClientsOnceNoInstanceIsOnIt() throws Exception {
    String prune = "prune --client shop --yes --observe 15s";
    vhost.run(prune).exits(3);
    Channel channel = vhost.channel();
    try (DelayQueue sharing = vhost.client(builder -> builder.sharedWaitQueues("shop"))) {
      sharing.schedule("a", Duration.ofHours(1));
      channel.queuePurge("shop/shared.wait.1h");
      assertThat(vhost.run(prune).exits(1).err()).contains("an instance still uses it");
    }
    vhost.client().schedule("b", Duration.ofHours(1));

    vhost.run(prune).ok();
    assertThat(vhost.everything()).doesNotContain("shop/shared.wait.1h");
    assertThat(vhost.count("waiting")).isOne();
  }

  @Test
  void keepsAQueueThatLooksEmptyButHoldsDeadLetters() throws Exception {
    movedWithEmptyWaitQueues().close();
    vhost.run("schedule orders 1h --body a").ok();
    vhost.unbind("orders.after.1h", "orders");
    Channel channel = vhost.channel();
    channel.confirmSelect();
    channel.basicPublish("", "orders.wait.1h", null, new byte[0]);
    channel.waitForConfirmsOrDie();
    channel.basicReject(
        channel.basicGet("orders.wait.1h", false).getEnvelope().getDeliveryTag(), false);

    assertThat(vhost.run(PRUNE).exits(1).err()).contains("cannot forward");
    assertThat(vhost.everything()).containsAll(OWN);
  }

  @Test
  void givesUpWhenAnOldInstanceSchedulesDuringTheObservation() throws Exception {
    DelayQueue old = movedWithEmptyWaitQueues();
    Channel channel = vhost.channel();
    CompletableFuture<Run> prune =
        CompletableFuture.supplyAsync(
            () -> vhost.run("prune orders -y --observe 80s"), task -> new Thread(task).start());
    await().atMost(VirtualHost.TIMEOUT).until(() -> channel.consumerCount(OWN.get(1)) == 1);
    old.schedule("late", TWO_STEPS);

    assertThat(prune.join().exits(1).err()).contains("a message entered");
    await().atMost(VirtualHost.TIMEOUT).until(() -> channel.messageCount(OWN.get(0)) == 1);
  }

  @Test
  void aMessageThatSlipsInIsPutBackWithItsWholeRoute() throws Exception {
    DelayQueue old = movedWithEmptyWaitQueues();
    assertThatThrownBy(
            () ->
                pruneAnd(
                    OWN.get(1),
                    () -> {
                      old.schedule(
                          Message.of("late").withId("late").withRoutingKey("key"),
                          Duration.ofHours(1));
                      old.close();
                    }))
        .hasMessageContaining("is back, with 1 message");

    assertThat(vhost.everything()).containsAll(OWN);
    Channel channel = vhost.channel();
    assertThat(channel.messageCount("orders")).isZero();
    GetResponse back = channel.basicGet(OWN.get(1), false);
    assertThat(back.getProps().getMessageId()).isEqualTo("late");
    assertThat(back.getEnvelope().getRoutingKey()).isEqualTo("key");
    channel.basicReject(back.getEnvelope().getDeliveryTag(), false);
    await().atMost(VirtualHost.TIMEOUT).until(() -> channel.messageCount("orders") == 1);
  }

  @Test
  void aShorterQueueThatReappearsGetsTheLongerOneBack() throws Exception {
    DelayQueue old = movedWithEmptyWaitQueues();
    assertThatThrownBy(
            () ->
                pruneAnd(
                    OWN.get(1),
                    () -> {
                      old.schedule("late", TWO_STEPS);
                      old.close();
                    }))
        .hasMessageContaining("still uses");

    Channel channel = vhost.channel();
    channel.basicReject(channel.basicGet(OWN.get(0), false).getEnvelope().getDeliveryTag(), false);
    await().atMost(VirtualHost.TIMEOUT).until(() -> channel.messageCount(OWN.get(1)) == 1);
  }

  /** Returns an instance that has not moved. */
  private DelayQueue movedWithEmptyWaitQueues() {
    DelayQueue old = vhost.client();
    old.schedule("a", TWO_STEPS);
    vhost.run("schedule orders 2h --body b --client shop").ok();
    vhost.run("purge orders --own-wait-queues --yes").ok();
    return old;
  }

  /** Acts in the instant between the last look at a queue and its deletion. */
  private void pruneAnd(String beforeDeleting, Runnable action) {
    for (String queue : OWN) {
      await()
          .atMost(VirtualHost.TIMEOUT)
          .until(() -> vhost.send("GET", "queues/~/" + queue, "").has("messages_dlx"));
    }
    BrokerAddress address = new BrokerAddress(vhost.uri("guest:guest"));
    ManagementApi api = new ManagementApi(address, Nodes.shared().managementUri());
    try (Pruner pruner = Pruner.ofQueue(address, api, Inventory.read(api), "orders")) {
      pruner.observe(OWN, Duration.ofSeconds(3));
      pruner.remove(
          OWN,
          queue -> {
            if (queue.equals(beforeDeleting)) {
              action.run();
            }
          });
    }
  }
}
