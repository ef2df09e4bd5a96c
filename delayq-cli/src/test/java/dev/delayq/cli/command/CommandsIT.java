package dev.delayq.cli.command;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.delayq.ConsumerHandle;
import dev.delayq.DelayQueue;
import dev.delayq.Message;
import dev.delayq.cli.BrokerTestBase;
import dev.delayq.cli.Nodes;
import dev.delayq.cli.Run;
import dev.delayq.cli.VirtualHost;
import dev.delayq.cli.terminal.Terminal;
import dev.delayq.devbroker.TcpProxy;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CommandsIT extends BrokerTestBase {

  @Test
  void schedulesCountsAndPurges() {
    assertThat(vhost.run("schedule orders 2 days --body a").ok().err()).contains("was created");
    JsonNode receipt = vhost.run("schedule orders 2d --body b --id order-42 --json").ok().json();
    assertThat(receipt.path("id").asText()).isEqualTo("order-42");
    assertThat(receipt.path("delayMillis").asLong()).isEqualTo(Duration.ofDays(2).toMillis());
    vhost.run("schedule orders --at 2001-01-01T00:00+01:00 --body c").ok();
    vhost.awaitStatistics();
    assertThat(vhost.run("status orders").ok().out())
        .containsPattern("waiting +2")
        .containsPattern("ready +1")
        .contains("orders.wait.2d  2  ██");

    assertThat(vhost.run("purge orders").exits(6).err()).contains("--yes");
    assertThat(vhost.answer("\n", "purge orders").exits(6).err())
        .contains("Purge 2 waiting and 1 ready message", vhost.name);
    assertThat(vhost.answer("y\n", "purge orders --json").ok().json().path("purged").asLong())
        .isEqualTo(3);
    assertThat(vhost.count("waiting")).isZero();
  }

  @Test
  void theApplicationGetsWhatWasScheduledButNotWhatWasCancelled(@TempDir Path folder)
      throws Exception {
    DelayQueue application = vhost.client();
    assertThat(vhost.run("cancel orders gone").ok().out()).contains("Nothing to cancel");
    vhost.run("schedule orders 0s --body cancelled --key gone").ok();
    vhost.run("cancel orders gone").ok();
    byte[] body = {(byte) 0xef, (byte) 0xbb, (byte) 0xbf, '\r', '\n', 0, -1};
    Path file = Files.write(folder.resolve("body"), body);
    Run.of(
            vhost.environment,
            "schedule",
            "orders",
            "200ms",
            "--body-file",
            file.toString(),
            "--header",
            "tenant=@a=b",
            "--content-type",
            "x/y")
        .ok();

    BlockingQueue<Message> got = new LinkedBlockingQueue<>();
    application.consume(delivery -> got.add(delivery.toMessage()));
    Message first = got.poll(VirtualHost.TIMEOUT.toSeconds(), TimeUnit.SECONDS);
    assertThat(first.body()).isEqualTo(body);
    assertThat(first.headers()).containsEntry("tenant", "@a=b");
    assertThat(first.contentType()).contains("x/y");
  }

  @Test
  void aMistypedNameCreatesNothing() {
    for (String line :
        List.of(
            "status x",
            "parked list x",
            "parked replay x --all",
            "parked discard x --all -y",
            "purge x -y",
            "delete x -y",
            "cancel x key",
            "find x key",
            "pending x",
            "doctor x")) {
      assertThat(vhost.run(line).exits(3).err()).contains("\"x\"", "was not found");
    }
    assertThat(vhost.everything()).isEmpty();
  }

  @Test
  void listsReplaysAndDiscardsParkedMessages() {
    DelayQueue application = vhost.client();
    application.schedule(
        Message.of("\033[2Jhello").withId("a").withKey("k").withHeader("n", 1), Duration.ZERO);
    application.schedule(Message.of(new byte[] {-1}).withId("b"), Duration.ZERO);
    application.schedule(Message.of("c").withId("c"), Duration.ZERO);
    ConsumerHandle consumer =
        application.consume(delivery -> delivery.park("no stock for " + delivery.id()));
    vhost.eventually(
        "parked list orders", run -> assertThat(run.ok().out()).contains("3 parked messages"));
    consumer.close();

    assertThat(vhost.run("parked list orders --key k").ok().out())
        .contains("\\u001b[2Jhello", "no stock for a", "1 parked")
        .doesNotContain("\033");
    JsonNode binary = vhost.run("parked list orders --id b --json").ok().json().at("/messages/0");
    assertThat(binary.path("bodyEncoding").asText() + " " + binary.path("body").asText())
        .isEqualTo("base64 /w==");
    assertThat(
            vhost
                .run("parked list orders --key k --json")
                .ok()
                .json()
                .at("/messages/0/headers/n")
                .asInt())
        .isEqualTo(1);
    assertThat(vhost.run("parked list orders --older-than 1 hour").ok().out()).contains("0 parked");
    assertThat(vhost.run("parked list orders --limit 2").ok().out()).contains("may be more");

    assertThat(
            vhost.run("parked replay orders --id a --json").ok().json().path("replayed").asLong())
        .isEqualTo(1);
    assertThat(vhost.count("ready")).isEqualTo(1);
    vhost.run("parked discard orders --all").exits(6);
    Run asked = vhost.answer("yes\n", "parked discard orders --id b").ok();
    assertThat(asked.err()).contains("Discard 1 parked message of");
    assertThat(asked.out()).contains("Discarded 1 message.");
    assertThat(
            vhost
                .run("parked discard orders --error-contains stock -y --json")
                .ok()
                .json()
                .path("discarded")
                .asLong())
        .isEqualTo(1);
  }

  @Test
  void replaysWhatTheBrokerParked() {
    vhost.run("schedule orders 0s --body a").ok();
    vhost.send(
        "POST",
        "queues/~/orders/get",
        "{'count':1,'ackmode':'reject_requeue_false','encoding':'auto'}");
    vhost.eventually("parked list orders", run -> assertThat(run.ok().out()).contains("rejected"));
    assertThat(vhost.run("parked replay orders --all").ok().out()).contains("Replayed 1 message.");
  }

  @Test
  void cancelsEveryKeyOfAPrefixOnceThatIsConfirmed() {
    for (String key : List.of("t7/a", "t7/b", "t70/a")) {
      vhost.run("schedule orders 900d --body a --key " + key).ok();
    }

    vhost.run("cancel-all orders t7/").exits(6);
    assertThat(vhost.answer("y\n", "cancel-all orders t7/").ok().out())
        .contains("Cancelled 2 keys");

    assertThat(vhost.run("pending orders --json").ok().json().findValuesAsText("key"))
        .containsExactly("t70/a");
    assertThat(
            vhost
                .run("cancel-all orders t7/ --yes --json")
                .ok()
                .json()
                .required("cancelled")
                .asInt())
        .isZero();
  }

  @Test
  void deletesAWholeOne() {
    vhost.run("schedule orders 1h --body a --key k").ok();
    vhost.run("delete orders").exits(6);
    vhost.awaitStatistics();
    assertThat(vhost.answer("y\n", "delete orders").ok().err())
        .contains("1 waiting, 0 ready, 0 parked");
    assertThat(vhost.everything()).isEmpty();
  }

  @Test
  void deletesAHalfDeletedOne() {
    vhost.run("schedule orders 1h --body a").ok();
    vhost.send("DELETE", "queues/~/orders.parked", "");
    vhost.send("DELETE", "exchanges/~/orders.in", "");
    assertThat(vhost.run("status orders").exits(3).err()).contains("A part of");
    vhost.run("delete orders --yes").ok();
    assertThat(vhost.everything()).isEmpty();
  }

  @Test
  void neverDeletesAQueueThatMerelyHasTheName() {
    vhost.send("PUT", "queues/~/orders", "{'durable':true}");
    vhost.run("delete orders --yes").exits(3);
    assertThat(vhost.run("schedule orders 1h --body a").exits(1).err())
        .contains("add --target-queue \"orders\"");
    vhost.run("delete orders --yes --target-queue orders").ok();
    vhost.run("schedule orders 1h --body a --target-queue orders").ok();
    String api = vhost.environment.remove("DELAYQ_MANAGEMENT_URI");
    assertThat(vhost.run("delete orders --yes").exits(1).err()).contains("--target-queue orders");
    vhost.run("delete orders --yes --management-uri " + api).ok();
    assertThat(vhost.everything()).containsExactly("orders");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"--target-queue work", "--target-exchange amq.topic", "--single-wait-queue later"})
  void otherLayoutsNeedTheirFlagWithoutTheApi(String flag) {
    vhost.run("schedule orders 1h --body a " + flag).ok();
    vhost.awaitStatistics();
    assertThat(vhost.run("status orders --json " + flag).ok().json().path("waiting").asLong())
        .isEqualTo(1);
    String api = vhost.environment.remove("DELAYQ_MANAGEMENT_URI");
    assertThat(vhost.run("schedule orders 1h --body a").exits(3).err())
        .contains(Run.words(flag)[0], "--management-uri");
    vhost.environment.put("DELAYQ_MANAGEMENT_URI", api);
    vhost.eventually(
        "doctor orders --json " + flag,
        run -> assertThat(run.codes()).containsExactly("no-consumer"));
    vhost.run("delete orders --yes " + flag).ok();
    assertThat(vhost.everything()).isSubsetOf("work", "later");
  }

  @Test
  void aUserWhoMayNotConfigureSchedulesAndCancels() {
    String uri = vhost.addUser("");
    vhost.provision("--up-to 3m --precision 1m --for-user " + vhost.name);
    vhost.environment.put("DELAYQ_URI", uri);
    vhost.run("schedule orders 2m --body a --key k").ok();
    vhost.run("cancel orders k").ok();
    assertThat(vhost.run("schedule orders 1h --body a").exits(3).err()).contains("orders.wait.1h");
    assertThat(vhost.run("schedule orders 1h --body a --provisioned-up-to 3m").exits(2).err())
        .contains("provisioned");
    assertThat(vhost.run("status orders --json").ok().json().required("waitQueues"))
        .filteredOn(queue -> queue.path("waiting").asLong() == 1)
        .hasSize(1);
    vhost.run("delete orders --yes").exits(5);
  }

  @Test
  void aRefusedLoginAndAnAbsentBrokerHaveTheirOwnCodes() {
    for (String command : List.of("status", "doctor")) {
      Run run = vhost.run(command + " orders --json --uri " + vhost.uri("nobody:hunter2")).exits(5);
      assertThat(run.out() + run.err()).contains("nobody").doesNotContain("hunter2");
    }
    try (TcpProxy proxy = TcpProxy.to(Nodes.shared().port())) {
      proxy.refuse();
      vhost.run("status orders --uri amqp://127.0.0.1:" + proxy.port()).exits(4);
      vhost.run("doctor orders --management-uri http://127.0.0.1:" + proxy.port()).exits(4);
    }
  }

  @Test
  void watchPrintsALineEachTimeUntilItsReaderLeaves() {
    assertThat(watch(lines -> lines.size() == 2))
        .hasSize(2)
        .allMatch(line -> line.has("waitQueues"));
  }

  @Test
  @Tag("slow")
  void watchCarriesOnThroughAnOutage() {
    try (TcpProxy proxy = TcpProxy.to(Nodes.shared().port())) {
      vhost.environment.put("DELAYQ_URI", "amqp://127.0.0.1:" + proxy.port() + "/" + vhost.name);
      List<JsonNode> seen =
          watch(
              lines -> {
                if (lines.size() == 1) {
                  proxy.refuse();
                  return false;
                }
                proxy.accept();
                return lines.get(lines.size() - 1).has("waiting");
              });
      assertThat(seen.get(1).at("/error/code").asText()).isEqualTo("unreachable");
      assertThat(seen.get(seen.size() - 1).has("waiting")).isTrue();
    }
  }

  /** Watches through a pipe whose reader leaves once it has seen enough. */
  private List<JsonNode> watch(Predicate<List<JsonNode>> enough) {
    vhost.client();
    StringWriter seen = new StringWriter();
    Supplier<List<JsonNode>> lines = () -> seen.toString().lines().map(Run::parse).toList();
    PrintWriter pipe =
        new PrintWriter(seen) {
          @Override
          public boolean checkError() {
            return enough.test(lines.get());
          }
        };
    Terminal terminal =
        new Terminal(
            InputStream.nullInputStream(),
            pipe,
            new PrintWriter(new StringWriter()),
            UTF_8,
            false,
            vhost.environment);
    assertThat(DelayqCommand.run(terminal, Run.words("status orders --watch --interval 1s --json")))
        .isZero();
    return lines.get();
  }
}
