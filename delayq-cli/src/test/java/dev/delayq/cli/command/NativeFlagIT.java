package dev.delayq.cli.command;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.delayq.cli.BrokerTestBase;
import dev.delayq.cli.Nodes;
import dev.delayq.cli.Run;
import dev.delayq.cli.VirtualHost;
import dev.delayq.cli.terminal.Json;
import dev.delayq.devbroker.LocalNode;
import dev.delayq.devbroker.internal.testing.TestBrokers;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The commands on a delay queue that uses the native delay. */
@Tag("slow")
class NativeFlagIT extends BrokerTestBase {
  private static final String SCHEDULE = "schedule orders 1h --body a";
  private static final String DOCTOR = "doctor orders --json --observe 3s";

  @BeforeEach
  void needsTheNativeDelay() {
    TestBrokers.assumeNativeDelay(Nodes.shared(), NativeFlagIT.class);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", " --target-queue work", " --target-exchange amq.topic"})
  void countsExaminesPurgesAndDeletesANativeAndAMixedQueue(String target) {
    vhost.run(SCHEDULE + target + " --native-delay").ok();
    // The target is still read from the broker.
    vhost.run(SCHEDULE + " --native-delay").ok();
    isSoundWith(2);
    vhost.run(SCHEDULE).ok();
    isSoundWith(3);

    assertThat(vhost.answer("n", "purge orders" + target).exits(6).err())
        .contains("Purge 3 waiting and 0 ready");
    assertThat(vhost.answer("n", "delete orders --native-delay").exits(6).err())
        .contains("with 3 waiting");
    assertThat(vhost.run("purge orders --yes" + target).ok().out()).contains("Purged 3 messages");
    vhost.run("delete orders --yes").ok();
    assertThat(vhost.everything()).isSubsetOf("work");
  }

  @Test
  void purgingTheReadyOnesSparesNativelyDelayedMessages() {
    vhost.run(SCHEDULE + " --native-delay").ok();
    isSoundWith(1);
    assertThat(vhost.run("purge orders --ready --yes").exits(1).err()).contains("natively");
  }

  @Test
  void withoutTheApiTheTotalIsUnknown() {
    vhost.client(builder -> builder.nativeDelay()).schedule("a", Duration.ofHours(1));
    vhost.client().schedule("b", Duration.ofHours(1));
    vhost.environment.remove("DELAYQ_MANAGEMENT_URI");

    JsonNode status = vhost.run("status orders --json").ok().json();
    assertThat(status.required("waiting").isNull()).isTrue();
    assertThat(status.at("/waitQueues/0/waiting").asLong()).isOne();
    assertThat(vhost.run("status orders").ok().out())
        .containsPattern("waiting +unknown")
        .contains("Only the management API", "--management-uri");
    for (String command : new String[] {"purge", "delete"}) {
      assertThat(vhost.answer("n", command + " orders").exits(6).err())
          .contains("an unknown number of waiting", "wait queues hold 1 message");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "\"\"|policies|{'message-ttl':60000}|policy-shortens-ttl|orders",
        "\"\"|operator-policies|{'max-length':1000}|policy-limits-length|orders",
        "\" --target-queue work\"|policies|{'max-length':1000}|policy-limits-length|orders.wait.0s"
      })
  void doctorNamesAHarmfulPolicyWithoutTheFlag(
      String target, String kind, String definition, String code, String queue) {
    vhost.run(SCHEDULE + target + " --native-delay").ok();
    vhost.policy(kind, "catch-all", definition);
    vhost.eventually(
        DOCTOR,
        run ->
            assertThat(run.exits(11).json().required("findings"))
                .anySatisfy(
                    finding -> {
                      assertThat(finding.path("code").asText()).isEqualTo(code);
                      assertThat(finding.path("severity").asText()).isEqualTo("error");
                      assertThat(finding.path("problem").asText()).contains("native");
                      assertThat(finding.path("subjects")).containsExactly(Json.of(queue));
                    }));
  }

  @Test
  void aProvisionedQueueNeedsTheHoldingQueue() {
    String user = vhost.addUser("management");
    vhost.provision(
        "--up-to 1d --native-delay --target-exchange amq.topic --for-user " + vhost.name);
    vhost.run(SCHEDULE + " --native-delay --uri " + user).ok();
    isSoundWith(1);
    String doctor = DOCTOR + " --provisioned-up-to 1d";
    assertThat(vhost.run(doctor).codes()).containsExactly("no-consumer");

    vhost.send("DELETE", "queues/~/orders.wait.0s", "");
    assertThat(vhost.run(doctor + " --native-delay").finding("missing-queue").path("subjects"))
        .containsExactly(Json.of("orders.wait.0s"));
  }

  @Test
  void anApiThatHidesTheVirtualHostGivesNoCount() {
    vhost.run(SCHEDULE + " --native-delay").ok();
    vhost.addUser("management");
    String api = Nodes.shared().managementUri().replace("//", "//" + vhost.name + ":hunter2@");
    assertThat(vhost.run("status orders --json --management-uri " + api).ok().out())
        .contains("\"waiting\":null");
  }

  @ParameterizedTest
  @ValueSource(strings = {"management.disable_stats", "management_agent.disable_metrics_collector"})
  void withoutStatisticsTheTotalIsUnknown(String setting) {
    try (LocalNode node = Nodes.builder().config(setting, "true").start();
        VirtualHost own = new VirtualHost(node)) {
      own.run(SCHEDULE + " --native-delay").ok();
      assertThat(own.run("status orders").ok().out())
          .containsPattern("waiting +unknown")
          .contains("statistics are off");
      assertThat(own.run("list --json").ok().out()).contains("\"waiting\":null");
      assertThat(own.run(DOCTOR + " --native-delay").codes()).isSubsetOf("no-consumer");
    }
  }

  @Test
  void deleteFindsAHoldingQueueThatIsLeftOver() {
    vhost.run(SCHEDULE + " --native-delay --target-exchange amq.topic").ok();
    vhost.send("DELETE", "exchanges/~/orders.in", "");
    vhost.run("delete orders --yes").ok();
    assertThat(vhost.everything()).isEmpty();
  }

  private void isSoundWith(long waiting) {
    vhost.eventually("status orders --json", run -> hasOnly(waiting, run.ok().json()));
    vhost.eventually("list --json", run -> hasOnly(waiting, run.ok().json().at("/delayQueues/0")));
    vhost.eventually(DOCTOR, NativeFlagIT::lacksOnlyAConsumer);
    vhost.eventually(DOCTOR + " --native-delay", NativeFlagIT::lacksOnlyAConsumer);
  }

  private static void hasOnly(long waiting, JsonNode counts) {
    assertThat(counts.required("waiting").asLong()).isEqualTo(waiting);
    assertThat(counts.path("ready").asLong() + counts.path("unacked").asLong()).isZero();
  }

  private static void lacksOnlyAConsumer(Run doctor) {
    assertThat(doctor.exits(10).codes()).containsExactly("no-consumer");
    assertThat(doctor.json().required("unchecked")).isEmpty();
  }
}
