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
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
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

  /** Set and read in a turn. A pass then cannot tell how many messages it will read. */
  private boolean countsPacks;

  /** The budget gives the bytes that a snapshot of so many messages may have. */
  Passes(Fleet fleet, String queue, Shelf shelf, Function<Long, Long> budget) {
    this.fleet = fleet;
    this.queue = queue;
    this.shelf = shelf;
    this.budget = budget;
  }

  /** Its failure is everybody's. Without consent it reads only what is known to be safe. */
  Snapshot scan(boolean consented, Progress progress) {
    Function<DelayQueue, Result<Snapshot>> readAll =
        client -> {
          Pass pass = new Pass(progress, new AtomicLong());
          var unused = client.admin().parked().peek(pass.taking(message -> false, 0), 1);
          Snapshot left = pass.finish(0);
          return new Result<>(left, left);
        };
    return inTurn(
        consented,
        progress,
        () -> fleet.look(queue, readAll),
        failure -> shelf.fail(failure, Instant.now()));
  }

  /** Stops at the first that is wanted and preferred. If none is, returns the first wanted. */
  Optional<Whole> find(
      Predicate<ParkedMessage> wanted,
      Predicate<ParkedMessage> preferred,
      boolean consented,
      Progress progress) {
    Function<DelayQueue, Optional<Whole>> peek =
        client -> {
          Pass pass = new Pass(progress, new AtomicLong());
          AtomicReference<@Nullable Whole> best = new AtomicReference<>();
          Predicate<ParkedMessage> settles =
              message -> {
                boolean isPreferred = preferred.test(message);
                if (isPreferred || best.get() == null) {
                  best.set(Whole.of(message));
                }
                return isPreferred;
              };
          var unused =
              client
                  .admin()
                  .parked()
                  .peek(message -> pass.read() && wanted.and(settles).test(message), 1);
          return Optional.ofNullable(best.get());
        };
    return inTurn(
        consented,
        progress,
        () -> {
          progress.stopIfUnwanted();
          return new Result<>(fleet.look(queue, peek), null);
        },
        failure -> shelf.abandon(0, Instant.now()));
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
    AtomicLong taken = new AtomicLong();
    Function<DelayQueue, Result<Long>> action =
        client -> {
          Pass pass = new Pass(progress, taken);
          long removed =
              call.applyAsLong(
                  client.admin().parked(), pass.taking(choice.test().and(leaves), choice.count()));
          return new Result<>(removed, pass.finish(removed));
        };
    try {
      return inTurn(
          true,
          progress,
          () -> fleet.act(queue, action),
          failure -> shelf.abandon(taken.get(), Instant.now()));
    } catch (Failure failure) {
      throw failure.and(
          taken.get() == 0
              ? "It took nothing from " + queue + "."
              : "It took up to %s from %s, and the rest are still parked."
                  .formatted(Words.count(taken.get(), "message"), queue));
    }
  }

  private <T> T inTurn(
      boolean consented, Progress progress, Supplier<Result<T>> pass, Consumer<Failure> onFailure) {
    progress.report(-1, "Waiting for another pass through " + queue);
    awaitTurn();
    try {
      fleet.queue(queue).ifPresent(summary -> prepare(summary, consented));
      progress.report(-1, "Reading the parked messages of " + queue);
      shelf.begin(progress, Instant.now());
      Result<T> result = pass.get();
      shelf.end(result.left(), Instant.now());
      return result.value();
    } catch (RuntimeException | Error thrown) {
      Failure failure = Failure.of(thrown);
      onFailure.accept(failure);
      throw failure;
    } finally {
      turn.unlock();
    }
  }

  /** What the page knew may be old, and another instance may have drawn it. */
  private void prepare(Fleet.Summary summary, boolean consented) {
    ParkedQueues.refuseIfHarmful(summary);
    if (!consented && ParkedQueues.isInDoubt(summary)) {
      throw new Failure(
          503,
          "The parked messages of " + queue + " were not read",
          "The console cannot check for a delivery limit: " + summary.browsing().why() + ".");
    }
    countsPacks = summary.parked().packs();
    Long counted = summary.parked().value();
    if (counted != null) {
      shelf.count(counted, Instant.now());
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
    private final AtomicLong tally;
    private final long expected = shelf.count();
    private final Snapshot.Collector staying =
        new Snapshot.Collector(queue, budget.apply(expected));
    private long read;
    private long taken;

    /** The tally outlives this, because the fleet may call an action twice. */
    Pass(Progress progress, AtomicLong tally) {
      this.tally = tally;
      this.progress = progress;
    }

    boolean read() {
      if (++read % 50 == 0) {
        progress.report(
            countsPacks ? -1 : (double) read / Math.max(read, expected),
            "Read %s%s parked messages of %s%s"
                .formatted(
                    Words.number(read),
                    countsPacks ? "" : " of " + Words.number(Math.max(read, expected)),
                    queue,
                    taken == 0 ? "" : ", and taken " + Words.number(taken)));
      }
      return true;
    }

    Predicate<ParkedMessage> taking(Predicate<ParkedMessage> wanted, long atMost) {
      return message -> {
        if (read() && taken < atMost && wanted.test(message)) {
          taken++;
          tally.incrementAndGet();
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
