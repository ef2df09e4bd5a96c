package dev.delayq.internal.keys.stream;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;

import dev.delayq.DropReason;
import dev.delayq.Health;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.KeyRecord.Token;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.layout.Topologies;
import dev.delayq.internal.layout.Topology;
import dev.delayq.internal.support.FakeTicker;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** From where the verifier reads a list of timed records, and what it does when it cannot. */
class KeyVerifierTest {
  private static final long NOW = ofDays(100).toMillis();

  private final FakeTicker ticker = new FakeTicker();
  private final List<Timed> stream = new ArrayList<>();
  private final List<Long> readsFrom = new ArrayList<>();
  private final Topology topology = Topologies.of("orders");
  private final KeyWriter writer =
      new KeyWriter((message, deadline) -> store(message), topology, ticker);
  private final KeyVerifier verifier =
      new KeyVerifier(
          (read, redeclare) -> subscribe(read),
          writer,
          topology.settings().names(),
          new FailingClock(),
          ticker);
  private long writtenAt = NOW;
  private boolean unreachable;
  private boolean outOfMemory;
  private boolean applying;
  private Runnable whileSubscribing = () -> {};
  private KeyStreamRead<?> subscribed;
  private int nextOffset;

  @Test
  void itReadsBackTwiceTheAgeAndHalfAnHourAndKeepsThatRead() {
    long anHourAgo = NOW - ofHours(1).toMillis();
    Token cancelled = openAndCancel(anHourAgo);

    assertThat(answer(cancelled, anHourAgo))
        .isCompletedWithValue(Optional.of(DropReason.CANCELLED));
    assertThat(answer(append(new KeyRecord.Open("key", 37)), NOW))
        .isCompletedWithValue(Optional.empty());
    assertThat(readsFrom).containsExactly(NOW - Duration.ofMinutes(150).toMillis());
  }

  @Test
  void aProducersFastClockMakesItReadFromTheStart() {
    Token cancelled = openAndCancel(NOW - ofDays(1).toMillis());

    assertThat(answer(cancelled, NOW)).isCompletedWithValue(Optional.of(DropReason.CANCELLED));
    assertThat(readsFrom).hasSize(2).endsWith(KeyStreamRead.FROM_THE_START);
  }

  @Test
  void whileTheStreamIsOutOfReachAMessageWaitsAndThatIsAProblem() {
    Token cancelled = openAndCancel(NOW);
    unreachable = true;
    CompletableFuture<Optional<DropReason>> answer = answer(cancelled, NOW);
    assertThat(answer).isNotDone();
    assertThat(verifier.problem().orElseThrow().description())
        .contains("orders.keys", "no route to it");

    unreachable = false;
    verifier.answerQueries();
    assertThat(answer).isCompletedWithValue(Optional.of(DropReason.CANCELLED));
    assertThat(verifier.problem()).isEmpty();
  }

  @Test
  void triesBackOffUntilOneWorks() {
    unreachable = true;
    CompletableFuture<?> answer = verifier.verify(claim(openAndCancel(NOW), NOW));

    assertThat(Stream.generate(verifier::answerQueries).limit(7).map(Duration::toMillis))
        .containsExactly(250L, 500L, 1_000L, 2_000L, 4_000L, 5_000L, 5_000L);
    unreachable = false;
    assertThat(verifier.answerQueries()).isZero();
    assertThat(answer).isCompleted();
  }

  @Test
  void afterALostConnectionItResumesAndMissesNothing() {
    Token before = openAndCancel(NOW);
    Stream.generate(KeyRecord.Mark::new).limit(20).forEach(this::append);
    Token during = append(new KeyRecord.Open("key", 37));
    assertThat(answer(during, NOW)).isCompletedWithValue(Optional.empty());

    loseConnection();
    append(new KeyRecord.Cancel("key"));
    unreachable = true;
    CompletableFuture<Optional<DropReason>> answer = answer(during, NOW);
    unreachable = false;
    verifier.answerQueries();

    assertThat(answer).isCompletedWithValue(Optional.of(DropReason.CANCELLED));
    assertThat(answer(before, NOW)).isCompletedWithValue(Optional.of(DropReason.CANCELLED));
    assertThat(readsFrom).hasSize(1);
  }

  @Test
  void aTruncatedStreamIsReadAfreshEvenIfItsLastBatchWasResent() {
    Token open = append(new KeyRecord.Open("key", 37));
    append(new KeyRecord.Mark());
    assertThat(answer(open, NOW)).isCompletedWithValue(Optional.empty());

    loseConnection();
    KeyRecord cancel = new KeyRecord(new Token("other", 1), new KeyRecord.Cancel("key"));
    stream.set(1, new Timed(NOW, KeyRecord.encode(List.of(cancel))));

    assertThat(answer(open, NOW)).isCompletedWithValue(Optional.of(DropReason.CANCELLED));
    assertThat(readsFrom).hasSize(2);
    assertThat(verifier.problem()).isEmpty();
  }

  @Test
  void aCatchUpIsAProblemOnceMessagesHaveWaitedTwoSeconds() {
    List<Optional<Health.Kind>> seen = new ArrayList<>();
    whileSubscribing =
        () -> {
          for (int second = 1; second <= 2; second++) {
            ticker.advance(Duration.ofSeconds(1));
            seen.add(verifier.problem().map(Health.Problem::kind));
          }
        };

    assertThat(answer(openAndCancel(NOW), NOW)).isCompleted();

    assertThat(seen)
        .containsExactly(Optional.empty(), Optional.of(Health.Kind.KEY_STREAM_CATCHING_UP));
    assertThat(verifier.problem()).isEmpty();
  }

  @Test
  void anErrorWhileApplyingRecordsHoldsMessagesAndSkipsNoCancel() {
    Token open = append(new KeyRecord.Open("key", 37));
    assertThat(answer(open, NOW)).isCompletedWithValue(Optional.empty());
    outOfMemory = true;
    append(new KeyRecord.Cancel("key"));

    CompletableFuture<Optional<DropReason>> answer = answer(open, NOW);
    verifier.answerQueries();
    assertThat(answer).isNotDone();
    assertThat(verifier.problem().orElseThrow().description()).contains("OutOfMemoryError");

    outOfMemory = false;
    verifier.answerQueries();
    assertThat(answer).isCompletedWithValue(Optional.of(DropReason.CANCELLED));
    assertThat(verifier.problem()).isEmpty();
  }

  @Test
  void anErrorWhileNoMessageWaitsIsAProblemUntilAReadWorks() {
    assertThat(answer(openAndCancel(NOW), NOW)).isCompleted();
    outOfMemory = true;
    append(new KeyRecord.Mark());

    verifier.answerQueries();
    verifier.answerQueries();
    assertThat(verifier.problem()).isPresent();

    outOfMemory = false;
    verifier.answerQueries();
    assertThat(verifier.problem()).isEmpty();
  }

  private static KeyRecord.Claim claim(Token open, long openedAt) {
    return new KeyRecord.Claim("key", open, openedAt);
  }

  private Token openAndCancel(long at) {
    writtenAt = at;
    Token open = append(new KeyRecord.Open("key", 37));
    append(new KeyRecord.Cancel("key"));
    writtenAt = NOW;
    return open;
  }

  private Token append(KeyRecord.Fact fact) {
    return writer.append(fact, ticker.in(ofHours(1))).join();
  }

  private CompletableFuture<Optional<DropReason>> answer(Token open, long openedAt) {
    CompletableFuture<Optional<DropReason>> answer = verifier.verify(claim(open, openedAt));
    verifier.answerQueries();
    return answer;
  }

  private CompletableFuture<Long> store(OutboundMessage message) {
    stream.add(new Timed(writtenAt, message.content().body()));
    deliver();
    return CompletableFuture.completedFuture(writtenAt);
  }

  private Runnable subscribe(KeyStreamRead<?> read) throws IOException {
    whileSubscribing.run();
    if (unreachable) {
      throw new IOException("no route to it");
    }
    if (read.offset().isEmpty()) {
      readsFrom.add(read.from());
    }
    subscribed = read;
    nextOffset = (int) read.offset().orElse(0);
    deliver();
    return () -> subscribed = null;
  }

  private void deliver() {
    for (; subscribed != null && nextOffset < stream.size(); nextOffset++) {
      Timed batch = stream.get(nextOffset);
      if (batch.at >= subscribed.from()) {
        applying = true;
        subscribed.take(nextOffset, batch.body);
        applying = false;
      }
    }
  }

  private void loseConnection() {
    subscribed.end();
    subscribed = null;
  }

  private static final class Timed {
    final long at;
    final byte[] body;

    Timed(long at, byte[] body) {
      this.at = at;
      this.body = body;
    }
  }

  /** Stands still. A read asks for the time as it applies a batch, so it can fail there. */
  private final class FailingClock extends Clock {
    @Override
    public Instant instant() {
      if (applying && outOfMemory) {
        throw new OutOfMemoryError("made by the test");
      }
      return Instant.ofEpochMilli(NOW);
    }

    @Override
    public ZoneId getZone() {
      return ZoneOffset.UTC;
    }

    @Override
    public Clock withZone(ZoneId zone) {
      return this;
    }
  }
}
