package dev.delayq.inspect.broker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.delayq.inspect.support.Json;
import org.junit.jupiter.api.Test;

class UnackedCountTest {
  @Test
  void theLastCountOfAQueueThatIsDownIsUnknown() {
    assertThat(
            UnackedCount.of(
                    Json.object().put("state", "minority").put("messages_unacknowledged", 0))
                .messages())
        .isNull();
  }

  @Test
  void onlyAStandardPortSaysWhereTheApiIs() {
    assertThat(new BrokerAddress("amqp://host").hasStandardPort()).isTrue();
    assertThat(new BrokerAddress("amqps://host:5671").hasStandardPort()).isTrue();
    assertThat(new BrokerAddress("amqp://host:5673").hasStandardPort()).isFalse();
  }
}
