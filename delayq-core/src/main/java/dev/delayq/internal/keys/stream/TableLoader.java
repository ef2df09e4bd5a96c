package dev.delayq.internal.keys.stream;

import dev.delayq.internal.keys.KeyTable;
import dev.delayq.internal.keys.Snapshot;
import dev.delayq.internal.support.Ticker;
import java.io.IOException;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongConsumer;

/** Finds the newest snapshot that is whole, by reading back from the end, and loads it. */
final class TableLoader {
  private static final int FIRST_WINDOW = 64;

  /** A table, and the place up to which it has the stream. With no snapshot, it is empty. */
  record Loaded(KeyTable table, Optional<SnapshotId> snapshot, Set<SnapshotId> broken) {}

  private final KeyStream stream;
  private final Ticker ticker;
  private final LongConsumer checkRoom;
  private final Set<SnapshotId> broken = new HashSet<>();

  /** The check is told how many bytes the table has come to, and may throw. */
  TableLoader(KeyStream stream, Ticker ticker, LongConsumer checkRoom) {
    this.stream = stream;
    this.ticker = ticker;
    this.checkRoom = checkRoom;
  }

  /** Every client that has a table points to a snapshot, so the first window mostly finds one. */
  Loaded load(long end) throws IOException {
    boolean hasMore = true;
    for (long to = end, window = FIRST_WINDOW; hasMore; to -= window, window *= 4) {
      long from = Math.max(0, to - window + 1);
      Set<String> pointers = new HashSet<>();
      long first = collect(from, to, pointers);
      for (SnapshotId id : newestFirst(pointers)) {
        Optional<KeyTable> table = id.place().to() < end ? load(id, end) : Optional.empty();
        if (table.isPresent()) {
          return new Loaded(table.get(), Optional.of(id), broken);
        }
        broken.add(id);
      }
      hasMore = from > 0 && (first == from || stream.start(ticker) < from);
    }
    return new Loaded(new KeyTable(), Optional.empty(), broken);
  }

  /** Returns the first offset that it met. */
  private long collect(long from, long to, Set<String> pointers) throws IOException {
    try (KeyStream.Cursor cursor = stream.from(from)) {
      KeyStream.Batch batch = cursor.next(ticker);
      long first = batch.offset();
      while (true) {
        Optional.ofNullable(batch.pointer()).ifPresent(pointers::add);
        if (batch.offset() >= to) {
          return first;
        }
        batch = cursor.next(ticker);
      }
    }
  }

  private List<SnapshotId> newestFirst(Set<String> pointers) {
    return pointers.stream()
        .flatMap(pointer -> SnapshotId.parse(pointer).stream())
        .filter(id -> !broken.contains(id))
        .sorted(Comparator.comparingLong(id -> -id.place().to()))
        .toList();
  }

  private Optional<KeyTable> load(SnapshotId id, long end) throws IOException {
    try (KeyStream.Cursor cursor = stream.from(id.place().from())) {
      if (Trail.retrace(id.place(), cursor, ticker).isEmpty()) {
        return Optional.empty();
      }
      Snapshot.Loader loader = new Snapshot.Loader();
      int expected = 0;
      for (long offset = id.place().to(); offset < end; ) {
        KeyStream.Batch batch = cursor.next(ticker);
        offset = batch.offset();
        SnapshotId.Part part = SnapshotId.Part.parse(batch.body()).orElse(null);
        // A lower number is a resend.
        if (part != null && part.of().equals(id) && part.number() >= expected) {
          if (part.number() > expected++
              || !SnapshotId.Part.lines(batch.body()).allMatch(loader::take)) {
            break;
          }
          checkRoom.accept(loader.bytes());
          if (part.isLast()) {
            return Optional.of(loader.table());
          }
        }
      }
      return Optional.empty();
    }
  }
}
