package dev.delayq.internal.history;

import dev.delayq.DelayQueueException;
import dev.delayq.History;
import dev.delayq.internal.broker.HistoryStream;
import dev.delayq.internal.broker.HistoryStream.Cursor;
import dev.delayq.internal.format.HistoryBatch;
import dev.delayq.internal.format.HistoryRecord;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Futures;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.DoubleConsumer;

/** One pass through a range of time, in epoch milliseconds. */
record Scan(HistoryStream stream, Clock clock, long from, long until, DoubleConsumer progress) {
  /** The stream is searched by when the broker stored a batch, and events have a client's time. */
  static final long MARGIN = Duration.ofMinutes(2).toMillis();

  /** A batch has up to 2 MiB. */
  private static final int READ_AHEAD = 32;

  /** After an outage, the next batches are those that have its events and tell of its losses. */
  private static final int BATCHES_BEYOND = 500;

  private static final double PROGRESS_STEP = 0.01;

  /** Gives the action some events from before and after the range too. */
  History.Coverage run(HistoryStream.Reader reader, Consumer<HistoryRecord> action) {
    long now = clock.millis();
    if (!reader.exists()) {
      progress.accept(1);
      return new History.Coverage(Optional.of(Instant.ofEpochMilli(now)), List.of());
    }
    try (Cursor oldest = reader.since(0, 1);
        Cursor last = reader.since(HistoryStream.Reader.END, 1);
        Cursor beyond = until < now - MARGIN ? reader.since(until + MARGIN, 1) : null;
        Cursor range = reader.since(Math.max(0, from - MARGIN), READ_AHEAD)) {
      long end = firstOf(last, now).offset();
      if (beyond != null) {
        end = Math.min(end, beyond.next().offset() + BATCHES_BEYOND);
      }
      long begins =
          HistoryBatch.parse(oldest.next().body()).map(HistoryBatch::earliest).orElse(from);
      return new History.Coverage(
          Optional.of(Instant.ofEpochMilli(begins)).filter(any -> from < begins),
          read(range, end, action));
    }
  }

  /** Nothing tells a reader that it is at the end of a stream, so it puts an empty batch there. */
  private HistoryStream.Entry firstOf(Cursor last, long now) {
    CompletableFuture<?> mark =
        stream.append(HistoryBatch.encode("", 0, now, true, HistoryBatch.Lost.NOTHING, List.of()));
    try {
      return last.next();
    } catch (DelayQueueException silence) {
      if (mark.isCompletedExceptionally()) {
        Futures.await(mark, Deadline.after(Duration.ZERO), "find the end of the history");
      }
      throw silence;
    }
  }

  private List<History.Gap> read(Cursor range, long end, Consumer<HistoryRecord> action) {
    Gaps gaps = new Gaps(from, until);
    HistoryStream.Entry entry = range.next();
    long start = entry.offset();
    double told = 0;
    while (true) {
      Optional<HistoryBatch> batch = HistoryBatch.parse(entry.body());
      if (batch.isEmpty()) {
        gaps.unreadable();
      } else if (gaps.take(batch.get())) {
        batch.get().records().forEach(action);
      }
      if (entry.offset() >= end) {
        progress.accept(1);
        return gaps.all();
      }
      double share = (double) (entry.offset() - start) / (double) (end - start);
      if (share >= told + PROGRESS_STEP) {
        told = share;
        progress.accept(share);
      }
      entry = range.next();
    }
  }
}
