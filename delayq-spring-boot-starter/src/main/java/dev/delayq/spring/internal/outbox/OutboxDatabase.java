package dev.delayq.spring.internal.outbox;

import static java.util.Objects.requireNonNull;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isCurrentTransactionReadOnly;
import static org.springframework.transaction.support.TransactionSynchronizationManager.setCurrentTransactionReadOnly;

import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.springframework.dao.DataAccessException;
import org.springframework.dao.InvalidDataAccessResourceUsageException;
import org.springframework.jdbc.BadSqlGrammarException;
import org.springframework.jdbc.UncategorizedSQLException;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.jdbc.support.SQLExceptionSubclassTranslator;
import org.springframework.util.Assert;

/** The database that the relay reads, with failures as Spring's exceptions. */
public final class OutboxDatabase {
  static final String ONE_PLACE =
      "If the DataSource routes by tenant: the relay reads only the database and schema that it"
          + " gets with no tenant. Where tenants are schemas of one database, put a schema in"
          + " delayq.outbox.table";

  private final DataSource source;
  private final RelayPlace place;

  public OutboxDatabase(DataSource given, String table) {
    // That proxy would hand out the connection of a transaction that is still open.
    this.source =
        given instanceof TransactionAwareDataSourceProxy proxy
            ? requireNonNull(proxy.getTargetDataSource())
            : given;
    this.place = new RelayPlace(source, table.contains("."));
  }

  public DataSource source() {
    return source;
  }

  /** Refuses a data source that gives the relay no connection. One that is down may come back. */
  void check() {
    try {
      place.locate();
    } catch (SQLException down) {
      // The relay reports it, and the first call looks again.
    }
  }

  boolean isReachedBy(Connection connection) {
    try {
      return place.isReachedBy(connection);
    } catch (SQLException failure) {
      throw translated(failure);
    }
  }

  boolean autoCommits(Connection connection) {
    try {
      return connection.getAutoCommit();
    } catch (SQLException failure) {
      throw translated(failure);
    }
  }

  void run(Connection connection, Row.Work work) {
    try {
      work.on(connection);
    } catch (SQLException failure) {
      throw translated(failure);
    }
  }

  /** Commits the work on a borrowed connection. */
  void commitAlone(Row.Work work) {
    // Data sources route by this flag, which outlasts its transaction.
    boolean wasReadOnly = isCurrentTransactionReadOnly();
    setCurrentTransactionReadOnly(false);
    try (Connection connection = source.getConnection()) {
      Assert.state(
          isReachedBy(connection),
          "the outbox's DataSource gave this call a connection to another database or schema than"
              + " the relay's. "
              + ONE_PLACE);
      commitAlone(connection, work);
    } catch (SQLException failure) {
      throw translated(failure);
    } finally {
      setCurrentTransactionReadOnly(wasReadOnly);
    }
  }

  /** Commits the work on a connection whose transaction is over, and leaves it as it was. */
  void commitAlone(Connection connection, Row.Work work) {
    run(
        connection,
        same -> {
          if (!connection.isReadOnly()) {
            commit(connection, work);
            return;
          }
          commit(connection);
          connection.setReadOnly(false);
          try {
            commit(connection, work);
          } finally {
            connection.setReadOnly(true);
          }
        });
  }

  static void commit(Connection connection) throws SQLException {
    if (!connection.getAutoCommit()) {
      connection.commit();
    }
  }

  private static void commit(Connection connection, Row.Work work) throws SQLException {
    try {
      work.on(connection);
    } catch (SQLException | RuntimeException failure) {
      if (!connection.isClosed() && !connection.getAutoCommit()) {
        connection.rollback();
      }
      throw failure;
    }
    commit(connection);
  }

  private static DataAccessException translated(SQLException failure) {
    String task = "writing to delayq's outbox";
    DataAccessException known = new SQLExceptionSubclassTranslator().translate(task, null, failure);
    if (known instanceof BadSqlGrammarException) {
      return new InvalidDataAccessResourceUsageException(
          "delayq cannot write to its outbox. If the table is missing, run the script in"
              + " dev/delayq/jdbc of the delayq-jdbc jar, or set delayq.outbox.create-tables=true: "
              + failure.getMessage(),
          failure);
    }
    return known != null ? known : new UncategorizedSQLException(task, null, failure);
  }
}
