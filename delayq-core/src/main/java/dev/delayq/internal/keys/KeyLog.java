package dev.delayq.internal.keys;

import dev.delayq.DropReason;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.KeyRecord.Token;
import dev.delayq.internal.support.Deadline;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** The key records of one delay queue, which tell whether a message was cancelled or replaced. */
public interface KeyLog {
  /** Appends in call order, without blocking. The future has the record's own token. */
  CompletableFuture<Token> append(KeyRecord.Fact fact, Deadline deadline);

  /** Appends both in one round trip. The future is that of the second. */
  default CompletableFuture<Token> append(
      KeyRecord.Fact first, KeyRecord.Fact second, Deadline deadline) {
    var unused = append(first, deadline);
    return append(second, deadline);
  }

  /** Asks the directory, once it has read all earlier records. The question must not block. */
  <T> CompletableFuture<T> lookUp(Function<KeyDirectory, T> question);

  /** Like {@link #dropReason}, once all earlier records are read, however long that takes. */
  CompletableFuture<Optional<DropReason>> verify(KeyRecord.Claim claim);

  /** Returns why the message must not run, going by the records read so far. */
  Optional<DropReason> dropReason(KeyRecord.Claim claim);
}
