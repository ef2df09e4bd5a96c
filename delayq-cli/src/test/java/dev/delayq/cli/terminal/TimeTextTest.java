package dev.delayq.cli.terminal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TimeTextTest {

  @ParameterizedTest
  @ValueSource(
      strings = {
        "2030-01-03T21:00Z",
        " 2030-01-03t21:00:00z\r\n",
        "2030-01-03 21:00 UTC",
        "2030-01-03 22:00 Europe/Berlin",
        "2030-01-03 16:00 America/New_York",
        "2030-01-03T22:00:00,000000000+01:00",
        "2030-01-03 22:00:00.000000+01",
        "2030-01-04 02:30:00+05:30",
        "2030-01-03 13:00:00 -0800",
        "2030-01-03 22:00:00 +0100 CET",
        "2030-01-03T22:00+01:00[Europe/Berlin]",
        "Thu Jan  3 21:00:00 UTC 2030",
        "Thu Jan 03 22:00:00 GMT+01:00 2030",
        "Fri Jan  4 01:00:00 +04 2030",
        "Thu Jan  3 09:00:00 PM UTC 2030",
        "Thu 03 Jan 2030 09:00:00\u202fPM UTC",
        "Thu  3 Jan 21:00:00 GMT 2030",
        "Thu, 03 Jan 2030 21:00:00 +0000",
        "Thu Jan 03 21:00:00 2030 UTC",
        "Thu Jan 03 2030 22:00:00 GMT+0100 (Central European Standard Time)",
        "@1893704400"
      })
  void readsWhatOtherToolsPrint(String typed) {
    assertThat(TimeText.parse(typed)).isEqualTo(Instant.parse("2030-01-03T21:00:00Z"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          2030-02-30T09:00Z | does not exist: Invalid date
          2030-01-31T25:00Z | does not exist
          2030-01-31 13:00 PM UTC | does not exist
          Fri Jan 31 09:00:00 UTC 2030 | DayOfWeek
          2030-01-31 09:00:00.0 | no offset
          Thu Jan 31 09:00:00 2030 | no offset
          Thu Jan 31 09:00:00 CST 2030 | abbreviates
          2030-01-31 | no time of day
          01/02/2030 09:00 UTC | year-month-day
          Jan 31 09:00 UTC | with a year
          2030-01-31T09:00+25:00 | zone that does not exist
          2030-01-31 09:00 Europe/Atlantis | zone that does not exist
          2030-01-31 09:00Z tomorrow | at its end
          2030-03-31 02:30 Europe/Berlin | skip it
          2030-10-27 02:30 Europe/Berlin | +02:00 or +01:00
          1896080400 | @1896080400
          @1896080400000 | seconds since 1970
          tomorrow | not a date
          """)
  void refusesTheRestAndSaysWhy(String typed, String why) {
    assertThatThrownBy(() -> TimeText.parse(typed))
        .isInstanceOf(CliException.class)
        .hasMessageContaining(why);
  }

  @Test
  void readsBackWhatTheJdkWrites() {
    Random random = new Random(1);
    List<String> zones = ZoneId.getAvailableZoneIds().stream().sorted().toList();
    for (int i = 0; i < 2_000; i++) {
      Instant instant =
          Instant.ofEpochSecond(random.nextLong(1L << 30, 1L << 32), random.nextInt(1_000_000_000));
      ZonedDateTime time = instant.atZone(ZoneId.of(zones.get(random.nextInt(zones.size()))));
      assertThat(List.of(instant.toString(), time.toString(), time.toOffsetDateTime().toString()))
          .map(TimeText::parse)
          .containsOnly(instant);
      assertThat(TimeText.parse(DateTimeFormatter.RFC_1123_DATE_TIME.format(time)))
          .isEqualTo(time.withNano(0).toInstant());
    }
  }
}
