package dev.delayq.internal.keys;

import static java.time.Duration.ofDays;
import static org.assertj.core.api.Assertions.assertThat;

import dev.delayq.Pending;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.KeyRecord.Event;
import dev.delayq.internal.format.KeyRecord.Token;
import dev.delayq.internal.keys.KeyDirectory.Turn;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class KeyDirectoryTest {
  private static final int HISTORIES = 2_000;

  private final KeyDirectory directory = new KeyDirectory();
  private long sequence;

  @Test
  void thePromisesHoldInEveryHistory() {
    int refusals = 0;
    for (int seed = 0; seed < HISTORIES; seed++) {
      DirectorySimulation world = new DirectorySimulation(seed, turn -> turn);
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

    assertThat(directory.list("a", 9, 20))
        .extracting(found -> found.key() + " " + found.state())
        .containsExactly("a-é DUE", "a DUE", "a-late WAITING", "a-old WAITING");
    assertThat(directory.list("", 2, 0)).extracting(Pending::key).containsExactly("b", "a-é");
    assertThat(directory.find("a-old", 0).orElseThrow())
        .matches(found -> found.id().isEmpty() && found.dueAt().isEmpty());
  }

  @Test
  void aPurgeSparesParkedMessagesAndCallsUnderWay() {
    schedule("waiting", 1);
    append(new KeyRecord.Status(Event.PARKED, schedule("parked", 1), 1, 1, "id"));
    Token underWay = append(new KeyRecord.Open("under way", 37));

    append(new KeyRecord.Purge());
    append(new KeyRecord.Commit(underWay));

    assertThat(directory.list("", 9, 0))
        .extracting(Pending::key)
        .containsExactly("parked", "under way");
  }

  @Test
  void aMessageThatIsTakenForLostIsNotInTheWayAndItsSuccessorIs() {
    Token lost = schedule("key", 1);
    Token first = append(new KeyRecord.Open("key", 37));
    assertThat(directory.turn(first, null)).isEqualTo(Turn.TAKEN);
    assertThat(directory.turn(first, lost)).isEqualTo(Turn.PUBLISH);
    append(new KeyRecord.Commit(first));

    assertThat(directory.turn(append(new KeyRecord.Open("key", 37)), lost)).isEqualTo(Turn.TAKEN);
  }

  @Test
  void aLateRecordOfARetryDoesNotUndoParkingAndAReplayDoes() {
    Token open = schedule("key", 1);
    append(new KeyRecord.Status(Event.PARKED, open, 1, 2, "id"));

    append(new KeyRecord.Status(Event.RETRIED, open, 1, 2, "id"));
    assertThat(directory.find("key", 5).map(Pending::state)).contains(Pending.State.PARKED);
    append(new KeyRecord.Status(Event.RETRIED, open, 1, 1, "id"));
    assertThat(directory.find("key", 5).map(Pending::state)).contains(Pending.State.DUE);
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
    assertThat(directory.size()).isEqualTo(2);

    directory.forgetExpired(ofDays(38).toMillis());

    assertThat(directory.size()).isZero();
    assertThat(directory.hasRead(orphan)).isFalse();
  }

  private Token schedule(String key, long due) {
    Token open = append(new KeyRecord.Open(key, 37));
    append(new KeyRecord.Status(Event.SCHEDULED, open, due, 1, "id"));
    append(new KeyRecord.Commit(open));
    return open;
  }

  private Token append(KeyRecord.Fact fact) {
    Token token = new Token("w", ++sequence);
    directory.apply(new KeyRecord(token, fact), 0);
    return token;
  }

  private static List<String> firstViolation(UnaryOperator<Turn> misreading) {
    return IntStream.range(0, HISTORIES)
        .mapToObj(seed -> new DirectorySimulation(seed, misreading).run())
        .filter(found -> !found.isEmpty())
        .findFirst()
        .orElse(List.of());
  }
}
