package dev.delayq.cli.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.delayq.DelayQueue;
import dev.delayq.cli.BrokerTestBase;
import dev.delayq.cli.Nodes;
import dev.delayq.cli.terminal.Json;
import dev.delayq.devbroker.internal.testing.TestBrokers;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What --native-delay does on a broker before 4.4. */
class NativeFlagRefusedIT extends BrokerTestBase {
  @BeforeEach
  void needsAnOlderBroker() {
    assumeFalse(TestBrokers.hasNativeDelay(Nodes.shared()), "it needs RabbitMQ before 4.4");
  }

  @Test
  void scheduleIsRefusedInTermsOfTheFlag() {
    String schedule = "schedule orders 1h --body a --native-delay";
    assertThat(vhost.run(schedule).exits(1).err())
        .contains("--native-delay needs RabbitMQ 4.4", "leave --native-delay out")
        .doesNotContain("nativeDelay");
    assertThat(vhost.everything()).isEmpty();

    vhost.client();
    vhost.run(schedule).exits(1);
    vhost.run(schedule + " --provisioned-up-to 1h").exits(1);
    assertThat(vhost.count("ready")).isZero();
  }

  @Test
  void theOtherCommandsWorkAndDoctorNamesTheNode() {
    // A client that runs would declare again what delete removes.
    try (DelayQueue application = vhost.client()) {
      application.schedule("a", Duration.ofHours(1));
    }
    vhost.eventually(
        "doctor orders --json --native-delay",
        run ->
            assertThat(run.exits(11).finding("node-too-old").path("subjects"))
                .containsExactly(Json.of(Nodes.shared().nodeName())));
    String status = "status orders --json";
    vhost.eventually(
        status + " --native-delay",
        run -> assertThat(run.ok().json().path("waiting").asLong()).isOne());

    vhost.environment.remove("DELAYQ_MANAGEMENT_URI");
    assertThat(vhost.run(status + " --native-delay").ok().out()).contains("\"waiting\":null");
    assertThat(vhost.run(status).ok().out()).doesNotContain("\"waiting\":null", "nativelyDelayed");
    vhost.run("delete orders --native-delay --yes").ok();
    assertThat(vhost.everything()).isEmpty();
  }
}
