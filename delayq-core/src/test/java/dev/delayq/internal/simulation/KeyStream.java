package dev.delayq.internal.simulation;

import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.handle.Verdict;
import dev.delayq.internal.keys.KeyLog;
import dev.delayq.internal.keys.KeyTable;
import dev.delayq.internal.support.Deadline;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;

/** A key log that answers in order, and at times late. */
final class KeyStream implements KeyLog {
  long slowUntil;

  private final Timeline time;
  private final KeyTable table = new KeyTable();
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
          table.apply(record, time.now());
          return record.token();
        });
  }

  @Override
  public String writer() {
    return "writer";
  }

  @Override
  public CompletableFuture<Verdict> verify(KeyRecord.Claim claim) {
    return inTurn(() -> table.verdict(claim));
  }

  @Override
  public Optional<KeyTable> table() {
    return Optional.of(table);
  }

  @Override
  public <T> CompletableFuture<T> lookUp(Function<KeyTable, T> question) {
    throw new AssertionError("the simulation looks no key up");
  }

  private <T> CompletableFuture<T> inTurn(Supplier<T> step) {
    CompletableFuture<T> answer = new CompletableFuture<>();
    lastAnswerAt = Math.max(Math.max(lastAnswerAt, slowUntil), time.now() + time.between(1, 5));
    time.after(lastAnswerAt - time.now(), () -> answer.complete(step.get()));
    return answer;
  }
}
