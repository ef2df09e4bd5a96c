package dev.delayq.jdbc;

import static dev.delayq.jdbc.Tables.eventually;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.delayq.DelayQueue;
import dev.delayq.Message;
import dev.delayq.devbroker.LocalNode;
import dev.delayq.devbroker.TcpProxy;
import dev.delayq.devbroker.internal.server.Database;
import dev.delayq.devbroker.internal.server.Postgres;
import dev.delayq.devbroker.internal.testing.TestBrokers;
import dev.delayq.devbroker.internal.testing.TestDatabases;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.awaitility.core.ConditionTimeoutException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Concurrent transactions share keys, while whichever relay is sending is killed, frozen, or cut
 * off with bytes in flight. {@code -Ddelayq.seed} and {@code -Ddelayq.faults} vary the run.
 */
@Tag("slow")
class RelayChaosIT {
  private static final long SEED = Long.getLong("delayq.seed", 1);
  private static final int FAULTS = Integer.getInteger("delayq.faults", 6);
  private static final int WRITERS = 4;

  /** Keys come into use and go out of it, so that many messages are the last of theirs. */
  private static final int KEYS_IN_USE = 300;

  private enum Fault {
    KILL,
    FREEZE,
    CUT_OFF
  }

  /** The id is null for a cancel. Times are of the monotonic clock. */
  private static final class Call {
    String id;
    long dueAt;
    volatile long committedAt;
  }

  private final String name = Tables.newName();
  private final Map<String, List<Call>> committed = new ConcurrentHashMap<>();
  private final Map<String, Long> firstRuns = new ConcurrentHashMap<>();
  private final AtomicInteger runs = new AtomicInteger();
  private final AtomicInteger transactions = new AtomicInteger();
  private final List<Instance> instances = new ArrayList<>();
  private final List<Future<?>> writers = new ArrayList<>();
  private volatile boolean stopping;

  @AutoClose("shutdownNow")
  private final ExecutorService threads = Executors.newCachedThreadPool();

  @AutoClose private LocalNode node;
  @AutoClose private Database database;
  @TempDir Path directory;

  @Test
  @SuppressWarnings("try")
  void nothingIsLostAndNothingRunsThatWasCancelledInTime() throws Exception {
    node = TestBrokers.privateNode().start();
    database = TestDatabases.start(new Postgres());
    try (HikariDataSource pool = Tables.pool(database.url());
        DelayQueue orders = DelayQueue.builder().uri(node.uri()).name(name).build()) {
      Outbox outbox = Outbox.of(pool, Map.of("orders", orders)).withTable(name);
      outbox.createTables();
      // This process consumes, and its relay only watches: it has no row's route.
      try (OutboxRelay watcher =
          Outbox.of(pool, any -> orders, any -> "none").withTable(name).startRelay()) {
        watcher.watch("orders");
        orders
            .consumer()
            .withoutEarlyGuard()
            .concurrency(4)
            .start(
                delivery -> {
                  firstRuns.putIfAbsent(delivery.id(), System.nanoTime());
                  runs.incrementAndGet();
                });
        writeThroughFaults(pool, outbox);
        eventually(() -> assertThat(Tables.count(pool, name + "_calls")).isZero());
        eventually(() -> assertThat(orders.stats().waiting() + orders.stats().ready()).isZero());
        eventually(() -> assertThat(lost()).as("lost, with seed %d", SEED).isEmpty());
      } catch (ConditionTimeoutException stalled) {
        describe(pool);
        throw stalled;
      } finally {
        instances.forEach(Instance::close);
      }
    }
    checkTheRuns();
  }

  private void writeThroughFaults(HikariDataSource pool, Outbox outbox) throws Exception {
    for (int i = 0; i < 3; i++) {
      instances.add(new Instance());
    }
    for (int i = 0; i < WRITERS; i++) {
      Random random = new Random(SEED * 100 + i);
      writers.add(threads.submit(() -> write(pool, outbox, random)));
    }
    List<Fault> faults = new ArrayList<>();
    for (int i = 0; i < FAULTS; i++) {
      faults.add(Fault.values()[i % Fault.values().length]);
    }
    Collections.shuffle(faults, new Random(SEED));
    for (Fault fault : faults) {
      Instance victim = awaitSender(null);
      System.out.printf(
          "%s: relay %d, after %d transactions%n",
          fault, instances.indexOf(victim), transactions.get());
      victim.suffer(fault);
      // The victim's bytes must arrive after later calls on their keys have been sent.
      awaitSender(victim);
      int since = transactions.get();
      eventually(() -> assertThat(transactions.get()).isGreaterThan(since + 150));
      victim.recoverFrom(fault);
    }
    stopping = true;
    for (Future<?> writer : writers) {
      writer.get();
    }
  }

  private void describe(HikariDataSource pool) throws Exception {
    String sessions =
        "SELECT CONCAT_WS(' ', state, wait_event, now() - xact_start, LEFT(query, 80))"
            + " FROM pg_stat_activity WHERE datname IS NOT NULL";
    System.out.printf(
        "%d transactions, %d rows, writers %s, processes %s, sessions %s; the relays logged:%n%s",
        transactions.get(),
        Tables.count(pool, name + "_calls"),
        writers,
        instances.stream().map(each -> each.process).toList(),
        new Pool(pool).read(sql -> sql.query(row -> row.getString(1), sessions)),
        Files.readString(directory.resolve("log")));
  }

  /** Returns the instance whose next 50 publishes come first. */
  private Instance awaitSender(Instance except) {
    List<Instance> others = instances.stream().filter(each -> !each.equals(except)).toList();
    others.forEach(each -> each.publishedBefore = each.toBroker.seen(TcpProxy.Point.PUBLISH));
    eventually(() -> assertThat(others).anyMatch(Instance::hasPublished));
    return others.stream().filter(Instance::hasPublished).findFirst().orElseThrow();
  }

  private Void write(HikariDataSource pool, Outbox outbox, Random random) throws Exception {
    while (!stopping) {
      int number = transactions.incrementAndGet();
      // Sorted, so that no two transactions deadlock.
      Map<String, Call> calls = new TreeMap<>();
      for (int i = random.nextInt(3); i >= 0; i--) {
        calls.put("k" + (number / 2 + random.nextInt(KEYS_IN_USE)), new Call());
      }
      try (Connection connection = Tables.begin(pool)) {
        for (Map.Entry<String, Call> each : calls.entrySet()) {
          Call call = each.getValue();
          if (random.nextInt(3) == 0) {
            outbox.cancel(connection, "orders", each.getKey());
          } else {
            long millis = 1_000L * (1 + random.nextInt(12));
            call.id = number + "/" + each.getKey();
            call.dueAt = System.nanoTime() + millis * 1_000_000;
            Message message = Message.of("").withKey(each.getKey()).withId(call.id);
            outbox.schedule(connection, "orders", message, ofMillis(millis));
          }
        }
        // Keeps the transaction open, so that others overlap it.
        Thread.sleep(random.nextInt(50));
        if (random.nextInt(4) == 0) {
          connection.rollback();
          continue;
        }
        // In the order of the commits, since the keys are locked.
        calls.forEach(
            (key, call) -> committed.computeIfAbsent(key, k -> new ArrayList<>()).add(call));
        connection.commit();
        calls.values().forEach(call -> call.committedAt = System.nanoTime());
      }
    }
    return null;
  }

  private List<String> lost() {
    return committed.values().stream()
        .map(calls -> calls.get(calls.size() - 1).id)
        .filter(id -> id != null && !firstRuns.containsKey(id))
        .toList();
  }

  private void checkTheRuns() {
    Map<String, Long> unexplained = new TreeMap<>(firstRuns);
    int schedules = 0;
    int lastOfTheirKey = 0;
    int endedInTime = 0;
    for (List<Call> calls : committed.values()) {
      for (int i = 0; i < calls.size(); i++) {
        Call call = calls.get(i);
        if (call.id == null) {
          continue;
        }
        schedules++;
        Long ranAt = unexplained.remove(call.id);
        if (i + 1 == calls.size()) {
          lastOfTheirKey++;
        } else if (calls.get(i + 1).committedAt < call.dueAt) {
          endedInTime++;
          assertThat(ranAt).as("the run of %s, which was ended in time", call.id).isNull();
        }
        if (ranAt != null) {
          assertThat(ranAt).as("the run of %s", call.id).isGreaterThanOrEqualTo(call.dueAt);
        }
      }
    }
    assertThat(unexplained).as("runs of what was rolled back").isEmpty();
    assertThat(List.of(lastOfTheirKey, endedInTime)).allMatch(count -> count > 100);
    System.out.printf(
        "Outbox chaos, seed %d: %d faults, %d transactions, %d committed schedules, %d last of"
            + " their key, %d ended in time, %d duplicates%n",
        SEED,
        FAULTS,
        transactions.get(),
        schedules,
        lastOfTheirKey,
        endedInTime,
        runs.get() - firstRuns.size());
  }

  /** A relay's process, with its own links to the broker and the database. */
  private final class Instance {
    final TcpProxy toBroker = TcpProxy.to(node.port());
    final TcpProxy toDatabase = TcpProxy.to(database.port());
    Process process;
    long publishedBefore;

    Instance() throws IOException {
      start();
    }

    boolean hasPublished() {
      return toBroker.seen(TcpProxy.Point.PUBLISH) > publishedBefore + 50;
    }

    void suffer(Fault fault) throws Exception {
      switch (fault) {
        case KILL -> process.destroyForcibly().waitFor();
        case FREEZE -> signal("STOP");
        case CUT_OFF -> {
          long published = toBroker.seen(TcpProxy.Point.PUBLISH);
          toBroker.holdRequests();
          eventually(
              () -> assertThat(toBroker.seen(TcpProxy.Point.PUBLISH)).isGreaterThan(published));
          // Or it would reconnect when the database ends its transaction, and keep its lease.
          toDatabase.refuseNew();
          toDatabase.holdRequests();
        }
      }
    }

    void recoverFrom(Fault fault) throws Exception {
      switch (fault) {
        case KILL -> start();
        case FREEZE -> signal("CONT");
        case CUT_OFF -> {
          List.of(toBroker, toDatabase).forEach(TcpProxy::releaseRequests);
          toDatabase.accept();
        }
      }
    }

    void close() {
      process.destroyForcibly();
      List.of(toBroker, toDatabase).forEach(TcpProxy::close);
    }

    private void start() throws IOException {
      process =
          RelayProcess.start(
              node.uri().replace(":" + node.port(), ":" + toBroker.port()),
              database.urlThrough(toDatabase.port()),
              name,
              directory.resolve("log"));
    }

    private void signal(String signal) throws Exception {
      String kill = "kill -" + signal + " " + process.pid();
      assertThat(new ProcessBuilder("sh", "-c", kill).start().waitFor()).isZero();
    }
  }
}
