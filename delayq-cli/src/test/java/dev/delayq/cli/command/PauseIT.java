package dev.delayq.cli.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.delayq.ConsumerHandle;
import dev.delayq.DelayQueue;
import dev.delayq.Recurrence;
import dev.delayq.cli.BrokerTestBase;
import dev.delayq.cli.Run;
import dev.delayq.cli.VirtualHost;
import dev.delayq.cli.terminal.Json;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Pausing, resuming and triggering, and what the other commands make of a pause. */
@Tag("slow")
class PauseIT extends BrokerTestBase {
  private static final Recurrence RARELY = Recurrence.every(Duration.ofDays(3_000));
  private static final String DOCTOR = "doctor orders --json";
  private static final String STATUS = "status orders --json";

  private final List<String> handled = new CopyOnWriteArrayList<>();

  @Test
  void aPauseIsNoFaultAndOutlastsAPurge() {
    ConsumerHandle consumer = vhost.client().consume(delivery -> handled.add(delivery.text()));
    assertThat(vhost.run(STATUS).ok().json().required("paused")).isEqualTo(Json.of(false));

    assertThat(vhost.run("pause orders").ok().out()).contains("'delayq resume orders'");
    awaitPaused(consumer);
    vhost.run("schedule orders 0s --body purged").ok();
    assertThat(vhost.run("purge orders --yes --json").ok().json().required("purged").asLong())
        .isOne();
    vhost.run("schedule orders 0s --body kept").ok();

    assertThat(vhost.run("status orders").ok().out())
        .contains("orders is paused", "'delayq resume orders'")
        .containsPattern("ready +1\\R");
    vhost.eventually(
        "list",
        run ->
            assertThat(run.ok().out())
                .containsPattern("orders +0 +1 +0 +0 ")
                .contains("orders is paused"));
    assertThat(notes(vhost.run(DOCTOR).ok())).containsExactly("paused orders");
    assertThat(vhost.run("doctor orders").ok().out()).contains("See the 1 note above.");

    vhost.environment.remove("DELAYQ_MANAGEMENT_URI");
    JsonNode withoutApi = vhost.run(STATUS).ok().json();
    assertThat(withoutApi.required("paused").asBoolean()).isTrue();
    assertThat(withoutApi.required("pausedJobs").isNull()).isTrue();
    assertThat(handled).isEmpty();
    vhost.run("resume orders").ok();
    awaitHandled("kept");
  }

  @Test
  void aPausedJobIsNoFaultAndItsTriggeredRunWaits() {
    DelayQueue application = vhost.client(builder -> {});
    application.consume(delivery -> {});
    application.recurring("often", Recurrence.every(Duration.ofMinutes(1)), any -> {}).close();
    vhost.run("trigger orders often").ok();
    vhost.eventually(DOCTOR, run -> assertThat(run.codes()).containsExactly("no-consumer"));

    vhost.run("pause orders --job often").ok();
    vhost.eventually(
        DOCTOR, run -> assertThat(notes(run.ok())).containsExactly("paused orders.job/often"));
    for (String command : List.of(STATUS, "list --json")) {
      JsonNode json = vhost.run(command).ok().json();
      assertThat(json.findValue("paused")).isEqualTo(Json.of(false));
      assertThat(json.findValue("pausedJobs")).containsExactly(Json.of("often"));
    }
    String remedy = "'delayq resume orders --job often'";
    assertThat(vhost.run("trigger orders often").ok().err()).contains(remedy);
    assertThat(vhost.run("resume orders").ok().err()).contains(remedy);

    assertThat(vhost.run("resume orders --job often").ok().err()).isEmpty();
    vhost.run("pause orders").ok();
    vhost.eventually(DOCTOR, run -> assertThat(notes(run.ok())).containsExactly("paused orders"));
  }

  @Test
  void aProvisionedUserHasTheControls() {
    String uri = vhost.addUser("");
    vhost.provision(
        "--up-to 1s --precision 1s --recurring-job a --client shop --for-user " + vhost.name);
    ConsumerHandle job =
        vhost
            .client(
                builder ->
                    builder
                        .uri(uri)
                        .sharedWaitQueues("shop")
                        .provisionedUpTo(Duration.ofSeconds(1))
                        .precision(Duration.ofSeconds(1)))
            .recurring("a", RARELY, delivery -> handled.add("run"));
    vhost.environment.put("DELAYQ_URI", uri);

    vhost.run("pause orders").ok();
    awaitPaused(job);
    vhost.run("pause orders --job a").ok();
    vhost.run("trigger orders a").ok();
    vhost.run("resume orders").ok();
    assertThat(handled).isEmpty();
    vhost.run("resume orders --job a").ok();
    awaitHandled("run");

    job.close();
    vhost.send("DELETE", "queues/~/orders.paused%2Fall", "");
    assertThat(vhost.run("pause orders").exits(5).err()).contains("'delayq definitions'");
    vhost.environment.put("DELAYQ_URI", vhost.uri("guest:guest"));
    Run doctor = vhost.run(DOCTOR + " --observe 0s --provisioned-up-to 1s --precision 1s");
    assertThat(doctor.codes()).doesNotContain("missing-queue");
    assertThat(notes(doctor)).contains("missing-queue orders.paused/all");
  }

  @Test
  void aQueueThatNobodyHasConsumedCanBePausedButAMistypedJobCannot() {
    DelayQueue application = vhost.client(builder -> builder.singleWaitQueue("later"));
    List<String> before = vhost.everything();
    for (String line :
        List.of("pause orders --job x", "resume orders --job x", "trigger orders x")) {
      assertThat(vhost.run(line).exits(3).err()).contains("no recurring job \"x\"");
    }
    assertThat(vhost.run("trigger orders \033[2J").exits(2).err()).doesNotContain("\033");
    vhost.run("pause other").exits(3);
    vhost.run("resume orders").ok();
    assertThat(vhost.everything()).containsExactlyInAnyOrderElementsOf(before);

    assertThat(vhost.run("pause orders").ok().err()).contains("earlier releases");
    assertThat(application.admin().isPaused()).isTrue();
    application.close();
    vhost.run("delete orders --yes").ok();
    assertThat(vhost.everything()).isSubsetOf("later");
  }

  private static List<String> notes(Run doctor) {
    return doctor
        .json()
        .required("notes")
        .valueStream()
        .map(note -> note.path("code").asText() + " " + note.at("/subjects/0").asText())
        .toList();
  }

  private static void awaitPaused(ConsumerHandle consumer) {
    await()
        .atMost(VirtualHost.TIMEOUT)
        .until(() -> consumer.state() == ConsumerHandle.State.PAUSED);
  }

  private void awaitHandled(String text) {
    await()
        .atMost(VirtualHost.TIMEOUT)
        .untilAsserted(() -> assertThat(handled).containsExactly(text));
  }
}
