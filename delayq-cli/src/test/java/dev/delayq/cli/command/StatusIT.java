package dev.delayq.cli.command;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.rabbitmq.client.Channel;
import dev.delayq.DelayQueue;
import dev.delayq.Message;
import dev.delayq.cli.BrokerTestBase;
import dev.delayq.cli.CountingApi;
import dev.delayq.cli.Nodes;
import dev.delayq.cli.Run;
import dev.delayq.cli.VirtualHost;
import dev.delayq.devbroker.LocalNode;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What status takes from the management API, and how it does without. */
@Tag("slow")
class StatusIT extends BrokerTestBase {
  private static final String STATUS = "status orders --json";

  @Test
  void countsTheMessagesThatAreWithConsumers() throws Exception {
    DelayQueue application = vhost.client(builder -> builder.targetQueue("a/b?c"));
    vhost.channel().basicConsume("a/b?c", false, (tag, delivery) -> {}, tag -> {});
    application.schedule("a", Duration.ZERO);
    application.schedule("b", Duration.ZERO);
    String flag = " --target-queue a/b?c";
    vhost.eventually(
        STATUS + flag, run -> assertThat(run.ok().json().path("unacked").asLong()).isEqualTo(2));
    assertThat(vhost.run("status orders" + flag).out()).containsPattern("unacked +2");
  }

  @Test
  void suspectsCountAsReadyAndArePurgedAndDeleted() throws Exception {
    vhost.client().consume(delivery -> {}).close();
    String suspects = "orders.suspects/orders";
    vhost.channel().basicPublish("", suspects, null, new byte[0]);
    vhost.eventually(STATUS, run -> assertThat(run.ok().json().path("ready").asLong()).isOne());

    vhost.eventually(
        "doctor orders --observe 0s",
        run -> assertThat(run.out()).contains("ERROR no-consumer", "1 suspect"));

    vhost.run("purge orders --yes").ok();
    assertThat(vhost.channel().messageCount(suspects)).isZero();
    vhost.run("delete orders --yes").ok();
    assertThatIOException().isThrownBy(() -> vhost.channel().queueDeclarePassive(suspects));
  }

  @Test
  void countsTheMessagesThatAWaitQueueCannotForward() throws Exception {
    Channel channel = vhost.channel();
    channel.queueDeclare(
        "full", true, false, false, Map.of("x-max-length", 0, "x-overflow", "reject-publish"));
    DelayQueue application = vhost.client(builder -> builder.targetQueue("full"));
    IntStream.range(0, 500)
        .mapToObj(i -> application.scheduleAsync(Message.of("m"), Duration.ofSeconds(1)))
        .toList()
        .forEach(CompletableFuture::join);

    vhost.eventually(
        STATUS, run -> assertThat(run.ok().json().required("held").asLong()).isEqualTo(500));
    assertThat(channel.messageCount("orders.wait.1s")).isZero();
    assertThat(vhost.run("status orders").ok().out())
        .containsPattern("waiting +0\\s+held +500\\s+ready +0")
        .contains("orders.wait.1s  500", "'delayq doctor orders'");
    assertThat(vhost.run("list").ok().out()).contains("orders also has 500 held messages");
    assertThat(vhost.answer("n\n", "delete orders").exits(6).err()).contains("500 held messages");
    assertThat(vhost.run("purge orders --target-queue full --yes").ok().err())
        .contains("500 held messages", "does not purge");

    vhost.environment.remove("DELAYQ_MANAGEMENT_URI");
    assertThat(vhost.run(STATUS + " --target-queue full").ok().json().required("held").isNull())
        .isTrue();
    assertThat(vhost.run("status orders --target-queue full").ok().out())
        .containsPattern("held +unknown .*needs the management API.*in no other count");
  }

  @Test
  void countsAtOnceAndLooksUpNoMissingQueueWhileTheApiAnswers() throws Exception {
    DelayQueue application = vhost.client();
    application.schedule("a", Duration.ofDays(2));
    application.schedule("b", Duration.ofHours(3));
    vhost.awaitStatistics();
    JsonNode withApi = vhost.run(STATUS).ok().json();
    assertThat(withApi.required("waiting").asLong()).isEqualTo(2);

    // The log is written in order, so this line comes after any that the count caused.
    repeatUntilLoggedAsMissing(
        "marker",
        () -> {
          Channel channel = vhost.channel();
          assertThatIOException().isThrownBy(() -> channel.queueDeclarePassive("marker"));
        });
    assertThat(isLoggedAsMissing("orders.wait.5m")).isFalse();

    vhost.environment.remove("DELAYQ_MANAGEMENT_URI");
    assertThat(vhost.run(STATUS).ok().json().required("waitQueues"))
        .isEqualTo(withApi.required("waitQueues"));
    repeatUntilLoggedAsMissing("orders.wait.5m", () -> vhost.run(STATUS).ok());
  }

  @Test
  void aCountReadsTheListOfQueuesAndTheirStatisticsOnce() throws Exception {
    vhost.client(builder -> builder.sharedWaitQueues("shop")).schedule("a", Duration.ofHours(1));

    try (CountingApi api = new CountingApi(vhost)) {
      vhost.run(STATUS + " --management-uri " + api.uri()).ok();

      assertThat(api.requests)
          .filteredOn(path -> path.startsWith("queues/" + vhost.name + "?"))
          .as("one list for the layout, and then one of each for the count")
          .hasSize(3);
    }
  }

  @Test
  void doesNotBelieveTheApiOfAnotherBroker() {
    try (LocalNode other = Nodes.builder().config("cluster_name", "elsewhere").start()) {
      new VirtualHost(other).send("PUT", "vhosts/" + vhost.name, "{}");
      String elsewhere = "amqp://127.0.0.1:" + other.port() + "/" + vhost.name;
      new VirtualHost(other)
          .send(
              "PUT",
              "permissions/" + vhost.name + "/guest",
              "{'configure':'.*','write':'.*','read':'.*'}");
      vhost.run("schedule orders 1h --body a --target-exchange amq.topic --uri " + elsewhere).ok();
      vhost.client().schedule("a", Duration.ofHours(1));
      Run run = unknown(" --management-uri " + other.managementUri());
      assertThat(run.json().at("/waitQueues/0/waiting").asLong()).isOne();
      assertThat(run.err()).contains("another cluster, \"elsewhere\"").doesNotContain("amq.topic");
    }
  }

  @Test
  void worksWithoutTheApi() {
    vhost.client();
    String api = vhost.environment.remove("DELAYQ_MANAGEMENT_URI");
    assertThat(unknown("").err()).isEmpty();
    assertThat(unknown(" --management-uri " + api.replace("//", "//nobody:hunter2@")).err())
        .contains("refused user")
        .doesNotContain("hunter2");
    vhost.environment.put("DELAYQ_MANAGEMENT_URI", "ftp://me:hunter2@");
    assertThat(unknown("").err()).contains("DELAYQ_MANAGEMENT_URI").doesNotContain("hunter2");
    vhost.run(STATUS + " --management-uri ftp://").exits(2);
  }

  @Test
  void doesNotWaitLongForAnApiThatIsSilent() throws Exception {
    vhost.client();
    try (ServerSocket silent =
        new ServerSocket(0, 1, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}))) {
      long start = System.nanoTime();
      unknown(" --management-uri http://127.0.0.1:" + silent.getLocalPort());
      // Doctor would wait for 45 s.
      assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(Duration.ofSeconds(30));
    }
  }

  @Test
  void aTargetWithNoLeaderHasNoCount() {
    vhost.createLeaderless(Nodes.shared(), "orders");
    vhost.provision("--up-to 1s --precision 1s --without-keys");
    assertThat(unknown("").err()).contains("no statistics");
  }

  /** Erlang's logger drops lines in a burst, which other tests on this node cause. */
  private void repeatUntilLoggedAsMissing(String queue, ThrowingRunnable lookUp) {
    await()
        .atMost(VirtualHost.TIMEOUT)
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofSeconds(2))
        .untilAsserted(
            () -> {
              if (!isLoggedAsMissing(queue)) {
                lookUp.run();
              }
              assertThat(isLoggedAsMissing(queue)).as("%s is in the log", queue).isTrue();
            });
  }

  private boolean isLoggedAsMissing(String queue) throws IOException {
    return new String(Files.readAllBytes(Nodes.shared().logFile()), UTF_8)
        .contains("no queue '" + queue + "' in vhost '" + vhost.name + "'");
  }

  private Run unknown(String flags) {
    Run run = vhost.run(STATUS + flags).ok();
    assertThat(run.json().required("unacked").isNull()).as("unacked is null in %s", run).isTrue();
    return run;
  }
}
