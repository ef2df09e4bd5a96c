package dev.delayq.jdbc;

import java.sql.SQLException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The table that had one row for each key; see docs/stored-format.md. Once no relay of its own
 * holds its lease, its rows are moved into the table of calls.
 */
final class FormerTable {
  private static final int ROWS_PER_MOVE = 200;

  private record Stored(String id, String queue, @Nullable String key, long writtenAt) {}

  private final Pool pool;
  private final Schema schema;
  private final Interval looks = new Interval(Duration.ofSeconds(1));
  private boolean exists = true;
  private boolean isMoving;

  FormerTable(Pool pool, Schema schema) {
    this.pool = pool;
    this.schema = schema;
  }

  /** Tells whether it has moved any, in which case there may be more. */
  boolean moveRows() throws SQLException {
    if (exists && (isMoving || looks.restartIfOver())) {
      isMoving = !read(this::movable).isEmpty() && pool.atomically(this::move);
    }
    return isMoving;
  }

  /** Returns the keys that still have a row here, for which their later calls must wait. */
  Set<String> keysAmong(String queue, Stream<@Nullable String> keys) throws SQLException {
    Object[] ids =
        exists
            ? keys.flatMap(Stream::ofNullable).map(key -> Lane.keyHash(queue, key)).toArray()
            : new Object[0];
    String select = "SELECT message_key FROM %s WHERE id IN (%s)";
    return new HashSet<>(
        ids.length == 0
            ? List.of()
            : read(
                sql ->
                    sql.query(
                        row -> row.getString(1),
                        select.formatted(schema.name(), Sql.placeholders(ids.length)),
                        ids)));
  }

  private List<Boolean> movable(Sql sql) throws SQLException {
    String now = sql.dialect() == Dialect.MYSQL ? "UTC_TIMESTAMP(3)" : "CURRENT_TIMESTAMP";
    return sql.query(
        row -> true,
        "SELECT 1 FROM %s WHERE NOT EXISTS (SELECT 1 FROM %s_lease WHERE expires_at > %s) LIMIT 1"
            .formatted(schema.name(), schema.name(), now));
  }

  private boolean move(Sql sql) throws SQLException {
    List<Stored> rows =
        sql.query(
            row -> new Stored(row.getString(1), row.getString(2), row.getString(3), row.getLong(4)),
            "SELECT id, queue_name, message_key, written_at FROM "
                + schema.name()
                + " ORDER BY retry_at, written_at LIMIT ? FOR UPDATE SKIP LOCKED",
            ROWS_PER_MOVE);
    for (Stored row : rows) {
      String byId = " FROM " + schema.name() + " WHERE id = ?";
      String later = "SELECT COUNT(*) FROM %s WHERE key_hash = ? AND written_at > ?";
      if (sql.number(later.formatted(schema.calls()), row.id(), row.writtenAt() / 1_000) == 0) {
        byte[] call =
            sql.query(one -> one.getBytes(1), "SELECT call_bytes" + byId, row.id()).get(0);
        new NewRow(Lane.of(row.queue(), Lane.ANY_ROUTE), row.key(), false, call, null)
            .insert(sql, schema);
      }
      sql.update("DELETE" + byId, row.id());
    }
    return !rows.isEmpty();
  }

  private <T> List<T> read(Pool.Work<List<T>> query) throws SQLException {
    try {
      return exists ? pool.read(query) : List.of();
    } catch (SQLException failure) {
      if (!Sql.isMissing(failure)) {
        throw failure;
      }
      exists = false;
      return List.of();
    }
  }
}
