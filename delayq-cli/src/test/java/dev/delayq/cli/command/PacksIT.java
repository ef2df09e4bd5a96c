package dev.delayq.cli.command;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.rabbitmq.client.Channel;
import dev.delayq.DelayQueue;
import dev.delayq.Message;
import dev.delayq.cli.BrokerTestBase;
import dev.delayq.cli.Run;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What the commands make of a delay queue that packs. */
@Tag("slow")
class PacksIT extends BrokerTestBase {
  private static final String DOCTOR = "doctor orders --json";
  private static final String PACKS = "orders.packs/all";

  @Test
  void countsAreMarkedAsPacksWithAndWithoutTheApi() throws Exception {
    try (DelayQueue application = vhost.client(DelayQueue.Builder::packing)) {
      scheduleMany(application);
    }
    publish("orders");
    publish("orders.parked");
    long packs = vhost.count("waiting");
    assertThat(packs).isBetween(10L, 999L);

    JsonNode status = vhost.run("status orders --json").ok().json();
    assertThat(status.required("countsPacks").asBoolean()).isTrue();
    assertThat(status.required("waitQueues").findValuesAsText("queue")).endsWith(PACKS);
    vhost.eventually(
        "list",
        run ->
            assertThat(run.ok().out())
                .containsPattern("orders +" + packs + " packs +1 pack +1 pack +0 ")
                .doesNotContain(PACKS));
    assertThat(vhost.run("doctor orders").exits(11).out())
        .contains("1 due pack in it", "holds 1 pack.");
    assertThat(vhost.answer("n", "delete orders").exits(6).err())
        .contains(packs + " waiting packs, 1 ready pack, 1 parked pack?");
    assertThat(vhost.answer("n", "purge orders").exits(6).err())
        .contains("Purge " + packs + " waiting packs and 1 ready pack of");

    vhost.environment.remove("DELAYQ_MANAGEMENT_URI");
    assertThat(vhost.run("status orders").ok().out()).containsPattern("ready +1 pack\\R");
    assertThat(vhost.run("purge orders --yes").ok().out())
        .contains("Purged " + (packs + 1) + " packs.");
    vhost.run("delete orders --yes").ok();
    assertThat(vhost.everything()).isEmpty();
  }

  @Test
  void sharedWaitQueuesAreMarkedIfAnotherQueueOfTheClientPacks() throws Exception {
    vhost.client(builder -> builder.sharedWaitQueues("shop")).schedule("a", Duration.ofHours(2));
    publish("orders");
    assertThat(vhost.run("status orders").ok().out()).doesNotContain("pack");
    assertThat(vhost.run("list --json").ok().out()).doesNotContainIgnoringCase("pack");

    scheduleMany(vhost.client(builder -> builder.name("mails").sharedWaitQueues("shop").packing()));

    assertThat(vhost.run("status orders").ok().out())
        .containsPattern("ready +1\\R")
        .containsPattern("together: waiting \\d+ packs");
    JsonNode list = vhost.run("list --json").ok().json();
    assertThat(
            list.required("delayQueues")
                .valueStream()
                .map(each -> each.path("name").asText() + " " + each.has("countsPacks")))
        .containsExactly("mails true", "orders false");
    assertThat(list.at("/clients/0/countsPacks").asBoolean()).isTrue();
    vhost.eventually(
        "doctor mails --json", run -> assertThat(run.codes()).containsExactly("no-consumer"));
  }

  @Test
  void theDoctorExaminesTheQueueOfPacksAndRequiresItOnlyIfTold() {
    String provisioned = DOCTOR + " --provisioned-up-to 100ms";
    vhost.provision("--up-to 100ms --packing");
    vhost.eventually(
        provisioned + " --packing", run -> assertThat(run.codes()).containsExactly("no-consumer"));

    vhost.unbind("orders.in", "orders.packs%2Fall");
    assertThat(vhost.run(DOCTOR).finding("missing-binding").path("subjects").toString())
        .contains("orders.in -> " + PACKS);

    vhost.send("DELETE", "queues/~/orders.packs%2Fall", "");
    assertThat(vhost.run(provisioned).codes()).containsExactly("no-consumer");
    assertThat(
            vhost
                .run(provisioned + " --packing")
                .finding("missing-queue")
                .at("/subjects/0")
                .asText())
        .isEqualTo(PACKS);

    vhost.send("PUT", "queues/~/orders.packs%2Fall", "{'durable':true}");
    assertThat(vhost.run(DOCTOR).finding("wrong-arguments").at("/subjects/0").asText())
        .isEqualTo(PACKS);
  }

  @Test
  void whatWaitsToBePackedAgainIsWaitingAndCanBeAllThatIsLeft() throws Exception {
    vhost.client(DelayQueue.Builder::packing).close();
    vhost.awaitStatistics();
    publish(PACKS);
    vhost.eventually(DOCTOR, run -> assertThat(run.out()).contains("No client moves packs"));
    Run purge = vhost.run("purge orders --own-wait-queues --yes --json").ok();
    assertThat(purge.json().required("purged").asLong()).isEqualTo(1);
    assertThat(purge.json().required("countsPacks").asBoolean()).isTrue();

    for (String name : vhost.everything()) {
      if (!name.equals(PACKS)) {
        boolean isExchange = name.equals("orders.in") || name.startsWith("orders.after.");
        vhost.send(
            "DELETE", (isExchange ? "exchanges/~/" : "queues/~/") + name.replace("/", "%2F"), "");
      }
    }
    assertThat(vhost.run("list --json").ok().json().findValuesAsText("name"))
        .containsExactly("orders");
    vhost.run("delete orders --yes").ok();
    assertThat(vhost.everything()).isEmpty();
  }

  private static void scheduleMany(DelayQueue queue) {
    IntStream.range(0, 1_000)
        .mapToObj(i -> queue.scheduleAsync(Message.of("m" + i), Duration.ofHours(2)))
        .toList()
        .forEach(CompletableFuture::join);
  }

  private void publish(String queue) throws Exception {
    Channel channel = vhost.channel();
    channel.confirmSelect();
    channel.basicPublish("", queue, null, new byte[0]);
    channel.waitForConfirmsOrDie(30_000);
  }
}
