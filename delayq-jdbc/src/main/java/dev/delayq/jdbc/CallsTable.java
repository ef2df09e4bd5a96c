package dev.delayq.jdbc;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A relay's statements on the table of calls. Each reads one range of an index. */
record CallsTable(Sql sql, String name) {

  /** The oldest row of a lane that has not failed. */
  record Head(Lane lane, long id, long writtenAt) {}

  /**
   * The rows of a lane that have failed in one way.
   *
   * @param areSetAside whether they were refused, and not only left without an answer
   */
  record Failed(
      Lane lane,
      boolean areSetAside,
      long count,
      long oldest,
      long nextRetry,
      @Nullable String failure) {}

  /** The first and the last row of a key, and what the last one is. */
  record Span(long first, long last, boolean isCancel, boolean isSetAside) {}

  List<Head> heads() throws SQLException {
    List<Head> heads = new ArrayList<>();
    // DISTINCT would read every row.
    for (long after = Long.MIN_VALUE; ; after = heads.get(heads.size() - 1).lane().id()) {
      List<Head> next =
          sql.query(
              row ->
                  new Head(
                      new Lane(row.getLong(1), row.getString(2), row.getString(3)),
                      row.getLong(4),
                      row.getLong(5)),
              "SELECT lane, queue_name, route, id, written_at FROM "
                  + byLane()
                  + " WHERE retry_at = 0 AND lane > ? ORDER BY retry_at, lane, id LIMIT 1",
              after);
      if (!heads.addAll(next)) {
        return heads;
      }
    }
  }

  List<Failed> failed() throws SQLException {
    return sql.query(
        row ->
            new Failed(
                new Lane(row.getLong(1), row.getString(2), row.getString(3)),
                row.getInt(4) > 0,
                row.getLong(5),
                row.getLong(6),
                row.getLong(7),
                row.getString(8)),
        "SELECT lane, MAX(queue_name), MAX(route), SIGN(refusals), COUNT(*), MIN(written_at),"
            + " MIN(retry_at), MAX(failure) FROM "
            + byLane()
            + " WHERE retry_at > 0 GROUP BY lane, SIGN(refusals)");
  }

  /** Returns the oldest rows that have not failed. */
  List<Row> fresh(Lane lane, int limit) throws SQLException {
    // A range, or PostgreSQL would walk the primary key past the other lanes.
    return rows(lane, "retry_at = 0 AND lane >= ? AND lane <= ?", lane.id(), lane.id(), limit);
  }

  List<Row> dueForRetry(Lane lane, long now, int limit) throws SQLException {
    return rows(lane, "retry_at > 0 AND retry_at <= ? AND lane = ?", now, lane.id(), limit);
  }

  /** Leaves out a row that has been deleted since. */
  Map<Long, Row.Call> calls(List<Row> rows) throws SQLException {
    if (rows.isEmpty()) {
      return Map.of();
    }
    return toMap(
        sql.query(
            row ->
                Map.entry(
                    row.getLong(1),
                    new Row.Call(row.getString(2), row.getBytes(3), row.getObject(4, Long.class))),
            "SELECT id, message_key, call_bytes, written_at + delay_millis FROM %s WHERE %s"
                .formatted(
                    sql.dialect().using(name, "PRIMARY"),
                    sql.dialect().hasId(name, rows.stream().map(Row::id).toList()))));
  }

  /** Returns the span of each of these keys that has a row, by its hash. */
  Map<String, Span> spans(Collection<String> keyHashes) throws SQLException {
    return toMap(
        sql.query(
            row -> {
              long last = row.getLong(3);
              return Map.entry(
                  row.getString(1),
                  new Span(row.getLong(2), last, row.getLong(4) == last, row.getLong(5) == last));
            },
            """
            SELECT key_hash, MIN(id), MAX(id), MAX(CASE WHEN is_cancel THEN id ELSE -1 END),
              MAX(CASE WHEN refusals > 0 THEN id ELSE -1 END)
            FROM %s WHERE key_hash IN (%s) GROUP BY key_hash\
            """
                .formatted(sql.dialect().using(name, "by_key"), Sql.placeholders(keyHashes.size())),
            keyHashes.toArray()));
  }

  long lastId() throws SQLException {
    String last = "SELECT id FROM " + name + " ORDER BY id DESC LIMIT 1";
    return sql.query(row -> row.getLong(1), last).stream().findFirst().orElse(0L);
  }

  void delete(Collection<Long> ids) throws SQLException {
    if (!ids.isEmpty()) {
      sql.execute(
          sql.dialect().deleteByPrimaryKey(name) + " WHERE " + sql.dialect().hasId(name, ids));
    }
  }

  void postpone(Outcome failed) throws SQLException {
    sql.update(
        "UPDATE %s SET retry_at = %s + ?, failures = ?, refusals = ?, failure = ? WHERE %s"
            .formatted(
                name, sql.dialect().now(), sql.dialect().hasId(name, List.of(failed.row().id()))),
        failed.pauseBeforeRetry().toMillis(),
        failed.row().failures() + 1,
        failed.refusals(),
        failed.failure());
  }

  private List<Row> rows(Lane lane, String where, Object... values) throws SQLException {
    return sql.query(
        row -> new Row(row.getLong(1), lane, row.getInt(2), row.getInt(3), row.getInt(4)),
        "SELECT id, call_size, failures, refusals FROM %s WHERE %s ORDER BY retry_at, lane, id LIMIT ?"
            .formatted(byLane(), where),
        values);
  }

  private String byLane() {
    return sql.dialect().using(name, "by_lane");
  }

  private static <K, V> Map<K, V> toMap(List<Map.Entry<K, V>> entries) {
    return entries.stream().collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
  }
}
