package dev.delayq.internal.keys.stream;

import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.Health;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.KeyRecord.Token;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.keys.KeyView;
import dev.delayq.internal.rabbit.AmqpErrors;
import dev.delayq.internal.support.Backoff;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Failures;
import dev.delayq.internal.support.Futures;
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
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Answers questions from a view of the key stream. For each batch of them it appends a mark and
 * reads up to it, so that the view has every record that was confirmed before they were asked.
 */
class KeyStreamReader<V extends KeyView> {
  private static final Logger LOG = LoggerFactory.getLogger(KeyStreamReader.class);

  /**
   * How far before a message's {@code open} record the read must begin. A resent record is known as
   * such only if the original was read, at most a publish timeout earlier. The rest of the margin
   * allows for clocks that differ.
   */
  private static final long MARGIN_MILLIS = Duration.ofMinutes(15).toMillis();

  private static final Duration MARK_TIMEOUT = Duration.ofSeconds(3);
  private static final Duration LONG_WAIT = Duration.ofSeconds(2);
  private static final Duration SWEEP_INTERVAL = Duration.ofMinutes(10);
  private static final Backoff BACKOFF = new Backoff(Duration.ofMillis(250), Duration.ofSeconds(5));

  /** With a claim, it is about that message. With none, it is about the whole stream. */
  private record Query<V, T>(
      KeyRecord.@Nullable Claim claim,
      Function<V, T> question,
      Deadline longWait,
      CompletableFuture<T> answer) {
    long from() {
      return claim == null ? KeyStreamRead.FROM_THE_START : claim.openedAt() - MARGIN_MILLIS;
    }

    void answerFrom(V view) {
      answer.complete(question.apply(view));
    }
  }

  private final String waiters;
  private final Supplier<V> newView;
  private final KeyStreamRead.Subscriber subscriber;
  private final KeyWriter writer;
  private final ResourceNames names;
  private final Clock clock;
  private final Ticker ticker;
  private final List<Query<V, ?>> queries = new ArrayList<>();
  private volatile @Nullable KeyStreamRead<V> read;
  private volatile Runnable unsubscribe = () -> {};
  private volatile @Nullable String lastFailure;
  private volatile boolean readingUpToMark;
  private boolean closed;

  // Only the key reader thread uses these.
  private Deadline nextSweep;
  private int failures;
  private boolean indexFailed;

  /** The waiters are what waits for the answers, in words. */
  KeyStreamReader(
      String waiters,
      Supplier<V> newView,
      KeyStreamRead.Subscriber subscriber,
      KeyWriter writer,
      ResourceNames names,
      Clock clock,
      Ticker ticker) {
    this.waiters = waiters;
    this.newView = newView;
    this.subscriber = subscriber;
    this.writer = writer;
    this.names = names;
    this.clock = clock;
    this.ticker = ticker;
    this.nextSweep = Deadline.after(SWEEP_INTERVAL, ticker);
  }

  /** Reads as far back as this message needs, and keeps trying for as long as that takes. */
  <T> CompletableFuture<T> askAbout(KeyRecord.Claim claim, Function<V, T> question) {
    return ask(claim, question);
  }

  /** Reads the whole stream. It fails where trying again cannot help. */
  <T> CompletableFuture<T> askAboutAll(Function<V, T> question) {
    return ask(null, question);
  }

  Optional<Health.Problem> problem() {
    String why = lastFailure;
    if ((why == null || readingUpToMark) && hasWaitedLong()) {
      return Optional.of(
          new Health.Problem(
              Health.Kind.KEY_STREAM_CATCHING_UP,
              waiters
                  + " wait while the key stream "
                  + names.keys()
                  + " is read up to its end"
                  + (why == null ? "" : "; the last try failed: " + why)));
    }
    return Optional.ofNullable(why)
        .map(cause -> waiters + " wait, because the key stream is out of reach: " + cause)
        .map(words -> new Health.Problem(Health.Kind.KEY_STREAM_UNREACHABLE, words));
  }

  void close() {
    synchronized (this) {
      closed = true;
      notifyAll();
    }
    failQueriesAboutAll(Failures.closed());
    dropRead();
  }

  /** The loop of the key reader thread. */
  void run() {
    Duration pause = Duration.ZERO;
    while (awaitWork(pause)) {
      pause = answerQueries();
    }
    dropRead();
  }

  /** Answers all that was asked so far, or notes why it cannot. Returns how long to back off. */
  Duration answerQueries() {
    try {
      throwIfIndexFailed();
      List<Query<V, ?>> batch = openQueries();
      if (!batch.isEmpty()) {
        V index = indexCovering(batch);
        batch.forEach(query -> query.answerFrom(index));
      } else if (indexFailed) {
        // Health stays bad until a read works, and the next question may be far off.
        catchUp(clock.millis() - MARGIN_MILLIS);
      }
      if (nextSweep.hasPassed()) {
        nextSweep = Deadline.after(SWEEP_INTERVAL, ticker);
        index().ifPresent(index -> index.forgetExpired(clock.millis()));
      }
      lastFailure = null;
      indexFailed = false;
      failures = 0;
      return Duration.ZERO;
    } catch (IOException | RuntimeException | Error thrown) {
      DelayQueueException failure = AmqpErrors.translate("read " + names.keys(), thrown);
      if (lastFailure == null && failure.reason() != Reason.CLOSED) {
        LOG.warn(
            "The {} of {} wait for the key stream: {}",
            waiters,
            names.name(),
            failure.getMessage());
      }
      lastFailure = String.valueOf(failure.getMessage());
      if (Set.of(Reason.NOT_FOUND, Reason.ACCESS_REFUSED, Reason.REFUSED)
          .contains(failure.reason())) {
        failQueriesAboutAll(failure);
      }
      return BACKOFF.after(++failures);
    }
  }

  private synchronized <T> CompletableFuture<T> ask(
      KeyRecord.@Nullable Claim claim, Function<V, T> question) {
    if (closed && claim == null) {
      return CompletableFuture.failedFuture(Failures.closed());
    }
    Query<V, T> query =
        new Query<>(claim, question, Deadline.after(LONG_WAIT, ticker), new CompletableFuture<>());
    queries.add(query);
    notifyAll();
    return query.answer();
  }

  private void failQueriesAboutAll(DelayQueueException failure) {
    openQueries().stream()
        .filter(query -> query.claim() == null)
        .forEach(query -> query.answer().completeExceptionally(failure));
  }

  private synchronized boolean awaitWork(Duration pause) {
    if (pause.isZero()) {
      nextSweep.await(this, () -> closed || failureOfIndex() != null || !openQueries().isEmpty());
    } else {
      Deadline.after(pause, ticker).await(this, () -> closed);
    }
    return !closed;
  }

  private synchronized void wake() {
    notifyAll();
  }

  private synchronized List<Query<V, ?>> openQueries() {
    queries.removeIf(query -> query.answer().isDone());
    return List.copyOf(queries);
  }

  private synchronized boolean hasWaitedLong() {
    return queries.stream()
        .anyMatch(query -> !query.answer().isDone() && query.longWait().hasPassed());
  }

  private V indexCovering(List<Query<V, ?>> batch) throws IOException {
    long oldest = batch.stream().mapToLong(Query::from).min().orElseThrow();
    V recent = catchUp(oldest);
    KeyStreamRead<V> current = read;
    // If a message's open record is not in the part that was read, the producer's clock was wrong.
    // Read the stream from its start.
    return (current != null && current.from() == KeyStreamRead.FROM_THE_START)
            || batch.stream()
                .map(Query::claim)
                .allMatch(claim -> claim == null || recent.hasRead(claim.token()))
        ? recent
        : catchUp(KeyStreamRead.FROM_THE_START);
  }

  private V catchUp(long from) throws IOException {
    Optional<V> index = readUpToMark(readCovering(from));
    if (index.isEmpty() && index().isEmpty() && !isClosed()) {
      LOG.warn("{} no longer holds what was read from it, so it is read afresh", names.keys());
      index = readUpToMark(readCovering(from));
    }
    return index.orElseThrow(() -> new IOException("the read stopped before its end"));
  }

  /** Returns the running read, or else resumes it, or else starts another. */
  private KeyStreamRead<V> readCovering(long from) throws IOException {
    KeyStreamRead<V> last = read;
    Optional<KeyStreamRead<V>> covering =
        Optional.ofNullable(last)
            .filter(each -> each.from() <= Math.max(from, KeyStreamRead.FROM_THE_START));
    if (covering.isPresent() && !covering.get().hasEnded()) {
      return covering.get();
    }
    throwIfIndexFailed();
    boolean redeclare = lastFailure != null || (last != null && last.hasEnded());
    KeyStreamRead<V> next = covering.flatMap(KeyStreamRead::resume).orElseGet(() -> newRead(from));
    dropRead();
    read = next;
    try {
      unsubscribe = subscriber.subscribe(next, redeclare);
    } catch (IOException | RuntimeException | Error failure) {
      next.end();
      throw failure;
    }
    return next;
  }

  private KeyStreamRead<V> newRead(long from) {
    // Twice as far back as is needed, so that ever older messages cause few new reads.
    long start = from - Math.max(0, clock.millis() - from);
    return new KeyStreamRead<>(
        Math.max(KeyStreamRead.FROM_THE_START, start), newView.get(), clock, ticker, this::wake);
  }

  private Optional<V> readUpToMark(KeyStreamRead<V> current) throws IOException {
    Token mark =
        Futures.await(
            writer.append(new KeyRecord.Mark(), Deadline.after(MARK_TIMEOUT, ticker)),
            Deadline.after(MARK_TIMEOUT.multipliedBy(2), ticker),
            "append to the key stream");
    readingUpToMark = true;
    try {
      Optional<V> index = current.awaitRead(mark);
      if (index.isEmpty()) {
        current.end();
        throwIfIndexFailed();
      }
      return index;
    } finally {
      readingUpToMark = false;
    }
  }

  private void throwIfIndexFailed() throws IOException {
    Throwable failure = failureOfIndex();
    if (failure != null) {
      dropRead();
      if (!indexFailed) {
        LOG.error("The records of {} could not be applied; reading again", names.keys(), failure);
      }
      indexFailed = true;
      throw new IOException(failure);
    }
  }

  private @Nullable Throwable failureOfIndex() {
    KeyStreamRead<V> current = read;
    return current == null ? null : current.failure();
  }

  Optional<V> index() {
    return Optional.ofNullable(read).flatMap(KeyStreamRead::index);
  }

  private synchronized boolean isClosed() {
    return closed;
  }

  private void dropRead() {
    KeyStreamRead<V> current = read;
    read = null;
    if (current != null) {
      current.discard();
    }
    Runnable action = unsubscribe;
    unsubscribe = () -> {};
    action.run();
  }
}
