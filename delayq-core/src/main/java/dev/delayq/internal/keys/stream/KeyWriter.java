package dev.delayq.internal.keys.stream;

import com.rabbitmq.client.AMQP.BasicProperties;
import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.internal.broker.Publishing;
import dev.delayq.internal.format.HeaderNames;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.KeyRecord.Token;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.layout.Topology;
import dev.delayq.internal.rabbit.AmqpErrors;
import dev.delayq.internal.support.Backoff;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Failures;
import dev.delayq.internal.support.Futures;
import dev.delayq.internal.support.Ticker;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Appends one client's key records. Only one batch is unconfirmed at a time, so they reach the
 * stream in call order whatever fails, and under load the batches grow by themselves.
 */
final class KeyWriter {
  private static final int MAX_BATCH = 1_000;

  /** A message takes four records, so at the rate of packs the round trips would be the limit. */
  private static final int MAX_BATCH_WITH_PACKING = 5_000;

  /** The client bounds its own calls. This bounds the records that consumers add. */
  private static final int MAX_QUEUED = 100_000;

  private static final Backoff BACKOFF = new Backoff(Duration.ofMillis(50), Duration.ofSeconds(1));

  /**
   * The record of a repeating message holds the message, and counts as one for each such length.
   */
  private static final int RECORD_LENGTH = 64;

  private static final class Entry {
    final KeyRecord record;
    final Deadline deadline;
    final CompletableFuture<Token> stored = new CompletableFuture<>();
    boolean mayBeStored;
    @Nullable String lastProblem;

    Entry(KeyRecord record, Deadline deadline) {
      this.record = record;
      this.deadline = deadline;
    }

    void fail(DelayQueueException failure) {
      stored.completeExceptionally(Failures.copy(failure, mayBeStored));
    }
  }

  private final Publishing publisher;
  private final Topology topology;
  private final Ticker ticker;
  private final String id = UUID.randomUUID().toString().replace("-", "");
  private final Deque<Entry> queued = new ArrayDeque<>();
  private volatile @Nullable String pointer;
  private long sequence;
  private boolean batchIsUnconfirmed;
  private int maxBatch;
  private int failures;
  private @Nullable Deadline resendAt;
  private boolean closed;

  KeyWriter(Publishing publisher, Topology topology, Ticker ticker) {
    this.publisher = publisher;
    this.topology = topology;
    this.ticker = ticker;
    this.maxBatch = topology.settings().packing() ? MAX_BATCH_WITH_PACKING : MAX_BATCH;
  }

  CompletableFuture<Token> append(KeyRecord.Fact fact, Deadline deadline) {
    CompletableFuture<Token> stored = enqueue(fact, deadline);
    sendBatch();
    return stored;
  }

  String id() {
    return id;
  }

  KeyStream.Mark mark(Deadline deadline) {
    KeyStream.Mark mark;
    synchronized (this) {
      CompletableFuture<Token> stored = enqueue(new KeyRecord.Mark(), deadline);
      mark = new KeyStream.Mark(new Token(id, sequence), stored);
    }
    sendBatch();
    return mark;
  }

  /** Has each batch name this snapshot, so that a new reader need not search for it. */
  void pointTo(@Nullable String snapshot) {
    pointer = snapshot;
  }

  /** Publishes one stream message, beside the batches and in no order with them. */
  CompletableFuture<Long> publish(byte[] body, @Nullable String snapshot, Deadline deadline) {
    BasicProperties properties =
        new BasicProperties.Builder()
            .contentType("text/plain")
            .headers(snapshot == null ? Map.of() : Map.of(HeaderNames.SNAPSHOT, snapshot))
            .build();
    return publisher.publish(
        new OutboundMessage(
            new UserMessage(properties, body, ""), null, topology.toKeys(), null, null),
        deadline);
  }

  /** Leaves the record for the batch of the next {@link #append}. */
  synchronized CompletableFuture<Token> enqueue(KeyRecord.Fact fact, Deadline deadline) {
    if (queued.size() >= MAX_QUEUED
        && (fact instanceof KeyRecord.Done || fact instanceof KeyRecord.Status)) {
      return CompletableFuture.failedFuture(
          new DelayQueueException(Reason.NOT_SENT, "too many key records are unconfirmed", null));
    }
    Entry entry = new Entry(new KeyRecord(new Token(id, ++sequence), fact), deadline);
    queued.add(entry);
    return entry.stored;
  }

  /** Ends the records whose deadline has passed while they waited, and resends after a backoff. */
  void tick() {
    List<Entry> late = new ArrayList<>();
    synchronized (this) {
      queued.removeIf(entry -> entry.deadline.hasPassed() && late.add(entry));
      if (!late.isEmpty()) {
        notifyAll();
      }
    }
    for (Entry entry : late) {
      Reason reason = entry.mayBeStored ? Reason.UNCONFIRMED : Reason.NOT_SENT;
      String why =
          "the key stream confirmed nothing within the publish timeout"
              + (entry.lastProblem == null ? "" : " (" + entry.lastProblem + ")");
      entry.fail(new DelayQueueException(reason, why, null));
    }
    sendBatch();
  }

  /** No tick will end a backoff now, so what is queued goes to the closed publisher to fail. */
  void close() {
    synchronized (this) {
      closed = true;
    }
    sendBatch();
  }

  synchronized void awaitIdle(Deadline deadline) {
    deadline.await(this, () -> !batchIsUnconfirmed && queued.isEmpty());
  }

  private void sendBatch() {
    List<Entry> batch = takeBatch();
    if (batch.isEmpty()) {
      return;
    }
    List<KeyRecord> records = batch.stream().map(entry -> entry.record).toList();

    // The earliest, so that no record is written after its caller was told that time was up.
    Deadline deadline =
        batch.stream().map(entry -> entry.deadline).reduce(Deadline::orSooner).orElseThrow();
    Futures.whenDone(
        publish(KeyRecord.encode(records), pointer, deadline),
        (sentAt, failure) -> finish(batch, failure));
  }

  private synchronized List<Entry> takeBatch() {
    List<Entry> batch = new ArrayList<>();
    boolean backingOff = !closed && resendAt != null && !resendAt.hasPassed();
    int size = 0;
    while (!batchIsUnconfirmed && !backingOff && !queued.isEmpty() && size < maxBatch) {
      Entry entry = queued.remove();
      batch.add(entry);
      size +=
          entry.record.fact() instanceof KeyRecord.Repeats repeats
              ? 1 + repeats.message().length() / RECORD_LENGTH
              : 1;
    }
    batchIsUnconfirmed |= !batch.isEmpty();
    return batch;
  }

  private void finish(List<Entry> batch, @Nullable Throwable thrown) {
    Deque<Entry> again = new ArrayDeque<>();
    DelayQueueException failure = thrown == null ? null : Failures.unwrap(thrown);
    boolean tooLarge = failure != null && AmqpErrors.isTooLarge(failure) && batch.size() > 1;
    for (Entry entry : batch) {
      if (failure == null) {
        entry.stored.complete(entry.record.token());
        continue;
      }
      entry.mayBeStored |= failure.mayHaveBeenStored();
      if ((tooLarge || Failures.isTransient(failure)) && !entry.deadline.hasPassed()) {
        entry.lastProblem = failure.getMessage();
        again.push(entry);
      } else {
        entry.fail(failure);
      }
    }
    synchronized (this) {
      again.forEach(queued::addFirst);
      maxBatch = tooLarge ? batch.size() / 2 : maxBatch;
      failures = failure == null || tooLarge ? 0 : failures + 1;

      resendAt =
          again.isEmpty() || tooLarge ? null : Deadline.after(BACKOFF.after(failures), ticker);
      batchIsUnconfirmed = false;
      notifyAll();
    }
    sendBatch();
  }
}
