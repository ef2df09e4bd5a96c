package dev.delayq.internal.keys;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;

import dev.delayq.DropReason;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.KeyRecord.Token;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class KeyIndexTest {
  private static final int HISTORIES = 1_500;

  private final KeyIndex index = new KeyIndex();
  private long sequence;

  @Test
  void thePromisesHoldInEveryHistory() {
    int drops = 0;
    int dropsAfterFolding = 0;
    for (int seed = 0; seed < HISTORIES; seed++) {
      KeySimulation world = new KeySimulation(seed, records -> records);
      assertThat(world.run()).as("seed " + seed).isEmpty();
      drops += world.drops();
      dropsAfterFolding += world.dropsAfterFolding();
    }
    assertThat(drops).isGreaterThan(HISTORIES);
    assertThat(dropsAfterFolding).isGreaterThan(HISTORIES);
  }

  @Test
  void theModelCatchesAnOpenThatReplacesWithoutItsCommit() {
    assertThat(
            firstViolation(
                adding(
                    record -> record.fact() instanceof KeyRecord.Open,
                    record -> new KeyRecord.Commit(record.token()))))
        .contains("dropped though left alone");
  }

  @Test
  void theModelCatchesAResentCancelTakenAsNews() {
    assertThat(
            firstViolation(
                adding(record -> record.fact() instanceof KeyRecord.Cancel, KeyRecord::fact)))
        .contains("dropped though left alone");
  }

  @Test
  void theModelCatchesAnIgnoredCommit() {
    assertThat(
            firstViolation(
                records ->
                    records.stream()
                        .filter(record -> !(record.fact() instanceof KeyRecord.Commit))
                        .toList()))
        .contains("ran though withdrawn in time");
  }

  @Test
  void memoryIsFlatAsKeysComeAndGo() {
    for (int i = 0; i < 400_000; i++) {
      Token token = append(new KeyRecord.Open("key " + i, 37));
      if (i % 2 == 0) {
        append(new KeyRecord.Cancel("key " + i));
      }
      append(new KeyRecord.Done(token));
    }
    assertThat(index.size()).isEqualTo(2 * 120_000);

    index.forgetExpired(ofHours(2).toMillis());
    assertThat(index.size()).isZero();
  }

  @Test
  void memoryFollowsKeysHoweverOftenTheyAreReplaced() {
    Token bystander = schedule("bystander");
    Token first = schedule("key");
    Token last = first;
    int largest = 0;
    for (int i = 0; i < 700_000; i++) {
      last = schedule("key");
      largest = Math.max(largest, index.size());
    }
    Token uncommitted = append(new KeyRecord.Open("key", 37));

    assertThat(largest).isLessThan(200_010);
    for (long open = first.sequence(); open < last.sequence(); open += 2 * 101) {
      assertThat(dropReason("key", new Token("w", open))).contains(DropReason.REPLACED);
    }
    assertThat(dropReason("key", last)).isEmpty();
    assertThat(dropReason("key", uncommitted)).isEmpty();
    assertThat(dropReason("bystander", bystander)).isEmpty();
  }

  @Test
  void aFoldCoversOnlyItsKeyAndWriterAndIsKeptForItsDays() {
    Token unread = new Token("w", ++sequence);
    List<Token> folded = Stream.generate(() -> schedule("key")).limit(10).toList();
    append(new KeyRecord.Cancel("key"));
    index.apply(new KeyRecord(new Token("other", 2), new KeyRecord.Mark()), 0);
    index.fold();

    index.forgetExpired(ofDays(37).toMillis());
    assertThat(index.size()).isEqualTo(2);
    assertThat(folded)
        .allSatisfy(open -> assertThat(dropReason("key", open)).contains(DropReason.CANCELLED))
        .allMatch(open -> index.knows(new KeyRecord.Claim("key", open, 0)));
    assertThat(dropReason("another key", folded.get(0))).isEmpty();
    assertThat(dropReason("key", new Token("other", 2))).isEmpty();
    assertThat(dropReason("key", unread)).isEmpty();
    assertThat(dropReason("key", new Token("w", sequence))).isEmpty();
    index.forgetExpired(ofDays(38).toMillis());
    assertThat(index.size()).isZero();
  }

  @Test
  void foldsDoNotPileUpAsReplacedKeysComeAndGo() {
    Deque<Token> waiting = new ArrayDeque<>();
    int[] sizes = new int[4];
    for (int round = 0; round < sizes.length; round++) {
      for (int i = 0; i < 500_000; i++) {
        waiting.add(schedule(round + " " + i / 5));
        if (waiting.size() > 150_000) {
          append(new KeyRecord.Done(waiting.remove()));
        }
      }
      sizes[round] = index.size();
    }

    assertThat(sizes[3]).isEqualTo(sizes[2]);
  }

  @Test
  void anOpenThatIsNeverDoneIsKeptForItsDays() {

    Token token = append(new KeyRecord.Open("orphan", 37));
    append(new KeyRecord.Cancel("orphan"));

    index.forgetExpired(ofDays(37).toMillis());
    assertThat(index.size()).isEqualTo(2);
    assertThat(dropReason("orphan", token)).contains(DropReason.CANCELLED);
    index.forgetExpired(ofDays(38).toMillis());
    assertThat(index.size()).isZero();
  }

  @Test
  void anAbandonedOpenIsForgottenOnlyIfItsMessageWasNotSent() {
    Token unsent = append(new KeyRecord.Open("key", 37));
    Token unconfirmed = append(new KeyRecord.Open("key", 37));
    append(new KeyRecord.Abandon(unsent, false));
    append(new KeyRecord.Abandon(unconfirmed, true));
    append(new KeyRecord.Cancel("key"));

    assertThat(index.size()).isEqualTo(2);
    assertThat(dropReason("key", unconfirmed)).contains(DropReason.CANCELLED);
  }

  @Test
  void recordsSurviveEncodingAndDamageIsSkipped() {
    Token token = new Token("w", 1);
    List<KeyRecord.Fact> facts =
        List.of(
            new KeyRecord.Open(" a  b\u2028é ", 37),
            new KeyRecord.Commit(token),
            new KeyRecord.Cancel(" "),
            new KeyRecord.Done(token),
            new KeyRecord.Status(KeyRecord.Event.RETRIED, token, 5, 2, " a+b%\né"),
            new KeyRecord.Abandon(token, true),
            new KeyRecord.Abandon(token, false),
            new KeyRecord.Purge(),
            new KeyRecord.Mark());
    List<KeyRecord> batch =
        facts.stream().map(fact -> new KeyRecord(new Token("w", ++sequence), fact)).toList();

    assertThat(KeyRecord.decode(KeyRecord.encode(batch))).isEqualTo(batch);
    assertThat(
            KeyRecord.decode(
                "delayq-keys 1 w\n\nx\n1\n2 open\n3 open x k\n4 done ?\n4 parked w:1 1 1 %\n5 mark\n"
                    .getBytes(UTF_8)))
        .containsExactly(new KeyRecord(new Token("w", 5), new KeyRecord.Mark()));
    assertThat(KeyRecord.decode("delayq-keys 2 w\n1 cancel k\n".getBytes(UTF_8))).isEmpty();
  }

  private Optional<DropReason> dropReason(String key, Token open) {
    return index.dropReason(new KeyRecord.Claim(key, open, 0));
  }

  private Token schedule(String key) {
    Token open = append(new KeyRecord.Open(key, 37));
    append(new KeyRecord.Commit(open));
    return open;
  }

  private Token append(KeyRecord.Fact fact) {
    Token token = new Token("w", ++sequence);
    index.apply(new KeyRecord(token, fact), 0);
    return token;
  }

  /** Follows each matching record with another, from a writer whose records always count. */
  private Function<List<KeyRecord>, List<KeyRecord>> adding(
      Predicate<KeyRecord> condition, Function<KeyRecord, KeyRecord.Fact> extra) {
    return records ->
        records.stream()
            .flatMap(
                record ->
                    condition.test(record)
                        ? Stream.of(
                            record,
                            new KeyRecord(new Token("fault", ++sequence), extra.apply(record)))
                        : Stream.of(record))
            .toList();
  }

  private static List<String> firstViolation(
      Function<List<KeyRecord>, List<KeyRecord>> misreading) {
    return IntStream.range(0, HISTORIES)
        .mapToObj(seed -> new KeySimulation(seed, misreading).run())
        .filter(found -> !found.isEmpty())
        .findFirst()
        .orElse(List.of());
  }
}
