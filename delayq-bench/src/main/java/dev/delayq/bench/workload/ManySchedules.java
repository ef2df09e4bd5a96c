package dev.delayq.bench.workload;

import dev.delayq.CronParser;
import dev.delayq.DelayQueue;
import dev.delayq.Message;
import dev.delayq.bench.measure.Sample;
import dev.delayq.bench.measure.Timeouts;
import dev.delayq.bench.peer.Peer;
import dev.delayq.bench.report.Metric;
import dev.delayq.devbroker.LocalNode;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Runs schedules of every minute in three processes, on a node of its own. Each process and then
 * the broker is killed while it works through an occurrence.
 */
final class ManySchedules {
  private static final int INSTANCES = 3;
  private static final int HANDLERS = 8;

  /** Its expression is a number of milliseconds, so that a small run can be a short one. */
  private static final CronParser EVERY =
      expression -> {
        long millis = Long.parseLong(expression);
        return after -> {
          long next = (after.toInstant(ZoneOffset.UTC).toEpochMilli() / millis + 1) * millis;
          return LocalDateTime.ofInstant(Instant.ofEpochMilli(next), ZoneOffset.UTC);
        };
      };

  private final Runner runner;
  private final LocalNode node;
  private final Path log;
  private final int schedules;
  private final long period;
  private final List<Process> instances = new ArrayList<>();

  private record Run(String key, long occurrence, long startedAt) {}

  private ManySchedules(Runner runner, LocalNode node, Path log) {
    this.runner = runner;
    this.node = node;
    this.log = log;
    this.schedules = runner.scaled(10_000);
    this.period = runner.scaledMillis(60_000);
  }

  static void run(Runner runner) throws Exception {
    Path log = Files.createTempFile("delayq-bench", ".runs");
    try (LocalNode node = LocalNode.builder().productionTimeouts().start()) {
      ManySchedules workload = new ManySchedules(runner, node, log);
      try {
        workload.measure();
      } finally {
        workload.instances.forEach(Process::destroyForcibly);
      }
    } finally {
      Files.delete(log);
    }
  }

  private void measure() throws Exception {
    for (int i = 0; i < INSTANCES; i++) {
      instances.add(startInstance());
    }
    long first = createSchedules();
    long occurrence = first;
    for (int i = 0; i < INSTANCES; i++, occurrence += period) {
      awaitRuns(occurrence, schedules / 4);
      instances.get(i).destroyForcibly().waitFor();
      instances.set(i, startInstance());
    }
    awaitRuns(occurrence, schedules / 4);
    node.restart();
    long last = occurrence + 2 * period;
    awaitRuns(last, schedules);
    report(
        runs().filter(run -> run.occurrence() >= first && run.occurrence() <= last).toList(),
        (last - first) / period + 1);
  }

  /** Returns the first occurrence that they all have. */
  private long createSchedules() {
    try (DelayQueue producer = builder(node.uri()).build()) {
      return IntStream.range(0, schedules)
          .parallel()
          .mapToObj(
              i ->
                  producer.repeat(
                      Message.of("tenant-" + i).withKey("report-" + i),
                      Long.toString(period),
                      ZoneOffset.UTC))
          .mapToLong(scheduled -> scheduled.dueAt().toEpochMilli())
          .max()
          .orElseThrow();
    }
  }

  /** Waits until this many schedules have run this occurrence or a later one. */
  private void awaitRuns(long occurrence, int count) {
    Timeouts.await(
            "the runs of " + Instant.ofEpochMilli(occurrence), Timeouts.LIMIT.multipliedBy(5))
        .pollInterval(Duration.ofMillis(500))
        .until(
            () ->
                System.currentTimeMillis() >= occurrence
                    && runs()
                            .filter(run -> run.occurrence() >= occurrence)
                            .map(Run::key)
                            .distinct()
                            .count()
                        >= count);
  }

  private void report(List<Run> runs, long occurrences) {
    Map<String, Long> lateness =
        runs.stream()
            .collect(
                Collectors.toMap(
                    run -> run.key() + "@" + run.occurrence(),
                    run -> run.startedAt() - run.occurrence(),
                    Math::min));
    long early = runs.stream().filter(run -> run.startedAt() < run.occurrence()).count();
    Peer peer = Peer.DELAYQ_KEYED;
    runner.record(
        Metric.SCHEDULES_RAN,
        peer,
        new Sample(lateness.size(), early, runs.size() - (long) lateness.size()));
    runner.record(
        Metric.SCHEDULES_LATEST, peer, Sample.of(Collections.max(lateness.values()).doubleValue()));
    runner.record(
        Metric.SCHEDULES_MISSED,
        peer,
        Sample.of((double) (occurrences * schedules - lateness.size())));
  }

  private Stream<Run> runs() throws IOException {
    String text = Files.readString(log);
    return text.substring(0, text.lastIndexOf('\n') + 1)
        .lines()
        .map(line -> line.split(" ", -1))
        .map(words -> new Run(words[0], Long.parseLong(words[1]), Long.parseLong(words[2])));
  }

  private Process startInstance() throws IOException {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    return new ProcessBuilder(
            java,
            "-Xmx256m",
            "-cp",
            System.getProperty("java.class.path"),
            Instance.class.getName(),
            node.uri(),
            log.toString())
        .redirectOutput(ProcessBuilder.Redirect.DISCARD)
        .redirectError(ProcessBuilder.Redirect.INHERIT)
        .start();
  }

  private static DelayQueue.Builder builder(String uri) {
    return DelayQueue.builder().uri(uri).name("reports").cronParser(EVERY);
  }

  /** Logs each run, and ends with its parent. */
  static final class Instance {
    private Instance() {}

    public static void main(String[] arguments) throws IOException {
      builder(arguments[0])
          .connectLazily()
          .build()
          .consumer()
          .concurrency(HANDLERS)
          .start(
              delivery ->
                  Files.writeString(
                      Path.of(arguments[1]),
                      delivery.text()
                          + " "
                          + delivery.dueAt().toEpochMilli()
                          + " "
                          + System.currentTimeMillis()
                          + "\n",
                      StandardOpenOption.APPEND));
      System.in.transferTo(OutputStream.nullOutputStream());
      Runtime.getRuntime().halt(0);
    }
  }
}
