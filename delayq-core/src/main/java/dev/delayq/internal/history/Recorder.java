package dev.delayq.internal.history;

import static java.util.Objects.requireNonNullElseGet;

import dev.delayq.DelayQueueException;
import dev.delayq.Health;
import dev.delayq.internal.broker.HistoryStream;
import dev.delayq.internal.format.HistoryBatch;
import dev.delayq.internal.format.HistoryBatch.Lost;
import dev.delayq.internal.format.HistoryRecord;
import dev.delayq.internal.schedule.Journal;
import dev.delayq.internal.support.Backoff;
import dev.delayq.internal.support.Failures;
import dev.delayq.internal.support.Futures;
import dev.delayq.internal.support.LogThrottle;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes one client's events in batches, of which one is unconfirmed at a time. What it cannot hold
 * or write, it drops and counts, and its next batch says so. Thread-safe.
 */
public final class Recorder implements Journal {
  /** A writer that has been idle for this long says so. One that never does has died. */
  static final Duration UNTIL_AT_REST = Duration.ofSeconds(10);

  private static final Logger LOG = LoggerFactory.getLogger(Recorder.class);
  private static final long MAX_HELD_BYTES = 16L * 1024 * 1024;
  private static final long MAX_HELD_BY_THE_JVM = 4 * MAX_HELD_BYTES;
  private static final AtomicLong HELD_BY_THE_JVM = new AtomicLong();
  private static final long BATCH_BYTES = 1024 * 1024;

  /** A search takes time for each batch, so they are few. */
  private static final Duration BETWEEN_BATCHES = Duration.ofMillis(200);

  private static final Backoff AFTER_A_FAILURE =
      new Backoff(Duration.ofSeconds(1), Duration.ofSeconds(30));
  private static final Duration LOSS_SHOWS_FOR = Duration.ofMinutes(1);

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Held(long at, byte[] bytes) {}

  /** The loss is what it would mean if the batch were never stored. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Batch(long sequence, byte[] bytes, boolean isAtRest, Lost loss) {}

  private final HistoryStream stream;
  private final String name;
  private final Clock clock;
  private final String writer = UUID.randomUUID().toString();
  private final LogThrottle warnings = new LogThrottle();

  private final Deque<Held> held = new ArrayDeque<>();
  private long heldBytes;
  private Lost lost = Lost.NOTHING;
  private long lostAt = Long.MIN_VALUE;
  private long sequence;
  private @Nullable Batch unconfirmed;
  private boolean isAtRest = true;
  private int failures;
  private @Nullable String failure;
  private @Nullable CompletableFuture<Boolean> flushed;

  /** The last batch that was made before the flush, and so may lack events that it waits for. */
  private long beforeFlush;

  private boolean isClosed;

  public Recorder(HistoryStream stream, String name, Clock clock) {
    this.stream = stream;
    this.name = name;
    this.clock = clock;
  }

  /** Writes an empty batch, so that the stream is there, or the trouble known, from the start. */
  public void start() {
    write(() -> true, true);
  }

  @Override
  public void add(Supplier<HistoryRecord> event) {
    Held added;
    try {
      HistoryRecord record = event.get();
      added = new Held(record.atMillis(), record.toBytes());
    } catch (RuntimeException unwritable) {
      LOG.debug("An event cannot be written", unwritable);
      lose(new Lost(1, clock.millis(), clock.millis()));
      return;
    }
    // The first after a rest goes at once, since until then nothing would show that it is missing.
    if (hold(added)) {
      write(() -> isAtRest || heldBytes >= BATCH_BYTES, false);
    }
  }

  @Override
  public CompletableFuture<?> flush() {
    CompletableFuture<Boolean> done;
    synchronized (this) {
      if (failure != null || isClosed || (isAtRest && unconfirmed == null && held.isEmpty())) {
        return CompletableFuture.completedFuture(true);
      }
      done = requireNonNullElseGet(flushed, CompletableFuture::new);
      flushed = done;
      beforeFlush = sequence;
    }
    write(() -> true, true);
    return done;
  }

  @Override
  public synchronized void forget() {
    held.clear();
    count(-heldBytes);
    lost = Lost.NOTHING;
    unconfirmed = null;
    failure = null;
    isAtRest = true;
    // The timers of earlier batches then do nothing.
    sequence++;
    endFlush();
  }

  @Override
  public void close() {
    long unwritten;
    synchronized (this) {
      unwritten =
          held.size() + lost.events() + (unconfirmed == null ? 0 : unconfirmed.loss().events());
      isClosed = true;
      forget();
    }
    if (unwritten > 0) {
      LOG.warn("The history of {} may lack this client's last {} events", name, unwritten);
    }
  }

  public synchronized List<Health.Problem> problems() {
    String why =
        failure != null
            ? "cannot be written: " + failure
            : lostAt > clock.millis() - LOSS_SHOWS_FOR.toMillis()
                ? "has dropped events that it could not write in time"
                : null;
    return why == null
        ? List.of()
        : List.of(
            new Health.Problem(
                Health.Kind.HISTORY_INCOMPLETE, "the history of " + name + " " + why));
  }

  private synchronized boolean hold(Held event) {
    int bytes = event.bytes().length;
    if (isClosed
        || heldBytes + bytes > MAX_HELD_BYTES
        || HELD_BY_THE_JVM.get() + bytes > MAX_HELD_BY_THE_JVM) {
      lose(new Lost(1, event.at(), event.at()));
    } else {
      held.add(event);
      count(bytes);
    }
    return unconfirmed == null && failure == null;
  }

  private synchronized void lose(Lost more) {
    lost = lost.and(more);
    lostAt = clock.millis();
  }

  private void count(long bytes) {
    heldBytes += bytes;
    HELD_BY_THE_JVM.addAndGet(bytes);
  }

  private void write(BooleanSupplier isTime, boolean thenRests) {
    Batch batch;
    synchronized (this) {
      if (unconfirmed != null || isClosed || !isTime.getAsBoolean()) {
        return;
      }
      batch = nextBatch(thenRests);
      unconfirmed = batch;
    }
    send(batch);
  }

  private Batch nextBatch(boolean thenRests) {
    List<byte[]> records = new ArrayList<>();
    Lost loss = lost;
    long bytes = 0;
    while (!held.isEmpty() && bytes < BATCH_BYTES) {
      Held event = held.remove();
      records.add(event.bytes());
      bytes += event.bytes().length;
      loss = loss.and(new Lost(1, event.at(), event.at()));
    }
    count(-bytes);
    isAtRest = thenRests && held.isEmpty();
    byte[] encoded =
        HistoryBatch.encode(writer, ++sequence, clock.millis(), isAtRest, lost, records);
    lost = Lost.NOTHING;
    return new Batch(sequence, encoded, isAtRest, loss);
  }

  private void send(Batch batch) {
    Futures.whenDone(
        stream.append(batch.bytes()),
        (confirm, thrown) -> {
          if (thrown == null) {
            confirmed(batch);
          } else {
            failed(batch, Failures.unwrap(thrown));
          }
        });
  }

  private void confirmed(Batch batch) {
    synchronized (this) {
      if (!isUnconfirmed(batch)) {
        return;
      }
      unconfirmed = null;
      failures = 0;
      failure = null;
      if (batch.isAtRest() && (batch.sequence() > beforeFlush || !hasMore())) {
        endFlush();
      }
    }

    write(() -> flushed != null, true);
    write(() -> heldBytes >= BATCH_BYTES || (isAtRest && hasMore()), false);
    if (!batch.isAtRest()) {
      lookAgain(batch.sequence(), UNTIL_AT_REST);
    }
  }

  private boolean hasMore() {
    return !held.isEmpty() || lost.events() > 0;
  }

  private synchronized boolean isUnconfirmed(Batch batch) {
    return unconfirmed != null && isLast(batch.sequence());
  }

  /** Ends once another batch has been written. */
  private void lookAgain(long last, Duration untilAtRest) {
    stream.schedule(
        BETWEEN_BATCHES,
        () -> {
          Duration left = untilAtRest.minus(BETWEEN_BATCHES);
          write(() -> sequence == last && hasMore(), false);
          write(() -> sequence == last && left.isZero(), true);
          if (isLast(last)) {
            lookAgain(last, left);
          }
        });
  }

  private synchronized boolean isLast(long batch) {
    return sequence == batch && !isClosed;
  }

  /** A batch that is refused is dropped, or a message too large for the broker would stop all. */
  private void failed(Batch batch, DelayQueueException cause) {
    Duration pause;
    synchronized (this) {
      if (!isUnconfirmed(batch)) {
        return;
      }
      failure = String.valueOf(cause.getMessage());
      pause = AFTER_A_FAILURE.after(++failures);
      endFlush();
    }
    if (warnings.allows()) {
      LOG.warn("The history of {} cannot be written: {}", name, cause.getMessage());
    }
    stream.schedule(
        pause,
        () -> {
          if (isUnconfirmed(batch)) {
            send(cause.reason() == DelayQueueException.Reason.REFUSED ? inPlaceOf(batch) : batch);
          }
        });
  }

  private synchronized Batch inPlaceOf(Batch refused) {
    if (refused.loss().events() > 0) {
      lose(refused.loss());
    }
    Batch next = nextBatch(false);
    unconfirmed = next;
    return next;
  }

  private void endFlush() {
    Optional.ofNullable(flushed).ifPresent(done -> done.complete(true));
    flushed = null;
  }
}
