package dev.delayq.internal.layout;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.delayq.Message;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class DelayRuleTest {
  private static final long NOW = 1_000_000;
  private static final Message PLAIN = Message.of("");

  @Test
  void theLowerOfTheTwoApplies() {
    Random random = new Random(1);
    for (int i = 0; i < 1_000; i++) {
      long own = random.nextInt(20);
      long ttl = random.nextInt(20);
      List<Timing> ways =
          List.of(
              apply(PLAIN, Timing.after(ofMillis(own)), ofMillis(ttl), NOW),
              apply(PLAIN, Timing.at(Instant.ofEpochMilli(NOW + own), NOW), ofMillis(ttl), NOW),
              apply(PLAIN.withExpiration(Long.toString(own)), null, ofMillis(ttl), NOW),
              apply(PLAIN.withHeader("x-delay", own), null, ofMillis(ttl), NOW));
      assertThat(ways).allMatch(applied -> applied.delayAt(NOW) == Math.min(own, ttl));
    }
  }

  @Test
  void twoDelaysOrNoneAreRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> apply(PLAIN, null, null, NOW))
        .withMessageContaining("no delay");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> apply(PLAIN.withExpiration("5"), Timing.NOW, null, NOW))
        .withMessageContaining("the argument and Expiration \"5\"");
    assertThatIllegalArgumentException()
        .isThrownBy(
            () -> apply(PLAIN.withExpiration("5").withHeader("x-delay", 6), null, null, NOW))
        .withMessageContaining("x-delay 6");
  }

  @Test
  void aDelayHeaderThatIsOverYieldsToTheArgumentOnly() {
    Message received = PLAIN.withHeader("x-delay", -5_000);
    Timing later = Timing.after(ofMillis(7));
    assertThat(apply(received, later, null, NOW)).isEqualTo(later);
    assertThat(apply(received, null, ofMillis(9), NOW).delayAt(NOW)).isZero();
    // Beside the plugin's header, an Expiration was meant as a lifetime.
    assertThatIllegalArgumentException()
        .isThrownBy(() -> apply(received.withExpiration("5"), null, null, NOW))
        .withMessageContaining("withoutDelay");
    Message cleared = PLAIN.withHeader("x-delay", 6).withExpiration("5").withoutDelay();
    assertThat(apply(cleared, later, null, NOW)).isEqualTo(later);
  }

  @Test
  void anInstantShrinksWhileItQueuesAndADurationDoesNot() {
    Timing instant = Timing.at(Instant.ofEpochMilli(NOW + 500).plusNanos(1), NOW);
    assertThat(
            List.of(instant.delayAt(NOW), instant.delayAt(NOW + 200), instant.delayAt(NOW + 900)))
        .containsExactly(501L, 301L, 0L);
    assertThat(Timing.after(ofMillis(500)).delayAt(NOW + 200)).isEqualTo(500);
  }

  private static Timing apply(Message message, Timing argument, Duration queueTtl, long now) {
    return DelayRule.capped(DelayRule.own(message, argument), queueTtl, now);
  }
}
