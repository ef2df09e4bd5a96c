package dev.delayq.cli.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.delayq.DelayQueue;
import dev.delayq.Message;
import dev.delayq.cli.BrokerTestBase;
import dev.delayq.cli.terminal.Json;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("slow")
class DoctorIT extends BrokerTestBase {
  private static final String DOCTOR = "doctor orders --json --observe 3s";
  private static final String SMALL = "--up-to 2s --precision 1s";

  @Test
  void isQuietOnAHealthyBroker() {
    DelayQueue application = healthy();
    application.schedule(Message.of("a").withKey("k"), Duration.ofSeconds(3_690));
    application.schedule("b", Duration.ofDays(3_000));
    vhost.policy(
        "policies",
        "harmless",
        "{'dead-letter-strategy':'at-most-once','dead-letter-exchange':'other','overflow':'reject-publish'}");
    quiet();
    assertThat(vhost.run("doctor orders").ok().out()).hasLineCount(1).contains("no problems found");
  }

  @Test
  void isQuietBehindTheShieldButNotUnderAnOperatorPolicy() {
    vhost.provision(SMALL);
    vhost.client(builder -> builder.provisionedUpTo(Duration.ofSeconds(2))).consume(delivery -> {});
    vhost.policy(
        "policies",
        "catch-all",
        "{'message-ttl':100,'expires':3600000,'overflow':'drop-head','max-length':5}");
    quiet();
    vhost.run(DOCTOR + " --provisioned-up-to 2s --precision 1s").ok();
    assertThat(
            vhost
                .run(DOCTOR + " --provisioned-up-to 3s --precision 1s")
                .exits(11)
                .finding("missing-queue")
                .path("subjects"))
        .isEqualTo(Json.of(List.of("orders.wait.3s")));

    vhost.policy("operator-policies", "limits", "{'message-ttl':1500}");
    JsonNode finding =
        finds(
            "policy-shortens-ttl",
            "orders.wait.2s",
            "Operator policy \"limits\"",
            "set_operator_policy");
    assertThat(finding.path("subjects").toString()).doesNotContain("orders.wait.1s");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "policies|{'message-ttl':60000}|policy-shortens-ttl|orders.wait.1h",
        "policies|{'expires':3600000}|policy-expires-queue|orders.wait.1h",
        "policies|{'overflow':'drop-head'}|at-most-once|orders.wait.1h",
        "policies|{'max-length':1000}|policy-limits-length|orders.wait.1h",
        "policies|{'delivery-limit':5}|policy-limits-deliveries|orders.parked",
        "operator-policies|{'expires':3600000}|policy-expires-queue|orders.wait.1h",
        "operator-policies|{'max-length-bytes':1000000}|policy-limits-length|orders.wait.1h"
      })
  void namesAHarmfulPolicy(String kind, String definition, String code, String queue) {
    healthy();
    vhost.policy(kind, "catch-all", definition);
    finds(
        code,
        queue,
        kind.equals("policies") ? "Policy \"catch-all\"" : "Operator policy \"catch-all\"",
        "narrow its pattern");
    vhost.send("DELETE", kind + "/~/catch-all", "");
    quiet();
  }

  @Test
  void namesAPolicyThatShortensTheKeyStream() {
    healthy().cancel("k");
    vhost.policy("policies", "streams", "{'max-age':'1M'}");
    finds("policy-shortens-ttl", "orders.keys", "then parked", "max-age");
  }

  @Test
  void namesAMissingBindingAndTheMessagesThatItHolds() {
    vhost.provision(SMALL);
    DelayQueue application =
        vhost.client(builder -> builder.provisionedUpTo(Duration.ofSeconds(2)));
    application.consume(delivery -> {});
    vhost.unbind("orders.after.1s", "orders");
    finds(
        "missing-binding", "orders.after.1s -> orders", "binding is missing", "import_definitions");

    application.schedule("a", Duration.ofSeconds(1));
    assertThat(
            finds("messages-held", "orders.wait.1s", "holds 1 message", "Do not delete")
                .path("refusedBy"))
        .containsExactly(Json.of("orders.after.1s -> orders"));
    vhost.provision(SMALL);
    quiet();
  }

  @Test
  void namesMissingAndAlteredParts() {
    vhost.provision(SMALL);
    vhost.unbind("orders.in", "orders.parked");
    vhost.send("DELETE", "exchanges/~/orders.after.1h", "");
    vhost.send("DELETE", "queues/~/orders", "");
    vhost.send(
        "PUT", "queues/~/orders.wait.5m", "{'durable':true,'arguments':{'x-message-ttl':300}}");
    finds("missing-exchange", "orders.after.1h", "exchange is missing", "definitions");
    finds("missing-queue", "orders", "queue is missing", "--target-queue");
    assertThat(vhost.run(DOCTOR + " --provisioned-up-to 1s --precision 1s").out())
        .contains("orders.in -> orders.parked");
    // Shields can be imported alone, so they do not show that the clients are provisioned.
    assertThat(vhost.run(DOCTOR).out()).doesNotContain("orders.in -> orders.parked");
    finds("wrong-arguments", "orders.wait.5m", "x-message-ttl", "drain");
  }

  @Test
  void judgesASingleWaitQueueByItsArgumentsAndItsPolicy() {
    vhost.send("PUT", "queues/~/later", "{'durable':true}");
    vhost.client(builder -> builder.singleWaitQueue("later")).consume(delivery -> {});
    String doctor = DOCTOR + " --single-wait-queue later";
    vhost.eventually(doctor, run -> assertThat(run.codes()).containsExactly("wrong-arguments"));
    vhost.send(
        "PUT",
        "policies/~/wait",
        "{'pattern':'^later$','definition':{'dead-letter-exchange':'','dead-letter-routing-key':'orders','message-ttl':60000}}");
    vhost.eventually(
        doctor, run -> assertThat(run.exits(10).codes()).containsExactly("at-most-once"));
    vhost.eventually(doctor + " --queue-ttl 1h", run -> run.finding("policy-shortens-ttl"));
  }

  @Test
  void noConsumerIsAWarningUntilMessagesAreDue() {
    DelayQueue application = vhost.client();
    vhost.eventually(
        DOCTOR, run -> assertThat(run.exits(10).codes()).containsExactly("no-consumer"));
    application.schedule("a", Duration.ZERO);
    finds("no-consumer", "orders", "1 due message", "Start the application");
    assertThat(vhost.run("doctor orders").exits(11).out())
        .contains("ERROR no-consumer", "Remedy: Start");
  }

  @Test
  void saysWhatAUserWithoutTheMonitoringTagCannotCheck() {
    healthy();
    vhost.environment.put("DELAYQ_URI", vhost.addUser("management"));
    vhost.send("PUT", "permissions/~/~", "{'configure':'^$','write':'^$','read':'^$'}");
    vhost.eventually(
        DOCTOR,
        run -> assertThat(run.ok().json().path("unchecked").toString()).contains("--min-replicas"));
    assertThat(vhost.run(DOCTOR + " --min-replicas 3").exits(10).codes())
        .containsOnly("too-few-replicas");
  }

  private DelayQueue healthy() {
    DelayQueue application = vhost.client();
    application.schedule("a", Duration.ofHours(1));
    application.consume(delivery -> {});
    return application;
  }

  private void quiet() {
    vhost.eventually(DOCTOR, run -> assertThat(run.ok().json().required("unchecked")).isEmpty());
  }

  private JsonNode finds(String code, String subject, String problem, String remedy) {
    List<JsonNode> found = new ArrayList<>();
    vhost.eventually(
        DOCTOR,
        run ->
            assertThat(run.json().required("findings"))
                .anySatisfy(
                    finding -> {
                      assertThat(finding.path("code").asText()).isEqualTo(code);
                      assertThat(finding.path("subjects")).contains(Json.of(subject));
                      assertThat(finding.path("problem").asText()).contains(problem);
                      assertThat(finding.path("remedy").asText()).contains(remedy);
                      assertThat(run.exit()).isIn(10, 11);
                      found.add(finding);
                    }));
    return found.get(0);
  }
}
