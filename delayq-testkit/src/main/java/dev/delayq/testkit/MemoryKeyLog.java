package dev.delayq.testkit;

import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.KeyRecord.Token;
import dev.delayq.internal.handle.Verdict;
import dev.delayq.internal.keys.KeyLog;
import dev.delayq.internal.keys.KeyTable;
import dev.delayq.internal.support.Deadline;
import java.time.Clock;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** One delay queue's key stream. A record is read as it is written, so none has to be kept. */
final class MemoryKeyLog implements KeyLog {
  private final KeyTable table = new KeyTable();
  private final Clock clock;

  /** Unique, so that a message which outlives a deleted stream matches nothing in the next. */
  private final String writer = UUID.randomUUID().toString();

  private long written;

  MemoryKeyLog(Clock clock) {
    this.clock = clock;
  }

  @Override
  public synchronized CompletableFuture<Token> append(KeyRecord.Fact fact, Deadline deadline) {
    Token token = new Token(writer, written++);
    table.apply(new KeyRecord(token, fact), clock.millis());
    return CompletableFuture.completedFuture(token);
  }

  @Override
  public String writer() {
    return writer;
  }

  @Override
  public CompletableFuture<Verdict> verify(KeyRecord.Claim claim) {
    return CompletableFuture.completedFuture(table.verdict(claim));
  }

  @Override
  public <T> CompletableFuture<T> lookUp(Function<KeyTable, T> question) {
    return CompletableFuture.completedFuture(question.apply(table));
  }

  @Override
  public Optional<KeyTable> table() {
    return Optional.of(table);
  }

  synchronized long written() {
    return written;
  }
}
