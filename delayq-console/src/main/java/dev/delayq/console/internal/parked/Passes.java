package dev.delayq.console.internal.parked;

import static java.util.concurrent.TimeUnit.MINUTES;

import dev.delayq.DelayQueue;
import dev.delayq.Message;
import dev.delayq.ParkedMessage;
import dev.delayq.ParkedMessages;
import dev.delayq.console.internal.text.Words;
import dev.delayq.console.internal.work.Failure;
import dev.delayq.console.internal.work.Progress;
import dev.delayq.inspect.Fleet;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToLongBiFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Goes through one parked queue, one pass at a time, since a pass hides from others what it has
 * read. An action reads every message anyway, so it leaves a snapshot too. Each method blocks.
 */
public final class Passes {
  private static final int MINUTES_TO_WAIT = 10;

  private record Result<T>(T value, @Nullable Snapshot left) {}

  private final Fleet fleet;
  private final String queue;
  private final Shelf shelf;
  private final Function<Long, Long> budget;
  private final ReentrantLock turn = new ReentrantLock(true);

  /** The budget gives the bytes that a snapshot of so many messages may have. */
  Passes(Fleet fleet, String queue, Shelf shelf, Function<Long, Long> budget) {
    this.fleet = fleet;
    this.queue = queue;
    this.shelf = shelf;
    this.budget = budget;
  }

  Snapshot scan(Progress progress) {
    return inTurn(
        progress,
        () ->
            fleet.look(
                queue,
                client -> {
                  Pass pass = new Pass(progress);
                  var unused = client.admin().parked().peek(pass.taking(message -> false, 0), 1);
                  Snapshot left = pass.finish(0);
                  return new Result<>(left, left);
                }));
  }

  Optional<Whole> find(Predicate<ParkedMessage> wanted, Progress progress) {
    Pass pass = new Pass(progress);
    Function<DelayQueue, Optional<Whole>> peek =
        client ->
            client.admin().parked().peek(message -> pass.read() && wanted.test(message), 1).stream()
                .findAny()
                .map(Whole::of);
    return inTurn(progress, () -> new Result<>(fleet.look(queue, peek), null));
  }

  public long replay(Choice choice, Progress progress) {
    return remove(choice, Passes::wouldRun, progress, ParkedMessages::replay);
  }

  public long replay(Choice choice, UnaryOperator<Message> edit, Progress progress) {
    return remove(
        choice, Passes::wouldRun, progress, (parked, filter) -> parked.replay(filter, edit));
  }

  public long discard(Choice choice, Progress progress) {
    return remove(choice, message -> true, progress, ParkedMessages::discard);
  }

  private static boolean wouldRun(ParkedMessage message) {
    return message.dropReason().isEmpty();
  }

  private long remove(
      Choice choice,
      Predicate<ParkedMessage> leaves,
      Progress progress,
      ToLongBiFunction<ParkedMessages, Predicate<ParkedMessage>> call) {
    return inTurn(
        progress,
        () ->
            fleet.act(
                queue,
                client -> {
                  Pass pass = new Pass(progress);
                  long removed =
                      call.applyAsLong(
                          client.admin().parked(),
                          pass.taking(choice.test().and(leaves), choice.count()));
                  return new Result<>(removed, pass.finish(removed));
                }));
  }

  private <T> T inTurn(Progress progress, Supplier<Result<T>> pass) {
    progress.report(-1, "Waiting for another pass through " + queue);
    awaitTurn();
    try {
      fleet.queue(queue).ifPresent(ParkedQueues::refuseIfHarmful);
      progress.report(-1, "Reading the parked messages of " + queue);
      shelf.begin(progress, Instant.now());
      Result<T> result = pass.get();
      shelf.end(result.left(), Instant.now());
      return result.value();
    } catch (RuntimeException | Error thrown) {
      Failure failure = Failure.of(thrown);
      shelf.fail(failure, Instant.now());
      throw failure;
    } finally {
      turn.unlock();
    }
  }

  private void awaitTurn() {
    try {
      if (turn.tryLock(MINUTES_TO_WAIT, MINUTES)) {
        return;
      }
    } catch (InterruptedException closing) {
      Thread.currentThread().interrupt();
    }
    throw new Failure(
        503, "The parked queue is busy", "Another pass through " + queue + " has not ended.");
  }

  private final class Pass {
    private final Progress progress;
    private final long expected = shelf.count();
    private final Snapshot.Collector staying =
        new Snapshot.Collector(queue, budget.apply(expected));
    private long read;
    private long taken;

    Pass(Progress progress) {
      this.progress = progress;
    }

    boolean read() {
      if (++read % 50 == 0) {
        progress.report(
            (double) read / Math.max(read, expected),
            "Read %s of %s parked messages of %s%s"
                .formatted(
                    Words.number(read),
                    Words.number(Math.max(read, expected)),
                    queue,
                    taken == 0 ? "" : ", and taken " + Words.number(taken)));
      }
      return true;
    }

    Predicate<ParkedMessage> taking(Predicate<ParkedMessage> wanted, long atMost) {
      return message -> {
        if (read() && taken < atMost && wanted.test(message)) {
          taken++;
          return true;
        }
        staying.add(message);
        return false;
      };
    }

    Snapshot finish(long removed) {
      return staying.finish(Math.max(0, expected - removed));
    }
  }
}
