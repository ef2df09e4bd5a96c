package dev.delayq.jdbc;

import static java.util.stream.Collectors.joining;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A call on its way into the table. Applications only append, so they never meet a relay's lock.
 *
 * <p>A key's rows must be numbered in the order of their commits. So a call first takes the key's
 * lock, by inserting a unique value and removing it again: the database makes others wait for the
 * end of the transaction all the same, and nothing is left to clean up.
 *
 * @param delay null for a cancel, and for a row whose due time is all that is known
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record NewRow(
    Lane lane, @Nullable String key, boolean isCancel, byte[] call, @Nullable Duration delay) {
  private static final int LONGEST_WAIT_SECONDS = 30;
  private static final List<String> COLUMNS =
      List.of(
          "lane",
          "queue_name",
          "route",
          "message_key",
          "key_hash",
          "is_cancel",
          "call_bytes",
          "call_size",
          "delay_millis",
          "written_at");

  // Every call needs these, in the application's transaction.
  private static final String COLUMN_NAMES = String.join(", ", COLUMNS);
  private static final String PLACEHOLDERS = Sql.placeholders(COLUMNS.size() - 1);
  private static final String OVERWRITE =
      Stream.concat(Stream.of("id"), COLUMNS.stream())
          .map(column -> column + " = EXCLUDED." + column)
          .collect(joining(", ", " ON CONFLICT (key_lock) DO UPDATE SET key_lock = NULL, ", ""));

  /** Writes in the application's transaction, or in one of its own if that has none. */
  void append(Connection connection, Schema schema) throws SQLException {
    Sql sql = new Sql(connection, Dialect.of(connection), LONGEST_WAIT_SECONDS);
    if (key == null) {
      insert(sql, schema);
    } else if (connection.getAutoCommit()) {
      Pool.committing(sql, same -> lockAndInsert(sql, schema, key));
    } else {
      lockAndInsert(sql, schema, key);
    }
  }

  /** Takes no lock. */
  int insert(Sql sql, Schema schema) throws SQLException {
    String hash = key == null ? null : Lane.keyHash(lane.queue(), key);
    return sql.update(insertion(sql, schema, "", ""), values(hash).toArray());
  }

  private int lockAndInsert(Sql sql, Schema schema, String key) throws SQLException {
    String hash = Lane.keyHash(lane.queue(), key);
    if (sql.dialect() == Dialect.POSTGRESQL) {
      return lockAndInsertInPlace(sql, schema, hash);
    }
    // A plain INSERT waits for a shared lock on MySQL, so that two waiters would deadlock.
    String exclusively =
        sql.dialect() == Dialect.MYSQL ? " ON DUPLICATE KEY UPDATE key_hash = key_hash" : "";
    sql.update("INSERT INTO " + schema.locks() + " (key_hash) VALUES (?)" + exclusively, hash);
    sql.update("DELETE FROM " + schema.locks() + " WHERE key_hash = ?", hash);
    return insert(sql, schema);
  }

  /**
   * On PostgreSQL a DELETE would scan, and its predicate lock would fail serializable transactions
   * on other keys. So an empty row takes the lock, and the call overwrites it with a new number.
   */
  private int lockAndInsertInPlace(Sql sql, Schema schema, String hash) throws SQLException {
    String lock =
        "INSERT INTO "
            + schema.calls()
            + " (key_lock, lane, queue_name, route, is_cancel, call_bytes, call_size,"
            + " written_at) VALUES (?, 0, '', '', FALSE, '', 0, 0); ";
    List<@Nullable Object> values = new ArrayList<>(List.of(hash, hash));
    values.addAll(values(hash));
    return sql.update(
        lock + insertion(sql, schema, "key_lock, ", "?, ") + OVERWRITE, values.toArray());
  }

  private static String insertion(Sql sql, Schema schema, String column, String value) {
    String into = schema.calls() + " (" + column + COLUMN_NAMES + ")";
    return "INSERT INTO "
        + into
        + " VALUES ("
        + value
        + PLACEHOLDERS
        + ", "
        + sql.dialect().now()
        + ")";
  }

  private List<@Nullable Object> values(@Nullable String hash) {
    return Arrays.asList(
        lane.id(),
        lane.queue(),
        lane.route(),
        key,
        hash,
        isCancel,
        call,
        call.length,
        delay == null ? Sql.NO_NUMBER : delay.toMillis());
  }
}
