package dev.delayq.jdbc;

import dev.delayq.DropReason;
import dev.delayq.PreparedCalls;
import dev.delayq.jdbc.CallsTable.Span;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Tells this process's consumers of the cancels and replacements that are still in the table. It
 * asks for many keys at once, and the consumers' prefetch bounds how many wait.
 */
final class UnsentCalls {
  private static final int KEYS_PER_QUERY = 500;
  private static final Duration AFTER_A_FAILURE = Duration.ofMillis(500);
  private static final Duration TIME_TO_NOTICE_A_CLOSE = Duration.ofMillis(50);

  private record Question(
      String keyHash, OptionalLong number, CompletableFuture<Optional<DropReason>> answer) {}

  private final Pool pool;
  private final Schema schema;
  private final BlockingQueue<Question> questions = new LinkedBlockingQueue<>();
  private volatile @Nullable String failure;
  private volatile boolean closed;

  UnsentCalls(Pool pool, Schema schema) {
    this.pool = pool;
    this.schema = schema;
  }

  PreparedCalls.Unsent of(String queue) {
    return (key, number) -> {
      Question question = new Question(Lane.keyHash(queue, key), number, new CompletableFuture<>());
      questions.add(question);
      if (closed) {
        question.answer().complete(Optional.empty());
      }
      return question.answer();
    };
  }

  /** Says why keyed messages wait, if they do. */
  @Nullable String failure() {
    return failure;
  }

  void close() {
    closed = true;
  }

  /** The loop of its thread. */
  void run() {
    List<Question> batch = new ArrayList<>();
    try {
      while (!closed) {
        Question first = questions.poll(TIME_TO_NOTICE_A_CLOSE.toNanos(), TimeUnit.NANOSECONDS);
        if (first != null) {
          batch.add(first);
          questions.drainTo(batch, KEYS_PER_QUERY - 1);
          while (!closed && !answer(batch)) {
            Thread.sleep(AFTER_A_FAILURE.toMillis());
          }
          failure = null;
        }
      }
    } catch (InterruptedException interrupted) {
      closed = true;
    }
    questions.drainTo(batch);
    batch.forEach(question -> question.answer().complete(Optional.empty()));
  }

  private boolean answer(List<Question> batch) {
    batch.removeIf(question -> question.answer().isDone());
    if (batch.isEmpty()) {
      return true;
    }
    Map<String, Span> rows;
    try {
      rows =
          pool.read(
              sql ->
                  new CallsTable(sql, schema.calls())
                      .spans(batch.stream().map(Question::keyHash).collect(Collectors.toSet())));
    } catch (SQLException | RuntimeException | Error thrown) {
      failure = Outcome.oneLine(thrown.toString());
      return false;
    }
    batch.forEach(each -> each.answer().complete(verdict(rows.get(each.keyHash()), each.number())));
    batch.clear();
    return true;
  }

  /** A schedule that is set aside has cancelled its key already, and ends no later message. */
  private static Optional<DropReason> verdict(@Nullable Span row, OptionalLong number) {
    if (row == null || number.equals(OptionalLong.of(row.last()))) {
      return Optional.empty();
    }
    if (row.isCancel()) {
      return Optional.of(DropReason.CANCELLED);
    }
    return row.isSetAside() ? Optional.empty() : Optional.of(DropReason.REPLACED);
  }
}
