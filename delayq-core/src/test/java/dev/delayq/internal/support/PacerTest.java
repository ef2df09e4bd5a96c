package dev.delayq.internal.support;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class PacerTest {
  @Test
  void noPeriodHasMoreStartsThanPermitsAndTheRateIsNearlyReached() {
    Random random = new Random(16);
    for (int run = 0; run < 300; run++) {
      int permits = 1 + random.nextInt(random.nextBoolean() ? 5 : 500);
      long period = ofMillis(500 + random.nextInt(100_000)).toNanos();
      int size = random.nextBoolean() ? 1 : 1 + random.nextInt(200);
      Pace pace = new Pace(size, Duration.ZERO, new Pace.Rate(permits, Duration.ofNanos(period)));
      // The clock overflows on the way.
      long origin = Long.MAX_VALUE - period;
      Pacer pacer = new Pacer(pace, origin);
      List<Long> starts = new ArrayList<>();
      for (long now = 0; now < 10 * period; ) {
        int batch = pacer.batchSize(origin + now);
        assertThat(batch).isBetween((pace.largestBatch() + 1) / 2, size);
        pacer.started(batch, origin + now);
        starts.addAll(Collections.nCopies(batch, now));
        // A timer is a little late.
        now += pacer.untilBatch(size, origin, origin + now) + random.nextInt(1_000_000);
      }

      for (int i = permits; i < starts.size(); i++) {
        assertThat(starts.get(i) - starts.get(i - permits)).isGreaterThanOrEqualTo(period);
      }
      assertThat(starts.size())
          .as("%s", pace)
          .isGreaterThanOrEqualTo(9 * (permits - pace.largestBatch() / 2));
    }
  }

  @Test
  void startsAreSpreadAlsoAfterAQuietTime() {
    Pacer pacer = new Pacer(new Pace(1, Duration.ZERO, new Pace.Rate(60, ofMinutes(1))), 0);
    long later = ofMinutes(10).toNanos();

    pacer.started(1, later);

    assertThat(Duration.ofNanos(pacer.untilBatch(1, later, later))).isEqualTo(ofMillis(950));
  }

  @Test
  void aBatchStartsWhenItIsFullOrItsFirstMessageHasWaited() {
    Pacer pacer = new Pacer(new Pace(10, Duration.ofNanos(100), null), 0);

    assertThat(pacer.untilBatch(9, 20, 50)).isEqualTo(70);
    assertThat(pacer.untilBatch(10, 20, 50)).isZero();
    assertThat(pacer.untilBatch(1, 20, 500)).isZero();
  }
}
