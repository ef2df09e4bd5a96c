package dev.delayq.internal.keys.stream;

import dev.delayq.internal.broker.Timeouts;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.KeyRecord.Token;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Futures;
import dev.delayq.internal.support.Ticker;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** What readers need of the key stream. */
interface KeyStream {

  /**
   * One message of the stream.
   *
   * @param pointer the newest {@link SnapshotId} that its writer knew of
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Batch(long offset, byte[] body, @Nullable String pointer) {}

  /** A mark on its way to the stream. */
  record Mark(Token token, CompletableFuture<?> stored) {}

  /** A subscription. */
  interface Cursor extends AutoCloseable {
    /** Returns null if nothing comes in time. */
    @Nullable Batch poll(Duration timeout) throws IOException;

    /** Has the reader look again, as it does when a batch comes. Any thread may call it. */
    void wake();

    @Override
    void close();

    /** Returns the next batch, which is known to exist. */
    default Batch next(Ticker ticker) throws IOException {
      return next(ticker, CompletableFuture.completedFuture(true));
    }

    /** Returns the next batch, which exists unless the write fails. */
    default Batch next(Ticker ticker, CompletableFuture<?> write) throws IOException {
      Deadline silence = Deadline.after(Timeouts.DEFAULT.request(), ticker);
      while (!silence.hasPassed()) {
        // First, since other clients' batches may never stop coming.
        if (write.isCompletedExceptionally()) {
          var unused = Futures.await(write, silence, "append to the key stream");
        }
        Batch batch = poll(Duration.ofMillis(100));
        if (batch != null) {
          return batch;
        }
      }
      throw new IOException("the read stopped before its end");
    }
  }

  /** Starts at this offset, or at the first if it is no longer there. */
  Cursor from(long offset) throws IOException;

  /** Starts at what the broker stored in this second or later, by its own clock. */
  Cursor since(long epochSecond) throws IOException;

  /** Starts at what is stored next. */
  Cursor fromTheEnd() throws IOException;

  Mark mark();

  void append(KeyRecord.Fact fact);

  /** Appends a part of a snapshot. */
  CompletableFuture<?> append(byte[] part, @Nullable String pointer);

  /** Sets the pointer that this client's records carry. */
  void pointTo(@Nullable String pointer);

  /** Returns the offset of the oldest batch. There must be one. */
  default long start(Ticker ticker) throws IOException {
    try (Cursor cursor = from(0)) {
      return cursor.next(ticker).offset();
    }
  }

  /** Appends a mark, and returns its offset. A replica that is behind cannot falsify that. */
  default long end(Ticker ticker) throws IOException {
    try (Cursor cursor = fromTheEnd()) {
      Mark mark = mark();
      while (true) {
        Batch batch = cursor.next(ticker, mark.stored());
        if (KeyRecord.decode(batch.body()).stream()
            .map(KeyRecord::token)
            .anyMatch(
                token ->
                    token.writer().equals(mark.token().writer())
                        && token.sequence() >= mark.token().sequence())) {
          return batch.offset();
        }
      }
    }
  }
}
