package dev.delayq.internal.keys;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.delayq.DropReason;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.handle.Verdict;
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
  private CompletableFuture<Verdict> answer = CompletableFuture.completedFuture(Verdict.Plain.RUN);
  private Optional<DropReason> known = Optional.of(DropReason.CANCELLED);

  @Test
  void onlyAStaleReadCostsARoundTrip() {
    assertThat(numbered(50).get()).isEmpty();
    assertThat(numbered(40).get()).isEqualTo(known);
    ticker.advance(ofSeconds(1));
    assertThat(numbered(80).get()).isEmpty();

    assertThat(verified).containsExactly(50L, 80L);
  }

  @Test
  void aMessageIsLookedUpWhenFirstAskedAndKeepsItsAnswer() {
    Supplier<Optional<DropReason>> first = numbered(1);
    assertThat(verified).isEmpty();

    assertThat(first.get()).isEmpty();
    assertThat(first.get()).isEmpty();
  }

  @Test
  void aStreamThatDoesNotAnswerIsWaitedForOnce() {
    answer = new CompletableFuture<>();

    assertThat(numbered(50).get()).isEqualTo(known);
    known = Optional.empty();
    assertThat(numbered(40).get()).isEmpty();

    assertThat(verified).containsExactly(50L);
    assertThat(answer).isCancelled();
  }

  private Supplier<Optional<DropReason>> numbered(long sequence) {
    return lookup.lazily(new KeyRecord.Claim("key", new KeyRecord.Token("writer", sequence), 0));
  }

  private final class FakeLog implements KeyLog {
    @Override
    public CompletableFuture<KeyRecord.Token> append(KeyRecord.Fact fact, Deadline deadline) {
      throw new AssertionError("a lookup appends nothing");
    }

    @Override
    public String writer() {
      return "writer";
    }

    @Override
    public <T> CompletableFuture<T> lookUp(Function<KeyTable, T> question) {
      throw new AssertionError("a lookup asks only for verdicts");
    }

    @Override
    public CompletableFuture<Verdict> verify(KeyRecord.Claim claim) {
      verified.add(claim.token().sequence());
      return answer;
    }

    @Override
    public Optional<KeyTable> table() {
      return Optional.empty();
    }

    @Override
    public Optional<DropReason> dropReason(KeyRecord.Claim claim) {
      return known;
    }
  }
}
