package dev.delayq.internal.rabbit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.delayq.Health;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** An error that nothing catches shows in health. */
class ClientThreadsTest {
  private final ClientThreads threads = new ClientThreads("orders");

  @AfterEach
  void close() {
    threads.close(Duration.ofMinutes(1));
  }

  @Test
  void aThreadThatDiesIsNamed() throws InterruptedException {
    threads.start("publisher", ClientThreadsTest::fail).join();

    assertBrokenBy("delayq-orders-publisher");
  }

  @Test
  void aTimedStepThatFailsIsNamedAndTheOthersGoOn() {
    AtomicInteger ticks = new AtomicInteger();
    threads.everyTick(ClientThreadsTest::fail);
    threads.everyTick(ticks::incrementAndGet);

    await().until(() -> ticks.get() > 2);

    assertBrokenBy("delayq-orders-timer");
  }

  private void assertBrokenBy(String thread) {
    assertThat(threads.problems())
        .map(Health.Problem::kind)
        .containsExactly(Health.Kind.THREAD_DIED);
    assertThat(threads.problems().get(0).description()).contains(thread, "StackOverflowError");
  }

  private static void fail() {
    throw new StackOverflowError("thrown by the test");
  }
}
