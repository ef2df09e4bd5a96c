package dev.delayq;

import static java.time.Duration.ofDays;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.zone.ZoneOffsetTransition;
import java.util.List;
import java.util.NavigableSet;
import java.util.Random;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RecurrenceTest {
  @ParameterizedTest
  @CsvSource({
    // An ordinary day, and an occurrence itself.
    "2030-01-10T02:29:59+01:00, 2030-01-10T02:30:00+01:00",
    "2030-01-10T02:30:00+01:00, 2030-01-11T02:30:00+01:00",
    // The skipped hour.
    "2030-03-30T02:30:00+01:00, 2030-03-31T03:30:00+02:00",
    "2030-03-31T03:30:00+02:00, 2030-04-01T02:30:00+02:00",
    // The repeated hour.
    "2030-10-26T02:30:00+02:00, 2030-10-27T02:30:00+02:00",
    "2030-10-27T02:30:00+02:00, 2030-10-28T02:30:00+01:00",
    "2030-10-27T02:10:00+01:00, 2030-10-28T02:30:00+01:00"
  })
  void aDailyJobOccursOnceOnEachDay(OffsetDateTime after, OffsetDateTime expected) {
    Recurrence nightly = Recurrence.dailyAt(LocalTime.of(2, 30), ZoneId.of("Europe/Berlin"));

    assertThat(nightly.next(after.toInstant())).isEqualTo(expected.toInstant());
  }

  @Test
  void instancesThatAskAtDifferentTimesAgree() {
    Random random = new Random(14);
    List<String> zones = ZoneId.getAvailableZoneIds().stream().sorted().toList();
    for (int i = 0; i < 20_000; i++) {
      ZoneId zone = ZoneId.of(zones.get(random.nextInt(zones.size())));
      Recurrence recurrence =
          random.nextBoolean()
              ? Recurrence.dailyAt(LocalTime.ofSecondOfDay(1_800L * random.nextInt(48)), zone)
              : Recurrence.every(Duration.ofMillis(random.nextLong(100, 90_000_000)));
      Instant after = Instant.ofEpochMilli(random.nextLong(1_800_000_000_000L, 1_900_000_000_000L));

      Instant next = recurrence.next(after);

      assertThat(next).isAfter(after).isBefore(after.plus(Duration.ofHours(27)));
      assertThat(recurrence.next(next.minusNanos(1))).isEqualTo(next);
      assertThat(recurrence.next(next)).isAfter(next);
    }
  }

  /** The expected instants are each local time's own, with no search. */
  @Test
  void cronFollowsTheSameRuleAroundEveryKindOfTransition() {
    Random random = new Random(22);
    List<String> zones =
        List.of(
            "Europe/Berlin",
            "Asia/Amman",
            "Australia/Lord_Howe",
            "Pacific/Apia",
            "America/Santiago",
            "Antarctica/Troll");
    for (int i = 0; i < 1_500; i++) {
      ZoneId zone = ZoneId.of(zones.get(random.nextInt(zones.size())));
      ZoneOffsetTransition change =
          zone.getRules()
              .nextTransition(
                  Instant.parse("2011-01-01T00:00:00Z").plus(ofDays(random.nextInt(1_500))));
      NavigableSet<LocalDateTime> times = new TreeSet<>();
      random
          .ints(1 + random.nextInt(30), -40, 40)
          .forEach(step -> times.add(change.getDateTimeBefore().plusMinutes(5L * step)));
      NavigableSet<Instant> expected = new TreeSet<>(List.of(Instant.MAX));
      times.forEach(time -> expected.add(ZonedDateTime.of(time, zone).toInstant()));
      Recurrence cron = Recurrence.cron("any", zone, expression -> times::higher);

      for (int step = -50; step < 50; step++) {
        Instant after = change.getInstant().plusSeconds(150L * step * (1 + i % 2));
        assertThat(cron.next(after))
            .as("after %s in %s", after, zone)
            .isEqualTo(expected.higher(after));
      }
    }
  }

  @Test
  void aPeriodCountsFrom1970AndHasLimits() {
    assertThat(Recurrence.every(Duration.ofMinutes(15)).next(Instant.parse("2030-01-01T10:07:00Z")))
        .isEqualTo("2030-01-01T10:15:00Z");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Recurrence.every(Duration.ofMillis(99)))
        .withMessageContainingAll("99 ms", "100 ms");
  }
}
