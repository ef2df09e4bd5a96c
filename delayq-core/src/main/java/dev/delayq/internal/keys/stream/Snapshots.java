package dev.delayq.internal.keys.stream;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.delayq.internal.keys.KeyTable;
import dev.delayq.internal.keys.Snapshot;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Failures;
import dev.delayq.internal.support.Futures;
import dev.delayq.internal.support.Ticker;
import java.time.Clock;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Decides when one table is worth a snapshot, and writes it part by part. Not thread-safe. */
final class Snapshots {
  /** How often they are written at the least. Streams of earlier releases may keep only 8 days. */
  private static final Duration OLDEST = Duration.ofDays(4);

  /** What a pending message costs in records, so a start reads at most twice what it has to. */
  private static final int RECORDS_PER_ENTRY = 3;

  /** After a failure, or a part of another client's, which is probably not done yet. */
  private static final Duration PAUSE = Duration.ofMinutes(1);

  /**
   * @param fewestRecords since the last snapshot, before their number can call for another
   * @param partLength in characters
   */
  record Sizes(int fewestRecords, int partLength) {
    static final Sizes DEFAULT = new Sizes(20_000, 64 * 1024);
  }

  private final KeyStream stream;
  private final KeyTable table;
  private final Sizes sizes;
  private final Clock clock;
  private final Ticker ticker;
  private final Set<SnapshotId> broken;

  /** Below 1, and different for each client, so that one begins and the others see that. */
  private final double haste;

  private final RandomGenerator random;
  private @Nullable SnapshotId newest;
  private long recordsSince;
  private Deadline pausedUntil;
  private @Nullable Writing writing;
  private volatile @Nullable String failure;

  private static final class Writing {
    final SnapshotId id;
    final Snapshot lines;
    int parts;
    CompletableFuture<?> stored = completedFuture(true);

    Writing(SnapshotId id, Snapshot lines) {
      this.id = id;
      this.lines = lines;
    }
  }

  Snapshots(KeyStreamReader.Context context, TableLoader.Loaded loaded) {
    this.stream = context.stream();
    this.sizes = context.sizes();
    this.clock = context.clock();
    this.ticker = context.ticker();
    this.random = context.random();
    this.table = loaded.table();
    this.broken = loaded.broken();
    this.haste = random.nextDouble(0.8, 1);
    this.pausedUntil = Deadline.after(Duration.ZERO, ticker);
    loaded.snapshot().ifPresent(this::isWhole);
  }

  void read(int records) {
    recordsSince += records;
  }

  void read(SnapshotId.Part part) {
    if (broken.contains(part.of())) {
      return;
    }
    if (part.number() == 0) {
      recordsSince = 0;
    }

    if (part.isLast()) {
      isWhole(part.of());
      // Or two clients whose clocks are days apart would take turns for ever.
      pausedUntil = Deadline.after(isOld() ? PAUSE.multipliedBy(60) : Duration.ZERO, ticker);
    } else {
      pausedUntil = Deadline.after(PAUSE, ticker);
    }
  }

  boolean isDue() {
    long worthIt = Math.max(sizes.fewestRecords(), (long) RECORDS_PER_ENTRY * table.size());
    return writing == null
        && (recordsSince >= haste * worthIt
            ? failure == null || pausedUntil.hasPassed()
            : isOld() && pausedUntil.hasPassed());
  }

  /** The table must have every record up to this place, and no later one. */
  void begin(Trail.Place place) {
    writing =
        new Writing(new SnapshotId(place, clock.millis(), random.nextLong()), table.snapshot());
    recordsSince = 0;
  }

  /** Appends the next part once the last is stored, which it tells by running the action. */
  void write(Runnable whenStored) {
    Writing current = writing;
    if (current == null || !current.stored.isDone()) {
      return;
    }
    Throwable thrown = current.stored.handle((stored, cause) -> cause).join();
    if (thrown != null) {
      failure = Failures.unwrap(thrown).getMessage();
      newest = null;
      pausedUntil = Deadline.after(PAUSE, ticker);
      stop();
    } else if (current.parts > 0 && current.lines.isWritten()) {
      isWhole(current.id);
      stop();
    } else {
      String lines = current.lines.next(sizes.partLength());
      boolean isLast = current.lines.isWritten();
      byte[] part = new SnapshotId.Part(current.id, current.parts++, isLast).encode(lines);
      current.stored = stream.append(part, isLast ? current.id.toString() : null);
      Futures.whenDone(current.stored, (stored, cause) -> whenStored.run());
    }
  }

  void stop() {
    if (writing != null) {
      writing.lines.close();
      writing = null;
    }
  }

  /** Returns why the last snapshot could not be written, until there is a newer one. */
  Optional<String> failure() {
    return Optional.ofNullable(failure);
  }

  private boolean isOld() {
    return newest == null
        || Math.abs(clock.millis() - newest.takenAt()) > haste * OLDEST.toMillis();
  }

  private void isWhole(SnapshotId id) {
    newest = id;
    failure = null;
    stream.pointTo(id.toString());
  }
}
