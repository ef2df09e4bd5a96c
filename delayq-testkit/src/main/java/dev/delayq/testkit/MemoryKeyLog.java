package dev.delayq.testkit;

import dev.delayq.DropReason;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.KeyRecord.Token;
import dev.delayq.internal.keys.KeyDirectory;
import dev.delayq.internal.keys.KeyIndex;
import dev.delayq.internal.keys.KeyLog;
import dev.delayq.internal.support.Deadline;
import java.time.Clock;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** One delay queue's key stream. A record is read as it is written, so none has to be kept. */
final class MemoryKeyLog implements KeyLog {
  private final KeyIndex index = new KeyIndex();
  private final KeyDirectory directory = new KeyDirectory();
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
    KeyRecord record = new KeyRecord(token, fact);
    index.apply(record, clock.millis());
    directory.apply(record, clock.millis());
    return CompletableFuture.completedFuture(token);
  }

  @Override
  public CompletableFuture<Optional<DropReason>> verify(KeyRecord.Claim claim) {
    return CompletableFuture.completedFuture(dropReason(claim));
  }

  @Override
  public <T> CompletableFuture<T> lookUp(Function<KeyDirectory, T> question) {
    return CompletableFuture.completedFuture(question.apply(directory));
  }

  @Override
  public Optional<DropReason> dropReason(KeyRecord.Claim claim) {
    return index.dropReason(claim);
  }
}
