package dev.delayq.internal.handle;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EarlyGuardTest {
  @Test
  void aClockThatIsSevenSecondsFastIsTakenForAnEarlyArrival() {
    assertThat(EarlyGuard.of(7_000, 3_000, 5_000, false)).isEqualTo(EarlyGuard.PUT_BACK);
  }

  @ParameterizedTest
  @CsvSource({
    "-1, false, RUN",
    "5000, false, RUN",
    "5001, false, PUT_BACK",
    "25000, false, PUT_BACK",
    "25001, false, RUN_AS_CLOCKS_DIFFER",
    "1, true, PUT_BACK",
    "0, true, RUN"
  })
  void theGuardPutsBackWhatIsClearlyEarly(long remainder, boolean wasPutBack, EarlyGuard expected) {
    assertThat(EarlyGuard.of(remainder, 20_000, 5_000, wasPutBack)).isEqualTo(expected);
  }
}
