package dev.delayq.internal.keys.stream;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.delayq.DropReason;
import dev.delayq.Health;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.KeyRecord.Token;
import dev.delayq.internal.handle.Verdict;
import dev.delayq.internal.keys.KeyTable;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How much a reader reads, when it writes a snapshot, and what it does when it cannot. */
class KeyStreamReaderTest {
  private static final Verdict CANCELLED = new Verdict.Drop(DropReason.CANCELLED);

  private final FakeStream stream = new FakeStream(new Random(1));
  private final FakeStream.Client producer = stream.connect();
  private final KeyStreamReader reader = newReader();

  @Test
  void aStartReadsWhatIsPendingAndNotTheHistory() {
    Token cancelled = openAndCancel();
    List<Token> pending = IntStream.range(0, 100).mapToObj(i -> schedule("pending " + i)).toList();
    for (int i = 0; i < 10_000; i++) {
      producer.write(new KeyRecord.Done(schedule("gone " + i)));
      follow(reader, 4);
    }
    stream.delivered = 0;

    KeyStreamReader fresh = newReader();

    assertThat(verdict(fresh, cancelled)).isEqualTo(CANCELLED);
    assertThat(pending).allMatch(open -> verdict(fresh, open) == Verdict.Plain.RUN);
    assertThat(stream.delivered).isLessThan(1_000);
    assertThat(stream.snapshots).isBetween(90, 140);
  }

  @ParameterizedTest
  @ValueSource(ints = {8, 37})
  void aKeyOutlivesItsRecordsByYears(int daysKept) {
    Token live = producer.write(new KeyRecord.Open("live", 3_687));
    producer.write(new KeyRecord.Commit(live));
    Token cancelled = producer.write(new KeyRecord.Open("key", 3_687));
    producer.write(new KeyRecord.Cancel("key"));
    Deque<Long> endOfEachDay = new ArrayDeque<>();
    for (int day = 0; day < 3_650; day++) {
      follow(reader, 8);
      endOfEachDay.add(stream.end());
      stream.ticker.advance(ofDays(1));
      if (endOfEachDay.size() >= daysKept) {
        stream.loseHead(endOfEachDay.remove());
      }
    }

    assertThat(verdict(newReader(), live)).isEqualTo(Verdict.Plain.RUN);
    assertThat(verdict(newReader(), cancelled)).isEqualTo(CANCELLED);
    assertThat(stream.snapshots).isBetween(3_650 / 5, 3_650 / 3);
  }

  @Test
  void aClientThatOnlyLooksWritesNoSnapshotAndOfSeveralConsumersOneDoes() {
    assertThat(verdict(reader, schedule("key"))).isEqualTo(Verdict.Plain.RUN);
    reader.step();
    assertThat(stream.snapshots).isZero();

    List<KeyStreamReader> consumers = List.of(reader, newReader(), newReader());
    for (int i = 0; i < 3_000; i++) {
      producer.write(new KeyRecord.Mark());
      consumers.forEach(each -> follow(each, 3));
    }

    assertThat(stream.snapshots).isBetween(30, 40);
  }

  @Test
  void aSnapshotThatLacksAPartIsPassedOverForTheOneBefore() {
    Token live = schedule("live");
    follow(reader, 10);
    SnapshotId first = stream.finishedSnapshots().get(0);
    IntStream.range(0, 100).forEach(i -> schedule("more " + i));
    stream.ticker.advance(ofDays(5));
    follow(reader, 300);
    stream.batches.replaceAll(
        batch ->
            SnapshotId.Part.parse(batch.body()).filter(part -> part.number() == 1).isPresent()
                ? new KeyStream.Batch(batch.offset(), new byte[0], null)
                : batch);
    assertThat(stream.finishedSnapshots().get(0)).isNotEqualTo(first);

    KeyStreamReader fresh = newReader();

    assertThat(verdict(fresh, live)).isEqualTo(Verdict.Plain.RUN);
    assertThat(fresh.table().map(KeyTable::size)).contains(101);
  }

  @Test
  void aSnapshotThatCannotBeWrittenIsAProblemUntilOneIs() {
    stream.refusesSnapshots = true;
    follow(reader, 5);
    assertThat(reader.problem().orElseThrow().description()).contains("no snapshot", "too large");

    stream.refusesSnapshots = false;
    follow(reader, 70);

    assertThat(reader.problem()).isEmpty();
    assertThat(stream.snapshots).isOne();
  }

  @Test
  void whileTheStreamIsOutOfReachAMessageWaitsAndTriesBackOff() {
    stream.isUnreachable = true;
    CompletableFuture<Verdict> answer = ask(reader, openAndCancel());

    assertThat(Stream.generate(reader::step).limit(7).map(Duration::toMillis))
        .containsExactly(250L, 500L, 1_000L, 2_000L, 4_000L, 5_000L, 5_000L);
    assertThat(answer).isNotDone();
    assertThat(reader.problem().orElseThrow().description())
        .contains("orders.keys", "no route to it");
    stream.isUnreachable = false;
    assertThat(reader.step()).isZero();
    assertThat(answer).isCompletedWithValue(CANCELLED);
    assertThat(reader.problem()).isEmpty();
  }

  @Test
  void aMarkThatFailsEndsTheTryHoweverBusyTheStreamIs() {
    Token open = schedule("key");
    assertThat(verdict(reader, open)).isEqualTo(Verdict.Plain.RUN);
    Stream.generate(KeyRecord.Mark::new).limit(1_000).forEach(producer::write);
    stream.losesMarks = true;
    stream.delivered = 0;

    CompletableFuture<Verdict> answer = ask(reader, open);

    assertThat(reader.step()).isPositive();
    assertThat(stream.delivered).isZero();
    stream.losesMarks = false;
    reader.step();
    assertThat(answer).isCompletedWithValue(Verdict.Plain.RUN);
  }

  @Test
  void afterALostConnectionItResumesAndMissesNothing() {
    Stream.generate(KeyRecord.Mark::new).limit(100).forEach(producer::write);
    Token open = schedule("key");
    assertThat(verdict(reader, open)).isEqualTo(Verdict.Plain.RUN);

    stream.endSubscriptions();
    producer.write(new KeyRecord.Cancel("key"));
    stream.delivered = 0;

    assertThat(verdict(reader, open)).isEqualTo(CANCELLED);
    assertThat(stream.delivered).isLessThan(15);
  }

  @Test
  void aTruncatedStreamIsReadAfreshEvenIfItsLastBatchWasResent() {
    Token open = schedule("key");
    producer.write(new KeyRecord.Mark());
    assertThat(verdict(reader, open)).isEqualTo(Verdict.Plain.RUN);

    stream.endSubscriptions();
    KeyRecord cancel = new KeyRecord(new Token("other", 1), new KeyRecord.Cancel("key"));
    stream.batches.set(2, new KeyStream.Batch(2, KeyRecord.encode(List.of(cancel)), null));

    assertThat(verdict(reader, open)).isEqualTo(CANCELLED);
    assertThat(reader.problem()).isEmpty();
  }

  @Test
  void aReaderGivesBackTheCancelsThatItReadAndTheStreamLost() {
    Token open = schedule("key");
    long before = stream.end();
    producer.write(new KeyRecord.Cancel("key"));
    producer.write(new KeyRecord.Cancel("delayq-job:j"));
    assertThat(verdict(reader, open)).isEqualTo(CANCELLED);

    stream.loseTail(before);

    assertThat(verdict(reader, open)).isEqualTo(CANCELLED);
    assertThat(verdict(newReader(), open)).isEqualTo(CANCELLED);
    assertThat(reader.table().orElseThrow().isCancelledJob("delayq-job:j")).isTrue();
    assertThat(reader.loss()).isEmpty();
  }

  @Test
  void aReaderThatRetentionOvertakesDoesNotRunWhatItMissedTheCancelOf() {
    Token open = schedule("key");
    assertThat(verdict(reader, open)).isEqualTo(Verdict.Plain.RUN);

    producer.write(new KeyRecord.Cancel("key"));
    Stream.generate(KeyRecord.Mark::new).limit(30).forEach(producer::write);
    stream.loseHead(stream.end());

    assertThat(verdict(reader, open)).isEqualTo(Verdict.Plain.IN_DOUBT);
    assertThat(reader.loss().orElseThrow().description())
        .contains("orders.keys", "about 1 pending");
    stream.ticker.advance(ofDays(1));
    assertThat(reader.loss()).isEmpty();
  }

  @Test
  void aCatchUpIsAProblemOnceMessagesHaveWaitedTwoSeconds() {
    List<Optional<Health.Kind>> seen = new ArrayList<>();
    stream.whileSubscribing =
        () -> {
          stream.ticker.advance(ofSeconds(1));
          seen.add(reader.problem().map(Health.Problem::kind));
        };

    assertThat(verdict(reader, openAndCancel())).isEqualTo(CANCELLED);

    assertThat(seen).startsWith(Optional.empty(), Optional.of(Health.Kind.KEY_STREAM_CATCHING_UP));
    assertThat(reader.problem()).isEmpty();
  }

  @Test
  void tooManyKeysForTheHeapIsAnErrorThatSaysSo() {
    KeyStreamReader small = stream.reader(stream.connect(), Snapshots.Sizes.DEFAULT, 1 << 20);
    IntStream.range(0, 6_000).forEach(i -> schedule("key " + i));
    CompletableFuture<Verdict> ofAMessage = ask(small, openAndCancel());
    CompletableFuture<Integer> lookUp = small.ask(KeyTable::size);

    assertThat(small.step()).isEqualTo(ofMinutes(1));

    assertThat(ofAMessage).isNotDone();
    assertThatThrownBy(lookUp::join)
        .hasMessageContainingAll("pending keys of orders", "1 MB", "-Xmx");
    assertThat(small.ask(KeyTable::size)).isCompletedExceptionally();
    assertThat(small.problem().orElseThrow().description()).contains("-Xmx");
    assertThat(small.table()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(longs = {0, 1_900, -1_900, 3_500, -3_500, 86_400_000, -86_400_000, 999_999_999_999L})
  void theBrokersClockIsReadToASecondAndNeverAhead(long ahead) {
    stream.brokerClockAhead = ahead;
    BrokerClock clock = new BrokerClock(producer, "orders", stream.clock(), stream.ticker);

    long offset = clock.offset();
    int batches = stream.batches.size();

    assertThat(offset)
        .isBetween(
            Math.abs(ahead) < 2_000 ? 0 : ahead - 1_000, Math.abs(ahead) < 2_000 ? 0 : ahead);
    assertThat(clock.offset()).isEqualTo(offset);
    assertThat(stream.batches).hasSize(batches).hasSizeLessThan(50);
  }

  @Test
  void aBrokersClockThatHasBeenSetBackIsNotBelieved() {
    stream.brokerClockAhead = ofDays(1).toMillis();
    producer.write(new KeyRecord.Mark());
    stream.brokerClockAhead = 0;

    assertThat(new BrokerClock(producer, "orders", stream.clock(), stream.ticker).offset())
        .isZero();
  }

  private KeyStreamReader newReader() {
    return stream.reader(stream.connect(), new Snapshots.Sizes(100, 1_000), Long.MAX_VALUE);
  }

  private Token schedule(String key) {
    Token open = producer.write(new KeyRecord.Open(key, 37));
    producer.write(new KeyRecord.Commit(open));
    return open;
  }

  private Token openAndCancel() {
    Token open = schedule("key");
    producer.write(new KeyRecord.Cancel("key"));
    return open;
  }

  private static void follow(KeyStreamReader consumer, int steps) {
    consumer.keep();
    IntStream.range(0, steps).forEach(i -> consumer.step());
  }

  private static CompletableFuture<Verdict> ask(KeyStreamReader asked, Token open) {
    return asked.askPatiently(table -> table.verdict(new KeyRecord.Claim("key", open, 0)));
  }

  private static Verdict verdict(KeyStreamReader asked, Token open) {
    CompletableFuture<Verdict> answer = ask(asked, open);
    Stream.generate(asked::step).limit(2).takeWhile(pause -> !answer.isDone()).forEach(pause -> {});
    return answer.getNow(null);
  }
}
