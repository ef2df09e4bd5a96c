package dev.delayq.bench.peer;

import com.github.kagkarlsson.scheduler.Scheduler;
import com.github.kagkarlsson.scheduler.SchedulerClient;
import com.github.kagkarlsson.scheduler.task.SchedulableInstance;
import com.github.kagkarlsson.scheduler.task.helper.OneTimeTask;
import com.github.kagkarlsson.scheduler.task.helper.Tasks;
import com.zaxxer.hikari.HikariDataSource;
import dev.delayq.bench.measure.DelayPlan;
import dev.delayq.bench.measure.TestMessage;
import dev.delayq.bench.measure.Timeouts;
import dev.delayq.bench.server.Servers;
import java.io.Closeable;
import java.io.IOException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** db-scheduler on PostgreSQL. It has no asynchronous call, so its rows are written in batches. */
final class DbSchedulerQueue implements PeerQueue {
  private static final int HANDLER_THREADS = 20;
  private static final Duration POLL = Duration.ofMillis(100);

  private static final String SCHEMA =
      """
      create table scheduled_tasks (
        task_name text not null, task_instance text not null, task_data bytea,
        execution_time timestamptz not null, picked boolean not null, picked_by text,
        last_success timestamptz, last_failure timestamptz, consecutive_failures int,
        last_heartbeat timestamptz, version bigint not null, priority smallint,
        primary key (task_name, task_instance));
      create index on scheduled_tasks (execution_time);
      create index on scheduled_tasks (last_heartbeat)
      """;

  private final DelayPlan plan;
  private final HikariDataSource pool;
  private final OneTimeTask<byte[]> task = task(body -> {});
  private final SchedulerClient client;
  private final BatchWriters<SchedulableInstance<?>> writers = new BatchWriters<>();

  DbSchedulerQueue(Servers servers, DelayPlan plan) throws IOException {
    this.plan = plan;
    pool = servers.postgres(HANDLER_THREADS + BatchWriters.THREADS + 10);
    client = SchedulerClient.Builder.create(pool, task).build();
  }

  @Override
  public void declare() throws SQLException {
    execute(SCHEMA);
    writers.start(client::scheduleBatch);
  }

  @Override
  public CompletableFuture<?> send(TestMessage message, long delayMillis) throws Exception {
    return writers.add(row(message, delayMillis));
  }

  @Override
  public BlockingSender blockingSender() {
    return (message, delayMillis) -> client.scheduleIfNotExists(row(message, delayMillis));
  }

  @Override
  public Closeable consume(Consumer<byte[]> handler) {
    Scheduler scheduler =
        Scheduler.create(pool, task(handler))
            .threads(HANDLER_THREADS)
            .pollingInterval(POLL)
            .pollUsingLockAndFetch(4, (double) PREFETCH / HANDLER_THREADS)
            .shutdownMaxWait(Timeouts.LIMIT)
            .build();
    scheduler.start();
    return scheduler::stop;
  }

  @Override
  public long waiting() throws SQLException {
    try (var connection = pool.getConnection();
        Statement statement = connection.createStatement();
        ResultSet count = statement.executeQuery("select count(*) from scheduled_tasks")) {
      return count.next() ? count.getLong(1) : 0;
    }
  }

  @Override
  public void purge() throws SQLException {
    execute("truncate scheduled_tasks");
  }

  @Override
  public void close() throws IOException {
    try (pool) {
      writers.close();
      execute("drop table if exists scheduled_tasks");
    } catch (SQLException failure) {
      throw new IOException(failure);
    }
  }

  private static OneTimeTask<byte[]> task(Consumer<byte[]> handler) {
    return Tasks.oneTime("bench", byte[].class)
        .execute((instance, context) -> handler.accept(instance.getData()));
  }

  private SchedulableInstance<byte[]> row(TestMessage message, long delayMillis) {
    return SchedulableInstance.of(
        task.instance(message.id(), message.body()),
        Instant.now().plusMillis(plan.divide(delayMillis)));
  }

  private void execute(String sql) throws SQLException {
    try (var connection = pool.getConnection();
        Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }
}
