package dev.delayq.inspect.broker;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class RecordedLayoutTest {
  @Test
  void aNameFromTheBrokerStaysOneWordInAShell() {
    assertThat(new RecordedLayout("-it's $(x)", null, "later").flags())
        .isEqualTo("--target-queue='-it'\\''s $(x)' --single-wait-queue later");
  }
}
