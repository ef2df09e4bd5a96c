package dev.delayq.jdbc;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The rows that a relay has taken and not yet deleted or postponed. A crash can repeat that many.
 * The bounds are for each lane, so that one which gets no answer holds up no other.
 */
final class RowsInFlight {
  static final int MAX_ROWS = 400;

  /** Half of what a client takes without blocking, and twice the largest body. */
  static final long MAX_BYTES = 32L << 20;

  /** Rows that keep getting no answer must leave room for new ones. */
  static final int MAX_RETRIES = MAX_ROWS / 2;

  private record Load(int rows, int retries, long bytes) {
    static final Load NONE = new Load(0, 0, 0);

    Load plus(Row row, int times) {
      return new Load(
          rows + times,
          retries + (row.failures() > 0 ? times : 0),
          bytes + (long) times * row.size());
    }
  }

  private final Map<Long, Row> rows = new HashMap<>();
  private final Map<Lane, Load> byLane = new HashMap<>();

  int size() {
    return rows.size();
  }

  /** Looking for rows costs as much as there are in flight, so it should bring many. */
  boolean hasRoom(Lane lane) {
    Load load = byLane.getOrDefault(lane, Load.NONE);
    return load.rows() <= MAX_ROWS * 3 / 4 && load.bytes() < MAX_BYTES;
  }

  /** Returns those of one lane's rows that may be sent now, in their order. */
  List<Row> choose(Lane lane, List<Row> candidates) {
    List<Row> chosen = new ArrayList<>();
    Load load = byLane.getOrDefault(lane, Load.NONE);
    for (Row row : candidates) {
      if (load.rows() < MAX_ROWS
          && load.bytes() < MAX_BYTES
          && (row.failures() == 0 || load.retries() < MAX_RETRIES)
          && !rows.containsKey(row.id())) {
        chosen.add(row);
        load = load.plus(row, 1);
      }
    }
    return chosen;
  }

  void add(Row row) {
    rows.put(row.id(), row);
    count(row, 1);
  }

  void remove(Row row) {
    rows.remove(row.id());
    count(row, -1);
  }

  private void count(Row row, int times) {
    byLane.put(row.lane(), byLane.getOrDefault(row.lane(), Load.NONE).plus(row, times));
    byLane.remove(row.lane(), Load.NONE);
  }
}
