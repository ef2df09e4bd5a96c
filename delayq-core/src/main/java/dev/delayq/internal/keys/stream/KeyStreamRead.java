package dev.delayq.internal.keys.stream;

import dev.delayq.internal.broker.Timeouts;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.KeyRecord.Token;
import dev.delayq.internal.keys.KeyView;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Ticker;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * What one subscription to the key stream has read, from a point in time onwards. The next
 * subscription can {@linkplain #resume resume} it. It does no I/O. Thread-safe.
 */
final class KeyStreamRead<V extends KeyView> {
  static final long FROM_THE_START = 0;

  /** More than one, because a resent batch can land on its old offset in a truncated stream. */
  private static final int BATCHES_COMPARED = 8;

  /** The broker answers an offset beyond the end of a stream with silence. */
  private static final Duration RESUME_TIMEOUT = Duration.ofSeconds(5);

  /** Feeds reads from the stream. */
  interface Subscriber {
    /** Declares the stream again first if asked to. Returns the action that unsubscribes. */
    Runnable subscribe(KeyStreamRead<?> read, boolean redeclare) throws IOException;
  }

  private record Batch(long offset, long checksum) {
    static Batch of(long offset, byte[] body) {
      CRC32 checksum = new CRC32();
      checksum.update(body);
      return new Batch(offset, checksum.getValue());
    }
  }

  private final long from;
  private final Clock clock;
  private final Ticker ticker;
  private final Runnable onFailure;
  private final Deque<Batch> latest = new ArrayDeque<>();

  /** What must come again before anything new, to show that this is still the same stream. */
  private final Deque<Batch> expected = new ArrayDeque<>();

  private volatile @Nullable V index;
  private volatile @Nullable Throwable failure;
  private long batchesRead;
  private boolean ended;

  /** Starts with this index, at this time in epoch milliseconds. */
  KeyStreamRead(long from, V index, Clock clock, Ticker ticker, Runnable onFailure) {
    this.from = from;
    this.index = index;
    this.clock = clock;
    this.ticker = ticker;
    this.onFailure = onFailure;
  }

  long from() {
    return from;
  }

  /** Returns the offset at which to subscribe, or nothing to subscribe by {@link #from}. */
  synchronized OptionalLong offset() {
    return expected.isEmpty() ? OptionalLong.empty() : OptionalLong.of(expected.element().offset());
  }

  /** Returns nothing once the index has been discarded. */
  Optional<V> index() {
    return Optional.ofNullable(index);
  }

  /** Returns what was thrown while records were applied. */
  @Nullable Throwable failure() {
    return failure;
  }

  synchronized boolean hasEnded() {
    return ended;
  }

  /** Ends this read, and returns one that goes on with its index, if that is still good. */
  synchronized Optional<KeyStreamRead<V>> resume() {
    end();
    V current = index;
    if (current == null || latest.isEmpty()) {
      return Optional.empty();
    }
    KeyStreamRead<V> next = new KeyStreamRead<>(from, current, clock, ticker, onFailure);
    next.latest.addAll(latest);
    next.expected.addAll(latest);
    return Optional.of(next);
  }

  /** Takes in the subscription's next batch, and tells whether the read goes on. */
  boolean take(long offset, byte[] body) {
    boolean goesOn = apply(offset, body);
    if (failure != null) {
      onFailure.run();
    }
    return goesOn;
  }

  /** Waits for as long as batches keep coming, and returns the index if it got to this record. */
  synchronized Optional<V> awaitRead(Token token) {
    long before = -1;
    while (!ended && batchesRead > before && !hasRead(token)) {
      before = batchesRead;
      Deadline.after(expected.isEmpty() ? Timeouts.DEFAULT.request() : RESUME_TIMEOUT, ticker)
          .await(this, () -> ended || hasRead(token));
    }
    if (!ended && !expected.isEmpty()) {
      discard();
    }
    return index().filter(read -> read.hasRead(token));
  }

  /** The subscription is over. What it has read stays good. */
  synchronized void end() {
    ended = true;
    notifyAll();
  }

  /** Ends the read for good, because the index no longer matches the stream. */
  synchronized void discard() {
    index = null;
    end();
  }

  private synchronized boolean apply(long offset, byte[] body) {
    V current = index;
    if (ended || current == null) {
      return false;
    }
    try {
      Batch batch = Batch.of(offset, body);
      if (expected.isEmpty()) {
        long now = clock.millis();
        KeyRecord.decode(body).forEach(record -> current.apply(record, now));
        latest.add(batch);
        if (latest.size() > BATCHES_COMPARED) {
          latest.remove();
        }
      } else if (!expected.remove().equals(batch)) {
        discard();
      }
    } catch (RuntimeException | Error thrown) {
      // Going on would skip the rest of the batch, and any cancel in it.
      failure = thrown;
      discard();
    }
    batchesRead++;
    notifyAll();
    return !ended;
  }

  private boolean hasRead(Token token) {
    V current = index;
    return current != null && current.hasRead(token);
  }
}
