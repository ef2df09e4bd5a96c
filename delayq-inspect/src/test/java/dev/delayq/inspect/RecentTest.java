package dev.delayq.inspect;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class RecentTest {
  @Test
  void anAnswerThatIsFreshEnoughDoesNotWaitForTheNext() throws Exception {
    AtomicInteger calls = new AtomicInteger();
    CompletableFuture<String> asked = new CompletableFuture<>();
    CompletableFuture<String> next = new CompletableFuture<String>().orTimeout(30, SECONDS);
    Recent<String> recent =
        new Recent<>(
            () -> {
              if (calls.incrementAndGet() == 1) {
                return "first";
              }
              asked.complete("");
              return next.join();
            });
    assertThat(recent.get(Duration.ZERO)).isEqualTo("first");
    CompletableFuture<String> refresh =
        CompletableFuture.supplyAsync(() -> recent.get(Duration.ZERO));
    asked.get(30, SECONDS);

    assertThat(recent.get(Duration.ofHours(1))).isEqualTo("first");

    next.complete("second");
    assertThat(refresh.get(30, SECONDS)).isEqualTo("second");
  }
}
