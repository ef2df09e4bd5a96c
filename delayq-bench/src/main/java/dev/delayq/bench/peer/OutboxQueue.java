package dev.delayq.bench.peer;

import com.zaxxer.hikari.HikariDataSource;
import dev.delayq.Message;
import dev.delayq.bench.measure.DelayPlan;
import dev.delayq.bench.measure.TestMessage;
import dev.delayq.bench.measure.Timeouts;
import dev.delayq.bench.server.RabbitMq;
import dev.delayq.bench.server.Servers;
import dev.delayq.jdbc.Outbox;
import dev.delayq.jdbc.OutboxRelay;
import java.io.Closeable;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** A delayq queue behind an outbox on PostgreSQL. Its relay runs only while it is consumed. */
final class OutboxQueue implements PeerQueue {
  private static final String QUEUE = "bench";
  private static final int RELAY_CONNECTIONS = 2;

  private record Call(Message message, Duration delay) {}

  private final String table = RabbitMq.newName().replace('-', '_');
  private final BatchWriters<Call> writers = new BatchWriters<>();
  private final HikariDataSource pool;
  private final DelayqQueue behind;
  private final Outbox outbox;

  OutboxQueue(Servers servers, Peer behind, DelayPlan plan) throws IOException {
    pool = servers.postgres(BatchWriters.THREADS + RELAY_CONNECTIONS);
    this.behind = new DelayqQueue(servers.rabbit(), behind, plan);
    outbox = Outbox.of(pool, Map.of(QUEUE, this.behind.queue())).withTable(table);
  }

  @Override
  public void declare() throws Exception {
    behind.declare();
    outbox.createTables();
    writers.start(this::commit);
  }

  @Override
  public CompletableFuture<?> send(TestMessage message, long delayMillis) throws Exception {
    return writers.add(new Call(behind.toDelayq(message), Duration.ofMillis(delayMillis)));
  }

  @Override
  public BlockingSender blockingSender() {
    return (message, delayMillis) ->
        send(message, delayMillis).get(Timeouts.LIMIT.toSeconds(), TimeUnit.SECONDS);
  }

  @Override
  public Closeable consume(Consumer<byte[]> handler) {
    OutboxRelay relay = outbox.startRelay();
    Closeable consumer = behind.consume(handler);
    return () -> {
      try (relay) {
        consumer.close();
      }
    };
  }

  @Override
  public long waiting() {
    return behind.waiting();
  }

  @Override
  public void purge() throws SQLException {
    outbox.purge();
    behind.purge();
  }

  @Override
  public void close() throws IOException {
    try (pool;
        behind;
        writers;
        Connection connection = pool.getConnection();
        Statement statement = connection.createStatement()) {
      statement.execute("drop table if exists " + table + "_calls, " + table + "_relays");
    } catch (SQLException failure) {
      throw new IOException(failure);
    }
  }

  private void commit(List<Call> calls) throws SQLException {
    try (Connection connection = pool.getConnection()) {
      connection.setAutoCommit(false);
      for (Call call : calls) {
        outbox.schedule(connection, QUEUE, call.message(), call.delay());
      }
      connection.commit();
    }
  }
}
