package dev.delayq.compat;

import static dev.delayq.compat.BrokerFixture.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.delayq.DelayQueue;
import dev.delayq.Delivery;
import dev.delayq.Message;
import dev.delayq.Pending;
import dev.delayq.Recurrence;
import dev.delayq.devbroker.DevBroker;
import dev.delayq.devbroker.internal.testing.TestBrokers;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What only one of the releases could store works with this build. */
@Tag("slow")
class PacksKeysAndJobsIT {
  @AutoClose private static DevBroker broker;
  @AutoClose private BrokerFixture fixture;

  @BeforeAll
  static void startBroker() {
    broker = TestBrokers.start();
  }

  @BeforeEach
  void connect() throws Exception {
    fixture = new BrokerFixture(broker);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void packsRunWholeAlsoIfTheFirstReleaseHasParkedThem(boolean parked) throws Exception {
    storeWithSecondRelease();
    List<String> handled = new CopyOnWriteArrayList<>();
    assertThat(fixture.depth(fixture.name + ".wait.2h")).as("packs").isLessThan(1_000);
    fixture.deadLetter(List.of(fixture.name + ".wait.2h"));

    try (DelayQueue current = current()) {
      if (parked) {
        try (Program.DelayClient old = first()) {
          old.consume();
          // The cancelled one is either dropped or in a parked pack.
          await()
              .until(
                  () ->
                      old.received().size()
                              + current.admin().parked().peek(2_000).stream()
                                  .filter(each -> !each.id().equals("7"))
                                  .count()
                          == 1_999);
          old.received().forEach(each -> handled.add("body " + each.content().id()));
        }
        assertThat(current.admin().parked().replay(each -> true)).isEqualTo(1_999 - handled.size());
      }
      current.consumer().withoutEarlyGuard().start(delivery -> handled.add(delivery.text()));

      await().until(() -> handled.size() >= 1_999);
      assertThat(handled)
          .containsExactlyInAnyOrderElementsOf(
              IntStream.range(0, 2_000)
                  .filter(id -> id != 7)
                  .mapToObj(id -> "body " + id)
                  .toList());
    }
  }

  @Test
  void aJobsTimerIsTakenOverAndMovesTheJobOn() throws Exception {
    storeWithSecondRelease();
    try (DelayQueue current = current()) {
      Pending stored = current.find("delayq-job:job").orElseThrow();
      List<Delivery> runs = new CopyOnWriteArrayList<>();
      current
          .consumer()
          .withoutEarlyGuard()
          .startRecurring("job", after -> Instant.parse("2099-01-01T00:00:00Z"), runs::add);
      Pending takenOver = current.find("delayq-job:job").orElseThrow();
      assertThat(takenOver.dueAt()).contains(Instant.parse("2099-01-01T00:00:00Z"));
      assertThat(stored.id().orElseThrow()).startsWith(takenOver.id().orElseThrow());

      fixture.deadLetter(List.of(fixture.name + ".wait.30d"));

      // It has arrived decades early, and so waits again.
      await().until(() -> fixture.depth(fixture.name + ".wait.30d") == 1);
      assertThat(current.find("delayq-job:job")).contains(takenOver);
      assertThat(runs).isEmpty();
      current.admin().delete();
    }
  }

  @Test
  @SuppressWarnings("unchecked")
  void aJobGoesOnThroughARollingDeploy() throws Exception {
    List<String> onOld = new CopyOnWriteArrayList<>();
    List<String> onNew = new CopyOnWriteArrayList<>();
    var program =
        (BiFunction<List<String>, List<String>, AutoCloseable>)
            ProgramLoader.loadOnSecondRelease("JobInstance").getConstructor().newInstance();
    try (DelayQueue current = current()) {
      AutoCloseable old = program.apply(List.of(broker.uri(), fixture.name), onOld);
      try (old) {
        await().until(() -> !onOld.isEmpty());
        current.recurring(
            "job", Recurrence.every(Duration.ofSeconds(1)), delivery -> onNew.add(delivery.id()));
        // Which of the two gets them depends on the turns that the broker gives.
        await().until(() -> onNew.size() + onOld.size() > 8);
      }
      int before = onNew.size();

      await().until(() -> onNew.size() > before + 2);

      assertThat(onNew).doesNotHaveDuplicates().allMatch(id -> id.matches("job@[0-9T:-]+Z"));
      assertThat(current.admin().parked().peek(9)).isEmpty();
      current.admin().delete();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"1", "30", "3650"})
  @SuppressWarnings("unchecked")
  void aKeyStreamOfAnyHorizonIsTakenOverWithItsMessagesWaiting(String days) throws Exception {
    Object program =
        ProgramLoader.loadOnSecondRelease("KeysWithAHorizon").getConstructor().newInstance();
    ((Consumer<List<String>>) program).accept(List.of(broker.uri(), fixture.name, days));
    List<String> handled = new CopyOnWriteArrayList<>();
    try (DelayQueue current = current()) {
      current.cancel("cancelled later");
      current.schedule(Message.of("").withKey("ten years"), Duration.ofDays(3_650));
      current.consumer().withoutEarlyGuard().start(delivery -> handled.add(delivery.text()));

      fixture.deadLetter(List.of(fixture.name + ".wait.2h"));

      await().until(() -> handled.contains("replacement"));
      assertThat(handled).containsExactly("live", "replacement");
      assertThat(current.admin().parked().peek(9)).isEmpty();
    }
  }

  @Test
  void aKeyOfTheFirstReleaseIsFoundAndStaysTaken() {
    try (Program.DelayClient old = first()) {
      old.schedule(Samples.keyed("old", "k"), Duration.ofHours(1));
    }
    try (DelayQueue current = current()) {
      Pending found = current.find("k").orElseThrow();

      assertThat(found.id()).isEmpty();
      assertThat(found.dueAt()).isEmpty();
      assertThat(found.state()).isEqualTo(Pending.State.WAITING);
      assertThat(current.scheduleIfAbsent(Message.of("").withKey("k"), Duration.ZERO)).isEmpty();
    }
  }

  @SuppressWarnings("unchecked")
  private void storeWithSecondRelease() throws Exception {
    Object program =
        ProgramLoader.loadOnSecondRelease("PacksAndJobs").getConstructor().newInstance();
    ((BiConsumer<String, String>) program).accept(broker.uri(), fixture.name);
  }

  private Program.DelayClient first() {
    return ProgramLoader.load(Release.FIRST, Release.FIRST.build())
        .openDelayQueue(broker.uri(), fixture.name, Program.Layout.DEFAULT);
  }

  private DelayQueue current() {
    return DelayQueue.builder().uri(broker.uri()).name(fixture.name).build();
  }
}
