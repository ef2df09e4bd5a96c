package dev.delayq.testkit;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.delayq.ConsumerHandle;
import dev.delayq.CronParser;
import dev.delayq.DelayQueue;
import dev.delayq.DelayQueueException;
import dev.delayq.Delivery;
import dev.delayq.Health;
import dev.delayq.Message;
import dev.delayq.Recurrence;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The rules of recurring jobs that take more time than a real broker can be given. */
class RecurringJobsTest {
  private static final Recurrence HOURLY = Recurrence.every(ofHours(1));

  private final InMemoryBroker broker = new InMemoryBroker();
  private final Instant start = broker.clock().instant();
  private final List<Instant> runs = new ArrayList<>();

  @Test
  void aResetRemovesEverythingButClientsAndStartsJobsAfresh() {
    DelayQueue queue = client();
    List<String> handled = new ArrayList<>();
    queue.recurring("hourly", HOURLY, this::note);
    queue.consume(
        delivery -> {
          handled.add(delivery.text());
          delivery.park("no");
        });
    queue.schedule("parked", ofHours(1));
    queue.schedule(Message.of("waiting").withKey("k"), ofHours(2));
    broker.advance(ofHours(1));
    broker.failNextSchedule(DelayQueueException.Reason.REFUSED);

    broker.reset();

    assertThat(broker.clock().instant()).isEqualTo(start);
    assertThat(broker.parked()).isEmpty();
    assertThat(queue.find("k")).isEmpty();
    queue.schedule("after", ofHours(2));
    broker.advance(ofHours(2));
    assertThat(handled).containsExactly("parked", "after");
    assertThat(runs)
        .containsExactly(start.plus(ofHours(1)), start.plus(ofHours(1)), start.plus(ofHours(2)));
  }

  @Test
  void aNightlyJobRunsOnTimeOnEachDayOfAYear() {
    ZoneId berlin = ZoneId.of("Europe/Berlin");
    client()
        .recurring(
            "nightly",
            Recurrence.dailyAt(LocalTime.of(2, 0), berlin),
            delivery -> {
              assertThat(broker.clock().instant()).isEqualTo(delivery.dueAt());
              note(delivery);
            });

    broker.advance(ofDays(365));

    assertThat(runs)
        .hasSize(365)
        .map(run -> run.atZone(berlin).toLocalDate())
        .doesNotHaveDuplicates();
  }

  @Test
  void aYearlyJobIgnoresTheQueueTtl() {
    Recurrence yearly =
        after ->
            after
                .atZone(ZoneOffset.UTC)
                .toLocalDate()
                .withDayOfYear(1)
                .plusYears(1)
                .atStartOfDay(ZoneOffset.UTC)
                .toInstant();
    broker.connect(builder().queueTtl(ofMinutes(1))).recurring("job", yearly, this::note);

    broker.advance(ofDays(800));

    assertThat(runs)
        .map(Instant::toString)
        .containsExactly("2031-01-01T00:00:00Z", "2032-01-01T00:00:00Z");
  }

  @Test
  void restartsNeitherAddNorDropARunEvenIfTheRuleCountsFromAnyInstant() {
    Recurrence anHourLater = after -> after.plus(ofHours(1));
    Random random = new Random(14);
    List<DelayQueue> instances = new ArrayList<>();
    for (int step = 0; step < 600; step++) {
      instances.add(client());
      instances.get(instances.size() - 1).recurring("job", anHourLater, this::note);
      while (instances.size() > 1 + random.nextInt(3)) {
        instances.remove(random.nextInt(instances.size())).close();
      }
      broker.advance(ofMinutes(10));
    }

    assertThat(runs).isEqualTo(hours(IntStream.rangeClosed(1, 100).toArray()));
  }

  @Test
  void missedOccurrencesRunOnce() {
    client().recurring("job", HOURLY, this::note).close();
    broker.advance(ofMinutes(330));

    client().recurring("job", HOURLY, this::note);
    client().recurring("job", HOURLY, this::note);
    broker.advance(ofMinutes(30));

    assertThat(runs).isEqualTo(hours(1, 6));
  }

  @Test
  void aDeployChangesTheRecurrence() {
    ConsumerHandle old = client().recurring("job", Recurrence.every(ofDays(300)), this::note);
    broker.advance(ofMinutes(90));

    client().recurring("job", HOURLY, this::note);
    old.close();
    broker.advance(ofHours(2));

    assertThat(runs).isEqualTo(hours(2, 3));
  }

  @Test
  void aCancelEndsTheJobAlsoWhileItsTimerIsBeingHandledAndANewCallStartsIt() {
    DelayQueue queue = client();
    Instant second = start.plus(ofHours(2));
    Recurrence cancelling =
        after -> {
          if (after.equals(second)) {
            queue.cancelRecurring("job");
          }
          return HOURLY.next(after);
        };
    queue.recurring("job", cancelling, this::note);

    broker.advance(ofMinutes(330));
    assertThat(queue.find("delayq-job:job")).isEmpty();
    client().recurring("job", HOURLY, this::note);
    broker.advance(ofHours(1));

    assertThat(runs).isEqualTo(hours(1, 2, 6));
  }

  @Test
  void aFailedPublishDelaysAnOccurrenceAndLosesNone() {
    client().recurring("job", HOURLY, this::note);
    broker.failNextSchedule(DelayQueueException.Reason.NOT_SENT);

    broker.advance(ofMinutes(121));

    assertThat(runs).isEqualTo(hours(1, 2));
  }

  @Test
  void aPurgeJustBeforeAnOccurrenceDoesNotCostIt() {
    DelayQueue queue = client();
    queue.recurring("job", Recurrence.every(ofDays(1)), this::note);
    broker.advance(ofDays(1).minusSeconds(20));

    assertThat(queue.admin().purge()).isOne();

    broker.advance(ofMinutes(1));
    assertThat(runs).isEqualTo(hours(24));
    broker.advance(ofDays(1));
    assertThat(runs).isEqualTo(hours(24, 48));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aRuleThatFailsCostsNoOccurrenceAndHealthNamesIt(boolean throwing) {
    AtomicBoolean fails = new AtomicBoolean();
    DelayQueue queue = client();
    queue.recurring(
        "job",
        after -> {
          if (fails.get() && throwing) {
            throw new IllegalStateException("no calendar");
          }
          return fails.get() ? null : HOURLY.next(after);
        },
        this::note);
    fails.set(true);

    broker.advance(ofMinutes(150));

    assertThat(runs).isEqualTo(hours(1));
    assertThat(queue.health().problems())
        .map(Health.Problem::kind)
        .containsExactly(Health.Kind.RECURRENCE_FAILING);
    assertThat(queue.health().problems().get(0).description())
        .contains("delayq-job:job", throwing ? "no calendar" : "gives null");
    fails.set(false);
    broker.advance(ofHours(1));
    assertThat(runs).isEqualTo(hours(1, 2, 3));
    assertThat(queue.health().problems()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aReplacedRuleNeverFiresAgainOnAnInstanceThatStillHasIt(boolean isCode) {
    Recurrence rarer = Recurrence.every(ofHours(5));
    client().recurring("job", isCode ? asCode(HOURLY) : HOURLY, this::note);
    broker.advance(ofMinutes(90));

    client().recurring("job", isCode ? asCode(rarer) : rarer, this::note);
    broker.advance(ofHours(20));

    assertThat(runs.subList(1, runs.size()))
        .hasSize(4)
        .allMatch(run -> run.toEpochMilli() % ofHours(5).toMillis() == 0);
  }

  @Test
  void aRuleThatIsDataOutlivesItsInstanceAndOneThatIsCodeGivesWay() {
    for (String job : List.of("data", "code")) {
      Recurrence rarer = Recurrence.every(ofHours(4));
      client().recurring(job, HOURLY, this::note);
      client().recurring(job, job.equals("data") ? rarer : asCode(rarer), this::note).close();
    }

    broker.advance(ofHours(8));

    assertThat(runs).containsExactlyInAnyOrderElementsOf(hours(4, 8, 4, 5, 6, 7, 8));
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 9})
  void aSmallChangeToARuleOfOnesOwnCountsHoweverOldTheRuleIs(int daysAhead) {
    Recurrence daily = Recurrence.every(ofDays(1));
    client().recurring("job", asCode(daily), this::note);
    broker.advance(ofDays(900));
    Instant holiday = broker.clock().instant().plus(ofDays(daysAhead));

    client()
        .recurring(
            "job",
            after -> daily.next(after).equals(holiday) ? daily.next(holiday) : daily.next(after),
            this::note);
    broker.advance(ofDays(20));

    assertThat(runs).hasSize(919).doesNotContain(holiday);
  }

  @Test
  void anInstanceFollowsANewerCronExpressionWithTheParserOfItsOwn() {
    CronParser hour =
        text ->
            after ->
                after
                    .toLocalDate()
                    .plusDays(after.getHour() < Integer.parseInt(text) ? 0 : 1)
                    .atTime(Integer.parseInt(text), 0);
    client().recurring("job", Recurrence.cron("5", ZoneOffset.UTC, hour), this::note);
    client().recurring("job", Recurrence.cron("6", ZoneOffset.UTC, hour), this::note).close();

    broker.advance(ofDays(3));

    assertThat(runs).isEqualTo(hours(6, 30, 54));
  }

  @Test
  void anOverdueJobShowsInHealth() {
    DelayQueue queue = client();
    ConsumerHandle job = queue.recurring("job", HOURLY, this::note);
    job.pause();

    broker.advance(ofMinutes(62));

    assertThat(queue.health().problems())
        .map(Health.Problem::kind)
        .containsExactly(Health.Kind.RECURRENCE_OVERDUE);
    job.resume();
    broker.advance(ofMinutes(1));
    assertThat(queue.health().problems()).isEmpty();
    assertThat(runs).isEqualTo(hours(1));
  }

  @Test
  void aRecurrenceCanEnd() {
    Instant only = start.plus(ofHours(1));
    client().recurring("job", after -> after.isBefore(only) ? only : Instant.MAX, this::note);

    broker.advance(ofDays(100));

    assertThat(runs).containsExactly(only);
  }

  @Test
  void aScheduleIfAbsentThatFailedCanBeTriedAgain() {
    DelayQueue queue = client();
    queue.consume(this::note);
    Message message = Message.of("m").withKey("k");
    broker.failNextSchedule(DelayQueueException.Reason.UNCONFIRMED);
    assertThatThrownBy(() -> queue.scheduleIfAbsent(message, ofHours(1)))
        .isInstanceOf(DelayQueueException.class);

    assertThat(queue.scheduleIfAbsent(message, ofHours(2))).isPresent();
    broker.advance(ofHours(3));

    assertThat(runs).isEqualTo(hours(2));
  }

  @Test
  void whatCannotWorkIsRefusedAtTheCall() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> client().recurring("a b", HOURLY, this::note))
        .withMessageContainingAll("a b", "letters");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> client().recurring("job", after -> after, this::note))
        .withMessageContaining("must be later");
    assertThatIllegalStateException()
        .isThrownBy(
            () ->
                broker.connect(builder().targetExchange("x")).recurring("job", HOURLY, this::note))
        .withMessageContaining("targetExchange");
    assertThatIllegalStateException()
        .isThrownBy(() -> client().consumer().queue("q").startRecurring("job", HOURLY, this::note));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> client().scheduleIfAbsent(Message.of("m"), Duration.ZERO))
        .withMessageContaining("withKey");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> client().schedule(Message.of("m").withKey("delayq-job:j"), Duration.ZERO))
        .withMessageContaining("reserved");
    assertThat(broker.pending()).isEmpty();
  }

  private static Recurrence asCode(Recurrence data) {
    return after -> data.next(after);
  }

  private List<Instant> hours(int... hours) {
    return IntStream.of(hours).mapToObj(hour -> start.plus(ofHours(hour))).toList();
  }

  private void note(Delivery delivery) {
    runs.add(delivery.dueAt());
  }

  private DelayQueue client() {
    return broker.connect(builder());
  }

  private static DelayQueue.Builder builder() {
    return DelayQueue.builder().name("jobs");
  }
}
