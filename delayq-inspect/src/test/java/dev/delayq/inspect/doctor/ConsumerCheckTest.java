package dev.delayq.inspect.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.delayq.inspect.doctor.Finding.Severity;
import dev.delayq.inspect.support.Json;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ConsumerCheckTest {
  @Test
  void anyProgressClearsAConsumer() {
    assertThat(severities(9, channel(5, 7), channel(5, 8))).as("an ack").isEmpty();
    assertThat(severities(9, channel(5, 7), channel(4, 7))).as("a reject").isEmpty();
    assertThat(severities(9, channel(5, 7), Map.of())).as("a close").isEmpty();
    assertThat(severities(9, channel(0, 7), channel(5, 7))).as("idle at first").isEmpty();
  }

  @Test
  void aStallIsAWarningOnceOtherMessagesWait() {
    assertThat(severities(0, channel(1, 7), channel(1, 7))).containsExactly(Severity.NOTE);
    assertThat(severities(1, channel(1, 7), channel(1, 7))).containsExactly(Severity.WARNING);
    assertThat(severities(0, channel(1, 7), channel(2, 7))).containsExactly(Severity.WARNING);
  }

  @Test
  void acksThatTheBrokerDoesNotCountAreNoStall() {
    ConsumerCheck check =
        new ConsumerCheck(Map.of("c", Json.object().put("messages_unacknowledged", 5)));
    assertThat(check.anySuspect()).isFalse();
    assertThat(check.acksUncounted()).isTrue();
  }

  private static List<Severity> severities(
      long ready, Map<String, JsonNode> first, Map<String, JsonNode> later) {
    ConsumerCheck check = new ConsumerCheck(first);
    check.observe(later);
    Findings findings = new Findings();
    check.report("orders", ready, false, Duration.ofSeconds(20), findings);
    return Stream.concat(findings.sorted().stream(), findings.notes().stream())
        .map(Finding::severity)
        .toList();
  }

  private static Map<String, JsonNode> channel(long unacked, long acks) {
    ObjectNode channel = Json.object().put("messages_unacknowledged", unacked);
    channel.putObject("message_stats").put("ack", acks);
    return Map.of("c", channel);
  }
}
