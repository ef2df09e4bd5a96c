package dev.delayq.internal.broker;

import java.util.concurrent.CompletableFuture;

/** The stream that keeps one delay queue's history. Its timers pace the writing. */
public interface HistoryStream extends Timers {

  /** A message of the stream. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared, and never changed.
  record Entry(long offset, byte[] body) {}

  /** A read from some place on. */
  interface Cursor extends AutoCloseable {
    /** Waits for the next message as long as for a request, and throws if none comes. */
    Entry next();

    @Override
    default void close() {}
  }

  /** The reads of one search, which declare nothing. */
  interface Reader extends AutoCloseable {
    /** A time after all that is stored. */
    long END = Long.MAX_VALUE;

    boolean exists();

    /** Starts at what was stored at this time, in epoch milliseconds, or a little before. */
    Cursor since(long time, int readAhead);

    @Override
    default void close() {}
  }

  /**
   * Does not block. The future fails if there is no confirm within the publish timeout, and with
   * {@code REFUSED} only if sending this batch again cannot help.
   */
  CompletableFuture<?> append(byte[] batch);

  Reader reader();
}
