package dev.delayq.internal.keys;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.delayq.DropReason;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.KeyRecord.Token;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What the key records read so far prove. A message is dropped only on evidence: its own {@code
 * open} record, followed by a {@code cancel} of its key or by another {@code open} that was
 * committed. A record that the index has missed or forgotten can therefore cause a delivery, but
 * not a loss.
 *
 * <p>Memory follows keys and their writers, however often a key is replaced: see {@link #fold}.
 *
 * <p>Thread-safe.
 */
public final class KeyIndex implements KeyView {
  /** Finished messages are remembered for their duplicates: this long, and this many at most. */
  private static final int GRACE_MINUTES = 60;

  private static final int DROPPED_REMEMBERED = 100_000;
  private static final int RUN_REMEMBERED = 20_000;
  private static final int MINUTES_A_DAY = 24 * 60;
  private static final int MAX_DAYS = 10_000;

  /** Nothing is folded until there are this many opens, and then only keys that have several. */
  private static final int FOLD_FLOOR = 200_000;

  private static final int WORTH_FOLDING = 4;

  private final MessageDigest sha256 = sha256();
  private final Map<String, Writer> writers = new HashMap<>();
  private final Map<Opened, Opened> opens = new HashMap<>();
  private final Map<Key, Key> keys = new HashMap<>();
  private final Map<KeyOfWriter, Folded> folded = new HashMap<>();
  private final Deque<Opened> dropped = new ArrayDeque<>();
  private final Deque<Opened> run = new ArrayDeque<>();
  private long position;
  private long foldAt = FOLD_FLOOR;

  /** Starts with no knowledge. */
  public KeyIndex() {}

  @Override
  public synchronized void apply(KeyRecord record, long now) {
    Token token = record.token();
    Writer writer = writers.computeIfAbsent(token.writer(), id -> new Writer(token.sequence()));
    if (token.sequence() <= writer.last) {
      return;
    }
    int minute = minute(now);
    writer.last = token.sequence();
    writer.keepUntil(minute + MINUTES_A_DAY);
    position++;
    KeyRecord.Fact fact = record.fact();
    if (fact instanceof KeyRecord.Open open) {
      open(writer, token.sequence(), open, minute);
    } else if (fact instanceof KeyRecord.Cancel cancel) {
      cancel(cancel.key());
    } else if (fact instanceof KeyRecord.Commit commit) {
      find(commit.open()).ifPresent(Opened::commit);
    } else if (fact instanceof KeyRecord.Status status
        && status.event() != KeyRecord.Event.SCHEDULED) {
      find(status.open()).ifPresent(Opened::reachedAConsumer);
    } else if (fact instanceof KeyRecord.Tentative tentative) {
      find(tentative.open()).ifPresent(opened -> opened.isTentative = true);
    } else if (fact instanceof KeyRecord.Undone undone) {
      find(undone.open()).ifPresent(opened -> opened.isUndone = true);
    } else if (fact instanceof KeyRecord.Cancelled cancelled) {
      find(cancelled.open()).ifPresent(this::cancelBefore);
    } else if (fact instanceof KeyRecord.Done done) {
      find(done.open()).ifPresent(opened -> finish(opened, minute));
    } else if (fact instanceof KeyRecord.Abandon abandon && !abandon.mayBeStored()) {
      find(abandon.open()).ifPresent(this::forget);
    }
  }

  /** Returns why the message must not run, if there is evidence. */
  public synchronized Optional<DropReason> dropReason(KeyRecord.Claim claim) {
    Optional<Opened> opened = find(claim.token());
    if (opened.isPresent() && opened.get().isUndone) {
      return Optional.of(DropReason.CANCELLED);
    }
    return (opened.isPresent()
            ? opened.filter(Opened::isWithdrawn).map(withdrawn -> withdrawn.key)
            : findFolded(claim))
        .map(Key::reason);
  }

  /** Tells whether the message's open is known. If not, nothing can withdraw the message. */
  public synchronized boolean knows(KeyRecord.Claim claim) {
    return find(claim.token()).isPresent() || findFolded(claim).isPresent();
  }

  @Override
  public synchronized boolean hasRead(Token token) {
    Writer writer = writers.get(token.writer());
    return writer != null && writer.first <= token.sequence() && token.sequence() <= writer.last;
  }

  @Override
  public synchronized void forgetExpired(long now) {
    int minute = minute(now);
    opens.keySet().stream()
        .filter(opened -> opened.forgetAt < minute)
        .toList()
        .forEach(this::forget);
    dropped.removeIf(opened -> opened.forgetAt < minute);
    run.removeIf(opened -> opened.forgetAt < minute);
    for (var each = folded.entrySet().iterator(); each.hasNext(); ) {
      Map.Entry<KeyOfWriter, Folded> entry = each.next();
      if (entry.getValue().forgetAt < minute) {
        release(entry.getKey().key());
        each.remove();
      }
    }
    writers.values().removeIf(writer -> writer.forgetAt < minute);
    foldAt = Math.min(foldAt, nextFold());
  }

  /** Returns how many opens, keys and folds are held. */
  synchronized int size() {
    return opens.size() + keys.size() + folded.size();
  }

  /**
   * Replaces a key's withdrawn opens by the highest sequence number of each writer. That changes no
   * verdict: a writer's records are in order, so its earlier opens of the key are withdrawn too.
   */
  synchronized void fold() {
    for (Iterator<Opened> each = opens.keySet().iterator(); each.hasNext(); ) {
      Opened opened = each.next();
      opened.key.worthFolding |= opened.key.uses >= WORTH_FOLDING;
      if (opened.isWithdrawn() && opened.key.worthFolding) {
        KeyOfWriter owner = new KeyOfWriter(opened.key, opened.writer);
        if (folded.containsKey(owner)) {
          opened.key.uses--;
        }
        folded.computeIfAbsent(owner, first -> new Folded()).add(opened);
        each.remove();
      }
    }
    foldAt = nextFold();
  }

  /**
   * A {@code done} does not name its key, so a fold stays for all its days. Folds therefore count
   * here: where keys come and go, folding stops before it costs more than it saves.
   */
  private long nextFold() {
    return Math.max(FOLD_FLOOR, 2L * size());
  }

  private void open(Writer writer, long sequence, KeyRecord.Open open, int minute) {
    Key key = keys.computeIfAbsent(digest(open.key()), Function.identity());
    key.uses++;
    Opened opened = new Opened(writer, sequence, key, position);
    opened.forgetAt = minute + Math.min(open.days(), MAX_DAYS) * MINUTES_A_DAY;
    writer.keepUntil(opened.forgetAt);
    opens.put(opened, opened);
    if (opens.size() >= foldAt) {
      fold();
    }
  }

  private void cancel(String name) {
    Key key = keys.get(digest(name));
    if (key != null) {
      key.withdrawBefore(position, true);
    }
  }

  private void cancelBefore(Opened opened) {
    opened.key.withdrawBefore(opened.position, true);
    forget(opened);
  }

  private void finish(Opened opened, int minute) {
    opened.reachedAConsumer();
    if (opened.isWithdrawn() || opened.isUndone) {
      retire(opened, dropped, DROPPED_REMEMBERED, minute);
    } else {
      retire(opened, run, RUN_REMEMBERED, minute);
    }
  }

  private void retire(Opened opened, Deque<Opened> retired, int bound, int minute) {
    opened.forgetAt = minute + GRACE_MINUTES;
    retired.add(opened);
    if (retired.size() > bound) {
      forget(retired.remove());
    }
  }

  private void forget(Opened opened) {
    if (opens.remove(opened) != null) {
      release(opened.key);
    }
  }

  private void release(Key key) {
    if (--key.uses == 0) {
      keys.remove(key);
    }
  }

  private Optional<Key> findFolded(KeyRecord.Claim claim) {
    Token token = claim.token();
    if (folded.isEmpty() || !hasRead(token)) {
      return Optional.empty();
    }
    Writer writer = requireNonNull(writers.get(token.writer()));
    return Optional.ofNullable(keys.get(digest(claim.key())))
        .filter(
            key -> {
              Folded fold = folded.get(new KeyOfWriter(key, writer));
              return fold != null && token.sequence() <= fold.upTo;
            });
  }

  private Optional<Opened> find(Token token) {
    Writer writer = writers.get(token.writer());
    return writer == null
        ? Optional.empty()
        : Optional.ofNullable(opens.get(new Opened(writer, token.sequence(), new Key(0, 0), 0)));
  }

  private Key digest(String key) {
    ByteBuffer digest = ByteBuffer.wrap(sha256.digest(key.getBytes(UTF_8)));
    return new Key(digest.getLong(), digest.getLong());
  }

  private static int minute(long now) {
    return (int) (now / 60_000);
  }

  private static MessageDigest sha256() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException impossible) {
      throw new IllegalStateException("every JVM has SHA-256", impossible);
    }
  }

  private static final class Writer {
    final long first;
    long last = -1;
    int forgetAt;

    Writer(long first) {
      this.first = first;
    }

    void keepUntil(int minute) {
      forgetAt = Math.max(forgetAt, minute);
    }
  }

  /** Known by 128 bits of its digest, so that a long key costs no more than a short one. */
  private static final class Key {
    final long high;
    final long low;
    long withdrawnBefore;
    boolean cancelled;
    boolean worthFolding;

    /** How many opens and folds refer to it. */
    int uses;

    Key(long high, long low) {
      this.high = high;
      this.low = low;
    }

    void withdrawBefore(long position, boolean byCancel) {
      if (position > withdrawnBefore) {
        withdrawnBefore = position;
        cancelled = byCancel;
      }
    }

    DropReason reason() {
      return cancelled ? DropReason.CANCELLED : DropReason.REPLACED;
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Key key && key.high == high && key.low == low;
    }

    @Override
    public int hashCode() {
      return (int) low;
    }
  }

  private record KeyOfWriter(Key key, Writer writer) {}

  /** All of one writer's opens of one key are withdrawn, up to this sequence number. */
  private static final class Folded {
    long upTo = Long.MIN_VALUE;
    int forgetAt;

    void add(Opened opened) {
      upTo = Math.max(upTo, opened.sequence);
      forgetAt = Math.max(forgetAt, opened.forgetAt);
    }
  }

  /** Equal by token, and its own key in the map, which saves an object for each pending message. */
  private static final class Opened {
    final Writer writer;
    final long sequence;
    final Key key;
    final long position;
    int forgetAt;
    boolean isTentative;
    boolean isUndone;

    Opened(Writer writer, long sequence, Key key, long position) {
      this.writer = writer;
      this.sequence = sequence;
      this.key = key;
      this.position = position;
    }

    void commit() {
      key.withdrawBefore(position, false);
    }

    /** So it was stored, even if its commit is still to come or never will. */
    void reachedAConsumer() {
      if (!isTentative && !isUndone) {
        commit();
      }
    }

    boolean isWithdrawn() {
      return position < key.withdrawnBefore;
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Opened opened
          && opened.writer.equals(writer)
          && opened.sequence == sequence;
    }

    @Override
    public int hashCode() {
      return writer.hashCode() + Long.hashCode(sequence);
    }
  }
}
