package dev.delayq.internal.keys.stream;

import static java.util.Objects.requireNonNull;

import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.keys.KeyTable;
import dev.delayq.internal.support.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One table and the subscription that feeds it. It lasts through lost connections, for as long as
 * the stream has what it has read. Only the key reader's thread uses it, but for {@link #wake}.
 */
final class KeyStreamRead {
  private static final Duration BETWEEN_SWEEPS = Duration.ofMinutes(10);

  private static final long NO_JUMP = Long.MAX_VALUE;

  /** The stream no longer goes on from what was read. */
  static final class Broken extends IOException {
    private static final long serialVersionUID = 1;

    Broken() {
      super("it no longer holds what was read from it");
    }
  }

  final KeyTable table;
  final Snapshots snapshots;

  private final KeyStreamReader.Context context;
  private Trail trail = new Trail();
  private final Trail.@Nullable Place start;
  private volatile KeyStream.@Nullable Cursor cursor;
  private Deadline nextSweep;
  private long beforeJump = NO_JUMP;

  private KeyStreamRead(KeyStreamReader.Context context, TableLoader.Loaded loaded) {
    this.context = context;
    this.table = loaded.table();
    this.snapshots = new Snapshots(context, loaded);
    this.start = loaded.snapshot().map(SnapshotId::place).orElse(null);
    this.nextSweep = Deadline.after(Duration.ZERO, context.ticker());
  }

  /** Starts at the newest snapshot that is whole, or else with nothing at the stream's start. */
  static KeyStreamRead load(KeyStreamReader.Context context) throws IOException {
    context.stream().pointTo(null);
    TableLoader loader = new TableLoader(context.stream(), context.ticker(), context::checkRoom);
    return new KeyStreamRead(context, loader.load(context.stream().end(context.ticker())));
  }

  /** Reads every record that was confirmed before this call. */
  void catchUp() throws IOException {
    KeyStream.Cursor open = cursor;
    if (open == null) {
      open = subscribe();
    }
    KeyStream.Mark mark = context.stream().mark();
    while (!table.hasRead(mark.token())) {
      take(open.next(context.ticker(), mark.stored()));
    }
    // Segments expire from the head, so none was skipped if the batch before is still there.
    if (beforeJump != NO_JUMP && context.stream().start(context.ticker()) > beforeJump) {
      throw new Broken();
    }
    beforeJump = NO_JUMP;
    if (nextSweep.hasPassed()) {
      nextSweep = Deadline.after(BETWEEN_SWEEPS, context.ticker());
      table.forgetExpired(context.clock().millis());
    }
  }

  /** Takes the next batch, and tells whether one had come. */
  boolean follow() throws IOException {
    snapshots.write(this::wake);
    KeyStream.Batch batch = requireNonNull(cursor).poll(Duration.ZERO);
    if (batch != null) {
      take(batch);
    }
    return batch != null;
  }

  void beginSnapshot() {
    table.forgetExpired(context.clock().millis());
    snapshots.begin(trail.place());
  }

  boolean isSubscribed() {
    return cursor != null;
  }

  private void wake() {
    Optional.ofNullable(cursor).ifPresent(KeyStream.Cursor::wake);
  }

  /** What it has read stays good. */
  void unsubscribe() {
    Optional.ofNullable(cursor).ifPresent(KeyStream.Cursor::close);
    cursor = null;
  }

  private KeyStream.Cursor subscribe() throws IOException {
    Trail.Place place = trail.isEmpty() ? start : trail.place();
    // The broker answers an offset beyond the end with silence.
    if (!trail.isEmpty() && context.stream().end(context.ticker()) <= trail.place().to()) {
      throw new Broken();
    }
    KeyStream.Cursor opened = context.stream().from(place == null ? 0 : place.from());
    cursor = opened;
    if (place != null) {
      trail = Trail.retrace(place, opened, context.ticker()).orElseThrow(Broken::new);
    }
    return opened;
  }

  private void take(KeyStream.Batch batch) {
    if (trail.mayHaveGapTo(batch)) {
      beforeJump = Math.min(beforeJump, trail.place().to());
    }
    long now = context.clock().millis();
    List<KeyRecord> records = KeyRecord.decode(batch.body());
    records.forEach(record -> table.apply(record, now));
    trail.add(batch);
    context.checkRoom(table.bytes());
    snapshots.read(records.size());
    SnapshotId.Part.parse(batch.body()).ifPresent(snapshots::read);
    snapshots.write(this::wake);
  }
}
