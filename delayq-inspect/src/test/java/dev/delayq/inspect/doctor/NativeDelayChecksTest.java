package dev.delayq.inspect.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.delayq.DelayQueue;
import dev.delayq.inspect.TestJson;
import dev.delayq.inspect.broker.ExpectedTopology;
import dev.delayq.inspect.support.Json;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NativeDelayChecksTest {
  private static final ExpectedTopology EXPECTED =
      ExpectedTopology.of(DelayQueue.builder().name("orders"));

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "orders.wait.0s|0|{}|4.2.0|true",
        "orders|1|{}|4.4.0|true",
        "orders|0|{}|4.4.0|false",
        "orders|1|{}|4.3.0|false",
        "orders|1|{'delayed-retry-type':'all'}|4.4.0|false"
      })
  void isKnownByTheHoldingQueueOrByDelayedMessages(
      String queue, int delayed, String policy, String version, boolean inUse) {
    assertThat(new NativeDelayChecks(EXPECTED, only(queue, delayed, policy)).isInUse(() -> version))
        .isEqualTo(inUse);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "orders|{'message-ttl':5}|WARNING POLICY_SHORTENS_TTL|ERROR POLICY_SHORTENS_TTL",
        "orders|{'max-length':5}|WARNING POLICY_LIMITS_LENGTH|ERROR POLICY_LIMITS_LENGTH",
        "orders|{'max-length-bytes':5}|WARNING POLICY_LIMITS_LENGTH|ERROR POLICY_LIMITS_LENGTH",
        "orders|{'expires':5}|ERROR POLICY_EXPIRES_QUEUE|ERROR POLICY_EXPIRES_QUEUE",
        "orders|{'overflow':'drop-head'}|ERROR AT_MOST_ONCE|ERROR AT_MOST_ONCE",
        "orders.wait.0s|{'max-length':5}|WARNING POLICY_LIMITS_LENGTH|ERROR POLICY_LIMITS_LENGTH",
        "orders.wait.0s|{'expires':5}|ERROR POLICY_EXPIRES_QUEUE|ERROR POLICY_EXPIRES_QUEUE",
        "orders.wait.0s|{'overflow':'drop-head'}|ERROR AT_MOST_ONCE|ERROR AT_MOST_ONCE",
        "orders.wait.0s|{'message-ttl':5,'delivery-limit':1}|\"\"|\"\"",
        "orders.wait.1s|{'max-length':5}|WARNING POLICY_LIMITS_LENGTH|WARNING POLICY_LIMITS_LENGTH"
      })
  void aPolicyThatHurtsDelayedMessagesIsAnError(
      String queue, String policy, String without, String with) {
    assertThat(policyFindings(only(queue, 0, policy), false)).isEqualTo(without);
    assertThat(policyFindings(only(queue, 0, policy), true)).isEqualTo(with);
  }

  @Test
  void delayedMessagesFillTheQueueThatRefuses() {
    QueueInfo holder =
        new QueueInfo(
            EXPECTED.roles().get("orders.wait.1s"),
            json("{'arguments':{'x-dead-letter-routing-key':'orders'}}"),
            json("{}"));
    NextHops hops =
        new NextHops(EXPECTED, only("orders", 5, "{'max-length':5}"), true, Set.of(), List.of());
    assertThat(hops.refusals(holder, any -> false).get("orders")).contains("is full (5 messages");
  }

  @Test
  void namesEachOldNodeAndSaysIfOneIsUnknown() {
    Findings findings = new Findings();
    Map<String, JsonNode> nodes =
        Map.of(
            "a", json("{'rabbitmq_version':'4.4.0'}"),
            "b", json("{'rabbitmq_version':'4.3.1'}"),
            "c", json("{'applications':[{'name':'rabbit','version':'3.13.7'}]}"),
            "d", json("{}"));
    assertThat(NativeDelayChecks.checkNodes(nodes, "4.4.0", findings)).isPresent();
    assertThat(findings.sorted()).flatMap(Finding::subjects).containsExactly("b", "c");
  }

  @Test
  void withoutTheListOfNodesItJudgesTheOneThatAnswers() {
    Findings findings = new Findings();
    assertThat(NativeDelayChecks.checkNodes(Map.of(), "4.2.0", findings)).isPresent();
    assertThat(findings.sorted()).map(Finding::code).containsExactly(Finding.Code.NODE_TOO_OLD);
  }

  private static String policyFindings(ActualTopology actual, boolean nativeDelay) {
    Findings findings = new Findings();
    new PolicyChecks(EXPECTED, actual, nativeDelay, findings).check();
    return String.join(
        ";", findings.sorted().stream().map(each -> each.severity() + " " + each.code()).toList());
  }

  private static ActualTopology only(String queue, int delayed, String policy) {
    JsonNode metadata =
        Json.of(
            Map.of(
                "name",
                queue,
                "type",
                "quorum",
                "arguments",
                EXPECTED.queues().get(queue),
                "effective_policy_definition",
                json(policy)));
    JsonNode statistics = json("{'messages_delayed':" + delayed + "}");
    return new ActualTopology(
        Map.of(queue, new QueueInfo(EXPECTED.roles().get(queue), metadata, statistics)),
        Map.of(),
        Map.of(),
        Map.of(),
        Set.of(),
        Map.of());
  }

  private static JsonNode json(String text) {
    return TestJson.parse(text.replace('\'', '"'));
  }
}
