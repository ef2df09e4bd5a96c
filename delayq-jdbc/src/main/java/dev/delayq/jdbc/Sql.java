package dev.delayq.jdbc;

import static java.util.stream.Collectors.joining;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs statements on one connection. */
record Sql(Connection connection, Dialect dialect, int timeoutSeconds) {
  /** A null for a column of numbers. A plain null stands for missing text. */
  static final Object NO_NUMBER = new Object();

  interface Reader<T> {
    T read(ResultSet row) throws SQLException;
  }

  <T> List<T> query(Reader<T> reader, String sql, Object... values) throws SQLException {
    // Keeps Pgpool-II from asking a standby, whatever its settings.
    try (PreparedStatement statement = prepare("/*NO LOAD BALANCE*/ " + sql, values);
        ResultSet rows = statement.executeQuery()) {
      List<T> read = new ArrayList<>();
      while (rows.next()) {
        read.add(reader.read(rows));
      }
      return read;
    }
  }

  long number(String sql, Object... values) throws SQLException {
    return query(row -> row.getLong(1), sql, values).get(0);
  }

  long now() throws SQLException {
    return number("SELECT " + dialect.now());
  }

  int update(String sql, @Nullable Object... values) throws SQLException {
    try (PreparedStatement statement = prepare(sql, values)) {
      statement.execute();
      return statement.getUpdateCount();
    }
  }

  void execute(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  static String placeholders(int count) {
    return String.join(", ", Collections.nCopies(count, "?"));
  }

  static String list(Collection<Long> numbers) {
    return numbers.stream().map(String::valueOf).collect(joining(", ", "(", ")"));
  }

  /** Tells whether the statement named a table that is missing, or closed to this user. */
  static boolean isMissing(SQLException failure) {
    return String.valueOf(failure.getSQLState()).startsWith("42");
  }

  private PreparedStatement prepare(String sql, @Nullable Object... values) throws SQLException {
    PreparedStatement statement = connection.prepareStatement(sql);
    // H2 would keep it for the whole session.
    if (timeoutSeconds > 0 && dialect != Dialect.H2) {
      statement.setQueryTimeout(timeoutSeconds);
    }
    for (int i = 0; i < values.length; i++) {
      if (values[i] == null || values[i] == NO_NUMBER) {
        statement.setNull(i + 1, values[i] == null ? Types.VARCHAR : Types.BIGINT);
      } else {
        statement.setObject(i + 1, values[i]);
      }
    }
    return statement;
  }
}
