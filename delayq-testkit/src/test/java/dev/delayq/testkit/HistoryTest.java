package dev.delayq.testkit;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.delayq.DelayQueue;
import dev.delayq.Delivery;
import dev.delayq.History;
import dev.delayq.Message;
import dev.delayq.PreparedCalls;
import dev.delayq.Recurrence;
import dev.delayq.RetryPolicy;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** What a history tells, over simulated days. */
class HistoryTest {
  private final InMemoryBroker broker = new InMemoryBroker();
  private final Instant start = broker.clock().instant();
  private final DelayQueue queue =
      broker.connect(
          DelayQueue.builder()
              .name("orders")
              .history(ofDays(7))
              .cronParser(any -> after -> after.toLocalDate().plusDays(1).atStartOfDay()));
  private final History history = queue.admin().history();
  private final List<Delivery> runs = new ArrayList<>();

  @Test
  void aSearchKeepsToItsRangeAndShowsItsProgress() {
    queue.consume(runs::add);
    for (int hour = 0; hour < 48; hour++) {
      queue.schedule(Message.of("m").withId("at " + hour), Duration.ZERO);
      broker.advance(ofHours(1));
    }
    List<Double> progress = new ArrayList<>();
    List<String> seen = new ArrayList<>();

    History.Coverage coverage =
        history
            .between(start.plus(ofHours(10)), start.plus(ofHours(11)))
            .onProgress(progress::add)
            .forEach(event -> seen.add(event.kind() + " " + event.id().orElseThrow()));

    assertThat(seen)
        .containsExactly("SCHEDULED at 10", "HANDLED at 10", "SCHEDULED at 11", "HANDLED at 11");
    assertThat(progress).hasSizeGreaterThan(2).isSorted().endsWith(1.0);
    assertThat(coverage).isEqualTo(new History.Coverage(Optional.empty(), List.of()));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> history.between(start.plusMillis(1), start));
  }

  @Test
  void anOldMessageIsFoundUntilTheRetentionEnds() {
    queue.schedule(Message.of("body").withKey("k"), ofDays(30));

    broker.advance(ofDays(6));
    assertThat(history.message("k").orElseThrow().text()).isEqualTo("body");
    broker.advance(ofDays(2));

    assertThat(history.message("k")).isEmpty();
    assertThat(history.between(start, Instant.MAX).ofKey("k").coverage().begins().orElseThrow())
        .isAfter(start);
  }

  @Test
  void aHandlerThatSchedulesItsOwnKeyIsNotReplaced() {
    queue.consume(
        delivery -> queue.schedule(Message.of("next").withId("next").withKey("k"), ofDays(1)));
    queue.schedule(Message.of("first").withId("first").withKey("k"), ofHours(1));
    broker.advance(ofHours(2));
    queue.cancel("k");
    broker.advance(ofDays(1));

    assertThat(told("k"))
        .containsExactly(
            "SCHEDULED first", "SCHEDULED next", "HANDLED first", "CANCELLED next", "DROPPED next");
  }

  @Test
  void aMessageThatIsDueOrParkedIsNotMovedAndADiscardIsTold() {
    queue.schedule(Message.of("m").withId("m").withKey("k"), Duration.ZERO);
    assertThat(history.runNow("k")).isEmpty();
    queue.consume(delivery -> delivery.park("no"));
    broker.advance(Duration.ZERO);
    assertThat(history.runNow("k")).isEmpty();
    assertThat(queue.admin().countPending(List.of())).containsExactly(0L);

    queue.admin().parked().discard(any -> true);

    assertThat(told("k")).containsExactly("SCHEDULED m", "PARKED m", "DISCARDED m");
  }

  @Test
  void aMoveToATimeThatHasPassedIsRefused() {
    queue.schedule(Message.of("m").withKey("k"), ofHours(1));

    assertThatIllegalArgumentException()
        .isThrownBy(() -> history.move("k", start.minus(ofDays(365))))
        .withMessageContaining("has passed");
    assertThat(queue.find("k").orElseThrow().dueAt()).contains(start.plus(ofHours(1)));
  }

  @Test
  void aMessageThatIsAboutToFallDueIsNotMoved() {
    queue.schedule(Message.of("m").withKey("k"), ofSeconds(4));

    assertThat(history.move("k", start.plus(ofDays(1)))).isEmpty();
    assertThat(queue.find("k").orElseThrow().dueAt()).contains(start.plusSeconds(4));
  }

  @Test
  void aMessageThatWasEditedWithNoRecordIsNotMovedWithItsOldBody() {
    queue.consume(
        delivery -> {
          if (delivery.text().equals("bad")) {
            delivery.park("no");
          } else {
            delivery.snooze(ofHours(1));
          }
        });
    queue.schedule(Message.of("bad").withKey("k"), Duration.ZERO);
    broker.advance(ofSeconds(1));
    assertThat(history.message("k").orElseThrow().text()).isEqualTo("bad");

    broker
        .connect(DelayQueue.builder().name("orders"))
        .admin()
        .parked()
        .replay(any -> true, message -> message.withBody("good"));
    broker.advance(ofSeconds(1));

    assertThat(history.message("k")).isEmpty();
    assertThatThrownBy(() -> history.runNow("k")).hasMessageContaining("does not have the message");
  }

  @Test
  void aTriggeredScheduleRunsOnceMoreAndKeepsItsOccurrences() {
    queue.consume(runs::add);
    queue.repeat(Message.of("report").withId("r").withKey("k"), "daily", ZoneOffset.UTC);
    broker.advance(ofHours(5));

    assertThat(queue.admin().countPending(List.of())).containsExactly(0L);
    queue.admin().triggerSchedule("k");
    broker.advance(ofDays(2));

    assertThat(runs)
        .map(Delivery::dueAt)
        .containsExactly(start.plus(ofHours(5)), start.plus(ofDays(1)), start.plus(ofDays(2)));
    assertThat(runs).map(Delivery::text).containsOnly("report");
    assertThat(told("k"))
        .containsExactly(
            "SCHEDULED r",
            "HANDLED r@2030-01-01T05:00:00Z",
            "HANDLED r@2030-01-02T00:00:00Z",
            "HANDLED r@2030-01-03T00:00:00Z");
    assertThat(history.message("k").orElseThrow().text()).isEqualTo("report");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> history.runNow("k"))
        .withMessageContaining("triggerSchedule");
    assertThatThrownBy(() -> queue.admin().triggerSchedule("other"))
        .hasMessageContaining("no schedule");
  }

  @Test
  void theRunsOfAJobAreUnderItsKey() {
    queue
        .consumer()
        .retry(RetryPolicy.fixed(ofHours(1)))
        .startRecurring(
            "nightly",
            Recurrence.every(ofDays(1)),
            delivery -> {
              if (delivery.attempt() == 1) {
                throw new IOException("once");
              }
              delivery.park("twice");
            });
    broker.advance(ofHours(26));
    queue.admin().parked().discard(any -> true);

    assertThat(told("delayq-job:nightly"))
        .containsExactly(
            "RETRIED nightly@2030-01-02T00:00:00Z",
            "PARKED nightly@2030-01-02T00:00:00Z",
            "DISCARDED nightly@2030-01-02T00:00:00Z");
  }

  @Test
  void aPreparedCallIsToldOnlyOnceItTakesEffect() {
    PreparedCalls calls = queue.preparedCalls();
    Duration timeout = ofHours(1);
    PreparedCalls.Turn undone =
        calls
            .begin(
                calls.schedule(Message.of("a").withId("a").withKey("k"), timeout).toBytes(),
                timeout)
            .join();
    undone.store(timeout).join();
    undone.abandon().join();
    PreparedCalls.Turn kept =
        calls
            .begin(
                calls.schedule(Message.of("b").withId("b").withKey("k"), timeout).toBytes(),
                timeout)
            .join();
    kept.store(timeout).join();
    kept.commit().join();
    assertThat(history.message("k").orElseThrow().text()).isEqualTo("b");
    calls.sendAsync(calls.cancel("k"), timeout).join();

    assertThat(told("k")).containsExactly("SCHEDULED b", "CANCELLED b");
  }

  @Test
  void aLargeBodyIsLeftOutAndALongTimelineKeepsItsLatest() {
    queue.schedule(Message.of(new byte[1024 * 1024 + 1]).withKey("large"), ofHours(1));
    for (int i = 0; i < 1_003; i++) {
      queue.schedule(Message.of("" + i).withId("same"), ofHours(1));
    }

    History.Timeline timeline = history.between(start, start).ofId("same");

    assertThat(told("large")).hasSize(1);
    assertThat(history.message("large")).isEmpty();
    assertThat(timeline.omitted()).isEqualTo(3);
    assertThat(timeline.events().get(999).message().orElseThrow().text()).isEqualTo("1002");
  }

  private List<String> told(String key) {
    return history.between(start, Instant.MAX).ofKey(key).events().stream()
        .map(event -> event.kind() + " " + event.id().orElse("-"))
        .toList();
  }
}
