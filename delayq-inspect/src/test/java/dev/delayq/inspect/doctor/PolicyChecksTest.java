package dev.delayq.inspect.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.delayq.DelayQueue;
import dev.delayq.inspect.TestJson;
import dev.delayq.inspect.broker.ExpectedTopology;
import dev.delayq.inspect.broker.Role;
import dev.delayq.inspect.support.Json;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The keys that the test brokers do not accept, and the queues that their workloads lack. */
class PolicyChecksTest {
  @ParameterizedTest
  @CsvSource({
    "orders.paused/job/a,    message-ttl,        60000,   WARNING POLICY_SHORTENS_TTL",
    "orders.paused/all,      expires,            60000,   WARNING POLICY_EXPIRES_QUEUE",
    "orders.paused/all,      max-length,         99,      WARNING POLICY_LIMITS_LENGTH",
    "orders.paused/all,      max-length,         100,     ''",
    "orders.paused/all,      max-length-bytes,   1,       ''",
    "orders.paused/all,      delivery-limit,     5,       WARNING POLICY_LIMITS_DELIVERIES",
    "orders.paused/all,      delayed-retry-type, \"all\", WARNING POLICY_DELAYS_REQUEUES",
    "orders.packs/all,       message-ttl,        10000,   ERROR POLICY_SHORTENS_TTL",
    "orders.packs/all,       expires,            60000,   ERROR POLICY_EXPIRES_QUEUE",
    "orders.packs/all,       max-length,         1000,    WARNING POLICY_LIMITS_LENGTH",
    "orders.packs/all,       delivery-limit,     5,       WARNING POLICY_LIMITS_DELIVERIES",
    "orders.groups/0/orders, message-ttl,        60000,   WARNING POLICY_SHORTENS_TTL",
    "orders.groups/0/orders, message-ttl,        300000,  ''",
    "orders.groups/0/orders, expires,            60000,   ERROR POLICY_EXPIRES_QUEUE",
    "orders.groups/0/orders, max-length,         1000,    WARNING POLICY_LIMITS_LENGTH",
    "orders.groups/0/orders, delivery-limit,     5,       WARNING POLICY_LIMITS_DELIVERIES",
    "orders.groups/0/orders, overflow,     \"drop-head\", ERROR AT_MOST_ONCE"
  })
  void judgesMarkersPacksAndPartitions(String name, String key, String value, String found) {
    ExpectedTopology expected = ExpectedTopology.of(DelayQueue.builder().name("orders").packing());
    ObjectNode queue = Json.object().put("name", name).put("type", "quorum");
    queue.set("arguments", Json.of(expected.queues().getOrDefault(name, Map.of())));
    queue.putObject("effective_policy_definition").set(key, TestJson.parse(value));
    Map<String, QueueInfo> queues =
        Map.of(name, new QueueInfo(expected.roleOf(name), queue, Json.object()));
    ActualTopology actual =
        new ActualTopology(queues, Map.of(), Map.of(), Map.of(), Set.of(), Map.of());
    Findings findings = new Findings();

    new PolicyChecks(expected, actual, false, findings).check();

    assertThat(
            findings.sorted().stream()
                .map(each -> each.severity() + " " + each.code())
                .collect(Collectors.joining(";")))
        .isEqualTo(found);
  }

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
        TestJson.parse(
            "{\"name\":\"orders.parked\",\"effective_policy_definition\":" + definition + "}");
    ActualTopology actual =
        new ActualTopology(
            Map.of("orders.parked", new QueueInfo(Role.PARKED, queue, Json.object())),
            Map.of(),
            Map.of("orders.in", Json.object()),
            Map.of("orders.in", TestJson.parse("{\"definition\":" + definition + "}")),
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
