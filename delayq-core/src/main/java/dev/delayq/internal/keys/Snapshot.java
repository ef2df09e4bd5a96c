package dev.delayq.internal.keys;

import static java.util.Objects.requireNonNull;

import dev.delayq.internal.format.KeyRecord.Token;
import dev.delayq.internal.format.Words;
import dev.delayq.internal.keys.KeyEntry.Stage;
import dev.delayq.internal.support.Checks;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Turns a {@link KeyTable} into lines as it was at one moment, a few at a time, while records go on
 * changing it. Only an entry that changes before its turn is copied. See docs/stored-format.md.
 */
public final class Snapshot implements AutoCloseable {
  private final KeyTable table;
  private final KeyEntries entries;
  private final Deque<String> head = new ArrayDeque<>();
  private final Map<KeyWriterState, Integer> writers = new HashMap<>();
  private final Deque<KeyEntry> awaited;
  private final IdentityHashMap<KeyEntry, String> asItWas = new IdentityHashMap<>();

  /** The caller holds the table's lock. */
  Snapshot(KeyTable table, KeyState state) {
    this.table = table;
    this.entries = state.entries;
    for (KeyWriterState writer : entries.writers.values()) {
      writers.put(writer, writers.size());
      head.add(Words.line("writer", Words.encode(writer.id), writer.last, writer.keepUntil));
      writer.seen.forEach((first, last) -> head.add(Words.line("seen", first, last)));
    }
    state.locks.forEach((key, lock) -> head.add(Words.line("lock", lock, Words.encode(key))));
    state.cancelledJobs.forEach(key -> head.add(Words.line("cancelled", Words.encode(key))));
    this.awaited = new ArrayDeque<>(entries.size());
    for (KeyEntry newest : entries.newest()) {
      for (KeyEntry entry = newest; entry != null; entry = entry.older) {
        entry.isAwaited = true;
        awaited.addFirst(entry);
      }
    }
    entries.beforeChange(entry -> asItWas.put(entry, write(entry)));
  }

  /** Returns the next whole lines, of about this many characters. */
  public String next(int length) {
    StringBuilder text = new StringBuilder();
    synchronized (table) {
      while (text.length() < length && !isWritten()) {
        if (head.isEmpty()) {
          KeyEntry entry = awaited.remove();
          text.append(entry.isAwaited ? write(entry) : asItWas.remove(entry)).append('\n');
        } else {
          text.append(head.remove()).append('\n');
        }
      }
    }
    return text.toString();
  }

  public boolean isWritten() {
    return head.isEmpty() && awaited.isEmpty();
  }

  @Override
  public void close() {
    synchronized (table) {
      awaited.forEach(entry -> entry.isAwaited = false);
      entries.beforeChange(entry -> {});
    }
  }

  private String write(KeyEntry entry) {
    entry.isAwaited = false;
    String line =
        Words.line(
            "key",
            requireNonNull(writers.get(entry.writer)),
            entry.sequence,
            Words.encode(entry.key()),
            entry.stage,
            entry.flags,
            entry.due,
            entry.attempt,
            Words.encode(entry.id()));
    Repetition it = entry.repetition;
    return it == null
        ? line
        : Words.line(
            line + "\nrepeats",
            Words.encode(it.rule()),
            it.message(),
            it.due(),
            it.isKnown(),
            it.resends());
  }

  /** Builds a table from a snapshot's lines. */
  public static final class Loader {
    private final KeyState state = new KeyState();
    private final List<KeyWriterState> writers = new ArrayList<>();
    private @Nullable KeyEntry last;

    /** Starts empty. */
    public Loader() {}

    /**
     * Tells whether it understood the line. A table that lacked an entry would drop its message.
     */
    public boolean take(String line) {
      try {
        read(new Words(line));
        return true;
      } catch (IllegalArgumentException | IndexOutOfBoundsException damaged) {
        return false;
      }
    }

    public long bytes() {
      return state.entries.bytes();
    }

    public KeyTable table() {
      writers.forEach(KeyWriterState::sort);
      return new KeyTable(state);
    }

    private void read(Words words) {
      switch (words.word()) {
        case "writer" -> {
          KeyWriterState writer = state.entries.writer(words.text());
          writer.last = words.number();
          writer.keepUntil = words.number();
          writers.add(writer);
        }
        case "seen" -> writers.get(writers.size() - 1).seen.put(words.number(), words.number());
        case "lock" -> {
          Token lock = words.token();
          state.locks.put(words.text(), lock);
        }
        case "cancelled" -> state.cancelledJobs.add(words.text());
        case "key" -> {
          KeyEntry entry = new KeyEntry(writers.get(words.integer()), words.number(), words.text());
          entry.stage = Stage.valueOf(words.word());
          entry.flags = (byte) words.integer();
          entry.describe(words.number(), words.integer(), words.text());
          state.entries.addAsNewest(entry);
          entry.writer.addUnsorted(entry);
          last = entry;
        }
        case "repeats" -> {
          Repetition repetition =
              new Repetition(
                  words.text(),
                  words.word(),
                  words.number(),
                  Boolean.parseBoolean(words.word()),
                  words.integer());
          state.entries.change(
              Checks.given("the entry", last), entry -> entry.repetition = repetition);
        }
        default -> throw new IllegalArgumentException("it is a line of an unknown kind");
      }
    }
  }
}
