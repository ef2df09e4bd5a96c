package dev.delayq.internal.simulation;

import dev.delayq.DropReason;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.keys.KeyDirectory;
import dev.delayq.internal.keys.KeyIndex;
import dev.delayq.internal.keys.KeyLog;
import dev.delayq.internal.support.Deadline;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;

/** A key log that answers in order, and at times late. */
final class KeyStream implements KeyLog {
  long slowUntil;

  private final Timeline time;
  private final KeyIndex index = new KeyIndex();
  private long sequence;
  private long lastAnswerAt;

  KeyStream(Timeline time) {
    this.time = time;
  }

  @Override
  public CompletableFuture<KeyRecord.Token> append(KeyRecord.Fact fact, Deadline deadline) {
    KeyRecord record = new KeyRecord(new KeyRecord.Token("writer", ++sequence), fact);
    return inTurn(
        () -> {
          index.apply(record, time.now());
          return record.token();
        });
  }

  @Override
  public CompletableFuture<Optional<DropReason>> verify(KeyRecord.Claim claim) {
    return inTurn(() -> index.dropReason(claim));
  }

  @Override
  public Optional<DropReason> dropReason(KeyRecord.Claim claim) {
    return index.dropReason(claim);
  }

  @Override
  public <T> CompletableFuture<T> lookUp(Function<KeyDirectory, T> question) {
    throw new AssertionError("the simulation looks no key up");
  }

  private <T> CompletableFuture<T> inTurn(Supplier<T> step) {
    CompletableFuture<T> answer = new CompletableFuture<>();
    lastAnswerAt = Math.max(Math.max(lastAnswerAt, slowUntil), time.now() + time.between(1, 5));
    time.after(lastAnswerAt - time.now(), () -> answer.complete(step.get()));
    return answer;
  }
}
