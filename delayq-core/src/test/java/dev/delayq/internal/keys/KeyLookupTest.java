package dev.delayq.internal.keys;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.delayq.DropReason;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.FakeTicker;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class KeyLookupTest {
  private final FakeTicker ticker = new FakeTicker();
  private final List<Long> verified = new ArrayList<>();
  private final KeyLookup lookup = new KeyLookup(FakeLog::new, "q.keys", ofMillis(1), ticker);
  private CompletableFuture<Optional<DropReason>> answer =
      CompletableFuture.completedFuture(Optional.empty());
  private Optional<DropReason> known = Optional.of(DropReason.CANCELLED);

  @Test
  void onlyAnOlderMessageOrAStaleReadCostsARoundTrip() {
    assertThat(openedAt(50).get()).isEmpty();
    for (long time : List.of(50L, 60L, 40L, 45L)) {
      var unused = openedAt(time).get();
    }
    assertThat(openedAt(70).get()).isEqualTo(known);
    ticker.advance(ofSeconds(1));
    assertThat(openedAt(80).get()).isEmpty();

    assertThat(verified).containsExactly(50L, 40L, 80L);
  }

  @Test
  void aMessageIsLookedUpWhenFirstAskedAndKeepsItsAnswer() {
    Supplier<Optional<DropReason>> first = openedAt(1);
    assertThat(verified).isEmpty();

    assertThat(first.get()).isEmpty();
    assertThat(first.get()).isEmpty();
  }

  @Test
  void aStreamThatDoesNotAnswerIsWaitedForOnce() {
    answer = new CompletableFuture<>();

    assertThat(openedAt(50).get()).isEqualTo(known);
    known = Optional.empty();
    assertThat(openedAt(40).get()).isEmpty();

    assertThat(verified).containsExactly(50L);
    assertThat(answer).isCancelled();
  }

  private Supplier<Optional<DropReason>> openedAt(long time) {
    return lookup.lazily(new KeyRecord.Claim("key", new KeyRecord.Token("writer", time), time));
  }

  private final class FakeLog implements KeyLog {
    @Override
    public CompletableFuture<KeyRecord.Token> append(KeyRecord.Fact fact, Deadline deadline) {
      throw new AssertionError("a lookup appends nothing");
    }

    @Override
    public <T> CompletableFuture<T> lookUp(Function<KeyDirectory, T> question) {
      throw new AssertionError("a lookup reads no directory");
    }

    @Override
    public CompletableFuture<Optional<DropReason>> verify(KeyRecord.Claim claim) {
      verified.add(claim.openedAt());
      return answer;
    }

    @Override
    public Optional<DropReason> dropReason(KeyRecord.Claim claim) {
      return known;
    }
  }
}
