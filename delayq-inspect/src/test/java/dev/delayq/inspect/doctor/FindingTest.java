package dev.delayq.inspect.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class FindingTest {
  /** Scripts match on the codes in the JSON, which are made from these names. */
  @Test
  void everyReleasedCodeIsKept() {
    assertThat(Stream.of(Finding.Code.values()).map(Enum::name))
        .contains(
            "QUEUE_DOWN",
            "MISSING_EXCHANGE",
            "MISSING_QUEUE",
            "MISSING_BINDING",
            "WRONG_ARGUMENTS",
            "POLICY_SHORTENS_TTL",
            "POLICY_EXPIRES_QUEUE",
            "POLICY_CHANGES_OVERFLOW",
            "POLICY_LIMITS_LENGTH",
            "POLICY_LIMITS_DELIVERIES",
            "AT_MOST_ONCE",
            "MESSAGES_HELD",
            "NO_CONSUMER",
            "TOO_FEW_REPLICAS",
            "REPLICA_OFFLINE");
  }
}
