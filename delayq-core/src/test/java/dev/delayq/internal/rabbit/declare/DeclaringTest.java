package dev.delayq.internal.rabbit.declare;

import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.internal.layout.Declaration;
import dev.delayq.internal.layout.Declaration.Ownership;
import dev.delayq.internal.layout.Declaration.Role;
import dev.delayq.internal.layout.DeclarationGroup;
import dev.delayq.internal.support.FakeTicker;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The order of the steps, and what follows when one fails or hangs. */
class DeclaringTest {
  private final DeclarationGroup a = queue("a");
  private final DeclarationGroup b = queue("b");
  private final List<String> steps = new ArrayList<>();
  private final Map<String, Reason> refusals = new HashMap<>();
  private final List<Boolean> boundForOthers = new ArrayList<>();
  private final Set<String> silent = new HashSet<>();
  private final Set<DeclarationGroup> onBroker = new HashSet<>();
  private final Deque<Runnable> tasks = new ArrayDeque<>();
  private final FakeTicker ticker = new FakeTicker();
  private final Declarer declarer = new RecordingDeclarer();
  private final DeclaredGroups declared =
      new DeclaredGroups(declarer, tasks::add, tasks::add, "orders", ticker);
  private final TopologyChecker checker =
      new TopologyChecker(declarer, declared, "orders", Duration.ZERO, ticker);

  @Test
  void newQueuesShareOneFlushBeforeAnyBindingAndAreNotDeclaredTwice() {
    declare(a, b, a);
    declare(a);

    assertThat(steps)
        .containsExactlyInAnyOrder("create a", "create b", "flush", "bind a", "bind b");
    assertThat(steps.indexOf("flush")).isEqualTo(2);
  }

  @Test
  void onlyAPlainStartLeavesOutTheBindingsForOthers() {
    onBroker.add(a);
    declare(a);
    assertThat(boundForOthers).containsExactly(false);

    checker.checkAll();
    declare(b);
    assertThat(boundForOthers).containsExactly(false, true, true);
  }

  @Test
  void aQueueThatExistsIsNotFlushed() {
    onBroker.add(a);
    declare(a);

    assertThat(steps).containsExactly("create a", "bind a");
  }

  @Test
  void aDeclareThatHangsHoldsUpNoOtherAndIsNamed() {
    declare(b);
    CompletableFuture<Void> hanging = declared.declare(List.of(b, a), false);
    tasks.clear();

    assertThat(declared.declare(List.of(b), false)).isCompleted();
    assertThat(declare(queue("c"))).containsExactly(true);
    assertThat(hanging).isNotDone();
    assertThat(declared.problems()).isEmpty();
    ticker.advance(ofSeconds(5));
    assertThat(declared.problems()).singleElement().asString().contains("not answered", "\"a\"");
  }

  @Test
  void aRefusalFailsOneRequestAndIsAProblemForAMinute() {
    refusals.put("create a", Reason.CONFLICT);

    assertThat(declare(a, b)).containsExactly(false, true);
    assertThat(declared.problems()).containsExactly("CONFLICT");
    ticker.advance(ofSeconds(60));
    assertThat(declared.problems()).isEmpty();
  }

  @Test
  void aDeletedGroupThatCannotBeRepairedIsAProblemUntilItCan() {
    declare(a, b);
    onBroker.remove(a);
    refusals.put("create a", Reason.ACCESS_REFUSED);
    checkRound();
    assertThat(declared.problems()).containsExactly("ACCESS_REFUSED");
    assertThat(List.of(a).stream().allMatch(declared::contains)).isFalse();

    refusals.clear();
    steps.clear();
    checkRound();
    assertThat(steps).contains("create a", "flush", "bind a", "bind b");
    assertThat(declared.problems()).isEmpty();
  }

  @Test
  void aQueueThatDoesNotAnswerIsAskedEverLessOftenAndStaysNamedOverReconnects() {
    declare(a, b);
    silent.add("bind a");
    steps.clear();

    for (int second = 0; second < 1_200; second++) {
      checkRound();
      var unused = declared.declare(List.of(a), true);
      runTasks();
      if (second > 2) {
        declared.connectionChanged();
      }
      assertThat(declared.problems()).containsExactly("no answer to bind a");
      ticker.advance(ofSeconds(1));
    }

    assertThat(Collections.frequency(steps, "bind a")).isBetween(8, 12);
    assertThat(Collections.frequency(steps, "bind b")).isEqualTo(1_200);
    silent.clear();
    ticker.advance(ofMinutes(5));
    checkRound();
    assertThat(declared.problems()).isEmpty();
  }

  @Test
  void roundsTakeTheGroupsInTurn() {
    declare(IntStream.range(0, 24).mapToObj(i -> queue("q" + i)).toArray(DeclarationGroup[]::new));
    steps.clear();

    checkRound();
    assertThat(steps).hasSize(12);
    checkRound();
    assertThat(steps).hasSize(24).doesNotHaveDuplicates();
  }

  @Test
  void aBindingIsMadeAgainOnlyNowAndThenOrAfterASign() {
    TopologyChecker quiet = new TopologyChecker(declarer, declared, "orders", ofMinutes(5), ticker);
    declare(a);
    steps.clear();

    for (int round = 0; round <= 30; round++) {
      assertThat(steps).isEmpty();
      quiet.checkRound();
      ticker.advance(ofSeconds(10));
    }
    assertThat(steps).containsExactly("bind a");
    quiet.checkAll();
    assertThat(steps).containsExactly("bind a", "bind a");
  }

  private List<Boolean> declare(DeclarationGroup... groups) {
    List<CompletableFuture<Void>> requests =
        Stream.of(groups).map(group -> declared.declare(List.of(group), false)).toList();
    runTasks();
    assertThat(requests).allMatch(CompletableFuture::isDone);
    return requests.stream().map(request -> !request.isCompletedExceptionally()).toList();
  }

  private void checkRound() {
    checker.checkRound();
    runTasks();
  }

  private void runTasks() {
    while (!tasks.isEmpty()) {
      tasks.remove().run();
    }
  }

  private static DeclarationGroup queue(String name) {
    return new DeclarationGroup(
        "owner", List.of(new Declaration.Queue(name, Role.WAIT, Map.of(), Ownership.OURS)));
  }

  private final class RecordingDeclarer implements Declarer {
    @Override
    public boolean create(DeclarationGroup group) {
      step("create " + name(group));
      return onBroker.add(group);
    }

    @Override
    public void flush() {
      step("flush");
    }

    @Override
    public void flushed(DeclarationGroup group) {}

    @Override
    public void bind(DeclarationGroup group, boolean alsoForOthers) {
      step("bind " + name(group));
      boundForOthers.add(alsoForOthers);
    }

    @Override
    public boolean exists(DeclarationGroup group) {
      return onBroker.contains(group);
    }

    private void step(String step) {
      steps.add(step);
      if (silent.contains(step)) {
        throw new DelayQueueException(
            Reason.UNREACHABLE, "no answer to " + step, new TimeoutException());
      }
      Reason refusal = refusals.get(step);
      if (refusal != null) {
        throw new DelayQueueException(refusal, refusal.name(), null);
      }
    }

    private static String name(DeclarationGroup group) {
      return group.all(Declaration.Queue.class).findFirst().orElseThrow().name();
    }
  }
}
