package dev.delayq.internal.keys;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofDays;
import static org.assertj.core.api.Assertions.assertThat;

import dev.delayq.DropReason;
import dev.delayq.Pending;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.KeyRecord.Event;
import dev.delayq.internal.format.KeyRecord.Token;
import dev.delayq.internal.handle.Verdict;
import dev.delayq.internal.keys.KeyTable.Turn;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class KeyTableTest {
  private static final int HISTORIES = 2_000;

  private final KeyTable table = new KeyTable();
  private long sequence;

  @Test
  void thePromisesHoldInEveryHistory() {
    int refusals = 0;
    for (int seed = 0; seed < HISTORIES; seed++) {
      TurnSimulation world = new TurnSimulation(seed, turn -> turn);
      assertThat(world.run()).as("seed " + seed).isEmpty();
      refusals += world.refusals();
    }
    assertThat(refusals).isGreaterThan(HISTORIES);
  }

  @Test
  void theModelCatchesARacerThatDoesNotWait() {
    assertThat(firstViolation(turn -> turn == Turn.WAIT ? Turn.PUBLISH : turn))
        .contains("replaced a pending message");
  }

  @Test
  void theModelCatchesARacerThatTrustsAnUncommittedOpen() {
    assertThat(firstViolation(turn -> turn == Turn.WAIT ? Turn.TAKEN : turn))
        .contains("returned empty with nothing pending");
  }

  @Test
  void listsByPrefixTheSoonestFirstAndUnknownTimesLast() {
    append(new KeyRecord.Commit(append(new KeyRecord.Open("a-old", 37))));
    schedule("a-late", 30);
    schedule("a-é", 10);
    schedule("a", 20);
    schedule("b", 1);
    append(new KeyRecord.Open("a-open", 37));

    assertThat(table.list("a", 9, 20))
        .extracting(found -> found.key() + " " + found.state())
        .containsExactly("a-é DUE", "a DUE", "a-late WAITING", "a-old WAITING");
    assertThat(table.list("", 2, 0)).extracting(Pending::key).containsExactly("b", "a-é");
    assertThat(table.find("a-old", 0).orElseThrow())
        .matches(found -> found.id().isEmpty() && found.dueAt().isEmpty());
  }

  @Test
  void aPurgeSparesParkedMessagesAndCallsUnderWay() {
    schedule("waiting", 1);
    append(new KeyRecord.Status(Event.PARKED, schedule("parked", 1), 1, 1, "id"));
    Token underWay = append(new KeyRecord.Open("under way", 37));

    append(KeyRecord.Purge.ALL);
    append(new KeyRecord.Commit(underWay));

    assertThat(table.list("", 9, 0))
        .extracting(Pending::key)
        .containsExactly("parked", "under way");
  }

  @Test
  void aMessageThatIsTakenForLostIsNotInTheWayAndItsSuccessorIs() {
    Token lost = schedule("key", 1);
    Token first = append(new KeyRecord.Open("key", 37));
    assertThat(table.turn(first, null)).isEqualTo(Turn.TAKEN);
    assertThat(table.turn(first, lost)).isEqualTo(Turn.PUBLISH);
    append(new KeyRecord.Commit(first));

    assertThat(table.turn(append(new KeyRecord.Open("key", 37)), lost)).isEqualTo(Turn.TAKEN);
  }

  @Test
  void aLateRecordOfARetryDoesNotUndoParkingAndAReplayDoes() {
    Token open = schedule("key", 1);
    append(new KeyRecord.Status(Event.PARKED, open, 1, 2, "id"));

    append(new KeyRecord.Status(Event.RETRIED, open, 1, 2, "id"));
    assertThat(table.find("key", 5).map(Pending::state)).contains(Pending.State.PARKED);
    append(new KeyRecord.Status(Event.RETRIED, open, 1, 1, "id"));
    assertThat(table.find("key", 5).map(Pending::state)).contains(Pending.State.DUE);
  }

  @Test
  void memoryFollowsThePendingKeys() {
    Token orphan = append(new KeyRecord.Open("orphan", 37));
    for (int i = 0; i < 100_000; i++) {
      append(new KeyRecord.Done(schedule("handled " + i, 1)));
      schedule("replaced", 1);
      schedule("cancelled " + i, 1);
      append(new KeyRecord.Cancel("cancelled " + i));
    }
    assertThat(table.size()).isEqualTo(2);

    table.forgetExpired(ofDays(38).toMillis());

    assertThat(table.keys("")).containsExactly("replaced");
    assertThat(verdict("orphan", orphan)).isEqualTo(Verdict.Plain.IN_DOUBT);
  }

  @Test
  void aMessageThatEndedLongAgoIsStillDropped() {
    Token cancelled = schedule("cancelled", 1);
    append(new KeyRecord.Cancel("cancelled"));
    Token replaced = schedule("busy", 1);
    Token last = replaced;
    for (int i = 0; i < 150_000; i++) {
      append(new KeyRecord.Done(last));
      last = schedule("busy", 1);
    }
    table.forgetExpired(ofDays(36).toMillis());

    assertThat(verdict("cancelled", cancelled).dropReason()).contains(DropReason.CANCELLED);
    assertThat(verdict("busy", replaced).dropReason()).contains(DropReason.REPLACED);
    assertThat(verdict("busy", last)).isEqualTo(Verdict.Plain.RUN);
  }

  @Test
  void aWriterIsRememberedUntilWellAfterItsLastMessageIsDueAndAMessageForLonger() {
    Token live = schedule("live", ofDays(3_000).toMillis());
    Token retried = schedule("retried", 1);
    append(new KeyRecord.Status(Event.RETRIED, retried, ofDays(3_000).toMillis(), 2, "id"));
    append(new KeyRecord.Cancel("retried"));

    KeyTable later = copyOf(table);
    later.forgetExpired(ofDays(3_036).toMillis());
    assertThat(later.verdict(claim("retried", retried)).dropReason()).isPresent();
    later.forgetExpired(ofDays(3_038).toMillis());
    assertThat(later.verdict(claim("retried", retried))).isEqualTo(Verdict.Plain.IN_DOUBT);
    assertThat(later.verdict(claim("live", live))).isEqualTo(Verdict.Plain.RUN);
    later.forgetExpired(ofDays(3_401).toMillis());
    assertThat(later.verdict(claim("live", live))).isEqualTo(Verdict.Plain.IN_DOUBT);
    assertThat(later.size()).isZero();
  }

  @Test
  void aNumberThatWasNeverSeenIsInDoubtUntilItsReplayAndCanStillBeCancelled() {
    Token newer = schedule("key", 1);
    Token lost = new Token("w", ++sequence);
    append(new KeyRecord.Mark());
    assertThat(verdict("key", lost)).isEqualTo(Verdict.Plain.IN_DOUBT);

    append(new KeyRecord.Doubted(lost, 1, 1, "id", "key"));
    assertThat(verdict("key", lost)).as("a second copy").isEqualTo(Verdict.Plain.IN_DOUBT);
    assertThat(table.doubted()).isOne();
    append(new KeyRecord.Status(Event.RETRIED, lost, 1, 1, "id"));
    assertThat(List.of(verdict("key", lost), verdict("key", newer)))
        .containsOnly(Verdict.Plain.RUN);
    assertThat(table.doubted()).isZero();

    append(new KeyRecord.Cancel("key"));
    append(new KeyRecord.Doubted(lost, 1, 1, "id", "key"));
    assertThat(copyOf(table).verdict(claim("key", lost)).dropReason())
        .contains(DropReason.CANCELLED);
  }

  @Test
  void aCallThatMayHaveBegunBeforeAMessageInDoubtDoesNotReplaceIt() {
    Token underWay = append(new KeyRecord.Open("key", 37));
    Token lost = new Token("w", ++sequence);
    append(new KeyRecord.Doubted(lost, 1, 1, "id", "key"));

    append(new KeyRecord.Commit(underWay));
    assertThat(verdict("key", lost)).isEqualTo(Verdict.Plain.IN_DOUBT);
    schedule("key", 1);
    assertThat(verdict("key", lost).dropReason()).contains(DropReason.REPLACED);
  }

  @Test
  void aHandlersOwnScheduleSparesItsMessageAndAnyOtherDoesNot() {
    Token handled = schedule("key", 1);
    Token follower = handled;
    for (int i = 0; i < 2; i++) {
      Token running = follower;
      follower = append(new KeyRecord.Open("key", 37));
      append(new KeyRecord.Follows(follower, running));
      append(new KeyRecord.Commit(follower));
    }
    assertThat(verdict("key", handled)).isEqualTo(Verdict.Plain.RUN);
    assertThat(table.find("key", 0).map(Found::token)).contains(follower);

    schedule("key", 1);

    assertThat(verdict("key", handled).dropReason()).contains(DropReason.REPLACED);
    assertThat(table.size()).isOne();
  }

  @Test
  void instancesThatGiveTheSameRuleAtOnceLeaveTheScheduleWhereItIs() {
    List<Token> opens = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      opens.add(append(new KeyRecord.Open("key", 37)));
      append(new KeyRecord.Repeats(opens.get(i), 10 + i, "every - PT1S", "message" + i));
    }

    Stream.of(0, 2, 1).forEach(i -> append(new KeyRecord.Commit(opens.get(i))));

    assertThat(table.repetition(opens.get(0)))
        .contains(new Repetition("every - PT1S", "message2", 10, true, 0));
    assertThat(table.size()).isOne();
  }

  @Test
  void aSnapshotIsOfOneMomentWhateverComesWhileItIsWritten() {
    for (int seed = 0; seed < 300; seed++) {
      Random random = new Random(seed);
      List<KeyRecord> records = new RandomRecords(random).take(200);
      KeyTable writer = new KeyTable();
      records.subList(0, 100).forEach(record -> writer.apply(record, 0));
      List<String> atThatMoment = linesOf(writer);
      Snapshot.Loader loader = new Snapshot.Loader();
      try (Snapshot snapshot = writer.snapshot()) {
        for (KeyRecord record : records.subList(100, 200)) {
          writer.apply(record, 0);
          assertThat(snapshot.next(random.nextInt(2)).lines()).allMatch(loader::take);
        }
        assertThat(snapshot.next(Integer.MAX_VALUE).lines()).allMatch(loader::take);
      }
      KeyTable reader = loader.table();

      assertThat(linesOf(reader)).as("seed " + seed).isEqualTo(atThatMoment);
      records.subList(100, 200).forEach(record -> reader.apply(record, 0));
      assertThat(linesOf(reader)).as("seed " + seed).isEqualTo(linesOf(writer));
      assertThat(reader.bytes()).isEqualTo(writer.bytes());
      assertThat(reader.list("", 99, 0)).isEqualTo(writer.list("", 99, 0));
    }
  }

  @Test
  void aSnapshotKeepsItsFormat() {
    schedule("a b", 5);
    append(new KeyRecord.Repeats(new Token("w", 1), 5, "every - PT1S", "QQ=="));
    append(new KeyRecord.Lock("a b"));
    append(new KeyRecord.Cancel("delayq-job:j"));

    try (Snapshot snapshot = table.snapshot()) {
      assertThat(snapshot.next(9_999).lines())
          .containsExactly(
              "writer w 6 3196800000",
              "seen 1 6",
              "lock w:5 a+b",
              "cancelled delayq-job%3Aj",
              "key 0 1 a+b STORED 0 5 1 id",
              "repeats every+-+PT1S QQ== 5 true 0");
    }
    assertThat(
            List.of("", "other 1", "seen 1 2", "key 0 1 k STORED 0 5 1 id", "repeats a b 1 true 0"))
        .noneMatch(new Snapshot.Loader()::take);
  }

  @Test
  void recordsSurviveEncodingAndDamageIsSkipped() {
    List<KeyRecord> batch =
        new RandomRecords(new Random(1))
            .take(2_000).stream().filter(record -> record.token().writer().equals("w0")).toList();

    assertThat(batch.stream().map(record -> record.fact().getClass()).distinct())
        .hasSameSizeAs(KeyRecord.Fact.class.getPermittedSubclasses());
    assertThat(KeyRecord.decode(KeyRecord.encode(batch))).isEqualTo(batch);
    assertThat(
            KeyRecord.decode(
                "delayq-keys 1 w\n\nx\n1\n2 open\n3 open x k\n4 done ?\n4 parked w:1 1 1 %\n5 mark\n"
                    .getBytes(UTF_8)))
        .containsExactly(new KeyRecord(new Token("w", 5), new KeyRecord.Mark()));
    assertThat(KeyRecord.decode("delayq-keys 2 w\n1 cancel k\n".getBytes(UTF_8))).isEmpty();
  }

  private static KeyTable copyOf(KeyTable original) {
    Snapshot.Loader loader = new Snapshot.Loader();
    try (Snapshot snapshot = original.snapshot()) {
      assertThat(snapshot.next(Integer.MAX_VALUE).lines()).allMatch(loader::take);
    }
    return loader.table();
  }

  private static List<String> linesOf(KeyTable original) {
    try (Snapshot snapshot = original.snapshot()) {
      return snapshot.next(Integer.MAX_VALUE).lines().sorted().toList();
    }
  }

  private static KeyRecord.Claim claim(String key, Token open) {
    return new KeyRecord.Claim(key, open, 0);
  }

  private Verdict verdict(String key, Token open) {
    return table.verdict(claim(key, open));
  }

  private Token schedule(String key, long due) {
    Token open = append(new KeyRecord.Open(key, 37));
    append(new KeyRecord.Status(Event.SCHEDULED, open, due, 1, "id"));
    append(new KeyRecord.Commit(open));
    return open;
  }

  private Token append(KeyRecord.Fact fact) {
    Token token = new Token("w", ++sequence);
    table.apply(new KeyRecord(token, fact), 0);
    return token;
  }

  private static List<String> firstViolation(UnaryOperator<Turn> misreading) {
    return IntStream.range(0, HISTORIES)
        .mapToObj(seed -> new TurnSimulation(seed, misreading).run())
        .filter(found -> !found.isEmpty())
        .findFirst()
        .orElse(List.of());
  }
}
