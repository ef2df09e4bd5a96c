package dev.delayq.internal.packing;

import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.AMQP.BasicProperties;
import dev.delayq.internal.format.InboundMessage;
import dev.delayq.internal.format.ResourceNames;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class OverstayTest {
  private static final ResourceNames NAMES = new ResourceNames("orders");
  private static final long START = 1_800_000_000_000L;

  private final Overstay overstay = new Overstay(NAMES);

  @Test
  void aPackThatHasJustArrivedHasNotOverstayed() {
    assertThat(overstay.of(pack(START, null, START + 900), at(950, 0)))
        .isEqualTo(new Overstay.Finding(0, false));
  }

  @Test
  void afterAnOutageThePackGoesRoundOnceAndThenCounts() {
    InboundMessage waiting = pack(START, null, START);
    assertThat(overstay.of(waiting, at(60_000, 0))).isEqualTo(new Overstay.Finding(0, true));

    InboundMessage back = pack(START, overstay.stepEnded(waiting).orElseThrow(), START + 60_100);

    assertThat(overstay.of(back, at(60_100, 0))).isEqualTo(new Overstay.Finding(59_000, false));
  }

  @Test
  void aClockThatIsAheadSendsAPackRoundOnceAndTakesNothingOff() {
    assertThat(overstay.of(pack(START, null, START), at(0, 3_600_000)))
        .isEqualTo(new Overstay.Finding(0, true));
    assertThat(overstay.of(pack(START, START + 1_000, START + 100), at(100, 3_600_000)))
        .isEqualTo(new Overstay.Finding(0, false));
  }

  @Test
  void aBacklogCountsByTheTimeThatEarlierPacksHaveTold() {
    var unused = overstay.of(pack(START, null, START), at(0, 0));

    assertThat(overstay.of(pack(START, null, START), at(5_000, 0)))
        .isEqualTo(new Overstay.Finding(3_995, false));
  }

  @Test
  void aNodeWhoseClockIsAheadTakesNothingOffThePacksOfAnother() {
    var unused = overstay.of(pack(START, null, START + 30_000), at(0, 0));

    assertThat(overstay.of(pack(START, null, START), at(0, 0)).millis()).isZero();
  }

  @Test
  void aBrokersClockThatWasAheadIsForgotten() {
    var unused = overstay.of(pack(START, null, START + 3_600_000), at(0, 0));

    assertThat(
            overstay.of(pack(START + 61_000, null, START + 61_000), at(61_000, 600_000)).millis())
        .isZero();
  }

  @Test
  void itIsNeverMoreThanTheTruthWhateverTheClientsClocksSay() {
    Random random = new Random(26);
    long now = 0;
    int counted = 0;
    for (int i = 0; i < 100_000; i++) {
      now += random.nextInt(random.nextInt(100) == 0 ? 1_000_000 : 50);
      long lastDeath = now - random.nextInt(random.nextBoolean() ? 20 : 5_000);
      long ended = random.nextBoolean() ? lastDeath : lastDeath - random.nextInt(100_000);
      Long noted = ended == lastDeath ? null : (START + ended) / 1_000 * 1_000 + 1_000;
      InboundMessage pack =
          pack(START + ended + random.nextInt(-99_999, 99_999), noted, START + lastDeath);
      // Its monotonic clock gains 500 parts in a million.
      Moment arrival = new Moment(START + now + random.nextInt(-99_999, 99_999), now * 1_000_500);

      long found = overstay.of(pack, arrival).millis();

      assertThat(found).isBetween(0L, now - ended);
      counted += found > 0 ? 1 : 0;
    }
    assertThat(counted).isGreaterThan(20_000);
  }

  private static Moment at(long sinceStart, long error) {
    return new Moment(START + sinceStart + error, sinceStart * 1_000_000);
  }

  @SuppressWarnings("JavaUtilDate") // AMQP timestamps are Dates.
  private static InboundMessage pack(long due, Long stepEnded, long death) {
    Map<String, Object> headers = new HashMap<>();
    headers.put("delayq-stamp", "3 orders " + due + " 1000");
    headers.put(
        "x-death",
        List.of(Map.of("queue", "orders.wait.1s", "time", new Date(death / 1_000 * 1_000))));
    if (stepEnded != null) {
      headers.put("delayq-step-ended", stepEnded);
    }
    return new InboundMessage(
        "", new BasicProperties.Builder().headers(headers).build(), new byte[0], false);
  }
}
