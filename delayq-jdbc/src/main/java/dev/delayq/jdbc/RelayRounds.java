package dev.delayq.jdbc;

import dev.delayq.jdbc.CallsTable.Failed;
import dev.delayq.jdbc.CallsTable.Head;
import dev.delayq.jdbc.CallsTable.Span;
import dev.delayq.jdbc.Sender.Begun;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The database's side of a relay, a round at a time and on one thread. No transaction is open while
 * the {@link Sender} is called.
 */
final class RelayRounds {
  private static final Logger LOG = LoggerFactory.getLogger(OutboxRelay.class);

  private final Pool pool;
  private final Schema schema;
  private final Queues queues;
  private final Sender sender;
  private final Leases leases;
  private final FormerTable former;
  private final RowsInFlight inFlight = new RowsInFlight();
  private final Interval looks = new Interval(Duration.ofSeconds(1));
  private final Interval bids = new Interval(Duration.ofMillis(50));
  private final Interval warnings = new Interval(Duration.ofMinutes(1));

  // Kept through a round that fails.
  private final List<Outcome> outcomes = new ArrayList<>();
  private final List<Begun> begun = new ArrayList<>();
  private final Set<Long> superseded = new HashSet<>();

  private final Set<Lane> withRetriesDue = new HashSet<>();
  private volatile Backlog backlog = Backlog.EMPTY;

  RelayRounds(Pool pool, Schema schema, Queues queues, Runnable onNews) {
    this.pool = pool;
    this.schema = schema;
    this.queues = queues;
    this.sender = new Sender(queues, onNews);
    this.leases = new Leases(pool, schema);
    this.former = new FormerTable(pool, schema);
  }

  Backlog backlog() {
    return backlog;
  }

  boolean isBusy() {
    return inFlight.size() > 0;
  }

  boolean isStandingBy() {
    return leases.isStandingBy() && !isBusy();
  }

  long lastId() throws SQLException {
    return pool.read(sql -> table(sql).lastId());
  }

  /** Returns an id below which every row has been tried. */
  long run() throws SQLException {
    boolean isMovingRows = former.moveRows();
    advance();
    List<Head> heads = pool.read(sql -> table(sql).heads());
    Set<Lane> lanes = heads.stream().map(Head::lane).collect(Collectors.toSet());
    if (looks.restartIfOver()) {
      look(heads, lanes);
    } else if (!lanes.stream().allMatch(leases::hasRelay) && bids.restartIfOver()) {
      leases.renew(lanes, queues::canSend);
    }
    lanes.addAll(withRetriesDue);
    for (Lane lane : lanes) {
      if (leases.holds(lane) && inFlight.hasRoom(lane)) {
        take(lane);
      }
    }
    return isMovingRows ? 0 : heads.stream().mapToLong(Head::id).min().orElse(Long.MAX_VALUE);
  }

  /** Takes no more rows, and releases the leases once all have ended. Tells whether they have. */
  boolean finish() throws SQLException {
    advance();
    if (!isBusy()) {
      leases.releaseAll();
    }
    return !isBusy();
  }

  private void advance() throws SQLException {
    applyOutcomes();
    // Taken before the table is read, which is what the order of a key's calls rests on.
    begun.addAll(sender.takeBegun());
    Set<String> keys =
        begun.stream().map(Begun::keyHash).filter(Objects::nonNull).collect(Collectors.toSet());
    Map<String, Span> spans = keys.isEmpty() ? Map.of() : pool.read(sql -> table(sql).spans(keys));
    begun.removeIf(
        call -> {
          String key = call.keyHash();
          Span span = key == null ? null : spans.get(key);
          if (key == null) {
            sender.proceed(call);
          } else if (span == null || span.last() != call.row().id()) {
            sender.abandon(call);
            if (span != null && span.last() > call.row().id()) {
              outcomes.add(Outcome.of(call.row(), null));
            } else {
              inFlight.remove(call.row());
            }
          } else if (span.first() != span.last()) {
            // It must be gone first, or it would be the key's last row after this one.
            superseded.add(span.first());
            return false;
          } else {
            sender.proceed(call);
          }
          return true;
        });
  }

  private void applyOutcomes() throws SQLException {
    outcomes.addAll(sender.takeOutcomes());
    if (outcomes.isEmpty() && superseded.isEmpty()) {
      return;
    }
    Set<Long> ended = new HashSet<>(superseded);
    List<Outcome> failed = new ArrayList<>();
    for (Outcome each : outcomes) {
      if (each.failure() == null) {
        ended.add(each.row().id());
      } else {
        failed.add(each);
      }
    }
    pool.write(
        sql -> {
          table(sql).delete(ended);
          for (Outcome each : failed) {
            table(sql).postpone(each);
          }
        });
    failed.forEach(this::warnIfNewlyRefused);
    outcomes.forEach(each -> inFlight.remove(each.row()));
    outcomes.clear();
    superseded.clear();
  }

  private void look(List<Head> heads, Set<Lane> lanes) throws SQLException {
    record Look(long now, List<Failed> failed) {}
    Look look = pool.read(sql -> new Look(sql.now(), table(sql).failed()));
    withRetriesDue.clear();
    look.failed().stream()
        .filter(rows -> rows.nextRetry() <= look.now())
        .forEach(rows -> withRetriesDue.add(rows.lane()));
    lanes.addAll(withRetriesDue);
    leases.renew(lanes, queues::canSend);
    backlog = Backlog.of(look.now(), heads, look.failed(), leases::hasRelay);
  }

  private void take(Lane lane) throws SQLException {
    record Taken(List<Row> rows, Map<Long, Row.Call> calls, long now, long nanoTime) {}
    Taken taken =
        pool.read(
            sql -> {
              List<Row> rows = new ArrayList<>();
              if (withRetriesDue.contains(lane)) {
                rows.addAll(table(sql).dueForRetry(lane, sql.now(), RowsInFlight.MAX_RETRIES));
              }
              if (rows.isEmpty()) {
                withRetriesDue.remove(lane);
              }
              rows.addAll(table(sql).fresh(lane, RowsInFlight.MAX_ROWS));
              List<Row> chosen = inFlight.choose(lane, rows);
              Map<Long, Row.Call> calls = table(sql).calls(chosen);
              return new Taken(chosen, calls, calls.isEmpty() ? 0 : sql.now(), System.nanoTime());
            });
    Set<String> unmoved =
        former.keysAmong(lane.queue(), taken.calls().values().stream().map(Row.Call::key));
    for (Row row : taken.rows()) {
      Row.Call call = taken.calls().get(row.id());
      if (call != null && unmoved.contains(call.key())) {
        // With no turn yet: it would come before the one that the earlier call is still to take.
        inFlight.add(row);
        outcomes.add(new Outcome(row, "its key still has a row in " + schema.name(), false));
      } else if (call != null) {
        // Both times are cut to the millisecond.
        Duration left =
            call.dueAt() == null ? null : Duration.ofMillis(call.dueAt() - taken.now() + 1);
        inFlight.add(row);
        sender.begin(row, call, new Sender.Remaining(left, taken.nanoTime()));
      }
    }
  }

  private void warnIfNewlyRefused(Outcome outcome) {
    if (outcome.isRefused() && outcome.row().refusals() == 0 && warnings.restartIfOver()) {
      LOG.warn(
          "The row {} of {} is set aside, and others within a minute are not logged: {}",
          outcome.row().id(),
          schema.calls(),
          outcome.failure());
    }
  }

  private CallsTable table(Sql sql) {
    return new CallsTable(sql, schema.calls());
  }
}
