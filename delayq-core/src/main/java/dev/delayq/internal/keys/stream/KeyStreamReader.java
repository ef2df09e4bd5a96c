package dev.delayq.internal.keys.stream;

import static java.util.Objects.requireNonNullElse;

import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.Health;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.keys.KeyTable;
import dev.delayq.internal.rabbit.AmqpErrors;
import dev.delayq.internal.support.Backoff;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Failures;
import dev.delayq.internal.support.Ticker;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Answers questions from the table of the key stream. For each batch of them it appends a mark and
 * reads up to it, so that the table has every record that was confirmed before they were asked.
 * Between questions it follows the stream, and writes snapshots if it has been told to.
 */
final class KeyStreamReader {
  private static final Logger LOG = LoggerFactory.getLogger(KeyStreamReader.class);
  private static final Duration LONG_WAIT = Duration.ofSeconds(2);

  /** The readers of a client share their threads. */
  private static final Duration TURN = Duration.ofMillis(10);

  private static final Backoff BACKOFF = new Backoff(Duration.ofMillis(250), Duration.ofSeconds(5));
  private static final Duration AFTER_NO_ROOM = Duration.ofMinutes(1);
  private static final Duration LOSS_SHOWN_FOR = Duration.ofDays(1);
  private static final Set<Reason> FINAL =
      Set.of(Reason.NOT_FOUND, Reason.ACCESS_REFUSED, Reason.REFUSED);

  /**
   * What a reader works with.
   *
   * @param heap the most bytes that the JVM will use
   * @param otherTables the bytes that the tables of the client's other queues take
   */
  record Context(
      KeyStream stream,
      ResourceNames names,
      Clock clock,
      Ticker ticker,
      RandomGenerator random,
      Snapshots.Sizes sizes,
      long heap,
      LongSupplier otherTables) {

    /** An OutOfMemoryError would strike any thread of the application, and name no cause. */
    void checkRoom(long tableBytes) {
      // A small table is not what fills the heap.
      if (tableBytes > heap / 100 && tableBytes + otherTables.getAsLong() > heap / 3 * 2) {
        throw new NoRoom();
      }
    }

    DelayQueueException noRoom() {
      return new DelayQueueException(
          Reason.REFUSED,
          "The pending keys of %s do not fit in this JVM's heap of %s MB. Raise -Xmx, by about 200 MB for each million keys."
              .formatted(names.name(), heap >> 20),
          null);
    }
  }

  /** The table would take too much of the heap. */
  private static final class NoRoom extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  /** One that is patient waits through any failure. */
  private record Query<T>(
      Function<KeyTable, T> question,
      boolean isPatient,
      Deadline longWait,
      CompletableFuture<T> answer) {
    void answerFrom(KeyTable table) {
      try {
        answer.complete(question.apply(table));
      } catch (RuntimeException failure) {
        answer.completeExceptionally(failure);
      }
    }
  }

  private record Loss(Health.Problem problem, Deadline shownUntil) {}

  private final Context context;
  private final ResourceNames names;
  private final List<Query<?>> queries = new ArrayList<>();
  private volatile @Nullable KeyStreamRead read;
  private volatile @Nullable DelayQueueException lastFailure;
  private volatile @Nullable Loss loss;
  private volatile boolean isReading;
  private volatile boolean writesSnapshots;
  private volatile boolean closed;

  /** Set while loading the table again would only fail again. */
  private @Nullable DelayQueueException noRoom;

  // Only the thread that works uses these.
  private KeyTable.@Nullable Ends inherited;
  private int failures;
  private boolean isIdle;

  KeyStreamReader(Context context) {
    this.context = context;
    this.names = context.names();
  }

  /** It fails where trying again cannot help. */
  <T> CompletableFuture<T> ask(Function<KeyTable, T> question) {
    return ask(question, false);
  }

  /** Keeps trying for as long as it takes. */
  <T> CompletableFuture<T> askPatiently(Function<KeyTable, T> question) {
    return ask(question, true);
  }

  /** Has it write snapshots, and subscribe if it is not. */
  void keep() {
    writesSnapshots = true;
    if (!isSubscribed() && openQueries().isEmpty()) {
      var unused = askPatiently(table -> true);
    }
  }

  Optional<KeyTable> table() {
    return Optional.ofNullable(read).map(current -> current.table);
  }

  Optional<Health.Problem> problem() {
    String why = Optional.ofNullable(lastFailure).map(Throwable::getMessage).orElse(null);
    if ((why == null || isReading) && hasWaitedLong()) {
      return Optional.of(
          new Health.Problem(
              Health.Kind.KEY_STREAM_CATCHING_UP,
              "keyed messages and look-ups wait while the key stream "
                  + names.keys()
                  + " is read up to its end"
                  + (why == null ? "" : "; the last try failed: " + why)));
    }
    return Optional.ofNullable(why)
        .map(
            cause ->
                "keyed messages and look-ups wait, because the key stream is out of reach: "
                    + cause)
        .or(
            () ->
                Optional.ofNullable(read)
                    .flatMap(current -> current.snapshots.failure())
                    .map(
                        cause ->
                            "no snapshot can be written to "
                                + names.keys()
                                + ", so the records of pending keys will expire: "
                                + cause))
        .map(words -> new Health.Problem(Health.Kind.KEY_STREAM_UNREACHABLE, words));
  }

  /** Tells of keys that vanished from the stream while this reader had them. */
  Optional<Health.Problem> loss() {
    return Optional.ofNullable(loss).filter(it -> !it.shownUntil().hasPassed()).map(Loss::problem);
  }

  void close() {
    synchronized (this) {
      closed = true;
    }
    failImpatient(Failures.closed());
  }

  /** Works for one turn, or until it {@link #isIdle}. Returns how long to back off. */
  Duration work() {
    synchronized (this) {
      noRoom = null;
    }
    Duration pause = Duration.ZERO;
    isIdle = false;
    Deadline turn = Deadline.after(TURN, context.ticker());
    while (!closed && !isIdle && pause.isZero() && !turn.hasPassed()) {
      pause = step();
    }
    if (closed) {
      discard();
      return Duration.ZERO;
    }
    return pause;
  }

  /** Tells whether there is nothing to do before the next question or batch. */
  boolean isIdle() {
    return isIdle || closed;
  }

  /**
   * Answers all that was asked so far, or else takes the next batch. Returns how long to back off.
   */
  Duration step() {
    List<Query<?>> batch = openQueries();
    try {
      KeyStreamRead current = read;
      if (!batch.isEmpty() || (isSubscribed() && isSnapshotDue())) {
        KeyStreamRead caughtUp = catchUp();
        batch.forEach(query -> query.answerFrom(caughtUp.table));
        if (isSnapshotDue()) {
          caughtUp.beginSnapshot();
        }
      } else {
        isIdle = current == null || !current.isSubscribed() || !current.follow();
      }
      lastFailure = null;
      failures = 0;
      return Duration.ZERO;
    } catch (IOException | RuntimeException | Error thrown) {
      return failed(thrown, !batch.isEmpty());
    } finally {
      isReading = false;
    }
  }

  private KeyStreamRead catchUp() throws IOException {
    try {
      return readUpToMark();
    } catch (KeyStreamRead.Broken broken) {
      forgetTable(broken);
      return readUpToMark();
    }
  }

  private KeyStreamRead readUpToMark() throws IOException {
    KeyStreamRead current = read;
    if (current == null) {
      current = KeyStreamRead.load(context);
      read = current;
    }
    isReading = !current.isSubscribed();
    current.catchUp();
    if (inherited != null) {
      // So other clients learn of the cancels that this one read and the stream then lost.
      current
          .table
          .inherit(inherited)
          .forEach(open -> context.stream().append(new KeyRecord.Undone(open)));
      noteLoss(current.table.lostOf(inherited));
      inherited = null;
      current.catchUp();
    }
    return current;
  }

  private void noteLoss(long keys) {
    if (keys > 0) {
      String words =
          "%s has lost the records of about %s pending keys. Each is parked when it falls due, unless it is scheduled again first"
              .formatted(names.keys(), keys);
      LOG.error("{}", words);
      loss =
          new Loss(
              new Health.Problem(Health.Kind.KEY_RECORDS_MISSING, words),
              Deadline.after(LOSS_SHOWN_FOR, context.ticker()));
    }
  }

  private Duration failed(Throwable thrown, boolean wasAsked) {
    boolean hasNoRoom = thrown instanceof NoRoom || thrown instanceof OutOfMemoryError;
    DelayQueueException failure =
        hasNoRoom ? context.noRoom() : AmqpErrors.translate("read " + names.keys(), thrown);
    if (thrown instanceof KeyStreamRead.Broken broken) {
      forgetTable(broken);
    } else if (!(thrown instanceof IOException || thrown instanceof DelayQueueException)) {
      // Going on could skip the rest of a batch, and any cancel in it.
      discard();
    } else {
      Optional.ofNullable(read).ifPresent(KeyStreamRead::unsubscribe);
    }
    if (!wasAsked && !hasNoRoom) {
      // Subscribing again for nobody would bring a deleted stream back.
      return Duration.ZERO;
    }
    if (lastFailure == null && !closed) {
      LOG.warn(
          "The keyed messages of {} wait for the key stream: {}",
          names.name(),
          failure.getMessage());
    }
    lastFailure = failure;
    synchronized (this) {
      noRoom = hasNoRoom ? failure : null;
    }
    if (FINAL.contains(failure.reason())) {
      failImpatient(failure);
    }
    return hasNoRoom ? AFTER_NO_ROOM : BACKOFF.after(++failures);
  }

  private void forgetTable(KeyStreamRead.Broken broken) {
    LOG.warn("{} is read afresh, because {}", names.keys(), broken.getMessage());
    if (inherited == null) {
      inherited = table().map(KeyTable::ends).orElse(null);
    }
    discard();
  }

  private void discard() {
    Optional.ofNullable(read).ifPresent(KeyStreamRead::unsubscribe);
    read = null;
  }

  private boolean isSubscribed() {
    KeyStreamRead current = read;
    return current != null && current.isSubscribed();
  }

  private boolean isSnapshotDue() {
    KeyStreamRead current = read;
    return writesSnapshots && current != null && current.snapshots.isDue();
  }

  private synchronized <T> CompletableFuture<T> ask(
      Function<KeyTable, T> question, boolean isPatient) {
    if (!isPatient && (closed || noRoom != null)) {
      return CompletableFuture.failedFuture(requireNonNullElse(noRoom, Failures.closed()));
    }
    Query<T> query =
        new Query<>(
            question,
            isPatient,
            Deadline.after(LONG_WAIT, context.ticker()),
            new CompletableFuture<>());
    queries.add(query);
    return query.answer();
  }

  private void failImpatient(DelayQueueException failure) {
    openQueries().stream()
        .filter(query -> !query.isPatient())
        .forEach(query -> query.answer().completeExceptionally(failure));
  }

  private synchronized List<Query<?>> openQueries() {
    queries.removeIf(query -> query.answer().isDone());
    return List.copyOf(queries);
  }

  private synchronized boolean hasWaitedLong() {
    return queries.stream()
        .anyMatch(query -> !query.answer().isDone() && query.longWait().hasPassed());
  }
}
