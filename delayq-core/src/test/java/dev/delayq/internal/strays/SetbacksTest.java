package dev.delayq.internal.strays;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.support.FakeTicker;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class SetbacksTest {
  private static final ResourceNames ORDERS = new ResourceNames("orders");

  private final FakeTicker ticker = new FakeTicker();
  private final Setbacks setbacks = new Setbacks(ofSeconds(30), ticker);

  @Test
  void aSlowTryAtTheWaitQueuesRestsAllThatNeedThemAndNoOthers() {
    setbacks.failed(Optional.of(new Leg(ORDERS, "orders", 1_000)), "no answer", ofSeconds(10));

    assertThat(setbacks.isResting(new Leg(ORDERS, "orders", 2_000))).isTrue();
    assertThat(setbacks.isResting(new Leg(ORDERS, "orders", 0))).isFalse();
    assertThat(setbacks.problems(ORDERS)).hasSize(1);
    assertThat(setbacks.problems(new ResourceNames("mails"))).isEmpty();
    ticker.advance(ofSeconds(100));
    assertThat(setbacks.isResting(new Leg(ORDERS, "orders", 2_000))).isFalse();
  }

  @Test
  void aDelayQueueStaysDeletedOnceTheGraceIsOverAndNotIfItCameBack() {
    assertThat(setbacks.staysDeleted(ORDERS, true)).isFalse();
    ticker.advance(ofSeconds(29));
    assertThat(setbacks.staysDeleted(ORDERS, true)).isFalse();
    ticker.advance(ofSeconds(60));
    assertThat(setbacks.staysDeleted(ORDERS, true)).isTrue();

    assertThat(setbacks.staysDeleted(ORDERS, false)).isFalse();
    assertThat(setbacks.staysDeleted(ORDERS, true)).isFalse();
  }
}
