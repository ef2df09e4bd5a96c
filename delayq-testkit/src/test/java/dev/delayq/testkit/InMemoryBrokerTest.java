package dev.delayq.testkit;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;
import static org.assertj.core.api.Assertions.tuple;

import dev.delayq.DelayQueue;
import dev.delayq.DelayQueueException;
import dev.delayq.Delivery;
import dev.delayq.DropReason;
import dev.delayq.Message;
import dev.delayq.ParkedMessage;
import dev.delayq.RetryPolicy;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalTime;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class InMemoryBrokerTest {
  private final InMemoryBroker broker = new InMemoryBroker();
  private final Instant start = broker.clock().instant();
  private final DelayQueue queue = broker.connect(DelayQueue.builder().name("jobs"));
  private final List<String> runs = new ArrayList<>();

  @Test
  void aParkedMessageTellsThatItsKeyWasCancelled() {
    queue.consume(delivery -> delivery.park("no"));
    queue.schedule(Message.of("job").withKey("k"), ofMillis(1));
    broker.advance(ofMillis(1));
    assertThat(broker.parked().get(0).dropReason()).isEmpty();

    queue.cancel("k");

    assertThat(broker.parked().get(0).dropReason()).hasValue(DropReason.CANCELLED);
  }

  @Test
  void runsEachMessageAtItsOwnTimeOnTheCallingThread() {
    Thread caller = Thread.currentThread();
    queue.consume(
        delivery -> {
          assertThat(Thread.currentThread()).isSameAs(caller);
          note(delivery);
        });
    queue.schedule("late", ofDays(3650));
    queue.schedule("soon", ofMillis(90_001));
    queue.schedule("now", Duration.ZERO);
    assertThat(runs).isEmpty();

    broker.advance(ofDays(3650).minusNanos(1));
    assertThat(runs).containsExactly("now PT0S", "soon PT1M30.001S");
    broker.advance(Duration.ofNanos(1));
    assertThat(runs).endsWith("late PT87600H");
  }

  @Test
  void oneAdvanceRunsAllRetries() {
    queue
        .consumer()
        .retry(RetryPolicy.exponential(ofMinutes(1), ofHours(1)).maxAttempts(3))
        .start(this::fail);
    queue.schedule("job", ofHours(1));

    broker.advance(ofHours(1));
    assertThat(broker.pending())
        .extracting(
            PendingMessage::queue,
            PendingMessage::text,
            PendingMessage::attempt,
            PendingMessage::dueAt)
        .containsExactly(tuple("jobs", "job", 2, start.plus(ofMinutes(61))));
    broker.advance(ofDays(1));
    queue.close();

    assertThat(runs).containsExactly("job PT1H", "job PT1H1M", "job PT1H3M");
    assertThat(broker.pending()).isEmpty();
    assertThat(broker.parked())
        .extracting(ParkedMessage::text, ParkedMessage::parkedAt)
        .containsExactly(tuple("job", start.plus(ofMinutes(63))));
    assertThat(broker.clock().instant()).isEqualTo(start.plus(ofHours(25)));
  }

  @Test
  void pendingLeavesOutWhatWasWithdrawnAndKeepsWhatIsReady() {
    queue.schedule(Message.of("replaced").withKey("a"), ofHours(3));
    queue.schedule(Message.of("kept").withKey("a"), ofHours(2));
    queue.schedule(Message.of("cancelled").withKey("b"), ofHours(2));
    queue.schedule("ready", ofMinutes(1));
    queue.cancel("b");
    broker.advance(ofHours(1));

    assertThat(broker.pending()).extracting(PendingMessage::text).containsExactly("ready", "kept");
    assertThat(broker.pending().get(1).message().key()).hasValue("a");
    assertThat(queue.stats().waiting()).isEqualTo(3);

    queue.consume(this::note);
    broker.advance(Duration.ZERO);
    assertThat(runs).containsExactly("ready PT1H");
  }

  @Test
  void delayQueuesShareTheClockAndNothingElse() {
    DelayQueue other = broker.connect(DelayQueue.builder().name("other"));
    queue.consume(this::note);
    other.consume(delivery -> queue.schedule("follow-up", ofMinutes(1)));
    other.schedule(Message.of("first").withKey("k"), ofMinutes(1));
    queue.cancel("k");
    queue.admin().purge();

    broker.advance(ofHours(1));

    assertThat(runs).containsExactly("follow-up PT2M");
  }

  @Test
  void consumersOfOneQueueTakeTurns() {
    queue.consume(delivery -> runs.add("one"));
    broker.connect(DelayQueue.builder().name("jobs")).consume(delivery -> runs.add("two"));
    IntStream.range(0, 4).forEach(i -> queue.schedule("job", ofMinutes(1)));

    broker.advance(ofMinutes(1));

    assertThat(runs).containsExactly("one", "two", "one", "two");
  }

  @Test
  void aPurgedSingleWaitQueueHoldsNothingUp() {
    DelayQueue single = broker.connect(DelayQueue.builder().name("single").singleWaitQueue("wait"));
    single.consume(this::note);
    single.schedule("long", ofHours(1));
    single.schedule("stuck", ofMinutes(1));
    broker.advance(ofMinutes(10));
    assertThat(single.stats().waitingByQueue()).containsOnly(entry("wait", 2L));

    single.admin().purge();
    single.schedule("free", ofMinutes(1));
    broker.advance(ofHours(1));

    assertThat(runs).containsExactly("free PT11M");
  }

  @Test
  void failsTheNextSchedulesOnly() {
    broker.failNextSchedule(DelayQueueException.Reason.REFUSED);
    broker.failNextSchedule(DelayQueueException.Reason.UNCONFIRMED);

    assertThatThrownBy(() -> queue.schedule(Message.of("refused").withId("id"), ofHours(1)))
        .isInstanceOfSatisfying(
            DelayQueueException.class,
            failure -> {
              assertThat(failure.reason()).isEqualTo(DelayQueueException.Reason.REFUSED);
              assertThat(failure.messageId()).hasValue("id");
              assertThat(failure.mayHaveBeenStored()).isFalse();
            });
    assertThatThrownBy(queue.scheduleAsync(Message.of("unconfirmed"), ofHours(1))::join)
        .hasCauseInstanceOf(DelayQueueException.class)
        .hasMessageContaining("may have been stored");
    queue.schedule("fine", ofHours(1));

    assertThat(broker.pending())
        .extracting(PendingMessage::text)
        .containsExactly("unconfirmed", "fine");
  }

  @Test
  void aFailedReplacementLeavesTheEarlierMessageAndRetriesDoNotFail() {
    queue.consumer().retry(RetryPolicy.fixed(ofMinutes(1)).maxAttempts(2)).start(this::fail);
    queue.schedule(Message.of("first").withKey("k"), ofMinutes(1));
    broker.failNextSchedule(DelayQueueException.Reason.NOT_SENT);
    broker.advance(ofMinutes(1));

    assertThatThrownBy(() -> queue.schedule(Message.of("second").withKey("k"), ofHours(1)))
        .isInstanceOf(DelayQueueException.class);
    broker.advance(ofDays(1));

    assertThat(runs).containsExactly("first PT1M", "first PT2M");
  }

  @Test
  void anAssertionInAHandlerFailsTheTest() {
    AssertionError assertion = new AssertionError("wrong");
    queue
        .consumer()
        .retry(RetryPolicy.fixed(ofMinutes(1)).maxAttempts(2))
        .start(
            delivery -> {
              throw assertion;
            });
    queue.schedule("job", ofMinutes(5));

    assertThatThrownBy(() -> broker.advance(ofHours(1))).isSameAs(assertion);
    assertThat(broker.clock().instant()).isEqualTo(start.plus(ofMinutes(5)));
    assertThatThrownBy(() -> broker.advance(ofHours(1))).isSameAs(assertion);
    broker.advance(ofHours(1));
    assertThat(broker.parked()).hasSize(1);
  }

  @Test
  void endlessReschedulingIsAnErrorAndNotAHang() {
    queue.consume(delivery -> queue.scheduleAt(delivery.toMessage(), Instant.EPOCH));
    queue.schedule("again", ofMinutes(1));

    assertThatIllegalStateException()
        .isThrownBy(() -> broker.advance(ofHours(1)))
        .withMessageContainingAll("2030-01-01T00:01:00Z", "\"again\" on jobs", "at least 1 ms");
  }

  @Test
  void manyMessagesMayEachHaveAFollowUp() {
    queue.consume(
        delivery -> {
          runs.add(delivery.text());
          if (delivery.text().equals("first")) {
            queue.schedule("second", Duration.ZERO);
          }
        });
    IntStream.range(0, 21_000).forEach(i -> queue.schedule("first", ofMinutes(1)));

    broker.advance(ofMinutes(1));

    assertThat(runs).hasSize(42_000);
  }

  @Test
  void aHandlerCannotMoveTheClock() {
    queue.consume(delivery -> broker.advance(ofMinutes(1)));
    queue.schedule("job", Duration.ZERO);

    assertThatIllegalStateException()
        .isThrownBy(() -> broker.advance(ofHours(1)))
        .withMessageContaining("from a handler");
  }

  @Test
  void aHandlerMayWaitForAnotherThreadThatSchedules() {
    queue.consume(
        delivery ->
            CompletableFuture.runAsync(() -> queue.schedule("next", ofHours(1))).get(30, SECONDS));
    queue.schedule("job", Duration.ZERO);

    broker.advance(Duration.ZERO);

    assertThat(broker.pending()).extracting(PendingMessage::text).containsExactly("next");
  }

  @Test
  void showsWhatEnteredATargetExchange() {
    DelayQueue events = broker.connect(DelayQueue.builder().name("later").targetExchange("events"));
    events.schedule(Message.of("hello").withRoutingKey("a.b").withHeader("x-delay", 60_000));
    assertThat(broker.deliveredTo("events")).isEmpty();

    broker.advance(ofMinutes(1));

    assertThat(broker.deliveredTo("events"))
        .extracting(Message::text, Message::routingKey, Message::headers)
        .containsExactly(tuple("hello", "a.b", Map.of()));
    assertThat(broker.pending()).isEmpty();
  }

  @Test
  void theClockMovesInEveryZone() {
    InMemoryBroker own = new InMemoryBroker(Instant.parse("2026-03-01T10:00:00.000999Z"));
    Clock paris = own.clock().withZone(ZoneId.of("Europe/Paris"));

    own.advance(ofMinutes(30));

    assertThat(LocalTime.now(paris)).isEqualTo(LocalTime.of(11, 30));
  }

  @Test
  void refusesBadArguments() {
    assertThatIllegalArgumentException().isThrownBy(() -> broker.advance(ofMillis(-1)));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> broker.advance(ofSeconds(Long.MAX_VALUE)));
    assertThatIllegalArgumentException().isThrownBy(() -> broker.advance(null));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> broker.connect((DelayQueue.Builder) null));
    assertThatIllegalArgumentException().isThrownBy(() -> new InMemoryBroker(Instant.MIN));
    assertThatIllegalStateException()
        .isThrownBy(() -> broker.connect(DelayQueue.builder()))
        .withMessageContaining("no name");
  }

  private void note(Delivery delivery) {
    runs.add(delivery.text() + " " + Duration.between(start, broker.clock().instant()));
  }

  private void fail(Delivery delivery) throws IOException {
    note(delivery);
    throw new IOException("down");
  }
}
