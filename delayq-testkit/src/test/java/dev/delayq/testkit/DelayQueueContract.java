package dev.delayq.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;
import static org.assertj.core.api.Assertions.tuple;

import com.rabbitmq.client.AMQP;
import dev.delayq.Admin;
import dev.delayq.ConsumerHandle;
import dev.delayq.DelayQueue;
import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueListener;
import dev.delayq.Delivery;
import dev.delayq.DropReason;
import dev.delayq.History;
import dev.delayq.Message;
import dev.delayq.ParkedMessage;
import dev.delayq.ParkedMessages;
import dev.delayq.Pending;
import dev.delayq.PreparedCalls;
import dev.delayq.Recurrence;
import dev.delayq.RetryPolicy;
import dev.delayq.Scheduled;
import dev.delayq.Stats;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a delay queue does on any broker. */
abstract class DelayQueueContract {
  private static final Duration SHORT = ofMillis(250);

  private record Run(Delivery delivery, Instant at) {}

  private final String name = "delayq-contract-" + UUID.randomUUID();
  private final List<DelayQueue> clients = new ArrayList<>();
  private final List<Run> runs = new CopyOnWriteArrayList<>();
  private final List<DropReason> drops = new CopyOnWriteArrayList<>();
  private volatile boolean hasLostAConnection;
  private boolean hasSingleWaitQueue;

  abstract DelayQueue connect(DelayQueue.Builder builder);

  abstract Clock clock();

  /** Lets time pass until the assertions hold. */
  abstract void eventually(Runnable assertions);

  /** Deletes a queue that the test named itself. */
  abstract void deleteQueue(String queue) throws Exception;

  boolean usesNativeDelay() {
    return false;
  }

  boolean usesPacking() {
    return false;
  }

  @AfterEach
  void deleteOwnQueues() throws Exception {
    clients.forEach(DelayQueue::close);
    try (DelayQueue cleaner = connect(DelayQueue.builder().name(name))) {
      cleaner.admin().delete();
    }
    if (hasSingleWaitQueue) {
      deleteQueue(name + "-wait");
    }
  }

  @Test
  void deliversWhatWasScheduledAndNotEarly() {
    DelayQueue queue = client();
    queue.consume(this::note);
    AMQP.BasicProperties properties =
        new AMQP.BasicProperties.Builder().priority(7).correlationId("c").build();
    Message message =
        Message.from(properties, "hello".getBytes(UTF_8))
            .withId("id")
            .withHeader("h", "v")
            .withRoutingKey("a.b");

    Scheduled receipt = queue.schedule(message, ofMillis(1250));

    expectRuns("hello");
    Delivery delivery = runs.get(0).delivery();
    assertThat(receipt.delay()).isEqualTo(ofMillis(1250));
    assertThat(delivery.dueAt()).isEqualTo(receipt.dueAt());
    assertThat(delivery.id()).isEqualTo("id");
    assertThat(delivery.headers()).containsOnly(entry("h", "v"));
    assertThat(delivery.routingKey()).isEqualTo("a.b");
    assertThat(delivery.properties().getPriority()).isEqualTo(7);
    assertThat(delivery.properties().getCorrelationId()).isEqualTo("c");
    assertThat(delivery.attempt()).isEqualTo(1);
    assertThat(delivery.expiration()).isEmpty();
    assertThat(delivery.death()).isEmpty();
  }

  @Test
  void aBurstOfMixedDelaysRunsOnceEachAndNotEarlyUnlessItIsCancelled() {
    DelayQueue queue = client();
    Random random = new Random(1);
    List<CompletableFuture<Scheduled>> calls = new ArrayList<>();
    for (int i = 0; i < 600; i++) {
      Message message = Message.of("m" + i);
      Duration delay = ofMillis(random.nextInt(2_500));
      calls.add(queue.scheduleAsync(i % 3 == 0 ? message.withKey("k" + i) : message, delay));
    }
    calls.forEach(CompletableFuture::join);
    queue.cancel("k300");

    queue.consume(this::note);

    eventually(() -> assertThat(runs).hasSizeGreaterThanOrEqualTo(599));
    eventually(() -> assertThat(drops).containsExactly(DropReason.CANCELLED));
    assertThat(runs)
        .allSatisfy(run -> assertThat(run.at()).isAfterOrEqualTo(run.delivery().dueAt()))
        .extracting(run -> run.delivery().text())
        .doesNotHaveDuplicates()
        .doesNotContain("m300");
  }

  @Test
  void shortDelaysPassLongOnesAndEqualOnesKeepTheirOrder() {
    DelayQueue queue = client();
    queue.consume(this::note);
    queue.schedule("long", ofHours(1));
    queue.schedule("past", Duration.ZERO);
    List.of("a", "b", "c").forEach(text -> queue.schedule(text, SHORT));

    expectRuns("past", "a", "b", "c");
  }

  @Test
  void aPreparedCallHasNoEffectUntilAnyClientSendsIt() {
    PreparedCalls writer =
        connectAndKeep(
                DelayQueue.builder()
                    .name(name)
                    .beforePublish(message -> message.withHeader("by", "writer")))
            .preparedCalls();
    DelayQueue sender =
        connectAndKeep(
            DelayQueue.builder()
                .name(name)
                .beforePublish(message -> message.withHeader("by", "sender")));
    sender.consume(this::note);
    sender.schedule(Message.of("cancelled").withKey("gone"), ofHours(1));
    PreparedCalls.Schedule call = writer.schedule(Message.of("kept").withKey("k"), SHORT);
    byte[] cancel = writer.cancel("gone");
    assertThat(sender.find("k")).isEmpty();
    assertThat(sender.find("gone")).isPresent();

    sender.preparedCalls().sendAsync(call.toBytes(), ofHours(1)).join();
    sender.preparedCalls().sendAsync(cancel, ofHours(1)).join();

    expectRuns("kept");
    Delivery delivery = runs.get(0).delivery();
    assertThat(delivery.id()).isEqualTo(call.id());
    assertThat(delivery.dueAt()).isEqualTo(call.dueAt());
    assertThat(delivery.key()).contains("k");
    assertThat(delivery.headers()).containsOnly(entry("by", "writer"));
    assertThat(sender.find("gone")).isEmpty();
  }

  @Test
  void aTurnEndsOnlyTheMessagesThatBeganBeforeItHoweverLateItIsFinished() {
    DelayQueue queue = client();
    PreparedCalls calls = queue.preparedCalls();
    queue.schedule(Message.of("cancelled").withKey("a"), SHORT);
    PreparedCalls.Turn cancelA = calls.begin(calls.cancel("a"), ofHours(1)).join();
    PreparedCalls.Turn cancelB = calls.begin(calls.cancel("b"), ofHours(1)).join();
    PreparedCalls.Turn stale = begin(calls, "stale", "c");
    queue.schedule(Message.of("after the cancel").withKey("b"), SHORT);
    queue.schedule(Message.of("after the schedule").withKey("c"), SHORT);
    assertThat(queue.find("a")).isPresent();

    stale.send(1, Duration.ZERO).join();
    Stream.of(cancelA, cancelB).forEach(turn -> turn.send(2, null).join());

    assertThat(queue.admin().pending("", 9)).map(Pending::key).containsExactly("b", "c");
    queue.consume(this::note);
    expectRuns("after the cancel", "after the schedule");
    eventually(
        () ->
            assertThat(drops).containsExactlyInAnyOrder(DropReason.CANCELLED, DropReason.REPLACED));
  }

  @Test
  void aStoredMessageReplacesNothingBeforeItsCommitEvenIfItRuns() {
    DelayQueue queue = client();
    PreparedCalls calls = queue.preparedCalls();
    Stream.of("crashed", "abandoned", "committed")
        .forEach(key -> queue.schedule(Message.of("old").withKey(key).withId("old"), ofHours(1)));
    begin(calls, "too many", "crashed").store(SHORT).join();
    PreparedCalls.Turn abandoned = begin(calls, "undone", "abandoned");
    abandoned.store(SHORT).join();
    abandoned.abandon().join();
    PreparedCalls.Turn committed = begin(calls, "new", "committed");
    committed.store(SHORT).join();

    queue.consume(this::note);
    expectRuns("too many", "new");
    eventually(() -> assertThat(drops).containsExactly(DropReason.CANCELLED));
    committed.commit().join();

    eventually(
        () ->
            assertThat(queue.admin().pending("", 9))
                .map(each -> each.key() + " " + each.id().orElseThrow())
                .containsExactlyInAnyOrder("crashed old", "abandoned old"));
  }

  @Test
  void theEarlierMessageStillRunsAfterOneThatWasNeverCommitted() {
    DelayQueue queue = client();
    queue.schedule(Message.of("old").withKey("k"), ofMillis(1500));
    begin(queue.preparedCalls(), "too many", "k").store(Duration.ZERO).join();

    queue.consume(this::note);

    eventually(
        () ->
            assertThat(runs)
                .map(run -> run.delivery().text())
                .containsExactlyInAnyOrder("too many", "old"));
  }

  @Test
  void consumersAskWhatIsUnsentUntilThatIsEnded() {
    DelayQueue queue = client();
    PreparedCalls calls = queue.preparedCalls();
    Runnable end =
        calls.consult(
            (key, number) ->
                CompletableFuture.completedFuture(
                    Optional.of(DropReason.CANCELLED).filter(any -> number.orElse(0) != 7)));
    queue.consume(this::note);
    queue.schedule(Message.of("dropped").withKey("a"), Duration.ZERO);
    begin(calls, "its own call", "b").send(7, SHORT).join();
    expectRuns("its own call");

    end.run();
    queue.schedule(Message.of("unasked").withKey("a"), Duration.ZERO);

    expectRuns("its own call", "unasked");
  }

  private static PreparedCalls.Turn begin(PreparedCalls calls, String text, String key) {
    byte[] call = calls.schedule(Message.of(text).withKey(key), SHORT).toBytes();
    return calls.begin(call, ofHours(1)).join();
  }

  private DelayQueue connectAndKeep(DelayQueue.Builder builder) {
    DelayQueue queue = connect(builder);
    clients.add(queue);
    return queue;
  }

  @Test
  void schedulesForAnInstantAndAsynchronously() {
    DelayQueue queue = client();
    queue.consume(this::note);
    queue.scheduleAt(Message.of("past"), Instant.EPOCH);
    Instant dueAt = clock().instant().plus(SHORT);

    assertThat(queue.scheduleAsync(Message.of("soon"), dueAt).join().dueAt())
        .isAfterOrEqualTo(dueAt);
    expectRuns("past", "soon");
  }

  @Test
  void theLowerTtlWins() {
    DelayQueue queue = client(builder -> builder.queueTtl(ofMillis(500)));
    queue.consume(this::note);

    assertThat(
            List.of(
                queue.schedule(Message.of("lower").withExpiration("100")),
                queue.schedule(Message.of("higher").withExpiration("3600000")),
                queue.schedule(Message.of("none"))))
        .extracting(Scheduled::delay, Scheduled::cappedByQueueTtl)
        .containsExactly(
            tuple(ofMillis(100), false), tuple(ofMillis(500), true), tuple(ofMillis(500), false));
    expectRuns("lower", "higher", "none");
  }

  @Test
  void aSingleWaitQueueHoldsShortDelaysBehindLongOnes() {
    hasSingleWaitQueue = true;
    DelayQueue queue = client(builder -> builder.singleWaitQueue(name + "-wait"), false);
    assertThat(queue.stats().waitingByQueue()).containsOnly(entry(name + "-wait", 0L));
    queue.consume(this::note);
    Scheduled first = queue.schedule("long", ofSeconds(1));
    queue.schedule(Message.of("short").withRoutingKey("kept"), ofMillis(10));

    expectRuns("long", "short");
    assertThat(runs.get(1).at()).isAfterOrEqualTo(first.dueAt());
    assertThat(runs.get(1).delivery().routingKey()).isEqualTo("kept");
  }

  @Test
  void refusesBadCallsAndAnyCallAfterClosing() {
    DelayQueue queue = client();
    assertThatIllegalArgumentException().isThrownBy(() -> queue.schedule("x", ofMillis(-1)));
    assertThatIllegalArgumentException().isThrownBy(() -> queue.schedule(Message.of("no delay")));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> queue.schedule(Message.of("two").withExpiration("1"), SHORT));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> queue.schedule(Message.of("far").withKey("k"), ofDays(3_651)));
    ConsumerHandle consumer = queue.consume(this::note);
    assertThatIllegalArgumentException().isThrownBy(() -> consumer.close(ofMillis(-1)));
    assertThat(queue.health().isHealthy()).isTrue();

    queue.close();

    assertThat(queue.health().isHealthy()).isFalse();
    assertThat(consumer.state()).isEqualTo(ConsumerHandle.State.CLOSED);
    assertThatIllegalStateException().isThrownBy(consumer::resume);
    assertThatIllegalStateException().isThrownBy(() -> queue.schedule("x", SHORT));
  }

  @Test
  void retriesWithBackoffThenParksThenReplays() {
    DelayQueue queue = client();
    queue
        .consumer()
        .retry(RetryPolicy.exponential(ofMillis(100), ofHours(1)).maxAttempts(3))
        .start(
            delivery -> {
              note(delivery);
              if (runs.size() <= 3) {
                throw new IOException("down");
              }
            });
    queue.schedule(Message.of("job").withId("id").withKey("k"), Duration.ZERO);

    expectParked(queue, 1);
    ParkedMessage parked = queue.admin().parked().peek(1).get(0);
    assertThat(parked.error()).startsWith("java.io.IOException: down\n\tat dev.delayq.testkit.");
    assertThat(parked.attempts()).isEqualTo(3);
    assertThat(parked.key()).hasValue("k");
    assertThat(parked.queue()).isEqualTo(name);
    assertThat(runs.get(2).at()).isAfterOrEqualTo(runs.get(1).at().plusMillis(200));

    assertThat(queue.admin().parked().replay(message -> true)).isEqualTo(1);
    expectRuns("job", "job", "job", "job");
    assertThat(runs).extracting(run -> run.delivery().attempt()).containsExactly(1, 2, 3, 1);
    assertThat(runs).extracting(run -> run.delivery().id()).containsOnly("id");
    expectParked(queue, 0);
  }

  @Test
  void theHandlerChoosesTheOutcome() {
    DelayQueue queue = client();
    queue.consume(
        delivery -> {
          note(delivery);
          if (delivery.attempt() == 1) {
            delivery.retryIn(SHORT);
          } else {
            delivery.park("no " + delivery.text());
          }
        });
    queue.schedule("a", Duration.ZERO);
    queue.schedule("b", Duration.ZERO);

    expectParked(queue, 2);
    assertThat(runs).hasSize(4);
    assertThat(queue.admin().parked().discard(message -> message.text().equals("b"))).isEqualTo(1);
    assertThat(queue.admin().parked().peek(9))
        .extracting(ParkedMessage::error)
        .containsExactly("no a");
  }

  @Test
  void anotherClientCancelsAndReplacesByKey() {
    DelayQueue producer = client();
    DelayQueue other = client();
    other.cancel("again");
    producer.schedule(Message.of("cancelled").withKey("gone"), SHORT);
    producer.schedule(Message.of("replaced").withKey("moved"), SHORT);
    other.cancel("gone");
    other.schedule(Message.of("replacement").withKey("moved"), SHORT);
    producer.schedule(Message.of("after its cancel").withKey("again"), SHORT);
    producer.close();

    client().consume(this::note);

    expectRuns("replacement", "after its cancel");
    assertThat(drops).containsExactly(DropReason.CANCELLED, DropReason.REPLACED);
  }

  @Test
  void aReplayLeavesParkedWhatWasCancelledOrReplaced() {
    DelayQueue queue = client();
    ConsumerHandle parking = queue.consume(delivery -> delivery.park("no"));
    List.of("cancelled", "replaced", "live")
        .forEach(key -> queue.schedule(Message.of(key).withKey(key), Duration.ZERO));
    queue.schedule("no key", Duration.ZERO);
    expectParked(queue, 4);
    parking.close();
    queue.cancel("cancelled");
    queue.schedule(Message.of("replacement").withKey("replaced"), ofHours(1));

    ParkedMessages parked = client().admin().parked();
    assertThat(parked.peek(9))
        .extracting(message -> message.dropReason().orElse(null))
        .containsExactly(DropReason.CANCELLED, DropReason.REPLACED, null, null);
    assertThat(parked.replay(message -> true)).isEqualTo(2);

    queue.consume(this::note);
    expectRuns("live", "no key");
    assertThat(drops).isEmpty();
    assertThat(parked.peek(9))
        .extracting(ParkedMessage::text)
        .containsExactly("cancelled", "replaced");
  }

  @Test
  void anotherClientFindsAKeyAtEachStageOfItsLife() {
    DelayQueue queue = client();
    DelayQueue finder = client();
    assertThat(finder.find("k")).isEmpty();

    Scheduled first = queue.schedule(Message.of("first").withKey("k"), ofHours(1));
    assertThat(finder.find("k").orElseThrow())
        .extracting(Pending::key, Pending::id, Pending::dueAt, Pending::attempt, Pending::state)
        .containsExactly(
            "k", Optional.of(first.id()), Optional.of(first.dueAt()), 1, Pending.State.WAITING);
    queue.cancel("k");
    assertThat(finder.find("k")).isEmpty();

    queue.schedule(Message.of("second").withKey("k").withId("a b\n%"), Duration.ZERO);
    assertThat(stage(finder, "k")).isEqualTo("DUE 1");
    ConsumerHandle parking = queue.consume(delivery -> delivery.park("no"));
    expectParked(queue, 1);
    parking.close();
    eventually(() -> assertThat(stage(finder, "k")).isEqualTo("PARKED 1"));
    queue.admin().parked().replay(message -> true);
    assertThat(stage(finder, "k")).isEqualTo("DUE 1");
    queue.consume(delivery -> delivery.retryIn(ofHours(1)));
    eventually(() -> assertThat(stage(finder, "k")).isEqualTo("WAITING 2"));
    assertThat(finder.find("k").orElseThrow().id()).hasValue("a b\n%");
  }

  @Test
  void cancelAllEndsTheKeysOfOnePrefixAndNoJob() {
    DelayQueue queue = client();
    queue.recurring("job", Recurrence.every(Duration.ofDays(3_650)), this::note);
    Stream.of("d/1", "d/2", "e/d")
        .forEach(key -> queue.schedule(Message.of(key).withKey(key), SHORT));

    assertThat(client().admin().cancelAll("d")).isEqualTo(2);

    queue.consume(this::note);
    expectRuns("e/d");
    eventually(() -> assertThat(drops).containsExactly(DropReason.CANCELLED, DropReason.CANCELLED));
    assertThat(queue.admin().repeating("", 9)).map(Pending::key).containsExactly("delayq-job:job");
    queue.admin().delete();
  }

  @Test
  void aHandlerThatSchedulesItsOwnKeyAndThenFailsIsRetried() {
    DelayQueue queue = client();
    queue
        .consumer()
        .retry(RetryPolicy.fixed(SHORT))
        .start(
            delivery -> {
              note(delivery);
              queue.schedule(Message.of("next").withKey("k"), Duration.ofHours(1));
              if (delivery.attempt() == 1) {
                throw new IllegalStateException("the work failed");
              }
            });

    queue.schedule(Message.of("first").withKey("k"), Duration.ZERO);

    expectRuns("first", "first");
    assertThat(queue.find("k").map(Pending::state)).contains(Pending.State.WAITING);
  }

  @Test
  void aReplayedMessageThatIsParkedAgainAtOnceIsFoundAsParked() {
    DelayQueue queue = client();
    client()
        .consume(
            delivery -> {
              note(delivery);
              delivery.park("no");
            });
    queue.schedule(Message.of("m").withKey("k"), Duration.ZERO);

    for (int replays = 0; replays < 10; replays++) {
      int expected = replays + 1;
      eventually(
          () -> {
            assertThat(runs).hasSize(expected);
            assertThat(queue.find("k").map(Pending::state)).contains(Pending.State.PARKED);
          });
      assertThat(queue.admin().parked().replay(parked -> true)).isOne();
    }
  }

  @Test
  void aKeyIsGoneOnceItIsHandledDiscardedOrPurged() {
    DelayQueue queue = client();
    queue.consume(
        delivery -> {
          if (delivery.text().equals("parked")) {
            delivery.park("no");
          }
        });
    queue.schedule(Message.of("handled").withKey("a-handled"), Duration.ZERO);
    queue.schedule(Message.of("parked").withKey("a-parked"), Duration.ZERO);
    queue.schedule(Message.of("late").withKey("a-late"), ofHours(2));
    queue.schedule(Message.of("soon").withKey("a-soon"), ofHours(1));
    queue.schedule(Message.of("other").withKey("b"), ofMinutes(1));
    eventually(() -> assertThat(stage(queue, "a-parked")).isEqualTo("PARKED 1"));
    Admin admin = client().admin();

    assertThat(admin.pending("a-", 9))
        .map(Pending::key)
        .containsExactly("a-parked", "a-soon", "a-late");
    queue.admin().parked().discard(message -> true);
    assertThat(admin.pending("", 2)).map(Pending::key).containsExactly("b", "a-soon");
    withOwnWaitQueues().admin().purge();
    assertThat(admin.pending("", 9)).isEmpty();
  }

  @Test
  void scheduleIfAbsentKeepsWhatIsWaitingOrDueAndReplacesWhatIsParked() {
    DelayQueue queue = client();
    DelayQueue other = client();

    assertThat(queue.scheduleIfAbsent(Message.of("first").withKey("k"), SHORT)).isPresent();
    assertThat(other.scheduleIfAbsent(Message.of("waiting").withKey("k"), Instant.EPOCH)).isEmpty();
    eventually(() -> assertThat(queue.stats().ready()).isOne());
    assertThat(other.scheduleIfAbsent(Message.of("due").withKey("k"), SHORT)).isEmpty();
    queue.consume(
        delivery -> {
          note(delivery);
          if (delivery.text().equals("first")) {
            delivery.park("no");
          }
        });
    eventually(() -> assertThat(stage(other, "k")).isEqualTo("PARKED 1"));
    assertThat(other.scheduleIfAbsent(Message.of("second").withKey("k"), SHORT)).isPresent();
    eventually(() -> assertThat(other.find("k")).isEmpty());
    assertThat(other.scheduleIfAbsent(Message.of("third").withKey("k"), Instant.EPOCH)).isPresent();

    expectRuns("first", "second", "third");
    assertThat(drops).isEmpty();
  }

  @Test
  void instancesShareAJobWhoseFailedRunsAreRetriedAndParked() {
    List<Delivery> others = new CopyOnWriteArrayList<>();
    client().consume(others::add);
    List<DelayQueue> instances = List.of(client(), client());
    for (DelayQueue instance : instances) {
      instance
          .consumer()
          .retry(RetryPolicy.fixed(ofMillis(100)).maxAttempts(2))
          .startRecurring(
              "job",
              Recurrence.every(ofMillis(500)),
              delivery -> {
                note(delivery);
                throw new IOException("down");
              });
    }
    DelayQueue queue = instances.get(0);

    eventually(() -> assertThat(queue.admin().parked().peek(9)).hasSizeGreaterThan(2));
    queue.cancelRecurring("job");

    assertThat(queue.find("delayq-job:job")).isEmpty();
    assertThat(runs)
        .allSatisfy(run -> assertThat(run.at()).isAfterOrEqualTo(run.delivery().dueAt()))
        .map(Run::delivery)
        .allMatch(each -> each.dueAt().toEpochMilli() % 500 == 0)
        .allMatch(each -> each.id().equals("job@" + each.dueAt()));
    List<String> attempts =
        runs.stream().map(run -> run.delivery().id() + " " + run.delivery().attempt()).toList();
    // RabbitMQ now and then closes a connection while two clients create the same queues.
    if (!hasLostAConnection) {
      assertThat(attempts).doesNotHaveDuplicates();
    }
    assertThat(others).isEmpty();
    instances.get(1).close();
    queue.admin().delete();
  }

  @Test
  void aBurstWithOneDelayKeepsItsOrder() {
    DelayQueue queue = client();
    String[] texts = IntStream.range(0, 1_000).mapToObj(Integer::toString).toArray(String[]::new);
    queue.consume(this::note);

    Stream.of(texts)
        .map(text -> queue.scheduleAsync(Message.of(text), ofSeconds(1)))
        .toList()
        .forEach(CompletableFuture::join);

    expectRuns(texts);
  }

  @Test
  void eachMessageOfABatchHasItsOwnOutcomeAndThrowingRetriesTheRest() {
    DelayQueue queue = client();
    // So that the first batch does not wait for the key stream to be opened.
    queue.schedule(Message.of("first").withKey("first"), Duration.ZERO);
    ConsumerHandle first = queue.consume(this::note);
    expectRuns("first");
    first.close();
    runs.clear();
    List.of("parked", "later", "cancelled", "a", "b")
        .forEach(text -> queue.schedule(Message.of(text).withKey(text), Duration.ZERO));
    queue.cancel("cancelled");
    List<Integer> sizes = new CopyOnWriteArrayList<>();

    queue
        .consumer()
        .retry(RetryPolicy.fixed(SHORT))
        .startBatch(
            4,
            ofSeconds(3),
            batch -> {
              sizes.add(batch.size());
              batch.forEach(this::note);
              if (batch.get(0).attempt() == 1) {
                batch.get(0).park("no");
                batch.get(1).retryIn(ofHours(1));
                throw new IOException("as planned");
              }
            });

    expectRuns("parked", "later", "a", "b", "a", "b");
    assertThat(sizes).as("the retries run alone").containsExactly(4, 1, 1);
    expectParked(queue, 1);
    eventually(() -> assertThat(stage(queue, "later")).isEqualTo("WAITING 2"));
  }

  @Test
  void aRateLimitSpacesTheStartsAndSpendsNothingOnCancelledMessages() {
    DelayQueue queue = client();
    queue.schedule(Message.of("cancelled").withKey("k"), Duration.ZERO);
    queue.cancel("k");
    queue.schedule("a", Duration.ZERO);
    ConsumerHandle hourly = queue.consumer().rateLimit(1, ofHours(1)).start(this::note);
    eventually(() -> assertThat(runs).hasSize(1));
    hourly.close();
    List.of("b", "c", "d").forEach(text -> queue.schedule(text, Duration.ZERO));
    Instant start = clock().instant().truncatedTo(ChronoUnit.MILLIS);

    queue.consumer().rateLimit(2, ofSeconds(1)).start(this::note);

    expectRuns("a", "b", "c", "d");
    assertThat(runs.get(2).at()).isAfterOrEqualTo(start.plusMillis(499));
    assertThat(runs.get(3).at()).isAfterOrEqualTo(start.plusMillis(999));
  }

  @Test
  void cancelledMessagesDoNotShrinkBatchesUnderARateLimit() {
    DelayQueue queue = client();
    List<CompletableFuture<?>> calls = new ArrayList<>();
    for (int i = 0; i < 150; i++) {
      calls.add(queue.scheduleAsync(Message.of("").withKey("k" + i), Duration.ZERO));
      if (i % 5 != 0) {
        calls.add(queue.cancelAsync("k" + i));
      }
    }
    calls.forEach(CompletableFuture::join);
    List<Integer> sizes = new CopyOnWriteArrayList<>();

    queue
        .consumer()
        .rateLimit(10, ofMillis(500))
        .startBatch(10, ofSeconds(20), batch -> sizes.add(batch.size()));

    eventually(() -> assertThat(sizes.stream().mapToInt(size -> size).sum()).isEqualTo(30));
    // One whose cancel is found just as its batch starts still takes a place.
    assertThat(sizes).hasSizeLessThanOrEqualTo(5);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void oneMessageThatFailsItsBatchIsTheOnlyOneParked(boolean atOnce) {
    DelayQueue queue = client();
    List<String> texts = IntStream.range(0, 100).mapToObj(Integer::toString).toList();
    texts.stream()
        .map(text -> queue.scheduleAsync(Message.of(text), Duration.ZERO))
        .toList()
        .forEach(CompletableFuture::join);
    RetryPolicy fixed = RetryPolicy.fixed(SHORT).maxAttempts(3);
    List<String> handled = new CopyOnWriteArrayList<>();

    queue
        .consumer()
        .retry(atOnce ? fixed.parkOn(ArithmeticException.class) : fixed)
        .startBatch(
            100,
            ofSeconds(20),
            batch -> {
              List<String> bodies = batch.stream().map(Delivery::text).toList();
              if (bodies.contains("42")) {
                throw new ArithmeticException();
              }
              handled.addAll(bodies);
            });

    eventually(() -> assertThat(queue.stats().parked()).isOne());
    eventually(() -> assertThat(handled).hasSize(99).doesNotHaveDuplicates());
    assertThat(queue.admin().parked().peek(100))
        .map(parked -> parked.text() + " at attempt " + parked.attempts())
        .containsExactly("42 at attempt " + (atOnce ? 1 : 3));
  }

  @Test
  void aWrapperGoesAroundBatchesOrIsRefused() {
    DelayQueue onlyForSingles = client(builder -> builder.aroundHandler(next -> next));
    assertThatIllegalStateException()
        .isThrownBy(() -> onlyForSingles.consumer().startBatch(2, SHORT, batch -> {}))
        .withMessageContaining("aroundHandler");

    List<String> steps = new CopyOnWriteArrayList<>();
    DelayQueue queue =
        client(
            builder ->
                builder.aroundHandler(
                    next -> next,
                    next ->
                        batch -> {
                          steps.add("wrapper");
                          next.handle(batch);
                        }));
    queue.consumer().startBatch(2, SHORT, batch -> steps.add("handler"));
    queue.schedule("m", Duration.ZERO);

    eventually(() -> assertThat(steps).containsExactly("wrapper", "handler"));
  }

  @Test
  void refusesBadBatchesAndRateLimits() {
    DelayQueue queue = client();

    assertThatThrownBy(() -> queue.consumer().startBatch(0, SHORT, batch -> {}))
        .hasMessageContainingAll("batch size is 0", "1000");
    assertThatThrownBy(() -> queue.consumer().prefetch(5).startBatch(10, SHORT, batch -> {}))
        .hasMessage("prefetch is 5; it must be at least the batch size of 10");
    assertThatThrownBy(() -> queue.consumer().rateLimit(1, Duration.ZERO))
        .hasMessageContaining("period is 0");
  }

  @Test
  void aPausedConsumerLeavesMessagesReady() {
    DelayQueue queue = client();
    ConsumerHandle consumer = queue.consume(this::note);
    assertThat(queue.stats().consumers()).isEqualTo(1);
    consumer.pause();
    assertThat(consumer.state()).isEqualTo(ConsumerHandle.State.PAUSED);
    eventually(() -> assertThat(queue.stats().consumers()).isZero());
    queue.schedule("held", SHORT);

    eventually(() -> assertThat(queue.stats().ready()).isEqualTo(1));
    assertThat(runs).isEmpty();
    consumer.resume();
    expectRuns("held");
  }

  @Test
  void countsEachWaitQueueAndPurges() {
    DelayQueue queue = withOwnWaitQueues();
    queue.schedule("second hop", ofHours(2).plusMillis(100));
    queue.schedule("first hop", ofMinutes(90));
    queue.schedule(Message.of("cancelled").withKey("k"), ofMinutes(30));
    queue.cancel("k");
    queue.schedule("ready", Duration.ZERO);

    eventually(
        () ->
            assertThat(queue.stats().waitingByQueue())
                .containsExactly(
                    entry(name + ".wait.100ms", 0L),
                    entry(name + ".wait.30m", 2L),
                    entry(name + ".wait.1h", 0L),
                    entry(name + ".wait.2h", 1L)));
    assertThat(queue.admin().purge()).isEqualTo(4);
    eventually(
        () ->
            assertThat(queue.stats())
                .extracting(Stats::waiting, Stats::ready)
                .containsExactly(0L, 0L));
  }

  @Test
  void saysWhenItCannotCountWhatWaitsAndPurgesItAllTheSame() {
    DelayQueue own = client(DelayQueue.Builder::ownWaitQueues);
    own.schedule("for the own target", ofHours(1));
    DelayQueue.Builder named = DelayQueue.builder().name(name).targetQueue(name);
    connectAndKeep(usesNativeDelay() ? named.nativeDelay() : named)
        .schedule("for a named one", ofHours(1));
    own.schedule("ready", Duration.ZERO);

    eventually(() -> assertThat(own.stats().ready()).isOne());
    Stats stats = own.stats();
    if (usesNativeDelay()) {
      assertThatIllegalStateException()
          .isThrownBy(stats::waiting)
          .withMessageContaining("nativeDelay");
      assertThat(stats.waitingByQueue()).isEmpty();
      assertThat(stats.toString()).contains("waiting=unknown");
      assertThatIllegalStateException().isThrownBy(own.admin()::purgeReady);
    } else {
      assertThat(stats.waiting()).isEqualTo(2);
    }
    DelayQueue withWaitQueues = withOwnWaitQueues();
    Stats itsStats = withWaitQueues.stats();
    assertThat(itsStats.waiting()).isEqualTo(usesNativeDelay() ? 0 : 2);
    assertThat(withWaitQueues.admin().purge()).isEqualTo(3);
  }

  @Test
  void neitherCountsNorPurgesSharedWaitQueuesAsItsOwn() throws Exception {
    DelayQueue queue = client(builder -> builder.sharedWaitQueues(name), false);
    DelayQueue other =
        connectAndKeep(DelayQueue.builder().name(name + "-2").sharedWaitQueues(name));
    queue.schedule(Message.of("waiting").withKey("waiting"), ofHours(1));
    queue.schedule(Message.of("ready").withKey("ready"), Duration.ZERO);
    other.schedule("the other's", ofHours(1));

    Stats stats = queue.stats();
    assertThatIllegalStateException().isThrownBy(stats::waiting).withMessageContaining("shares");
    assertThat(stats.toString()).contains("waiting=unknown");
    assertThat(stats.waitingByQueue()).isEmpty();
    assertThat(stats.sharedWaitQueues()).containsOnly(entry(name + "/shared.wait.1h", 2L));
    assertThatIllegalStateException()
        .isThrownBy(queue.admin()::purge)
        .withMessageContaining("purgeReady");
    assertThat(queue.admin().purgeReady()).isOne();
    assertThat(queue.admin().pending("", 9)).map(Pending::key).containsExactly("waiting");
    queue.admin().delete();

    assertThat(other.stats().sharedWaitQueues().get(name + "/shared.wait.1h")).isPositive();
    other.admin().delete();
    clients.forEach(DelayQueue::close);
    deleteQueue(name + "/shared.wait.1h");
    deleteQueue(name + "/shared.strays");
  }

  @Test
  void worksAgainAfterBeingDeleted() {
    DelayQueue queue = client();
    queue.schedule(Message.of("old").withKey("k"), ofHours(1));

    queue.admin().delete();

    assertThat(queue.stats().waitingByQueue()).isEmpty();
    queue.schedule(Message.of("new").withKey("k"), SHORT);
    queue.consume(this::note);
    expectRuns("new");
  }

  private DelayQueue withOwnWaitQueues() {
    return client(DelayQueue.Builder::ownWaitQueues, false);
  }

  @Test
  void aSnoozeSpendsNoAttempt() {
    DelayQueue queue = client();
    queue
        .consumer()
        .retry(RetryPolicy.fixed(SHORT).maxAttempts(1))
        .start(
            delivery -> {
              note(delivery);
              if (runs.size() == 1) {
                delivery.snooze(SHORT);
              } else if (runs.size() == 2) {
                delivery.snoozeUntil(clock().instant().plus(SHORT));
              }
            });

    queue.schedule(Message.of("m").withKey("k"), Duration.ZERO);

    expectRuns("m", "m", "m");
    assertThat(runs).allSatisfy(run -> assertThat(run.delivery().attempt()).isOne());
    assertThat(runs.get(2).at()).isAfterOrEqualTo(runs.get(0).at().plus(SHORT.multipliedBy(2)));
    eventually(() -> assertThat(stage(queue, "k")).isEqualTo("absent"));
    assertThat(queue.stats().parked()).isZero();
  }

  @Test
  void aPauseStopsEveryInstanceAndThoseThatStartLater() {
    DelayQueue queue = client();
    ConsumerHandle first = queue.consume(this::note);
    DelayQueue other = client();

    other.admin().pause();
    eventually(() -> assertThat(queue.stats().consumers()).isZero());
    other.schedule("m", Duration.ZERO);
    ConsumerHandle later = other.consume(this::note);
    later.resume();

    assertThat(List.of(first.state(), later.state())).containsOnly(ConsumerHandle.State.PAUSED);
    assertThat(queue.admin().isPaused()).isTrue();
    assertThat(queue.health().paused()).containsExactly(name);
    assertThat(queue.health().problems()).isEmpty();
    eventually(() -> assertThat(queue.stats().ready()).isOne());
    assertThat(runs).isEmpty();

    first.pause();
    queue.admin().resume();

    expectRuns("m");
    eventually(() -> assertThat(queue.health().paused()).isEmpty());
    assertThat(first.state()).isEqualTo(ConsumerHandle.State.PAUSED);
    assertThat(queue.admin().isPaused()).isFalse();
  }

  @Test
  void aGroupsRateHoldsAcrossInstancesAndItsMessagesKeepWhatTheyHad() {
    DelayQueue queue = client();
    List<Scheduled> receipts = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      receipts.add(
          queue.schedule(
              Message.of("m").withGroup("ténant 7").withRoutingKey("a.b").withKey("k" + i),
              Duration.ZERO));
    }
    queue.cancel("k3");

    // Too small a prefetch for any to wait in memory.
    for (DelayQueue instance : List.of(queue, client())) {
      instance.consumer().prefetch(1).groupRateLimit(2, ofSeconds(1)).start(this::note);
    }

    expectRuns("m", "m", "m");
    assertThat(runs.get(2).at()).isAfterOrEqualTo(runs.get(0).at().plusSeconds(1));
    assertThat(runs)
        .extracting(run -> run.delivery().dueAt())
        .containsExactlyInAnyOrderElementsOf(
            receipts.subList(0, 3).stream().map(Scheduled::dueAt).toList());
    assertThat(runs)
        .extracting(Run::delivery)
        .allSatisfy(
            delivery -> {
              assertThat(delivery.group()).contains("ténant 7");
              assertThat(delivery.toMessage().group()).contains("ténant 7");
              assertThat(delivery.routingKey()).isEqualTo("a.b");
              assertThat(delivery.attempt()).isOne();
            });
    eventually(() -> assertThat(drops).containsExactly(DropReason.CANCELLED));
  }

  @Test
  void theHistoryTellsEachAttemptAndAnEditedReplay() {
    DelayQueue queue = client(builder -> builder.history(ofHours(1)));
    queue
        .consumer()
        .retry(RetryPolicy.fixed(SHORT).maxAttempts(2))
        .start(
            delivery -> {
              note(delivery);
              if (runs.size() == 1) {
                delivery.snooze(SHORT);
              } else if (delivery.text().equals("bad")) {
                throw new IOException("no such customer");
              }
            });
    queue.schedule(Message.of("bad").withId("id").withKey("k").withHeader("h", "v"), SHORT);
    queue.schedule(Message.of("other").withId("another"), ofHours(1));
    expectParked(queue, 1);

    ParkedMessages parked = queue.admin().parked();
    assertThatIllegalArgumentException()
        .isThrownBy(() -> parked.replay(any -> true, message -> message.withKey("else")))
        .withMessageContaining("stays parked");
    assertThat(parked.replay(any -> true, message -> message.withBody("good"))).isOne();

    expectRuns("bad", "bad", "bad", "good");
    assertThat(runs.get(3).delivery().headers()).containsOnly(entry("h", "v"));
    eventually(
        () ->
            assertThat(told(everything(queue).ofKey("k")))
                .containsExactly(
                    "SCHEDULED id 1",
                    "SNOOZED id 1",
                    "RETRIED id 1",
                    "PARKED id 2",
                    "REPLAYED id 1",
                    "HANDLED id 1"));
    History.Timeline timeline = everything(queue).ofId("id");
    List<History.Event> events = timeline.events();
    assertThat(events).hasSize(6);
    assertThat(events.get(0).message().orElseThrow().text()).isEqualTo("bad");
    assertThat(events.get(0).dueAt()).contains(runs.get(0).delivery().dueAt());
    assertThat(events.get(2).detail().orElseThrow()).contains("no such customer");
    assertThat(events.get(3).detail().orElseThrow()).contains("no such customer");
    assertThat(events.get(4).message().orElseThrow().text()).isEqualTo("good");
    assertThat(events.get(5).lateness()).isPresent();
    assertThat(timeline.coverage().gaps()).isEmpty();
    assertThat(timeline.coverage().begins().orElseThrow()).isBeforeOrEqualTo(events.get(0).at());
    assertThat(told(everything(queue).ofId("another"))).containsExactly("SCHEDULED another 1");
  }

  @Test
  void aWaitingMessageIsShownMovedAndRunWithoutItsPayload() {
    DelayQueue queue = client(builder -> builder.history(ofHours(1)));
    History history = queue.admin().history();
    queue.consume(this::note);
    queue.schedule(Message.of("first").withId("same").withKey("k"), ofHours(1));
    queue.schedule(Message.of("second").withId("same").withKey("k").withHeader("h", 7), ofHours(1));
    queue.schedule(Message.of("gone").withId("gone").withKey("c"), ofHours(1));
    queue.cancel("c");
    Instant later = clock().instant().plus(ofHours(3)).truncatedTo(ChronoUnit.SECONDS);

    assertThat(history.message("k").orElseThrow().text()).isEqualTo("second");
    assertThat(history.move("k", later).orElseThrow().dueAt()).isEqualTo(later);
    assertThat(queue.admin().countPending(List.of(later, later.plusMillis(1))))
        .containsExactly(0L, 1L, 0L);
    assertThat(history.runNow("c")).isEmpty();
    assertThat(history.message("c")).isEmpty();
    assertThat(history.runNow("k").orElseThrow().id()).isEqualTo("same");

    expectRuns("second");
    assertThat(runs.get(0).delivery().headers()).containsOnly(entry("h", 7));
    eventually(
        () ->
            assertThat(everything(queue).ofKey("k").events())
                .map(event -> event.kind().name())
                .containsExactly(
                    "SCHEDULED",
                    "REPLACED",
                    "SCHEDULED",
                    "REPLACED",
                    "SCHEDULED",
                    "REPLACED",
                    "SCHEDULED",
                    "HANDLED"));
    assertThat(told(everything(queue).ofId("gone")))
        .containsExactly("SCHEDULED gone 1", "CANCELLED gone 0");
  }

  @Test
  void aMessageThatTheHistoryLacksIsNotMovedWithAnEarlierBody() {
    DelayQueue queue = client(builder -> builder.history(ofHours(1)));
    DelayQueue without = client();
    queue.schedule(Message.of("recorded").withId("same").withKey("k"), ofHours(1));
    without.schedule(Message.of("unrecorded").withId("same").withKey("k"), ofHours(1));

    assertThat(queue.admin().history().message("k")).isEmpty();
    assertThatThrownBy(() -> queue.admin().history().runNow("k"))
        .isInstanceOf(DelayQueueException.class)
        .hasMessageContaining("does not have the message");
    assertThat(stage(queue, "k")).isEqualTo("WAITING 1");
    assertThat(without.admin().keepsHistory()).isFalse();
    assertThatIllegalStateException()
        .isThrownBy(without.admin()::history)
        .withMessageContaining("history(retention)");
  }

  private static History.Search everything(DelayQueue queue) {
    return queue.admin().history().between(Instant.MIN, Instant.MAX);
  }

  private static List<String> told(History.Timeline timeline) {
    return timeline.events().stream()
        .map(event -> event.kind() + " " + event.id().orElse("-") + " " + event.attempt())
        .toList();
  }

  private DelayQueue client() {
    return client(UnaryOperator.identity());
  }

  private DelayQueue client(UnaryOperator<DelayQueue.Builder> options) {
    return client(options, usesNativeDelay());
  }

  private DelayQueue client(UnaryOperator<DelayQueue.Builder> options, boolean nativeDelay) {
    DelayQueueListener listener =
        new DelayQueueListener() {
          @Override
          public void onDropped(Delivery delivery, DropReason reason) {
            drops.add(reason);
          }

          @Override
          public void onDisconnected(String reason) {
            hasLostAConnection = true;
          }
        };
    DelayQueue.Builder builder = options.apply(DelayQueue.builder().name(name).listener(listener));
    if (usesPacking()) {
      builder.packing();
    }
    DelayQueue client = connect(nativeDelay ? builder.nativeDelay() : builder);
    clients.add(client);
    return client;
  }

  private static String stage(DelayQueue queue, String key) {
    return queue.find(key).map(found -> found.state() + " " + found.attempt()).orElse("absent");
  }

  private void note(Delivery delivery) {
    runs.add(new Run(delivery, clock().instant().truncatedTo(ChronoUnit.MILLIS)));
  }

  private void expectRuns(String... texts) {
    eventually(() -> assertThat(runs).hasSizeGreaterThanOrEqualTo(texts.length));
    assertThat(runs).extracting(run -> run.delivery().text()).containsExactly(texts);
    assertThat(runs)
        .allSatisfy(run -> assertThat(run.at()).isAfterOrEqualTo(run.delivery().dueAt()));
  }

  private void expectParked(DelayQueue queue, int count) {
    eventually(() -> assertThat(queue.stats().parked()).isEqualTo(count));
  }
}
