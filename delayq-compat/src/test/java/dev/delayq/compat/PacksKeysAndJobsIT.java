package dev.delayq.compat;

import static dev.delayq.compat.BrokerFixture.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.delayq.DelayQueue;
import dev.delayq.Delivery;
import dev.delayq.Message;
import dev.delayq.Pending;
import dev.delayq.devbroker.DevBroker;
import dev.delayq.devbroker.internal.testing.TestBrokers;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiConsumer;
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
      assertThat(current.find("delayq-job:job")).contains(stored);

      fixture.deadLetter(List.of(fixture.name + ".wait.30d"));

      // It has arrived decades early, and so is replaced by another for the same occurrence.
      await()
          .until(
              () ->
                  current
                      .find("delayq-job:job")
                      .filter(next -> !next.dueAt().equals(stored.dueAt()))
                      .isPresent());
      assertThat(current.find("delayq-job:job").orElseThrow().id()).isEqualTo(stored.id());
      assertThat(runs).isEmpty();
      current.admin().delete();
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
