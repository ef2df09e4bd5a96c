package dev.delayq.console.internal.text;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DueTimeTest {
  private static final Instant NOW = Instant.parse("2030-01-01T00:00:00Z");

  @ParameterizedTest
  @CsvSource({
    "2030-07-01T09:00, Europe/Berlin, 2030-07-01T07:00:00Z",
    "' 2030-01-31 09:00:30 ', ' america/new york ', 2030-01-31T14:00:30Z",
    "2030-10-27T02:30, +01:00, 2030-10-27T01:30:00Z",
    "2030-01-31T09:00, utc, 2030-01-31T09:00:00Z"
  })
  void readsATimeInItsZone(String time, String zone, Instant due) {
    assertThat(DueTime.at(time, zone, NOW)).isEqualTo(due);
  }

  @ParameterizedTest
  @CsvSource({
    "2030-03-31T02:30, Europe/Berlin, the clocks skip it",
    "2030-10-27T02:30, Europe/Berlin, +02:00 or +01:00",
    "2030-02-30T09:00, UTC, that exist",
    "2029-12-31T23:00, UTC, 1 h ago",
    "2050-01-01T00:00, UTC, too far",
    "2030-01-31T09:00, IST, no zone",
    "2030-01-31T09:00, '', no zone"
  })
  void saysWhyATimeWillNotDo(String time, String zone, String why) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> DueTime.at(time, zone, NOW))
        .withMessageContaining(why);
  }

  @ParameterizedTest
  @CsvSource({
    "-1, hours, a number",
    "'1,5', hours, a number",
    "1, years, a number",
    "999999999, days, too far"
  })
  void saysWhyADelayWillNotDo(String amount, String unit, String why) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> DueTime.after(amount, unit, NOW))
        .withMessageContaining(why);
  }
}
