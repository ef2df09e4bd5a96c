package dev.delayq.cli.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.delayq.DelayQueue;
import dev.delayq.cli.Run;
import dev.delayq.cli.broker.ExpectedTopology;
import dev.delayq.cli.broker.Role;
import dev.delayq.cli.console.Json;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The keys that the test brokers do not accept: those of RabbitMQ 4.3 and of federation. */
class PolicyChecksTest {
  @ParameterizedTest
  @CsvSource({
    "delayed-retry-type,      all,      POLICY_DELAYS_REQUEUES orders.parked",
    "delayed-retry-type,      disabled, ''",
    "federation-upstream,     east,     POLICY_CHANGES_ROUTING orders.parked;POLICY_CHANGES_ROUTING"
        + " orders.in",
    "federation-upstream-set, all,      POLICY_CHANGES_ROUTING orders.parked;POLICY_CHANGES_ROUTING"
        + " orders.in"
  })
  void namesWhatItActsOn(String key, String value, String expected) {
    String definition = "{\"" + key + "\":\"" + value + "\"}";
    JsonNode queue =
        Run.parse(
            "{\"name\":\"orders.parked\",\"effective_policy_definition\":" + definition + "}");
    ActualTopology actual =
        new ActualTopology(
            Map.of("orders.parked", new QueueInfo(Role.PARKED, queue, Json.object())),
            Map.of(),
            Map.of("orders.in", Json.object()),
            Map.of("orders.in", Run.parse("{\"definition\":" + definition + "}")),
            Set.of(),
            Map.of());
    Findings findings = new Findings();

    new PolicyChecks(
            ExpectedTopology.of(DelayQueue.builder().name("orders")), actual, false, findings)
        .check();

    List<String> found =
        findings.sorted().stream().map(each -> each.code() + " " + each.subjects().get(0)).toList();
    assertThat(String.join(";", found)).isEqualTo(expected);
  }
}
