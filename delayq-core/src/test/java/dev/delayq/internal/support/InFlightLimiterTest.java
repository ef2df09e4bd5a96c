package dev.delayq.internal.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

/** Which calls have room, when one queue or many answer nothing. */
class InFlightLimiterTest {
  private static final long MIB = 1 << 20;

  private final InFlightLimiter.Room room = new InFlightLimiter.Room();
  private InFlightLimiter limiter = new InFlightLimiter(room);

  @Test
  void aQueueThatFillsTheLimitLeavesEachOtherAReserve() throws Exception {
    assertThat(fill("stuck", 1)).isEqualTo(10_000);
    assertThat(fill("other", 1)).isEqualTo(200);
    assertThat(fill("third", 1)).isEqualTo(200);

    limiter.release("other", 1);
    assertThat(fill("stuck", 1)).isZero();
    assertThat(fill("other", 1)).isOne();
  }

  @Test
  void bytesAreLimitedLikeCalls() throws Exception {
    assertThat(fill("stuck", MIB)).isEqualTo(64);
    assertThat(fill("other", MIB)).isEqualTo(16);
    assertThat(fill("one call larger than the reserve", 20 * MIB)).isOne();
  }

  @Test
  void allTheReservesTogetherEndAtTwiceTheLimit() throws Exception {
    int calls = 0;
    for (int queue = 0; queue < 100; queue++) {
      calls += fill("queue " + queue, 1);
    }

    assertThat(calls).isEqualTo(20_000);
    assertThat(limiter.acquireWithoutWaiting("another", 1)).isFalse();
  }

  @Test
  void aDelayQueueThatFillsAllItsReservesLeavesTheClientsOthersOne() throws Exception {
    int calls = 0;
    for (int queue = 0; queue < 100; queue++) {
      calls += fill("queue " + queue, 1);
    }

    limiter = new InFlightLimiter(room);
    assertThat(fill("queue 0", 1)).isEqualTo(200);
    for (int others = 0; others < 100; others++) {
      limiter = new InFlightLimiter(room);
      calls += fill("queue 0", 1);
    }

    assertThat(calls + 200).isEqualTo(30_000);
  }

  @Test
  void aCallbackMayPassTheLimit() throws Exception {
    fill("stuck", 1);

    assertThat(limiter.acquireWithoutWaiting("stuck", 1)).isTrue();
  }

  @Test
  void aCallThatWaitsGetsTheOnePlaceThatIsFreed() throws Exception {
    fill("stuck", 1);
    FutureTask<Boolean> call =
        new FutureTask<>(() -> limiter.acquire("stuck", 1, Deadline.after(Duration.ofMinutes(2))));
    Thread caller = new Thread(call);
    caller.start();
    await().until(() -> caller.getState() == Thread.State.TIMED_WAITING);

    limiter.release("stuck", 1);

    assertThat(call).succeedsWithin(Duration.ofMinutes(1)).isEqualTo(true);
  }

  private int fill(String queue, long bytes) throws InterruptedException {
    int calls = 0;
    while (limiter.acquire(queue, bytes, Deadline.after(Duration.ZERO))) {
      calls++;
    }
    return calls;
  }
}
