package dev.delayq.internal.keys;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.delayq.Pending;
import dev.delayq.internal.format.JobTimer;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.KeyRecord.Token;
import dev.delayq.internal.support.Checks;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The pending message of each key, going by the whole key stream. It never causes a drop: that is
 * for the {@link KeyIndex}. Thread-safe.
 */
public final class KeyDirectory implements KeyView {
  private static final long UNKNOWN = Long.MAX_VALUE;
  private static final int MINUTES_A_DAY = 24 * 60;
  private static final int MAX_DAYS = 10_000;

  /** What a writer that has opened a key is to do, if it wants to replace nothing. */
  public enum Turn {
    PUBLISH,
    /** An earlier open is neither committed nor abandoned. */
    WAIT,
    /** Another message is pending, or was since the open. */
    TAKEN,
    /** The open has been cancelled, replaced or lost. */
    START_AGAIN
  }

  /** A pending message, with the token of its open record. */
  public record Found(
      Token token,
      String key,
      Optional<String> id,
      Optional<Instant> dueAt,
      int attempt,
      Pending.State state)
      implements Pending {
    @Override
    public String toString() {
      return "Pending[%s, %s, due %s, attempt %d]"
          .formatted(key, state, dueAt.map(Instant::toString).orElse("unknown"), attempt);
    }
  }

  private enum Stage {
    OPEN,
    /** Still open, and an earlier open of its key has been committed since. */
    OVERTAKEN,
    /** No commit will come, but its message may have been stored all the same. */
    UNCONFIRMED,
    STORED,
    PARKED,
    GONE
  }

  /** By key and then by age. A key has at most one stored message, and it comes first. */
  private final NavigableSet<Entry> entries = new TreeSet<>(KeyDirectory::byKeyAndPosition);

  private final Map<String, Writer> writers = new HashMap<>();
  private final Set<String> cancelledJobs = new HashSet<>();
  private long position;

  /** Starts with no knowledge. */
  public KeyDirectory() {}

  @Override
  public synchronized void apply(KeyRecord record, long now) {
    Token token = record.token();
    Writer writer = writers.computeIfAbsent(token.writer(), id -> new Writer(id, token.sequence()));
    if (token.sequence() <= writer.last) {
      return;
    }
    writer.last = token.sequence();
    writer.forgetAt = minute(now) + MINUTES_A_DAY;
    KeyRecord.Fact fact = record.fact();
    if (fact instanceof KeyRecord.Open open) {
      open(writer, open, now);
    } else if (fact instanceof KeyRecord.Status status) {
      entry(status.open()).ifPresent(entry -> update(entry, status));
    } else if (fact instanceof KeyRecord.Commit commit) {
      entry(commit.open()).ifPresent(this::commitExplicitly);
    } else if (fact instanceof KeyRecord.Tentative tentative) {
      entry(tentative.open()).filter(Entry::isOpen).ifPresent(entry -> entry.isTentative = true);
    } else if (fact instanceof KeyRecord.Undone undone) {
      entry(undone.open()).ifPresent(this::remove);
    } else if (fact instanceof KeyRecord.Cancelled cancelled) {
      entry(cancelled.open()).ifPresent(this::cancelBefore);
    } else if (fact instanceof KeyRecord.Done done) {
      entry(done.open()).ifPresent(this::finish);
    } else if (fact instanceof KeyRecord.Abandon abandon) {
      entry(abandon.open())
          .filter(Entry::isOpen)
          .ifPresent(entry -> abandon(entry, abandon.mayBeStored()));
    } else if (fact instanceof KeyRecord.Cancel cancel) {
      cancel(cancel.key());
    } else if (fact instanceof KeyRecord.Purge) {
      entries.stream().filter(entry -> entry.stage == Stage.STORED).toList().forEach(this::remove);
    }
  }

  @Override
  public synchronized boolean hasRead(Token token) {
    Writer writer = writers.get(token.writer());
    return writer != null && writer.first <= token.sequence() && token.sequence() <= writer.last;
  }

  @Override
  public synchronized void forgetExpired(long now) {
    int minute = minute(now);
    entries.stream().filter(entry -> entry.forgetAt < minute).toList().forEach(this::remove);
    writers.values().removeIf(writer -> writer.entries.isEmpty() && writer.forgetAt < minute);
  }

  public synchronized Optional<Found> find(String key, long now) {
    Entry probe = Entry.probe(key);
    return Optional.ofNullable(entries.ceiling(probe))
        .filter(entry -> byKey(entry, probe) == 0 && entry.isStored())
        .map(entry -> entry.found(now));
  }

  /** Returns the soonest first, and last those whose due time is not known. */
  public synchronized List<Found> list(String prefix, int limit, long now) {
    Comparator<Entry> soonest =
        Comparator.<Entry>comparingLong(entry -> entry.due).thenComparing(entries.comparator());
    PriorityQueue<Entry> kept = new PriorityQueue<>(soonest.reversed());
    Entry start = Entry.probe(prefix);
    for (Entry entry : entries.tailSet(start, true)) {
      if (!entry.keyStartsWith(start)) {
        break;
      }
      if (entry.isStored() && kept.add(entry) && kept.size() > limit) {
        kept.remove();
      }
    }
    return kept.stream().sorted(soonest).map(entry -> entry.found(now)).toList();
  }

  /** A parked message is not in the way, and neither is the one that the caller takes for lost. */
  public synchronized Turn turn(Token open, @Nullable Token lost) {
    Entry own = entry(open).orElse(null);
    if (own == null) {
      return Turn.START_AGAIN;
    }
    List<Entry> earlier = before(own);
    if (own.stage == Stage.OVERTAKEN
        || earlier.stream()
            .anyMatch(each -> each.stage == Stage.STORED && !each.token().equals(lost))) {
      return Turn.TAKEN;
    }
    return earlier.stream().anyMatch(Entry::isOpen) ? Turn.WAIT : Turn.PUBLISH;
  }

  /**
   * Returns the oldest open that this one waits for. If that is another writer's, so are all of
   * that writer's, since they fail together in a crash.
   */
  public synchronized List<Token> rivals(Token open) {
    List<Entry> rivals =
        entry(open).map(this::before).orElse(List.of()).stream().filter(Entry::isOpen).toList();
    return rivals.stream()
        .filter(each -> each.writer.equals(rivals.get(0).writer))
        .filter(each -> each.equals(rivals.get(0)) || !each.writer.id.equals(open.writer()))
        .map(Entry::token)
        .toList();
  }

  /** Tells whether this job's key has been cancelled, and not scheduled since. */
  public synchronized boolean isCancelledJob(String key) {
    return cancelledJobs.contains(key);
  }

  /** Returns how many entries are held, also those that are gone and not yet swept out. */
  synchronized int size() {
    return writers.values().stream().mapToInt(writer -> writer.entries.size()).sum();
  }

  private void open(Writer writer, KeyRecord.Open open, long now) {
    byte[] key = open.key().getBytes(UTF_8);
    if (key.length <= Checks.SHORT_STRING_BYTES) {
      Entry entry = new Entry(writer, writer.last, ++position, key);
      entry.forgetAt = minute(now) + Math.min(open.days(), MAX_DAYS) * MINUTES_A_DAY;
      writer.entries.add(entry);
      entries.add(entry);
    }
  }

  private void update(Entry entry, KeyRecord.Status status) {
    if (status.event() == KeyRecord.Event.SCHEDULED) {
      // A consumer's record can come before the producer's.
      if (entry.due == UNKNOWN) {
        entry.describe(status);
      }
      return;
    }
    if (entry.isTentative) {
      entry.describe(status);
      return;
    }
    commit(entry);
    boolean isParked = status.event() == KeyRecord.Event.PARKED;
    // The record of a retry can come after that of its outcome. Only a replay goes back to 1.
    if (isParked || status.attempt() == 1 || status.attempt() > entry.attempt) {
      entry.describe(status);
      entry.stage = isParked ? Stage.PARKED : Stage.STORED;
    }
  }

  private void commitExplicitly(Entry entry) {
    entry.isTentative = false;
    commit(entry);
    if (entry.isDone) {
      remove(entry);
    }
  }

  private void commit(Entry entry) {
    if (entry.isStored()) {
      return;
    }
    before(entry).forEach(this::remove);
    entry.stage = Stage.STORED;
    // From the newest, so that a key with thousands of calls under way is walked only once.
    for (Entry later : entries.subSet(entry, false, entry.last(), false).descendingSet()) {
      if (later.stage == Stage.OVERTAKEN) {
        break;
      }
      later.stage = later.stage == Stage.OPEN ? Stage.OVERTAKEN : later.stage;
    }
    if (!cancelledJobs.isEmpty()) {
      cancelledJobs.remove(entry.key());
    }
  }

  private void abandon(Entry entry, boolean mayBeStored) {
    if (mayBeStored) {
      entry.stage = Stage.UNCONFIRMED;
    } else {
      remove(entry);
    }
  }

  private void finish(Entry entry) {
    entry.isDone = true;
    if (!entry.isTentative) {
      commitExplicitly(entry);
    }
  }

  private void cancelBefore(Entry entry) {
    before(entry).forEach(this::remove);
    remove(entry);
    if (JobTimer.isKey(entry.key())) {
      cancelledJobs.add(entry.key());
    }
  }

  private void cancel(String key) {
    before(Entry.probe(key).last()).forEach(this::remove);
    if (JobTimer.isKey(key)) {
      cancelledJobs.add(key);
    }
  }

  private void remove(Entry entry) {
    entries.remove(entry);
    entry.stage = Stage.GONE;
    entry.writer.sweep();
  }

  /** Returns the earlier entries of its key, the oldest first. */
  private List<Entry> before(Entry entry) {
    Entry first = new Entry(Writer.NOBODY, 0, 0, Arrays.copyOf(entry.keyAndId, entry.keyLength));
    return new ArrayList<>(entries.subSet(first, entry));
  }

  private Optional<Entry> entry(Token token) {
    return Optional.ofNullable(writers.get(token.writer()))
        .flatMap(writer -> writer.entry(token.sequence()));
  }

  private static int byKey(Entry one, Entry other) {
    return Arrays.compareUnsigned(
        one.keyAndId, 0, one.keyLength, other.keyAndId, 0, other.keyLength);
  }

  private static int byKeyAndPosition(Entry one, Entry other) {
    int order = byKey(one, other);
    return order != 0 ? order : Long.compare(one.position, other.position);
  }

  private static int minute(long now) {
    return (int) (now / 60_000);
  }

  /** Finds its entries by sequence number in a sorted list, which costs far less than a map. */
  private static final class Writer {
    static final Writer NOBODY = new Writer("", 0);

    final String id;
    final long first;
    final ArrayList<Entry> entries = new ArrayList<>();
    long last = -1;
    int forgetAt;
    private int gone;

    Writer(String id, long first) {
      this.id = id;
      this.first = first;
    }

    Optional<Entry> entry(long sequence) {
      Entry wanted = new Entry(this, sequence, 0, new byte[0]);
      int index =
          Collections.binarySearch(
              entries, wanted, Comparator.comparingLong(each -> each.sequence));
      return index < 0
          ? Optional.empty()
          : Optional.of(entries.get(index)).filter(each -> each.stage != Stage.GONE);
    }

    /** One more entry is gone. */
    void sweep() {
      if (++gone * 8L > entries.size()) {
        entries.removeIf(entry -> entry.stage == Stage.GONE);
        entries.trimToSize();
        gone = 0;
      }
    }
  }

  /** There may be millions, so the key and the id share one array. */
  private static final class Entry {
    final Writer writer;
    final long sequence;
    final long position;
    final short keyLength;
    byte[] keyAndId;
    Stage stage = Stage.OPEN;
    long due = UNKNOWN;
    int attempt = 1;
    boolean isTentative;
    boolean isDone;
    int forgetAt;

    Entry(Writer writer, long sequence, long position, byte[] key) {
      this.writer = writer;
      this.sequence = sequence;
      this.position = position;
      this.keyLength = (short) Math.min(key.length, Short.MAX_VALUE);
      this.keyAndId = key;
    }

    /** Sorts just before the entries of this key. */
    static Entry probe(String key) {
      return new Entry(Writer.NOBODY, 0, 0, key.getBytes(UTF_8));
    }

    /** Returns one that sorts just after the entries of its key. */
    Entry last() {
      return new Entry(Writer.NOBODY, 0, Long.MAX_VALUE, Arrays.copyOf(keyAndId, keyLength));
    }

    void describe(KeyRecord.Status status) {
      byte[] id = status.id().getBytes(UTF_8);
      keyAndId = Arrays.copyOf(keyAndId, keyLength + id.length);
      System.arraycopy(id, 0, keyAndId, keyLength, id.length);
      due = status.due();
      attempt = status.attempt();
    }

    boolean isOpen() {
      return stage == Stage.OPEN || stage == Stage.OVERTAKEN;
    }

    boolean isStored() {
      return stage == Stage.STORED || stage == Stage.PARKED;
    }

    boolean keyStartsWith(Entry prefix) {
      return keyLength >= prefix.keyLength
          && Arrays.equals(keyAndId, 0, prefix.keyLength, prefix.keyAndId, 0, prefix.keyLength);
    }

    String key() {
      return new String(keyAndId, 0, keyLength, UTF_8);
    }

    Token token() {
      return new Token(writer.id, sequence);
    }

    Found found(long now) {
      boolean known = due != UNKNOWN;
      String id = new String(keyAndId, keyLength, keyAndId.length - keyLength, UTF_8);
      Pending.State state = due <= now ? Pending.State.DUE : Pending.State.WAITING;
      return new Found(
          token(),
          key(),
          known ? Optional.of(id) : Optional.empty(),
          known ? Optional.of(Instant.ofEpochMilli(due)) : Optional.empty(),
          attempt,
          stage == Stage.PARKED ? Pending.State.PARKED : state);
    }
  }
}
