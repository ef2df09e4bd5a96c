package dev.delayq.jdbc;

import dev.delayq.PreparedCalls;
import dev.delayq.PreparedCalls.Turn;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The broker's side of a relay. It waits for no answer, and does not touch the database.
 *
 * <p>A keyed row first takes its {@linkplain Turn turn}, and goes on only if the table, read after
 * that, has no other row for its key. A later call then commits later still, and so has a later
 * turn: it wins, whichever relay sends it and however late this one's bytes arrive.
 */
final class Sender {
  private static final Duration TIME_PER_STEP = Duration.ofSeconds(10);

  /**
   * A row that has its turn, and waits for a look at the table.
   *
   * @param refusal set if the turn is that of a cancel, in place of the row's refused call
   */
  record Begun(
      Row row, @Nullable String key, Turn turn, Remaining left, @Nullable Outcome refusal) {
    @Nullable String keyHash() {
      return key == null ? null : Lane.keyHash(row.lane().queue(), key);
    }
  }

  /** What was left of a delay at a moment of the monotonic clock; null if that is not known. */
  record Remaining(@Nullable Duration then, long nanoTime) {
    @Nullable Duration now() {
      return then == null ? null : then.minusNanos(System.nanoTime() - nanoTime);
    }
  }

  private final Queues queues;
  private final Runnable onNews;
  private final Queue<Begun> begun = new ConcurrentLinkedQueue<>();
  private final Queue<Outcome> outcomes = new ConcurrentLinkedQueue<>();

  Sender(Queues queues, Runnable onNews) {
    this.queues = queues;
    this.onNews = onNews;
  }

  void begin(Row row, Row.Call call, Remaining left) {
    String key = call.key();
    BiConsumer<Turn, @Nullable Throwable> next =
        (turn, failure) -> {
          if (failure != null) {
            failed(row, key, left, failure);
          } else {
            report(begun, new Begun(row, key, turn, left, null));
          }
        };
    after(() -> callsOf(row).begin(call.bytes(), TIME_PER_STEP), next);
  }

  /** For a row that is the only one of its key, or has none. */
  void proceed(Begun call) {
    Outcome refusal = call.refusal();
    if (refusal == null) {
      send(call.row(), call.key(), call.turn(), call.left());
    } else {
      after(call.turn()::commit, (done, failure) -> setAside(refusal, failure));
    }
  }

  /** For a row that is gone, or has a later one. */
  void abandon(Begun call) {
    after(call.turn()::abandon, (done, failure) -> {});
  }

  List<Begun> takeBegun() {
    return drain(begun);
  }

  List<Outcome> takeOutcomes() {
    return drain(outcomes);
  }

  private void send(Row row, @Nullable String key, Turn turn, Remaining left) {
    after(
        () -> turn.send(row.id(), left.now()),
        (done, failure) -> {
          if (failure == null) {
            report(outcomes, Outcome.of(row, null));
          } else {
            failed(row, key, left, failure);
          }
        });
  }

  /**
   * A refused row still ends the message that it replaces. It does so once, so that its later tries
   * leave alone what was scheduled since.
   */
  private void failed(Row row, @Nullable String key, Remaining left, Throwable cause) {
    Outcome outcome = Outcome.of(row, cause);
    if (key == null || !outcome.isRefused() || row.refusals() > 0) {
      report(outcomes, outcome);
      return;
    }
    after(
        () -> callsOf(row).begin(callsOf(row).cancel(key), TIME_PER_STEP),
        (turn, failure) -> {
          if (failure == null) {
            report(begun, new Begun(row, key, turn, left, outcome));
          } else {
            setAside(outcome, failure);
          }
        });
  }

  /** If the cancel got no answer, the refusal is not counted, so that the next try repeats it. */
  private void setAside(Outcome refusal, @Nullable Throwable ofCancel) {
    Outcome cancel = Outcome.of(refusal.row(), ofCancel);
    report(outcomes, cancel.failure() == null || cancel.isRefused() ? refusal : cancel);
  }

  private PreparedCalls callsOf(Row row) {
    return queues.callsOf(row.lane().queue());
  }

  private <T> void report(Queue<T> news, T item) {
    news.add(item);
    onNews.run();
  }

  private static <T> void after(
      Supplier<CompletableFuture<T>> step, BiConsumer<T, @Nullable Throwable> next) {
    var unused =
        CompletableFuture.completedFuture(step).thenCompose(Supplier::get).whenComplete(next);
  }

  private static <T> List<T> drain(Queue<T> queue) {
    List<T> taken = new ArrayList<>();
    for (T next = queue.poll(); next != null; next = queue.poll()) {
      taken.add(next);
    }
    return taken;
  }
}
