package dev.delayq.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.delayq.Recurrence;
import java.time.Instant;
import java.time.ZoneId;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CronUtilsTest {
  @ParameterizedTest
  @CsvSource({
    "0 0 2 * * *,   2030-01-01T00:59:59.999Z, 2030-01-01T01:00:00Z",
    "0 0 2 * * *,   2030-01-01T01:00:00Z,     2030-01-02T01:00:00Z",
    "0 0 2 * * *,   2030-01-01T01:00:00.001Z, 2030-01-02T01:00:00Z",
    "0 30 2 * * *,  2030-03-30T01:30:00Z,     2030-03-31T01:30:00Z",
    "0 30 2 * * *,  2030-10-27T00:30:00Z,     2030-10-28T01:30:00Z",
    "* * * * * *,   2030-01-01T01:00:00.500Z, 2030-01-01T01:00:01Z",
    "*/2 * * * * *, 2030-01-01T01:00:58.500Z, 2030-01-01T01:01:00Z"
  })
  void theNextOccurrenceIsLaterAndAWholeSecond(String cron, Instant after, Instant next) {
    assertThat(Recurrence.cron(cron, ZoneId.of("Europe/Berlin"), CronUtils::parse).next(after))
        .isEqualTo(next);
  }
}
