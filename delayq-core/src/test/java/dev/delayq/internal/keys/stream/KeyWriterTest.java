package dev.delayq.internal.keys.stream;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.KeyRecord.Token;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.layout.Topologies;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Failures;
import dev.delayq.internal.support.FakeTicker;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class KeyWriterTest {
  private final FakeTicker ticker = new FakeTicker();
  private final List<List<Long>> batches = new ArrayList<>();
  private final Deque<CompletableFuture<Long>> confirms = new ArrayDeque<>();
  private final KeyWriter writer = new KeyWriter(this::publish, Topologies.of("orders"), ticker);

  @Test
  void recordsWaitBehindTheUnconfirmedBatchAndAreResentInOrder() {
    List<CompletableFuture<Token>> appended = List.of(append(30), append(30), append(30));
    assertThat(batches).containsExactly(List.of(1L));

    confirms.remove().completeExceptionally(unconfirmed());
    ticker.advance(ofSeconds(1));
    writer.tick();
    confirms.remove().complete(0L);

    assertThat(batches).containsExactly(List.of(1L), List.of(1L, 2L, 3L));
    assertThat(appended).map(future -> future.getNow(null).sequence()).containsExactly(1L, 2L, 3L);
  }

  @Test
  void aRecordPastItsDeadlineIsNeverWrittenAgain() {
    CompletableFuture<Token> written = append(30);
    CompletableFuture<Token> queued = append(5);

    ticker.advance(ofSeconds(5));
    writer.tick();
    assertThat(written).isNotDone();
    assertThat(failure(queued).mayHaveBeenStored()).isFalse();
    ticker.advance(ofSeconds(25));
    confirms.remove().completeExceptionally(unconfirmed());

    assertThat(failure(written).mayHaveBeenStored()).isTrue();
    assertThat(batches).containsExactly(List.of(1L));
  }

  @Test
  void resendsBackOffUntilOneIsConfirmed() {
    CompletableFuture<Token> record = append(30);

    assertThat(Stream.generate(this::millisUntilResend).limit(7))
        .containsExactly(50, 100, 200, 400, 800, 1_000, 1_000);
    confirms.remove().complete(0L);
    assertThat(record).isCompleted();

    assertThat(append(30)).isNotDone();
    assertThat(millisUntilResend()).isEqualTo(50);
  }

  @Test
  void aRecordThatIsBackingOffEndsAtItsDeadlineOrOnClosing() {
    CompletableFuture<Token> late = append(5);
    confirms.remove().completeExceptionally(unconfirmed());
    ticker.advance(ofSeconds(5));
    writer.tick();
    assertThat(failure(late)).hasMessageContaining("no confirm");

    CompletableFuture<Token> open = append(30);
    confirms.remove().completeExceptionally(unconfirmed());
    writer.close();
    confirms.remove().completeExceptionally(Failures.closed());
    assertThat(failure(open).reason()).isEqualTo(Reason.CLOSED);
  }

  private int millisUntilResend() {
    confirms.remove().completeExceptionally(unconfirmed());
    int millis = 0;
    for (; confirms.isEmpty() && millis < 10_000; millis += 10) {
      ticker.advance(ofMillis(10));
      writer.tick();
    }
    return millis;
  }

  private CompletableFuture<Token> append(int timeoutSeconds) {
    return writer.append(new KeyRecord.Cancel("key"), ticker.in(ofSeconds(timeoutSeconds)));
  }

  private CompletableFuture<Long> publish(OutboundMessage message, Deadline unused) {
    batches.add(
        KeyRecord.decode(message.content().body()).stream()
            .map(record -> record.token().sequence())
            .toList());
    confirms.add(new CompletableFuture<>());
    return confirms.getLast();
  }

  private static DelayQueueException unconfirmed() {
    return new DelayQueueException(Reason.UNCONFIRMED, "no confirm", null, null, true);
  }

  private static DelayQueueException failure(CompletableFuture<?> future) {
    return (DelayQueueException) future.handle((result, failure) -> failure).getNow(null);
  }
}
