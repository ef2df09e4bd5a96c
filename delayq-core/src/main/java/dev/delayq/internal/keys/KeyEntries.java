package dev.delayq.internal.keys;

import dev.delayq.internal.format.KeyRecord.Token;
import dev.delayq.internal.keys.KeyEntry.Stage;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The entries of a {@link KeyTable}, by key and by token. It knows no rule. Not thread-safe. */
final class KeyEntries {
  final Map<String, KeyWriterState> writers = new HashMap<>();

  /** The newest entry of each key. */
  private final Map<KeyEntry, KeyEntry> byKey = new HashMap<>();

  private final Set<KeyEntry> repeating = Collections.newSetFromMap(new IdentityHashMap<>());
  private int size;
  private int doubted;
  private long bytes;
  private Consumer<KeyEntry> beforeChange = entry -> {};

  KeyWriterState writer(String id) {
    return writers.computeIfAbsent(id, KeyWriterState::new);
  }

  @Nullable KeyEntry of(Token token) {
    KeyWriterState writer = writers.get(token.writer());
    return writer == null ? null : writer.entry(token.sequence());
  }

  /** Returns the entries of a key, the newest first. */
  Stream<KeyEntry> of(String key) {
    return from(newest(KeyEntry.probe(key)));
  }

  @Nullable KeyEntry newest(KeyEntry ofKey) {
    return byKey.get(ofKey);
  }

  /** Returns the newest entry of each key. */
  Collection<KeyEntry> newest() {
    return byKey.values();
  }

  /** Returns this entry and the older ones of its key. */
  static Stream<KeyEntry> from(@Nullable KeyEntry entry) {
    return entry == null
        ? Stream.empty()
        : Stream.concat(Stream.of(entry), olderThan(entry).stream());
  }

  /** Returns the newest first. */
  static List<KeyEntry> olderThan(KeyEntry entry) {
    List<KeyEntry> older = new ArrayList<>();
    for (KeyEntry each = entry.older; each != null; each = each.older) {
      older.add(each);
    }
    return older;
  }

  Set<KeyEntry> repeating() {
    return repeating;
  }

  int size() {
    return size;
  }

  int doubted() {
    return doubted;
  }

  long bytes() {
    return bytes;
  }

  void addAsNewest(KeyEntry entry) {
    // A map would keep the earlier entry as its key.
    KeyEntry older = byKey.remove(entry);
    byKey.put(entry, entry);
    link(older, entry);
    count(entry, 1);
  }

  void addAsOldest(KeyEntry entry) {
    link(entry, from(byKey.putIfAbsent(entry, entry)).reduce((newer, older) -> older).orElse(null));
    count(entry, 1);
  }

  /** Every change to an entry that has been added goes through here. */
  void change(KeyEntry entry, Consumer<KeyEntry> change) {
    if (entry.isAwaited) {
      beforeChange.accept(entry);
    }
    count(entry, -1);
    change.accept(entry);
    count(entry, 1);
  }

  void beforeChange(Consumer<KeyEntry> listener) {
    beforeChange = listener;
  }

  void remove(KeyEntry entry) {
    KeyEntry older = entry.older;
    if (entry.newer == null) {
      byKey.remove(entry);
      if (older != null) {
        byKey.put(older, older);
      }
    }
    link(older, entry.newer);
    entry.older = null;
    entry.newer = null;
    entry.isGone = true;
    entry.writer.sweep();
    count(entry, -1);
  }

  private static void link(@Nullable KeyEntry older, @Nullable KeyEntry newer) {
    if (older != null) {
      older.newer = newer;
    }
    if (newer != null) {
      newer.older = older;
    }
  }

  private void count(KeyEntry entry, int sign) {
    size += sign;
    bytes += sign * entry.bytes();
    doubted += entry.stage == Stage.DOUBTED ? sign : 0;
    if (entry.repetition != null) {
      var unused = sign > 0 ? repeating.add(entry) : repeating.remove(entry);
    }
  }
}
