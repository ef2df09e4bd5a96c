package dev.delayq.jdbc;

import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;

/**
 * Which lanes this relay sends. A lease only spares duplicates: the order of a key's calls does not
 * rest on it, so it can be short, and no clock needs to be right.
 */
final class Leases {
  static final Duration LENGTH = Duration.ofSeconds(5);

  private final Pool pool;
  private final String table;
  private final String holder = UUID.randomUUID().toString();
  private final Interval valid = new Interval(LENGTH);
  private Set<Lane> held = Set.of();
  private Set<Long> heldByOthers = Set.of();

  Leases(Pool pool, Schema schema) {
    this.pool = pool;
    this.table = schema.relays();
  }

  boolean holds(Lane lane) {
    return held.contains(lane) && !valid.isOver();
  }

  boolean hasRelay(Lane lane) {
    return holds(lane) || heldByOthers.contains(lane.id());
  }

  /** Tells whether other relays do all the work that there has been. */
  boolean isStandingBy() {
    return held.isEmpty() && !heldByOthers.isEmpty();
  }

  /** Keeps, or takes if they are free, those of its own and the wanted lanes that it can send. */
  void renew(Set<Lane> wanted, Predicate<Lane> canSend) throws SQLException {
    record Lease(long lane, String holder, boolean isLive) {}
    long askedAt = System.nanoTime();
    Map<Long, Lease> leases = new HashMap<>();
    pool.read(
            sql ->
                sql.query(
                    row -> new Lease(row.getLong(1), row.getString(2), row.getLong(3) > 0),
                    "SELECT lane, holder, expires_at - %s FROM %s"
                        .formatted(sql.dialect().now(), table)))
        .forEach(lease -> leases.put(lease.lane(), lease));
    Set<Long> others = new HashSet<>();
    leases.values().stream()
        .filter(lease -> lease.isLive() && !lease.holder().equals(holder))
        .forEach(lease -> others.add(lease.lane()));
    Set<Lane> candidates = new HashSet<>(wanted);
    candidates.addAll(held);
    candidates.removeIf(lane -> others.contains(lane.id()) || !canSend.test(lane));
    Set<Lane> taken = new HashSet<>();
    // One at a time, so that two relays cannot deadlock.
    for (Lane lane : candidates) {
      pool.write(
          sql -> {
            if (take(sql, lane, leases.containsKey(lane.id()))) {
              taken.add(lane);
            }
          });
    }
    release(held.stream().filter(lane -> !taken.contains(lane)).toList());
    held = taken;
    heldByOthers = others;
    valid.restartFrom(askedAt);
  }

  void releaseAll() throws SQLException {
    release(List.copyOf(held));
    held = Set.of();
  }

  private boolean take(Sql sql, Lane lane, boolean exists) throws SQLException {
    String now = sql.dialect().now();
    String end = now + " + " + LENGTH.toMillis();
    if (exists) {
      String update =
          "UPDATE %s SET holder = ?, expires_at = %s WHERE lane = ? AND (holder = ? OR expires_at"
              + " <= %s)";
      return sql.update(update.formatted(table, end, now), holder, lane.id(), holder) > 0;
    }
    String insert = "INTO " + table + " (lane, holder, expires_at) VALUES (?, ?, " + end + ")";
    try {
      String unlessTaken = sql.dialect() == Dialect.POSTGRESQL ? " ON CONFLICT DO NOTHING" : "";
      return sql.update("INSERT " + insert + unlessTaken, lane.id(), holder) > 0;
    } catch (SQLException failure) {
      // An integrity violation or a deadlock: another relay was quicker.
      if (String.valueOf(failure.getSQLState()).matches("(23|40).*")) {
        return false;
      }
      throw failure;
    }
  }

  private void release(List<Lane> lanes) throws SQLException {
    for (Lane lane : lanes) {
      String delete = "DELETE FROM " + table + " WHERE lane = ? AND holder = ?";
      pool.write(sql -> sql.update(delete, lane.id(), holder));
    }
  }
}
