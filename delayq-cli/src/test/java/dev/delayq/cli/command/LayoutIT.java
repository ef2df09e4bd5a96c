package dev.delayq.cli.command;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.delayq.DelayQueue;
import dev.delayq.cli.BrokerTestBase;
import dev.delayq.cli.Nodes;
import dev.delayq.cli.Run;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the commands read of the layout from the broker, and what list shows. */
@Tag("slow")
class LayoutIT extends BrokerTestBase {
  private static final String SCHEDULE = "schedule orders 1h --body a";

  @ParameterizedTest
  @CsvSource({
    "--target-exchange amq.topic,0",
    "--target-queue work,3",
    "--target-queue adopted,3",
    "--single-wait-queue later,3",
    "--target-queue work --single-wait-queue later,3"
  })
  void eachCommandTakesAsMuchOfTheLayoutAsIsSafe(String flags, int purge) {
    vhost.send("PUT", "queues/~/adopted", "{'durable':true}");
    vhost.run(SCHEDULE + " " + flags).ok();

    assertThat(vhost.run("parked list orders").ok().err()).contains("Using " + flags + ",");
    vhost.eventually(
        "doctor orders --json", run -> assertThat(run.codes()).containsExactly("no-consumer"));
    assertThat(vhost.run(SCHEDULE).ok().err()).contains(flags);
    assertThat(vhost.count("waiting")).isEqualTo(2);
    assertThat(vhost.run("purge orders --yes").exits(purge).err()).contains(flags);
    assertThat(vhost.count("waiting")).isEqualTo(purge == 0 ? 0 : 2);

    vhost.run("delete orders --yes").ok();
    assertThat(vhost.everything())
        .containsExactlyInAnyOrderElementsOf(
            Stream.of("adopted", "work", "later")
                .filter(queue -> queue.equals("adopted") || flags.contains(queue))
                .toList());
  }

  @Test
  void purgeSparesTheSingleWaitQueueOfAnotherDelayQueueWithTheSameTarget() {
    vhost.run(SCHEDULE).ok();
    vhost.run("schedule other 1h --body b --target-queue orders --single-wait-queue later").ok();

    Run purge = vhost.run("purge orders --yes --json").ok();
    assertThat(purge.json().required("purged").asLong()).isOne();
    assertThat(purge.err()).doesNotContain("later");
  }

  @Test
  void theDefaultLayoutWinsAnAmbiguityAndTheOtherIsNamed() {
    vhost.client(builder -> builder.targetExchange("amq.topic")).close();
    vhost.client().close();
    assertThat(vhost.run("status orders").ok().err())
        .contains("Using the default layout", "add --target-exchange amq.topic");
  }

  @Test
  void withNoRecordTheDefaultLayoutWorks() {
    vhost.run(SCHEDULE).ok();
    vhost.removeRecords();

    vhost.eventually(
        "list", run -> assertThat(run.ok().out()).containsPattern("orders +1 +0 +0 +0 +no record"));
    vhost.eventually(
        "doctor orders --json", run -> assertThat(run.codes()).containsExactly("no-consumer"));
    assertThat(vhost.run("purge orders --yes").ok().out()).contains("Purged 1");
    vhost.run("delete orders --yes").ok();
    assertThat(vhost.everything()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"--target-queue work", "--target-exchange amq.topic"})
  void withNoRecordAnotherLayoutNeedsItsFlagAndANamesakeIsSpared(String flag) throws Exception {
    vhost.run(SCHEDULE + " " + flag).ok();
    vhost.removeRecords();

    assertThat(vhost.run("list").ok().out()).contains("orders", "no record");
    for (String line : List.of("status orders", SCHEDULE, "purge orders -y")) {
      assertThat(vhost.run(line).exits(3).err()).contains(Run.words(flag)[0]);
    }
    assertThat(vhost.everything()).doesNotContain("orders");

    vhost.send("PUT", "queues/~/orders", "{'durable':true}");
    vhost.channel().basicPublish("", "orders", null, new byte[0]);
    for (String line : List.of(SCHEDULE, "purge orders -y", "delete orders -y")) {
      assertThat(vhost.run(line).exit()).as(line).isIn(1, 3);
    }
    assertThat(vhost.run("purge orders -y " + flag).ok().out()).contains("Purged 1");
    vhost.run("delete orders -y " + flag).ok();
    assertThat(vhost.channel().messageCount("orders")).isOne();
  }

  @Test
  void anAmbiguousLayoutNeedsAFlagExceptToBeDeleted() {
    vhost.client(builder -> builder.targetQueue("work")).close();
    vhost.client(builder -> builder.targetExchange("amq.topic")).close();

    for (String command : new String[] {"status orders", "doctor orders", "purge orders -y"}) {
      assertThat(vhost.run(command).exits(3).err())
          .contains("--target-exchange amq.topic, or --target-queue work");
    }
    assertThat(vhost.run("status orders --target-queue work").ok().err())
        .doesNotContain("amq.topic");
    vhost.run("delete orders --yes").ok();
    assertThat(vhost.everything()).containsExactly("work");
  }

  @Test
  void scheduleSendsNothingToWhatMayBeAFormerTarget() {
    vhost.client(builder -> builder.targetExchange("amq.topic")).close();
    vhost.send("PUT", "queues/~/work", "{'durable':true}");
    vhost.client(builder -> builder.targetQueue("work")).close();

    assertThat(vhost.run(SCHEDULE).exits(3).err()).contains("--target-exchange amq.topic");
  }

  @Test
  void deleteCountsTheWaitingMessagesBesideAFormerSingleWaitQueue() {
    vhost.run(SCHEDULE + " --single-wait-queue later").ok();
    vhost.client().schedule("b", Duration.ofHours(1));

    vhost.awaitStatistics();
    assertThat(vhost.answer("n\n", "delete orders").err()).contains("with 1 waiting");
  }

  @Test
  void doctorNamesATargetExchangeThatWasDeleted() {
    vhost.send("PUT", "exchanges/~/events", "{'type':'topic','durable':true}");
    vhost.client(builder -> builder.targetExchange("events")).close();
    vhost.send("DELETE", "exchanges/~/events", "");

    Run run = vhost.run("doctor orders --json --observe 0s").exits(11);
    assertThat(run.finding("missing-exchange").at("/subjects/0").asText()).isEqualTo("events");
    assertThat(run.codes()).doesNotContain("missing-queue");
  }

  @Test
  void listsTheDelayQueuesAndNothingElse() {
    vhost.send("PUT", "queues/~/cars.parked", "{'durable':true}");
    vhost.send("PUT", "exchanges/~/mail.in", "{'type':'headers'}");
    vhost.send("POST", "bindings/~/e/mail.in/q/cars.parked", "{}");
    assertThat(vhost.run("list").ok().out()).contains("There is no delay queue");

    DelayQueue orders = vhost.client();
    orders.schedule("a", Duration.ofHours(1));
    orders.schedule("b", Duration.ofHours(2));
    orders.schedule("c", Duration.ZERO);
    vhost.run("schedule a.in 1h --body a --target-exchange amq.topic").ok();
    vhost.run("schedule single 1h --body a --single-wait-queue later").ok();
    vhost.send("PUT", "queues/~/theirs", "{'durable':true}");
    vhost.run("schedule untold 1h --body a --single-wait-queue theirs").ok();

    vhost.eventually(
        "list",
        run ->
            assertThat(run.ok().out().lines().map(line -> line.replaceAll(" +", " ")))
                .containsExactly(
                    "NAME WAITING READY PARKED CONSUMERS LAYOUT",
                    "a.in 1 - 0 - --target-exchange amq.topic",
                    "orders 2 1 0 0 default",
                    "single 1 0 0 0 --single-wait-queue later",
                    "untold 1 0 0 0 --single-wait-queue theirs"));
  }

  @Test
  void listGivesNoCountForAQueueWithoutStatistics() {
    vhost.createLeaderless(Nodes.shared(), "orders.wait.1s");
    vhost.provision("--up-to 1s --precision 1s --without-keys");

    vhost.eventually(
        "list --json",
        run -> {
          JsonNode orders = run.ok().json().at("/delayQueues/0");
          assertThat(orders.path("ready").toString()).isEqualTo("0");
          assertThat(orders.path("waiting").toString()).isEqualTo("null");
        });
  }
}
