package dev.delayq.inspect.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DelayTextTest {
  private static final long[] MILLIS = {604_800_000, 86_400_000, 3_600_000, 60_000, 1_000, 1};
  private static final String[][] SPELLINGS = {
    {"w", "week", "Weeks"}, {"d", "D", "day", "days"}, {"h", "H", "hr", "hours"},
    {"m", "min", "MINS", "minutes"}, {"s", "sec", "Seconds"}, {"ms", "millis", "milliseconds"}
  };

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "30m|PT30M", "1h30m|PT90M", "1H30M|PT90M", "90 s|PT90S", "1.5h|PT90M", "1,5 h|PT90M",
            ".5s|PT0.5S", "2 days|P2D",
        "PT30M|PT30M", "pt1.5h|PT90M", "P1DT12H|PT36H", "P2W|P14D", "PT1.500S|PT1.5S", "0s|PT0S",
            "0.1ms|PT0.001S", "0.250s|PT0.25S",
        "1 hour and 30 minutes|PT90M", "1d, 2h|PT26H", "'\u00a02\u00a0days\r\n'|P2D", "3650d|P3650D"
      })
  void readsWhatPeopleType(String typed, Duration meant) {
    assertThat(DelayText.parse(typed)).isEqualTo(meant);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          500\u00b5s | PT0.001S
          1500 \u03bcs | PT0.002S
          1s 1ns | PT1.001S
          00:30:00 | PT30M
          1 day 02:30:12.500 | PT26H30M12.5S
          2 days, 0:00:01 | PT48H1S
          """)
  void readsWhatOtherToolsPrint(String typed, Duration meant) {
    assertThat(DelayText.parse(typed)).isEqualTo(meant);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "30|do you mean 30ms, 30s, 30m",
        "0|no unit",
        "1.5|no unit",
        "1h30|no unit after 30",
        "1 500ms|no unit after 1",
        "1:30|ambiguous",
        "1:75:00|ambiguous",
        "2 mons|varies",
        "2030-01-31T09:00Z|--at",
        "500\ufffds|locale",
        "1M|months",
        "P1M|months",
        "P1Y|years",
        "2 months|varies",
        "1y|varies",
        "1,500ms|1500",
        "1.500s|ambiguous",
        "30m1h|largest first",
        "1m1m|once",
        "1h.30m|ambiguous",
        "-5m|negative",
        "PT-5M|ISO 8601",
        "PT|ISO 8601",
        "P1DT|ISO 8601",
        "3651d|3650 days",
        "99999999999999999999999w|3650 days",
        "5 parsecs|unknown unit",
        "1e3s|unknown unit",
        "''|not a delay",
        "soon|not a delay",
        "5m later|not a delay"
      })
  void refusesTheRestAndSaysWhy(String typed, String why) {
    assertThatThrownBy(() -> DelayText.parse(typed))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining(why);
  }

  @Test
  void readsBackWhatItAndTheJdkWrite() {
    Random random = new Random(1);
    for (int i = 0; i < 3_000; i++) {
      Duration delay =
          Duration.ofMillis(random.nextLong(DelayText.MAX_DELAY.toMillis()) >> random.nextInt(39));
      assertThat(DelayText.parse(DelayText.format(delay))).isEqualTo(delay);
      assertThat(DelayText.parse(delay.toString())).isEqualTo(delay);
    }
  }

  @Test
  void sumsTermsHoweverTheyAreSpelled() {
    Random random = new Random(2);
    for (int i = 0; i < 3_000; i++) {
      List<String> terms = new ArrayList<>();
      long millis = 0;
      for (int unit = 0; unit < MILLIS.length; unit++) {
        if (random.nextBoolean() || (unit == MILLIS.length - 1 && terms.isEmpty())) {
          int amount = random.nextInt(200);
          millis += amount * MILLIS[unit];
          terms.add(amount + pick(random, "", " ", "  ") + pick(random, SPELLINGS[unit]));
        }
      }
      String typed = String.join(pick(random, "", " ", ", ", " and "), terms);
      assertThat(DelayText.parse(typed)).as(typed).hasMillis(millis);
    }
  }

  @Test
  void noiseIsRefusedOrHasAUnitAndIsInRange() {
    Random random = new Random(3);
    for (int i = 0; i < 20_000; i++) {
      String typed =
          IntStream.range(0, random.nextInt(7))
              .mapToObj(
                  n ->
                      pick(
                          random, "0", "1", "999", ".", ",", " ", "-", ":", "%", "P", "T", "m", "M",
                          "s", "h", "d", "w", "e"))
              .collect(Collectors.joining());
      try {
        assertThat(DelayText.parse(typed)).as(typed).isBetween(Duration.ZERO, DelayText.MAX_DELAY);
        assertThat(typed).containsPattern("[mMshdw]");
      } catch (IllegalArgumentException refused) {
        assertThat(refused).hasMessageContaining(typed);
      }
    }
  }

  private static String pick(Random random, String... choices) {
    return choices[random.nextInt(choices.length)];
  }
}
