package dev.delayq.internal.rabbit.declare;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NativeDelayCheckTest {
  @ParameterizedTest
  @CsvSource({
    "RabbitMQ, 4.4.0, true",
    "RabbitMQ, 4.4.0-rc.1, true",
    "Tanzu RabbitMQ, 4.10.2, true",
    "RabbitMQ, 5.0.0, true",
    "RabbitMQ, 4.3.5, false",
    "RabbitMQ, 3.13.7, false",
    "RabbitMQ, '', false",
    "RabbitMQ, 99999999999.9, false",
    "LavinMQ, 4.4.0, false"
  })
  void onlyRabbitMq44OrLaterHasTheNativeDelay(String product, String version, boolean expected) {
    assertThat(NativeDelayCheck.hasNativeDelay(product, version)).isEqualTo(expected);
  }
}
