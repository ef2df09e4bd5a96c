package dev.delayq.testkit;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.delayq.CronParser;
import dev.delayq.DelayQueue;
import dev.delayq.Delivery;
import dev.delayq.Message;
import dev.delayq.Pending;
import dev.delayq.PreparedCalls;
import dev.delayq.RetryPolicy;
import dev.delayq.Scheduled;
import java.time.Instant;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** Keyed messages that repeat, and keys that last, over simulated years. */
class SchedulesTest {
  private static final ZoneId BERLIN = ZoneId.of("Europe/Berlin");

  /** Reads "daily 02:30" and "never". */
  private static final CronParser PARSER =
      expression -> {
        if (expression.equals("never")) {
          return after -> null;
        }
        LocalTime time = LocalTime.parse(expression.replaceFirst("^daily ", ""));
        return after ->
            after.toLocalDate().plusDays(time.isAfter(after.toLocalTime()) ? 0 : 1).atTime(time);
      };

  private final InMemoryBroker broker = new InMemoryBroker();
  private final DelayQueue queue = broker.connect(builder().cronParser(PARSER));
  private final List<Delivery> runs = new ArrayList<>();

  @Test
  void aScheduleRunsOnEachDayOfTenYearsUntilItIsCancelled() {
    queue.consume(
        delivery -> {
          assertThat(broker.clock().instant()).isEqualTo(delivery.dueAt());
          runs.add(delivery);
        });

    Scheduled first =
        queue.repeat(report("a").withId("id").withHeader("h", "v"), "  daily\t02:30\n", BERLIN);
    broker.advance(ofDays(3_650));
    Pending found = queue.find("report").orElseThrow();
    queue.cancel("report");
    broker.advance(ofDays(9));

    assertThat(runs)
        .hasSize(3_650)
        .map(run -> run.dueAt().atZone(BERLIN).toLocalDate())
        .doesNotHaveDuplicates();
    assertThat(runs.get(0).dueAt()).isEqualTo(first.dueAt());
    assertThat(runs)
        .allMatch(
            run ->
                run.id().equals("id@" + run.dueAt())
                    && run.headers().equals(Map.of("h", "v"))
                    && run.key().equals(Optional.of("report")));
    assertThat(found.rule()).contains("daily 02:30");
    assertThat(found.zone()).contains(BERLIN);
    assertThat(found.dueAt()).contains(Instant.parse("2039-12-30T01:30:00Z"));
    assertThat(broker.pending()).isEmpty();
  }

  @Test
  void anotherInstanceChangesItAndAPlainScheduleEndsIt() {
    queue.consume(runs::add);
    queue.repeat(report("old"), "daily 06:00", ZoneOffset.UTC);
    broker.advance(ofHours(7));

    broker
        .connect(builder().cronParser(PARSER))
        .repeat(report("new"), "daily 08:00", ZoneOffset.UTC);
    broker.advance(ofDays(1).plusHours(2));
    queue.schedule(report("once"), ofHours(1));
    broker.advance(ofDays(5));

    assertThat(runs).map(Delivery::text).containsExactly("old", "new", "new", "once");
  }

  @Test
  void repeatingItAgainAfterADowntimeKeepsTheMissedOccurrence() {
    queue.repeat(report("a"), "daily 06:00", ZoneOffset.UTC);
    broker.advance(ofDays(3));

    queue.repeat(report("b"), "daily 06:00", ZoneOffset.UTC);
    queue.consume(runs::add);
    broker.advance(ofDays(1));

    assertThat(runs)
        .map(run -> run.text() + " " + run.dueAt())
        .containsExactly("b 2030-01-01T06:00:00Z", "b 2030-01-04T06:00:00Z");
  }

  @Test
  void aRunThatFailsIsRetriedParkedAndReplayedBesideTheNext() {
    queue
        .consumer()
        .retry(RetryPolicy.fixed(ofHours(30)).maxAttempts(2))
        .start(
            delivery -> {
              runs.add(delivery);
              if (runs.size() < 4 && delivery.id().contains("01-01")) {
                throw new IllegalStateException("no");
              }
            });
    queue.repeat(report("a").withId("id"), "daily 06:00", ZoneOffset.UTC);

    broker.advance(ofDays(2));
    assertThat(queue.find("report").map(Pending::state)).contains(Pending.State.WAITING);
    assertThat(queue.admin().parked().replay(parked -> true)).isOne();
    broker.advance(ofDays(1));

    assertThat(runs)
        .map(run -> run.id().replace("T06:00:00Z", "") + " " + run.attempt())
        .containsExactly(
            "id@2030-01-01 1",
            "id@2030-01-02 1",
            "id@2030-01-01 2",
            "id@2030-01-01 1",
            "id@2030-01-03 1");
  }

  @Test
  void repeatingItAgainKeepsItsRetriesAndACancelInBetweenDoesNot() {
    queue
        .consumer()
        .retry(RetryPolicy.fixed(ofHours(2)).maxAttempts(2))
        .start(
            delivery -> {
              runs.add(delivery);
              delivery.retryIn(ofHours(2));
            });
    queue.repeat(report("a"), "daily 06:00", ZoneOffset.UTC);
    broker.advance(ofHours(7));

    queue.repeat(report("b"), "daily 06:00", ZoneOffset.UTC);
    broker.advance(ofDays(1));
    assertThat(broker.parked()).singleElement().matches(parked -> parked.dropReason().isEmpty());
    queue.cancel("report");
    queue.repeat(report("c"), "daily 06:00", ZoneOffset.UTC);
    broker.advance(ofDays(1));

    assertThat(runs).map(run -> run.text() + run.attempt()).containsExactly("a1", "a2", "b1", "c1");
  }

  @Test
  void neitherAPurgeNorADiscardedRunEndsIt() {
    queue.consume(
        delivery -> {
          runs.add(delivery);
          delivery.park("no");
        });
    queue.repeat(report("a"), "daily 06:00", ZoneOffset.UTC);

    for (int day = 0; day < 5; day++) {
      assertThat(queue.admin().purge()).isOne();
      broker.advance(ofDays(1));
      assertThat(queue.admin().parked().discard(parked -> true)).isOne();
    }

    assertThat(runs).hasSize(5).allMatch(run -> run.text().equals("a"));
  }

  @Test
  void aConsumerWithNoParserRunsWhatIsDueAndSaysWhatItLacks() {
    DelayQueue plain = broker.connect(builder());
    plain.consume(runs::add);
    queue.repeat(report("a"), "daily 06:00", ZoneOffset.UTC);

    broker.advance(ofDays(1));
    assertThat(plain.health().problems())
        .singleElement()
        .asString()
        .contains("report", "daily 06:00", "cronParser");
    queue.consume(runs::add);
    broker.advance(ofDays(2));

    assertThat(runs).hasSize(3);
  }

  @Test
  void aBatchHasEachScheduleOnceAndAPreparedCallStartsOne() {
    List<Integer> sizes = new ArrayList<>();
    queue.consumer().startBatch(10, ofSeconds(1), batch -> sizes.add(batch.size()));
    PreparedCalls calls = queue.preparedCalls();
    for (int i = 0; i < 3; i++) {
      calls
          .sendAsync(
              calls
                  .repeat(Message.of("m").withKey("k" + i), "daily 06:00", ZoneOffset.UTC)
                  .toBytes(),
              ofSeconds(1))
          .join();
    }

    broker.advance(ofDays(2));

    assertThat(sizes).containsExactly(3, 3);
  }

  @Test
  void whatCannotWorkIsRefusedAtTheCall() {
    Map<String, ThrowingCallable> calls =
        Map.of(
            "\"hourly\" is not valid", () -> queue.repeat(report("a"), "hourly", BERLIN),
            "has no occurrence", () -> queue.repeat(report("a"), "never", BERLIN),
            "is empty", () -> queue.repeat(report("a"), " ", BERLIN),
            "the zone is null", () -> queue.repeat(report("a"), "daily 06:00", null),
            "withKey", () -> queue.repeat(Message.of("a"), "daily 06:00", BERLIN),
            "reserved",
                () -> queue.repeat(Message.of("a").withKey("delayq-job:j"), "daily 06:00", BERLIN),
            "4096", () -> queue.repeat(report("a".repeat(5_000)), "daily 06:00", BERLIN),
            "prefix is empty", () -> queue.admin().cancelAll(""));

    calls.forEach(
        (words, call) ->
            assertThatIllegalArgumentException().isThrownBy(call).withMessageContaining(words));
    assertThatIllegalStateException()
        .isThrownBy(() -> broker.connect(builder()).repeat(report("a"), "daily 06:00", BERLIN))
        .withMessageContaining("cronParser");
    assertThat(broker.pending()).isEmpty();
  }

  @Test
  void keysOfTenYearsAndTheirRetriesCanBeCancelled() {
    queue.consume(
        delivery -> {
          runs.add(delivery);
          delivery.retryIn(ofDays(60));
        });
    queue.schedule(Message.of("cancelled").withKey("a"), ofDays(3_650));
    queue.schedule(Message.of("live").withKey("b"), ofDays(3_650));
    broker.advance(ofDays(3_000));

    queue.cancel("a");
    broker.advance(ofDays(700));
    queue.cancel("b");
    broker.advance(ofDays(700));

    assertThat(runs).map(Delivery::text).containsExactly("live");
  }

  private static Message report(String text) {
    return Message.of(text).withKey("report");
  }

  private static DelayQueue.Builder builder() {
    return DelayQueue.builder().name("reports");
  }
}
