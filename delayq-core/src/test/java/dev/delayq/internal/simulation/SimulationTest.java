package dev.delayq.internal.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.layout.Timing;
import dev.delayq.internal.simulation.Simulation.Totals;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** See "The simulation" in this module's README. */
class SimulationTest {
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  @Timeout(value = 2, unit = TimeUnit.HOURS)
  void noRuleIsBroken(boolean packing) {
    long messages = Long.getLong("simulation.messages", 200_000) / 2;
    long first = Long.getLong("simulation.seed", 1);
    long next = first;
    Totals totals = Totals.NONE;
    while (totals.messages() < messages) {
      totals = totals.plus(new Simulation(next++, packing).run());
    }

    System.out.printf("Seeds %d to %d: %s%n", first, next - 1, totals);
    assertThat(totals.faults()).isGreaterThanOrEqualTo(messages / 10_000);
    assertThat(totals.packed() > messages / 10).isEqualTo(packing);
    assertThat(totals.mixed() > messages / 50).isEqualTo(packing);
  }

  @Test
  void aSeedDecidesTheWholeRun() {
    assertThat(new Simulation(7, true).run()).isEqualTo(new Simulation(7, true).run());
  }

  @Test
  void aDelayThatIsTenMillisecondsShortIsCaught() {
    UnaryOperator<OutboundMessage> shortens =
        message ->
            message.timing() instanceof Timing.After after && after.millis() > 10
                ? OutboundMessage.delayed(
                    message.content(),
                    message.headers(),
                    new Timing.After(after.millis() - 10),
                    message.layout(),
                    0)
                : message;

    assertThatThrownBy(() -> new Simulation(1, false, shortens).run())
        .hasMessageContaining(Rule.NO_MESSAGE_RUNS_EARLY.name());
  }
}
