package dev.delayq;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.delayq.devbroker.LocalNode;
import dev.delayq.devbroker.TcpProxy;
import dev.delayq.internal.client.DelayQueueBuilder;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Recurring jobs on a real broker. The contract suite has their rules. */
@Tag("slow")
class RecurringIT {
  private static final long PERIOD_MILLIS = Long.getLong("recurring.periodMillis", 1_000);

  @RegisterExtension final Fixture test = new Fixture();
  @TempDir Path directory;

  /**
   * Thrown away whole. Deleting queues that are new or in use is the likely way to end RabbitMQ 3's
   * supervisor of dead-lettering, and with it every test on that node.
   */
  private static LocalNode own;

  @BeforeAll
  static void startNode() {
    own = Brokers.privateNode().start();
  }

  @AfterAll
  static void stopNode() {
    own.close();
  }

  @BeforeEach
  void useNode() {
    test.use(own.uri());
  }

  @Test
  @Timeout(value = 15, unit = TimeUnit.MINUTES)
  void threeProcessesShareAJobThroughKillsOfEachAndOfTheBroker() throws Exception {
    LocalNode node = test.closeAfter(Brokers.privateNode().start());
    test.use(node.uri());
    Path log = Files.createFile(directory.resolve("runs"));
    List<Process> instances = new ArrayList<>();
    test.closeAfter(() -> instances.forEach(Process::destroyForcibly));
    for (int i = 0; i < 3; i++) {
      instances.add(startInstance(log));
    }

    for (int i = 0; i < 3; i++) {
      awaitAnotherRun(log);
      instances.get(i).destroyForcibly().waitFor();
      instances.set(i, startInstance(log));
    }
    awaitAnotherRun(log);
    node.restart();
    awaitAnotherRun(log);
    awaitAnotherRun(log);

    NavigableMap<Long, Long> runs = runs(log);
    long skipped = 0;
    for (long occurrence : runs.headMap(runs.lastKey()).keySet()) {
      long following = runs.higherKey(occurrence);
      skipped += (following - occurrence) / PERIOD_MILLIS - 1;
      // Only those may be left out that had already passed when this one ran.
      assertThat(following - PERIOD_MILLIS).isBetween(occurrence, runs.get(occurrence));
    }
    System.out.printf(
        "Recurring job, every %d ms: %d occurrences ran, %d were left out, %d duplicates%n",
        PERIOD_MILLIS, runs.size(), skipped, Files.readAllLines(log).size() - runs.size());
  }

  @Test
  void aPurgeCostsNoOccurrenceAndRevivesNoCancelledJob() {
    DelayQueue queue = test.open(Fixture.watchful(test.builder()));
    Recurrence yearly = Recurrence.every(ofDays(3_650));
    queue.recurring("cancelled", yearly, delivery -> {});
    queue.recurring("purged", yearly, delivery -> {});
    queue.cancelRecurring("cancelled");

    Recorder handler = test.recorder();
    Instant next = Instant.now().plusSeconds(6);
    queue.recurring("soon", after -> after.isBefore(next) ? next : Instant.MAX, handler);
    assertThat(queue.admin().purge()).isPositive();

    assertThat(handler.await(1).get(0).delivery().dueAt())
        .isCloseTo(next, within(1, ChronoUnit.MILLIS));
    assertThat(queue.admin().repeating("", 9))
        .map(Pending::key)
        .containsExactly("delayq-job:purged", "delayq-job:soon");
  }

  @ParameterizedTest
  @ValueSource(longs = {1, -1})
  void anInstanceWhoseClockIsADayOffCostsNoOccurrence(long days) {
    Recurrence often = Recurrence.every(ofSeconds(2));
    Recorder onWrong = test.recorder();
    DelayQueue wrong =
        test.open(
            ((DelayQueueBuilder) test.builder())
                .clock(Clock.offset(Clock.systemUTC(), ofDays(days))));
    ConsumerHandle leaving =
        wrong.consumer().withoutEarlyGuard().startRecurring("job", often, onWrong);
    onWrong.await(3);
    Recorder onRight = test.recorder();
    DelayQueue right = test.open();
    right.recurring("job", often, onRight);
    onRight.await(1);

    leaving.close();

    onRight.await(onRight.calls().size() + 2);
    assertThat(Stream.concat(onWrong.calls().stream(), onRight.calls().stream()))
        .allMatch(call -> call.lateness().compareTo(ofMinutes(1)) < 0);
    assertThat(Logs.mentioning(test.name))
        .anyMatch(
            line -> line.contains(days > 0 ? "ahead of the broker's" : "behind the broker's"));
  }

  @Test
  void aJobWhoseQueueAndTimerWereLostWhileNoInstanceRanIsBackWithItsOccurrence() throws Exception {
    Instant next = Instant.now().plusSeconds(5).truncatedTo(ChronoUnit.SECONDS);
    Recurrence once = after -> after.isBefore(next) ? next : Instant.MAX;
    test.open().recurring("job", once, delivery -> {}).close();
    Eventually.holds(() -> assertThat(test.depth(test.name + ".job/job")).isOne());
    test.channel().queueDelete(test.name + ".job/job");
    Recorder handler = test.recorder();
    DelayQueue queue = test.open(Fixture.watchful(test.builder()));

    queue.recurring("job", once, handler);

    assertThat(handler.await(1).get(0).delivery().dueAt()).isEqualTo(next);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void runsOverlapOnlyIfThatIsAskedFor(boolean asked) {
    AtomicInteger running = new AtomicInteger();
    AtomicInteger most = new AtomicInteger();
    Recorder handler =
        test.recorder(
            delivery -> {
              most.accumulateAndGet(running.incrementAndGet(), Math::max);
              // Past the next occurrence, and past the first run's retry.
              Eventually.passes(Instant.now().plusMillis(1_500));
              running.decrementAndGet();
              if (delivery.attempt() == 1) {
                delivery.retryIn(ofMillis(100));
              }
            });
    List<DelayQueue> instances = List.of(test.open(), test.open());
    for (DelayQueue instance : instances) {
      ConsumerBuilder builder = instance.consumer().concurrency(2);
      (asked ? builder.allowOverlap() : builder)
          .startRecurring("job", Recurrence.every(ofMillis(500)), handler);
    }

    Eventually.holds(
        () ->
            assertThat(handler.calls())
                .filteredOn(call -> call.delivery().attempt() == 2)
                .hasSizeGreaterThan(1));

    assertThat(most.get() > 1).isEqualTo(asked);
  }

  @Test
  void aLongRunKeepsItsLockAndShowsInHealthAndADeadOnesLockIsFreed() throws Exception {
    CountDownLatch released = new CountDownLatch(1);
    Recorder stuck = test.recorder(delivery -> released.await());
    TcpProxy proxy = test.proxy();
    DelayQueue first = test.open(Fixture.watchful(test.builderThrough(proxy)));
    first.recurring("job", Recurrence.every(ofSeconds(1)), stuck);
    test.closeAfter(released::countDown);
    Instant occurrence = stuck.await(1).get(0).delivery().dueAt();
    Recorder other = test.recorder();
    DelayQueue second = test.open(Fixture.watchful(test.builder()));
    second.recurring("job", Recurrence.every(ofSeconds(1)), other);

    assertThat(Fixture.awaitProblem(second, Health.Kind.RECURRENCE_OVERDUE))
        .contains("delayq-job:job", "has not ended");
    assertThat(second.find("delayq-job:job").map(Pending::state)).contains(Pending.State.RUNNING);
    assertThat(other.calls()).isEmpty();
    proxy.refuse();

    assertThat(other.await(2).get(0).delivery().dueAt()).isEqualTo(occurrence);
    Eventually.holds(() -> assertThat(second.health().problems()).isEmpty());
  }

  @Test
  void theLockOfARunThatACloseCutShortIsFreedThoughItsClientGoesOnWriting() {
    DelayQueue first = test.open(Fixture.watchful(test.builder()));
    Recorder stuck = test.recorder(delivery -> new CountDownLatch(1).await());
    ConsumerHandle consumer = first.recurring("job", Recurrence.every(ofSeconds(1)), stuck);
    Instant occurrence = stuck.await(1).get(0).delivery().dueAt();
    consumer.close(Duration.ZERO);
    Recorder other = test.recorder();

    test.open().recurring("job", Recurrence.every(ofSeconds(1)), other);

    Eventually.holds(
        () -> {
          first.cancel("some key");
          assertThat(other.calls()).map(call -> call.delivery().dueAt()).contains(occurrence);
        });
  }

  @Test
  void anInstanceThatStartsManyJobsLazilyFreesNoLiveLock() {
    Recurrence often = Recurrence.every(ofSeconds(1));
    CountDownLatch released = new CountDownLatch(1);
    Recorder stuck = test.recorder(delivery -> released.await());
    DelayQueue first = test.open();
    first.recurring("job", often, stuck);
    test.closeAfter(released::countDown);
    stuck.await(1);
    DelayQueue second = test.open(test.builder().connectLazily());

    for (int i = 0; i < 8; i++) {
      second.recurring("rare" + i, Recurrence.every(ofDays(3_650)), delivery -> {});
    }

    Eventually.holds(() -> assertThat(second.admin().repeating("", 99)).hasSize(9));
    assertThat(second.find("delayq-job:job").map(Pending::state)).contains(Pending.State.RUNNING);
    released.countDown();
  }

  @Test
  void aRunThatKillsItsConsumersIsParkedAndTheScheduleGoesOn() {
    CronParser parser = any -> after -> after.withNano(0).plusSeconds(1);
    DelayQueue producer = test.open(test.builder().cronParser(parser));
    Instant poison = producer.repeat(Message.of("m").withKey("k"), "any", ZoneOffset.UTC).dueAt();
    AtomicInteger deaths = new AtomicInteger();
    AtomicBoolean wentOn = new AtomicBoolean();

    for (int life = 1; life <= 12 && !wentOn.get(); life++) {
      TcpProxy proxy = test.proxy();
      DelayQueue instance = Fixture.watchful(test.builderThrough(proxy).cronParser(parser)).build();
      instance.consume(
          delivery -> {
            wentOn.set(!delivery.dueAt().equals(poison));
            if (!wentOn.get()) {
              proxy.refuse();
              deaths.incrementAndGet();
              new CountDownLatch(1).await();
            }
          });
      int lives = life;
      Eventually.holds(() -> assertThat(wentOn.get() || deaths.get() == lives).isTrue());
      instance.close(Duration.ZERO);
    }

    assertThat(wentOn).isTrue();
    assertThat(producer.admin().parked().peek(9))
        .singleElement()
        .matches(
            parked ->
                parked.error().contains("kills its consumer")
                    && parked.id().endsWith("@" + poison));
  }

  @Test
  void twoHundredSchedulesCostNoQueueAndNoThreadAndAnEditReachesEveryInstance() throws Exception {
    CronParser parser =
        expression -> after -> after.withNano(0).plusSeconds(Long.parseLong(expression));
    Recorder handler = test.recorder();
    List<DelayQueue> instances =
        List.of(
            test.open(test.builder().cronParser(parser)),
            test.open(test.builder().cronParser(parser)));
    instances.forEach(instance -> instance.consume(handler));
    for (int i = 0; i < 200; i++) {
      instances.get(0).repeat(Message.of("old " + i).withKey("tenant-" + i), "2", ZoneOffset.UTC);
    }
    handler.awaitAll(IntStream.range(0, 200).mapToObj(i -> "old " + i).toList());
    assertThat(test.threads()).hasSizeLessThan(100);

    instances.get(1).repeat(Message.of("new").withKey("tenant-0"), "3", ZoneOffset.UTC);
    assertThat(instances.get(1).admin().cancelAll("tenant-1")).isEqualTo(111);
    Instant edited = Instant.now();

    Eventually.holds(
        () -> assertThat(handler.texts()).filteredOn("new"::equals).hasSizeGreaterThan(1));
    assertThat(
            handler.calls().stream()
                .filter(call -> call.delivery().dueAt().isAfter(edited))
                .map(call -> call.delivery().text()))
        .noneMatch(text -> text.matches("old (0|1.*)"));
    assertThat(handler.calls()).map(call -> call.delivery().id()).doesNotHaveDuplicates();
  }

  @Test
  void aRunIsNotRepeatedWhileTheNextTimerCannotBeScheduled() throws Exception {
    // Another queue has the name of the wait queue that the next timer needs.
    test.channel().queueDeclare(test.name + ".wait.30d", true, false, false, null);
    DelayQueue queue = test.open(Fixture.watchful(test.builder()));
    AtomicReference<Instant> only = new AtomicReference<>();
    Recurrence once =
        after -> {
          Instant occurrence = only.updateAndGet(set -> set == null ? after.plusSeconds(5) : set);
          return after.isBefore(occurrence) ? occurrence : after.plus(ofDays(90));
        };
    Recorder handler = test.recorder();

    queue.recurring("job", once, handler);

    assertThat(Fixture.awaitProblem(queue, Health.Kind.ROUTE_FAILING)).contains("wait.30d");
    assertThat(handler.await(1)).hasSize(1);
    assertThat(queue.find("delayq-job:job").map(Pending::state)).contains(Pending.State.WAITING);
  }

  @Test
  void aProvisionedClientRunsAJobThatIsFurtherOffThanItsLongestDelay() throws Exception {
    String virtualHost = test.useOwnVirtualHost();
    LocalNode node = Brokers.administered();
    node.ctl("add_user", test.name, "pw");
    test.provision(test.builder().definitions(ofMillis(500)).withRecurringJob("job"), directory);
    String uri = "amqp://" + test.name + ":pw@127.0.0.1:" + node.port() + "/" + virtualHost;
    DelayQueue queue = test.open(test.builder().uri(uri).provisionedUpTo(ofMillis(500)));
    Recorder handler = test.recorder();

    queue.recurring("job", Recurrence.every(ofSeconds(2)), handler);

    assertThat(handler.await(2))
        .allMatch(call -> call.delivery().dueAt().toEpochMilli() % 2_000 == 0);
  }

  /** Logs each run's occurrence and start, and ends with its parent. */
  static final class Instance {
    private Instance() {}

    public static void main(String[] arguments) throws IOException {
      DelayQueue.builder()
          .uri(arguments[0])
          .name(arguments[1])
          .build()
          .recurring(
              "job",
              Recurrence.every(Duration.ofMillis(Long.parseLong(arguments[3]))),
              delivery ->
                  Files.writeString(
                      Path.of(arguments[2]),
                      delivery.dueAt().toEpochMilli() + " " + System.currentTimeMillis() + "\n",
                      StandardOpenOption.APPEND));
      System.out.println("started");
      System.in.transferTo(OutputStream.nullOutputStream());
      Runtime.getRuntime().halt(0);
    }
  }

  private Process startInstance(Path log) throws IOException {
    Path output = Files.createTempFile(directory, "output", "");
    Process process =
        ChildJvm.start(
            Instance.class,
            output,
            List.of(test.uri(), test.name, log.toString(), Long.toString(PERIOD_MILLIS)));
    Eventually.holds(() -> assertThat(output).content().contains("started"));
    return process;
  }

  private static void awaitAnotherRun(Path log) {
    long now = Instant.now().toEpochMilli();
    Eventually.holds(() -> assertThat(runs(log).higherKey(now)).isNotNull());
  }

  /** Returns the latest start of each occurrence. */
  private static NavigableMap<Long, Long> runs(Path log) throws IOException {
    NavigableMap<Long, Long> runs = new TreeMap<>();
    for (String line : Files.readAllLines(log)) {
      String[] fields = line.split(" ", -1);
      long occurrence = Long.parseLong(fields[0]);
      long start = Long.parseLong(fields[1]);
      assertThat(occurrence % PERIOD_MILLIS).isZero();
      assertThat(start).isGreaterThanOrEqualTo(occurrence);
      runs.merge(occurrence, start, Math::max);
    }
    return runs;
  }
}
