package dev.delayq.internal.keys;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Which records of one writer a table has seen, and which of its messages have not ended. */
final class KeyWriterState {
  static final KeyWriterState NOBODY = new KeyWriterState("");

  private static final Comparator<KeyEntry> BY_SEQUENCE =
      Comparator.comparingLong(entry -> entry.sequence);

  final String id;

  /** Its latest sequence number. One that is no higher is a resend. */
  long last = -1;

  /** Until when its messages are expected, in epoch milliseconds. */
  long keepUntil;

  /** The first number of each run that was seen without a gap, with its last. */
  final NavigableMap<Long, Long> seen = new TreeMap<>();

  /** Sorted, which costs far less than a map. Those that are gone are swept out in bulk. */
  private final ArrayList<KeyEntry> entries = new ArrayList<>();

  private int gone;

  KeyWriterState(String id) {
    this.id = id;
  }

  void saw(long sequence) {
    Map.Entry<Long, Long> run = seen.floorEntry(sequence);
    if (run == null || run.getValue() < sequence - 1) {
      seen.put(sequence, sequence);
    } else if (run.getValue() < sequence) {
      seen.put(run.getKey(), sequence);
    }
  }

  boolean hasSeen(long sequence) {
    Map.Entry<Long, Long> run = seen.floorEntry(sequence);
    return run != null && sequence <= run.getValue();
  }

  void keepUntil(long time) {
    keepUntil = Math.max(keepUntil, time);
  }

  @Nullable KeyEntry entry(long sequence) {
    int index = indexOf(sequence);
    return index < 0 || entries.get(index).isGone ? null : entries.get(index);
  }

  List<KeyEntry> entries() {
    return entries.stream().filter(entry -> !entry.isGone).toList();
  }

  void add(KeyEntry entry) {
    int index = indexOf(entry.sequence);
    if (index < 0) {
      entries.add(-index - 1, entry);
    } else {
      entries.set(index, entry);
    }
  }

  /** For a snapshot's entries, which come in no order. Call {@link #sort} after the last. */
  void addUnsorted(KeyEntry entry) {
    entries.add(entry);
  }

  void sort() {
    entries.sort(BY_SEQUENCE);
  }

  /** One more entry is gone. */
  void sweep() {
    if (++gone * 16L > entries.size()) {
      entries.removeIf(entry -> entry.isGone);
      entries.trimToSize();
      gone = 0;
    }
  }

  private int indexOf(long sequence) {
    boolean isNewest = entries.isEmpty() || entries.get(entries.size() - 1).sequence < sequence;
    return isNewest
        ? -entries.size() - 1
        : Collections.binarySearch(entries, new KeyEntry(this, sequence, ""), BY_SEQUENCE);
  }
}
