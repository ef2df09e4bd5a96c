package dev.delayq.internal.history;

import static java.util.Objects.requireNonNull;

import dev.delayq.History;
import dev.delayq.internal.format.HistoryBatch;
import dev.delayq.internal.format.HistoryBatch.Lost;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Follows the batches of one search, and works out where events are missing. */
final class Gaps {
  private static final int MAX_GAPS = 100;

  /** Each start of a client is a writer. Those that were heard of longest ago are forgotten. */
  private static final int MAX_WRITERS = 10_000;

  /** Allows for clocks that differ. */
  private static final long SILENCE_OF_THE_DEAD =
      Scan.MARGIN + 3 * Recorder.UNTIL_AT_REST.toMillis();

  private record Last(long sequence, long writtenAt, boolean isAtRest) {}

  private final long from;
  private final long until;
  private final Map<String, Last> writers = new LinkedHashMap<>();
  private final List<History.Gap> gaps = new ArrayList<>();
  private long latest;

  Gaps(long from, long until) {
    this.from = from;
    this.until = until;
    this.latest = from;
  }

  /** Tells whether the batch is new, and not one that was sent twice. */
  boolean take(HistoryBatch batch) {
    latest = batch.writtenAt();
    Last last = writers.get(batch.writer());
    if (last != null && batch.sequence() <= last.sequence()) {
      return false;
    }
    Lost lost = batch.lost();
    if (lost.events() > 0) {
      add(
          lost.from(),
          lost.until(),
          "a client could not write "
              + (lost.events() == 1 ? "an event" : lost.events() + " events"));
    } else if (last != null && batch.sequence() > last.sequence() + 1) {
      add(last.writtenAt(), batch.writtenAt(), "the stream has lost some of a client's events");
    }
    writers.remove(batch.writer());
    writers.put(batch.writer(), new Last(batch.sequence(), batch.writtenAt(), batch.isAtRest()));
    if (writers.size() > MAX_WRITERS) {
      checkEnd(requireNonNull(writers.remove(writers.keySet().iterator().next())));
    }
    return true;
  }

  void unreadable() {
    add(latest, latest, "a message of the stream is damaged, or is from a later release");
  }

  List<History.Gap> all() {
    writers.values().forEach(this::checkEnd);
    writers.clear();
    return gaps.stream().sorted(Comparator.comparing(History.Gap::from)).toList();
  }

  private void checkEnd(Last last) {
    if (!last.isAtRest() && latest - last.writtenAt() > SILENCE_OF_THE_DEAD) {
      add(
          last.writtenAt(),
          last.writtenAt() + Recorder.UNTIL_AT_REST.toMillis(),
          "a client stopped writing then, without closing: it was killed, or could not write any"
              + " more");
    }
  }

  private void add(long start, long end, String why) {
    if (start <= until && end >= from && gaps.size() < MAX_GAPS) {
      gaps.add(new History.Gap(Instant.ofEpochMilli(start), Instant.ofEpochMilli(end), why));
    }
  }
}
