package dev.delayq.internal.keys.stream;

import static org.assertj.core.api.Assertions.assertThat;

import dev.delayq.DropReason;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.handle.Verdict;
import dev.delayq.internal.keys.stream.KeySimulation.Loss;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToIntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class KeyModelTest {
  private static final int HISTORIES = Integer.getInteger("keys.histories", 400);

  @ParameterizedTest
  @EnumSource
  void thePromisesHoldInEveryHistory(Loss loss) {
    List<KeySimulation> worlds = new ArrayList<>();
    Map<Integer, List<String>> violations = new TreeMap<>();
    for (int seed = 0; seed < HISTORIES; seed++) {
      KeySimulation world = new KeySimulation(seed, loss, same -> same, same -> same);
      List<String> found = world.run();
      if (!found.isEmpty()) {
        violations.put(seed, found);
      }
      if (seed < 400) {
        worlds.add(world);
      }
    }
    assertThat(violations).as("by seed").isEmpty();
    assertThat(sum(worlds, world -> world.drops)).isGreaterThan(worlds.size());
    assertThat(sum(worlds, world -> world.stream.snapshots)).isGreaterThan(worlds.size());
    assertThat(sum(worlds, world -> world.stream.snapshotsLoaded)).isGreaterThan(worlds.size());
    assertThat(sum(worlds, world -> world.doubts) > 0).isEqualTo(loss.compareTo(Loss.HISTORY) > 0);
  }

  @ParameterizedTest
  @EnumSource(names = {"HEAD", "TAIL"})
  void theModelCatchesEitherGuessAboutAMessageThatIsInDoubt(Loss loss) {
    assertThat(violations(loss, same -> same, guessing(new Verdict.Drop(DropReason.CANCELLED))))
        .contains("dropped though left alone");
    assertThat(violations(loss, same -> same, guessing(Verdict.Plain.RUN)))
        .contains("ran though withdrawn in time");
  }

  @Test
  void theModelCatchesAnIgnoredCommit() {
    UnaryOperator<KeyRecord> blanking =
        record ->
            record.fact() instanceof KeyRecord.Commit
                ? new KeyRecord(record.token(), new KeyRecord.Mark())
                : record;

    assertThat(violations(Loss.NOTHING, blanking, same -> same))
        .contains("ran though withdrawn in time");
  }

  @Test
  void theModelCatchesACancelOfAnotherKey() {
    UnaryOperator<KeyRecord> misnaming =
        record ->
            record.fact() instanceof KeyRecord.Cancel
                ? new KeyRecord(record.token(), new KeyRecord.Cancel("key 0"))
                : record;

    assertThat(violations(Loss.NOTHING, misnaming, same -> same))
        .contains("dropped though left alone");
  }

  private static UnaryOperator<Verdict> guessing(Verdict guess) {
    return verdict -> verdict == Verdict.Plain.IN_DOUBT ? guess : verdict;
  }

  private static List<String> violations(
      Loss loss, UnaryOperator<KeyRecord> miswriting, UnaryOperator<Verdict> misreading) {
    return IntStream.range(0, 60)
        .boxed()
        .flatMap(seed -> new KeySimulation(seed, loss, miswriting, misreading).run().stream())
        .toList();
  }

  private static int sum(List<KeySimulation> worlds, ToIntFunction<KeySimulation> count) {
    return worlds.stream().mapToInt(count).sum();
  }
}
