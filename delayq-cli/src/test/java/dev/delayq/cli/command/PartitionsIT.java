package dev.delayq.cli.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.rabbitmq.client.Channel;
import dev.delayq.ConsumerHandle;
import dev.delayq.DelayQueue;
import dev.delayq.cli.BrokerTestBase;
import dev.delayq.cli.VirtualHost;
import dev.delayq.cli.terminal.Json;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What the commands make of the queues of a consumer with group limits. */
@Tag("slow")
class PartitionsIT extends BrokerTestBase {
  private static final String DOCTOR = "doctor orders --json";
  private static final String PARTITION = "orders.groups/3/orders";

  @Test
  void partitionsAreNoFaultAndWhatTheyHoldIsReady() throws Exception {
    DelayQueue application = vhost.client(builder -> builder.sharedWaitQueues("shop"));
    List<String> groups = new CopyOnWriteArrayList<>();
    ConsumerHandle consumer =
        application
            .consumer()
            .groupConcurrency(1)
            .start(delivery -> groups.add(delivery.toMessage().group().orElse("none")));
    vhost.run("schedule orders 0s --body a --group tenant-7").ok();
    await()
        .atMost(VirtualHost.TIMEOUT)
        .untilAsserted(() -> assertThat(groups).containsExactly("tenant-7"));
    vhost.eventually(DOCTOR, run -> assertThat(run.ok().json().required("unchecked")).isEmpty());
    consumer.close();

    Channel channel = vhost.channel();
    channel.basicPublish("", PARTITION, null, new byte[0]);
    channel.basicPublish("", PARTITION, null, new byte[0]);
    channel.basicQos(1);
    channel.basicConsume(PARTITION, false, (tag, delivery) -> {}, tag -> {});
    vhost.eventually(
        "status orders",
        run -> assertThat(run.ok().out()).containsPattern("ready +1\\s+unacked +1\\R"));
    vhost.eventually(
        "list --json",
        run -> assertThat(run.ok().json().findValuesAsText("ready")).containsExactly("1"));
    vhost.eventually(DOCTOR, run -> assertThat(run.exits(11).out()).contains("1 due message"));
    assertThat(vhost.run("purge orders --ready --yes").ok().out()).contains("Purged 1 message.");

    application.close();
    vhost.send("DELETE", "queues/~/orders.groups%2F0%2Forders", "");
    assertThat(vhost.run(DOCTOR).finding("missing-queue").path("subjects"))
        .containsExactly(Json.of("orders.groups/0/orders"));
    vhost.run("delete orders --yes").ok();
    assertThat(vhost.everything()).allMatch(name -> name.startsWith("shop/"));
  }

  @Test
  void thoseOfAnotherQueueAreExaminedAndDeleted() {
    vhost.send("PUT", "queues/~/side", "{'durable':true}");
    try (DelayQueue application = vhost.client()) {
      application.consumer().queue("side").groupConcurrency(1).start(delivery -> {});
    }
    vhost.policy("policies", "tidy", "{'expires':3600000}");
    vhost.eventually(
        DOCTOR,
        run -> assertThat(run.out()).contains("orders.groups/7/side", "a pause can end by itself"));

    String api = vhost.environment.remove("DELAYQ_MANAGEMENT_URI");
    vhost.run("delete orders --yes").ok();
    vhost.environment.put("DELAYQ_MANAGEMENT_URI", api);
    assertThat(vhost.run("list --json").ok().json().findValuesAsText("name"))
        .containsExactly("orders");
    vhost.run("delete orders --yes").ok();
    assertThat(vhost.everything()).containsExactly("side");
  }
}
