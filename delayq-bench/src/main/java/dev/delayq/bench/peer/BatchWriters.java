package dev.delayq.bench.peer;

import dev.delayq.bench.measure.Timeouts;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Threads that commit what has queued up, which is a database's nearest thing to pipelined
 * confirms. Every peer on PostgreSQL writes through these, so all have the same transactions.
 */
final class BatchWriters<T> implements AutoCloseable {
  static final int THREADS = 2;
  private static final int LARGEST_BATCH = 500;

  interface Transaction<T> {
    void commit(List<T> rows) throws SQLException;
  }

  private record Insert<T>(T row, CompletableFuture<Boolean> stored) {}

  private final BlockingQueue<Insert<T>> inserts =
      new ArrayBlockingQueue<>(PeerQueue.MAX_UNCONFIRMED);
  private final ExecutorService threads = Executors.newFixedThreadPool(THREADS);

  void start(Transaction<T> transaction) {
    for (int i = 0; i < THREADS; i++) {
      threads.execute(() -> write(transaction));
    }
  }

  CompletableFuture<?> add(T row) throws InterruptedException, TimeoutException {
    Insert<T> insert = new Insert<>(row, new CompletableFuture<>());
    if (!inserts.offer(insert, Timeouts.LIMIT.toSeconds(), TimeUnit.SECONDS)) {
      throw new TimeoutException("timed out waiting for room among the inserts");
    }
    return insert.stored();
  }

  @Override
  public void close() {
    Timeouts.stop(threads);
  }

  private void write(Transaction<T> transaction) {
    try {
      while (true) {
        List<Insert<T>> batch = new ArrayList<>(List.of(inserts.take()));
        inserts.drainTo(batch, LARGEST_BATCH - 1);
        try {
          transaction.commit(batch.stream().map(Insert::row).toList());
          batch.forEach(insert -> insert.stored().complete(true));
        } catch (SQLException | RuntimeException failure) {
          batch.forEach(insert -> insert.stored().completeExceptionally(failure));
        }
      }
    } catch (InterruptedException closed) {
      Thread.currentThread().interrupt();
    }
  }
}
