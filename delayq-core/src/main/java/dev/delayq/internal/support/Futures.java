package dev.delayq.internal.support;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Waits for futures, and adds callbacks to them whose exceptions are logged, not lost. */
public final class Futures {
  private static final Logger LOG = LoggerFactory.getLogger(Futures.class);

  /** The result means something only if there is no failure. */
  public interface Callback<T> {
    void accept(T result, @Nullable Throwable failure);
  }

  private Futures() {}

  @SuppressWarnings("FutureReturnValueIgnored") // It cannot fail: the step below catches all.
  public static <T> void whenDone(CompletableFuture<T> future, Callback<T> callback) {
    future.whenComplete(
        (result, failure) -> {
          try {
            callback.accept(result, failure);
          } catch (RuntimeException | Error bug) {
            LOG.error("A step of delayq's own failed", bug);
          }
        });
  }

  /** Like {@code thenApply}, but cancelling the result also cancels the source. */
  public static <T, R> CompletableFuture<R> map(CompletableFuture<T> source, Function<T, R> step) {
    CompletableFuture<R> mapped = source.thenApply(step);
    whenDone(mapped, (result, failure) -> source.cancel(false));
    return mapped;
  }

  public static <T> T await(CompletableFuture<T> future, Deadline deadline, String action) {
    try {
      return future.get(deadline.remainingNanos(), NANOSECONDS);
    } catch (ExecutionException failure) {
      // A copy, so that the stack trace is the caller's.
      DelayQueueException cause = Failures.unwrap(failure);
      throw Failures.copy(cause, cause.mayHaveBeenStored());
    } catch (TimeoutException late) {
      throw new DelayQueueException(
          Reason.UNREACHABLE, "Could not " + action + ": the broker did not answer in time", late);
    } catch (InterruptedException interrupted) {
      throw Failures.interrupted(action, interrupted);
    }
  }
}
