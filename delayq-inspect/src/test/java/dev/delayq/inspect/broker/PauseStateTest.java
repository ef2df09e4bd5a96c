package dev.delayq.inspect.broker;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class PauseStateTest {
  @Test
  void aJobsPauseExplainsThatJobAlone() {
    PauseState state = new PauseState(false, List.of("often"));

    assertThat(state.stopsKey("delayq-job:often")).isTrue();
    assertThat(List.of("delayq-job:other", "often")).noneMatch(state::stopsKey);
  }
}
