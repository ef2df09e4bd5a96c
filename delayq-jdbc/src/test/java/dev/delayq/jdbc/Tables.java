package dev.delayq.jdbc;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.UUID;
import javax.sql.DataSource;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;

/** What the tests share. */
final class Tables {
  static final Duration TIMEOUT = Duration.ofSeconds(90);

  private Tables() {}

  static HikariDataSource pool(String url) {
    HikariConfig config = new HikariConfig();
    config.setJdbcUrl(url);
    config.setMinimumIdle(1);
    return new HikariDataSource(config);
  }

  static String newName() {
    return "outbox_" + UUID.randomUUID().toString().substring(0, 8);
  }

  static Connection begin(DataSource pool) throws SQLException {
    Connection connection = pool.getConnection();
    connection.setAutoCommit(false);
    return connection;
  }

  static long count(DataSource pool, String from) throws SQLException {
    return number(pool, "SELECT COUNT(*) FROM " + from);
  }

  static long number(DataSource pool, String select) throws SQLException {
    return new Pool(pool).read(sql -> sql.number(select));
  }

  static void execute(DataSource pool, String statement, Object... values) throws SQLException {
    try (Connection connection = pool.getConnection()) {
      new Sql(connection, Dialect.of(connection), 0).update(statement, values);
    }
  }

  /** Returns the first value that a statement gives on this connection. */
  static String ask(Connection connection, String select) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery(select)) {
      row.next();
      return row.getString(1);
    }
  }

  static void eventually(ThrowingRunnable assertion) {
    Awaitility.await().atMost(TIMEOUT).pollInterval(Duration.ofMillis(20)).untilAsserted(assertion);
  }
}
