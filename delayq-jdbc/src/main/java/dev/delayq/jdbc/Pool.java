package dev.delayq.jdbc;

import static java.sql.Connection.TRANSACTION_READ_COMMITTED;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import javax.sql.DataSource;

/**
 * delayq's own use of the application's pool. Nothing that it sets outlives its transaction, since
 * a pooler may give the session to anyone next. And a process that dies or freezes leaves no lock
 * behind for more than seconds.
 */
@SuppressWarnings("try") // A Cleanup is only there to be closed.
record Pool(DataSource source) {
  /** On the socket, since a query timeout does not end a silent one. */
  static final Duration TIMEOUT = Duration.ofSeconds(10);

  /**
   * The tables are nearly always empty when they are analysed, so the planner is left no choice.
   * READ WRITE makes a standby refuse, and the idle timeout is shorter than a lease.
   */
  private static final String POSTGRESQL_SETTINGS =
      """
      SET TRANSACTION ISOLATION LEVEL READ COMMITTED READ WRITE;
      SET LOCAL idle_in_transaction_session_timeout = '3s';
      SET LOCAL statement_timeout = '8s';
      SET LOCAL plan_cache_mode = force_custom_plan;
      SET LOCAL enable_seqscan = off;
      SET LOCAL enable_bitmapscan = off;
      SET LOCAL enable_sort = off;
      SET LOCAL jit = off\
      """;

  interface Work<T> {
    T run(Sql sql) throws SQLException;
  }

  interface Step {
    void run(Sql sql) throws SQLException;
  }

  /** Sees what is committed, and locks nothing. A transaction, so that a proxy asks the primary. */
  <T> T read(Work<T> work) throws SQLException {
    return borrow(
        sql ->
            transaction(
                sql,
                same -> {
                  if (sql.dialect() == Dialect.MYSQL) {
                    sql.execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
                    // Or MariaDB would keep that level for the next transaction that has a query.
                    sql.execute("START TRANSACTION");
                  }
                  return work.run(sql);
                }));
  }

  /** Each statement may commit by itself, since only PostgreSQL can time a transaction out. */
  void write(Step step) throws SQLException {
    Work<Step> work =
        sql -> {
          step.run(sql);
          return step;
        };
    borrow(sql -> sql.dialect() == Dialect.POSTGRESQL ? transaction(sql, work) : work.run(sql));
  }

  <T> T atomically(Work<T> work) throws SQLException {
    return borrow(sql -> transaction(sql, work));
  }

  /** Runs work in a transaction, on a connection that has auto-commit on. */
  static <T> T committing(Sql sql, Work<T> work) throws SQLException {
    Connection connection = sql.connection();
    connection.setAutoCommit(false);
    try (Cleanup restore = () -> connection.setAutoCommit(true)) {
      try {
        T result = work.run(sql);
        connection.commit();
        return result;
      } catch (SQLException | RuntimeException | Error failure) {
        try (Cleanup rollback = connection::rollback) {
          throw failure;
        }
      }
    }
  }

  private static <T> T transaction(Sql sql, Work<T> work) throws SQLException {
    return committing(
        sql,
        same -> {
          if (sql.dialect() == Dialect.POSTGRESQL) {
            sql.execute(POSTGRESQL_SETTINGS);
          }
          return work.run(sql);
        });
  }

  private <T> T borrow(Work<T> work) throws SQLException {
    try (Connection connection = connect()) {
      int timeout = connection.getNetworkTimeout();
      connection.setNetworkTimeout(Runnable::run, (int) TIMEOUT.toMillis());
      boolean autoCommit = connection.getAutoCommit();
      Dialect dialect = Dialect.of(connection);
      // H2 has no level for one transaction, and no pooler.
      int level =
          dialect == Dialect.H2 ? connection.getTransactionIsolation() : TRANSACTION_READ_COMMITTED;
      try (Cleanup restore =
          () -> {
            if (level != TRANSACTION_READ_COMMITTED) {
              connection.setTransactionIsolation(level);
            }
            connection.setAutoCommit(autoCommit);
            connection.setNetworkTimeout(Runnable::run, timeout);
          }) {
        connection.setAutoCommit(true);
        if (level != TRANSACTION_READ_COMMITTED) {
          connection.setTransactionIsolation(TRANSACTION_READ_COMMITTED);
        }
        return work.run(new Sql(connection, dialect, 0));
      }
    }
  }

  /** A driver may quote its URL, password and all, so only the kind of failure is passed on. */
  private Connection connect() throws SQLException {
    try {
      return source.getConnection();
    } catch (SQLException | RuntimeException failure) {
      String state = failure instanceof SQLException sql ? sql.getSQLState() : null;
      throw new SQLException(
          "the data source gave no connection (%s, SQL state %s)"
              .formatted(failure.getClass().getSimpleName(), state),
          // Not the state itself, which may be taken for that of a missing table.
          "08001");
    }
  }

  /** As a resource, so that its failure on a broken connection does not hide the cause. */
  private interface Cleanup extends AutoCloseable {
    @Override
    void close() throws SQLException;
  }
}
