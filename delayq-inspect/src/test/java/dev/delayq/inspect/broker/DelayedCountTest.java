package dev.delayq.inspect.broker;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.delayq.inspect.TestJson;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DelayedCountTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "true |{'orders':{'messages_delayed':2},'orders.wait.0s':{'messages_delayed':3}}|5",
        "false|{'orders':{'messages_delayed':2},'orders.wait.0s':{'messages_delayed':3}}|3",
        "false|{'orders.wait.0ms':{'messages_delayed':3}}|0",
        "true |{'orders':{'messages_dlx':7}}|0",
        "true |{'orders':{'type':'classic'}}|0",
        "true |{'orders':{'type':'quorum','messages_ready':0}}|",
        "true |{'orders':{'messages_delayed':2},'orders.wait.0s':{}}|",
        "true |{'orders':{'state':'minority','messages_delayed':2}}|"
      })
  void addsUpTheHoldersOrIsUnknown(boolean ownsTarget, String json, Long expected) {
    JsonNode queues = TestJson.parse(json.replace('\'', '"'));
    DelayedCount count =
        DelayedCount.of("orders", ownsTarget, queue -> Optional.ofNullable(queues.get(queue)));
    assertThat(count.messages()).isEqualTo(expected);
    assertThat(count.whyUnknown().isEmpty()).isEqualTo(expected != null);
  }

  @ParameterizedTest
  @CsvSource({
    "3.13.7, false",
    "4.3.9, false",
    "4.4.0-beta.1, true",
    "4.10.0, true",
    "5.0.0, true",
    "'', false"
  })
  void theNativeDelayCameWithFourFour(String version, boolean expected) {
    assertThat(BrokerVersion.hasNativeDelay(version)).isEqualTo(expected);
  }
}
