package dev.delayq.internal.keys;

import dev.delayq.DropReason;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.KeyRecord.Token;
import dev.delayq.internal.handle.Verdict;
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

  /** Returns the name under which this client's records are written. */
  String writer();

  /**
   * Asks the table, once it has all earlier records. The question must not block. It fails where
   * trying again cannot help.
   */
  <T> CompletableFuture<T> lookUp(Function<KeyTable, T> question);

  /** Gives the verdict once all earlier records are read, however long that takes. */
  CompletableFuture<Verdict> verify(KeyRecord.Claim claim);

  /** Returns the table as far as it has been read, if at all. */
  Optional<KeyTable> table();

  /** Returns why the message must not run, going by the records read so far. */
  default Optional<DropReason> dropReason(KeyRecord.Claim claim) {
    return table().flatMap(table -> table.verdict(claim).dropReason());
  }

  /**
   * Has the table follow the stream from now on, and snapshots of it written. It does not block.
   */
  default void keep() {}

  /** Returns by how many milliseconds the broker's clock is ahead of this one. It may block. */
  default long clockOffset() {
    return 0;
  }
}
