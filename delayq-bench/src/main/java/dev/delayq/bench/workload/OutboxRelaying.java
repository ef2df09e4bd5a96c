package dev.delayq.bench.workload;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.zaxxer.hikari.HikariDataSource;
import dev.delayq.DelayQueue;
import dev.delayq.DelayQueueListener;
import dev.delayq.Message;
import dev.delayq.Scheduled;
import dev.delayq.bench.measure.Sample;
import dev.delayq.bench.measure.Timeouts;
import dev.delayq.bench.peer.Peer;
import dev.delayq.bench.report.Metric;
import dev.delayq.bench.server.RabbitMq;
import dev.delayq.jdbc.Outbox;
import dev.delayq.jdbc.OutboxRelay;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import javax.sql.DataSource;
import org.HdrHistogram.Histogram;

/** Measures the outbox's relay on PostgreSQL: its rate on a backlog, and its delay under load. */
final class OutboxRelaying {
  private static final Duration DELAY = Duration.ofMinutes(30);
  private static final long NANOS_PER_TRANSACTION = 2_000_000;
  private static final int TRICKLE = 40;

  private final Runner runner;
  private final Peer peer;
  private final DataSource pool;
  private final Outbox outbox;
  private final Map<String, Long> confirmedAt;

  private OutboxRelaying(
      Runner runner, Peer peer, DataSource pool, DelayQueue queue, Map<String, Long> confirmedAt) {
    this.runner = runner;
    this.peer = peer;
    this.pool = pool;
    this.outbox = Outbox.of(pool, Map.of("bench", queue));
    this.confirmedAt = confirmedAt;
  }

  static void run(Runner runner) {
    for (Peer peer : List.of(Peer.DELAYQ, Peer.DELAYQ_KEYED)) {
      if (runner.peers().contains(peer)) {
        runner.attempt(Metric.OUTBOX_RATE, peer, () -> run(runner, peer));
      }
    }
  }

  private static void run(Runner runner, Peer peer) throws Exception {
    Map<String, Long> confirmedAt = new ConcurrentHashMap<>();
    DelayQueueListener listener =
        new DelayQueueListener() {
          @Override
          public void onScheduled(Scheduled scheduled) {
            confirmedAt.putIfAbsent(scheduled.id(), System.nanoTime());
          }
        };
    try (HikariDataSource pool = runner.servers().postgres(4);
        DelayQueue queue =
            runner.servers().rabbit().delayq(RabbitMq.newName()).listener(listener).build()) {
      try {
        new OutboxRelaying(runner, peer, pool, queue, confirmedAt).measure();
      } finally {
        queue.admin().delete();
      }
    }
  }

  private void measure() throws Exception {
    outbox.createTables();
    // The first round is the warm-up, and declares the wait queues that the others use.
    for (int round = 0; round <= runner.rounds(); round++) {
      double rate = drain(runner.scaled(60_000));
      Histogram micros;
      try (OutboxRelay relay = outbox.startRelay()) {
        micros = underLoad(relay, runner.scaled(5_000));
      }
      Histogram quietMicros;
      double quietRate;
      try (OutboxRelay relay = outbox.startRelay()) {
        beQuiet(relay);
        quietRate = burst(relay, runner.scaled(60_000));
        beQuiet(relay);
        quietMicros = underLoad(relay, runner.scaled(5_000));
      }
      if (round > 0) {
        runner.record(Metric.OUTBOX_QUIET_RATE, peer, Sample.of(quietRate));
        runner.record(
            Metric.OUTBOX_QUIET_P99, peer, Sample.of(quietMicros.getValueAtPercentile(99) / 1e3));
        runner.record(Metric.OUTBOX_RATE, peer, Sample.of(rate));
        runner.record(Metric.OUTBOX_P50, peer, Sample.of(micros.getValueAtPercentile(50) / 1e3));
        runner.record(Metric.OUTBOX_P99, peer, Sample.of(micros.getValueAtPercentile(99) / 1e3));
      }
    }
  }

  private double drain(int rows) throws Exception {
    commit(rows);
    long start = System.nanoTime();
    try (OutboxRelay relay = outbox.startRelay()) {
      return rate(relay, rows, start);
    }
  }

  private double burst(OutboxRelay relay, int rows) throws Exception {
    commit(rows);
    return rate(relay, rows, System.nanoTime());
  }

  /** Leaves the relay with the plans, and the table with the statistics, of an idle night. */
  private void beQuiet(OutboxRelay relay) throws Exception {
    try (Connection connection = pool.getConnection();
        Statement statement = connection.createStatement()) {
      statement.execute("VACUUM ANALYZE delayq_outbox_calls");
    }
    for (int i = 0; i < TRICKLE; i++) {
      commit(1);
      awaitSent(relay, 1);
      confirmedAt.clear();
    }
  }

  private void commit(int rows) throws SQLException {
    try (Connection connection = pool.getConnection()) {
      connection.setAutoCommit(false);
      for (int i = 0; i < rows; i++) {
        schedule(connection);
      }
      connection.commit();
    }
  }

  private double rate(OutboxRelay relay, int rows, long start) throws Exception {
    awaitSent(relay, rows);
    double rate = rows * 1e9 / (System.nanoTime() - start);
    confirmedAt.clear();
    return rate;
  }

  private Histogram underLoad(OutboxRelay relay, int transactions) throws Exception {
    Map<String, Long> committedAt = new HashMap<>();
    try (Connection connection = pool.getConnection()) {
      connection.setAutoCommit(false);
      long start = System.nanoTime();
      for (int i = 0; i < transactions; i++) {
        LockSupport.parkNanos(start + i * NANOS_PER_TRANSACTION - System.nanoTime());
        String id = schedule(connection);
        committedAt.put(id, System.nanoTime());
        connection.commit();
      }
      awaitSent(relay, transactions);
    }
    Histogram micros = new Histogram(3);
    confirmedAt.forEach(
        (id, at) ->
            micros.recordValue(NANOSECONDS.toMicros(at - committedAt.getOrDefault(id, at))));
    confirmedAt.clear();
    return micros;
  }

  private String schedule(Connection connection) throws SQLException {
    Message message = Message.of(new byte[256]);
    if (peer == Peer.DELAYQ_KEYED) {
      message = message.withKey(UUID.randomUUID().toString());
    }
    return outbox.schedule(connection, "bench", message, DELAY).id();
  }

  private void awaitSent(OutboxRelay relay, int rows) throws Exception {
    Timeouts.await("the confirms", Timeouts.LIMIT.multipliedBy(5))
        .pollInterval(Duration.ofMillis(10))
        .until(() -> confirmedAt.size() == rows);
    relay.flush(Timeouts.LIMIT);
  }
}
