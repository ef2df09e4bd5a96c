package dev.delayq;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** More bytes in the queue than the consumer's heap can hold. */
@Tag("slow")
class LargeBodiesIT {
  private static final int MESSAGES = 100;

  @RegisterExtension final Fixture test = new Fixture();

  @Test
  void eightConsumersShareASmallHeapThoughTheFirstMessagesAreSlow(@TempDir Path directory)
      throws Exception {
    // A node of its own, so that the load cannot take other tests down.
    test.use(test.closeAfter(Brokers.privateNode().start()).uri());
    DelayQueue queue = test.open();
    for (int i = 0; i < MESSAGES; i++) {
      queue.schedule(Message.of(new byte[4 << 20]), Duration.ZERO);
    }
    Path output = directory.resolve("output");

    Process process = ChildJvm.start(SlowAtFirst.class, output, List.of(test.uri(), test.name));
    test.closeAfter(process::destroyForcibly);

    assertThat(process.waitFor(3, MINUTES)).as(Files.readString(output)).isTrue();
    assertThat(process.exitValue()).as(Files.readString(output)).isZero();
    assertThat(Files.readString(output)).doesNotContain("OutOfMemoryError", "WARN", "ERROR");
    assertThat(test.depth(test.name)).isZero();
    assertThat(test.depth(test.name + ".parked")).isZero();
  }

  /** Ends once it has handled every message. */
  static final class SlowAtFirst {
    private SlowAtFirst() {}

    public static void main(String[] arguments) throws InterruptedException {
      Set<String> handled = ConcurrentHashMap.newKeySet();
      CountDownLatch left = new CountDownLatch(MESSAGES);
      try (DelayQueue queue = DelayQueue.builder().uri(arguments[0]).name(arguments[1]).build()) {
        Instant slowUntil = Instant.now().plusSeconds(8);
        for (int i = 0; i < 8; i++) {
          queue.consume(
              delivery -> {
                Eventually.passes(slowUntil);
                if (handled.add(delivery.id())) {
                  left.countDown();
                }
              });
        }
        left.await();
      }
    }
  }
}
