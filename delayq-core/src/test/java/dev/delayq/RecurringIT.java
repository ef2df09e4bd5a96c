package dev.delayq;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.delayq.devbroker.LocalNode;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Recurring jobs on a real broker. The contract suite has their rules. */
@Tag("slow")
class RecurringIT {
  private static final long PERIOD_MILLIS = Long.getLong("recurring.periodMillis", 1_000);

  @RegisterExtension final Fixture test = new Fixture();
  @TempDir Path directory;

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
  void runningInstancesRestoreAPurgedJobAndLeaveACancelledOne() {
    DelayQueue queue = test.open(Fixture.watchful(test.builder()));
    Recurrence yearly = Recurrence.every(ofDays(3_650));
    queue.recurring("cancelled", yearly, delivery -> {});
    queue.recurring("purged", yearly, delivery -> {});
    queue.cancelRecurring("cancelled");

    queue.admin().purge();

    // The checks run in order on one thread.
    Eventually.holds(() -> assertThat(queue.find("delayq-job:purged")).isPresent());
    assertThat(queue.find("delayq-job:cancelled")).isEmpty();
    queue.admin().delete();
  }

  @Test
  void aRunIsNotRepeatedWhileTheNextTimerCannotBeScheduled() throws Exception {
    // Another queue has the name of the wait queue that the next timer needs.
    test.channel().queueDeclare(test.name + ".wait.30d", true, false, false, null);
    DelayQueue queue = test.open();
    AtomicReference<Instant> only = new AtomicReference<>();
    Recurrence once =
        after -> {
          Instant occurrence = only.updateAndGet(set -> set == null ? after.plusSeconds(5) : set);
          return after.isBefore(occurrence) ? occurrence : Instant.MAX;
        };
    Recorder handler = test.recorder();

    queue.recurring("job", once, handler);

    Eventually.holds(
        () -> assertThat(Logs.mentioning(test.name)).anyMatch(line -> line.contains("Attempt 3")));
    assertThat(handler.await(1)).hasSize(1);
    queue.admin().delete();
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
