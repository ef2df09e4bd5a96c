package dev.delayq.spring.internal.template;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.delayedExecutor;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.delayq.DelayQueueException;
import dev.delayq.PreparedCalls;
import dev.delayq.PreparedCalls.Turn;
import dev.delayq.spring.DelayTemplate;
import dev.delayq.spring.internal.transaction.DeferredCall;
import dev.delayq.spring.internal.transaction.Outcome;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stores the new message before the commit, and ends the key's old one after it. So whatever fails
 * in between leaves a message too many, and never one too few.
 */
final class TwoStepCall implements DeferredCall {
  private static final Logger LOG = LoggerFactory.getLogger(DelayTemplate.class);

  /** The queue's publish timeout applies, being the shorter. */
  private static final Duration ANY_TIME = Duration.ofDays(1);

  private final String queue;
  private final PreparedCalls calls;
  private final Optional<String> key;
  private final byte[] call;
  private final @Nullable Duration delay;
  private final long madeAt = System.nanoTime();
  private volatile @Nullable Turn turn;

  private TwoStepCall(
      String queue,
      PreparedCalls calls,
      Optional<String> key,
      byte[] call,
      @Nullable Duration delay) {
    this.queue = queue;
    this.calls = calls;
    this.key = key;
    this.call = call;
    this.delay = delay;
  }

  static TwoStepCall schedule(String queue, PreparedCalls calls, PreparedCalls.Schedule call) {
    return new TwoStepCall(queue, calls, call.key(), call.toBytes(), call.delay());
  }

  static TwoStepCall cancel(String queue, PreparedCalls calls, String key) {
    byte[] call = calls.cancel(key);
    return new TwoStepCall(queue, calls, Optional.of(key), call, null);
  }

  @Override
  public String queue() {
    return queue;
  }

  @Override
  public Optional<String> key() {
    return key;
  }

  @Override
  public int bytes() {
    return call.length;
  }

  @Override
  public CompletableFuture<?> beforeCommit() {
    return calls
        .begin(call, ANY_TIME)
        .thenCompose(
            begun -> {
              turn = begun;
              return delay == null
                  ? completedFuture(null)
                  : begun.store(delay.minusNanos(System.nanoTime() - madeAt));
            });
  }

  @Override
  public CompletableFuture<?> after(Outcome outcome) {
    Turn begun = turn;
    if (begun == null || (outcome == Outcome.UNKNOWN && delay != null)) {
      return completedFuture(null);
    }
    CompletableFuture<Void> done = new CompletableFuture<>();
    insist(outcome == Outcome.COMMITTED ? begun::commit : begun::abandon, done, true);
    return done;
  }

  /**
   * Few calls can be at this step, since no commit gets past the first while the broker is down.
   */
  private void insist(
      Supplier<CompletableFuture<Void>> step, CompletableFuture<Void> done, boolean isFirst) {
    var unused =
        completedFuture(step)
            .thenCompose(Supplier::get)
            .whenComplete(
                (none, thrown) -> {
                  Throwable failure =
                      thrown instanceof CompletionException ? thrown.getCause() : thrown;
                  if (failure instanceof DelayQueueException broker
                      && broker.reason() != DelayQueueException.Reason.CLOSED) {
                    if (isFirst) {
                      LOG.warn(
                          "A call is tried until the broker takes it: {}", broker.getMessage());
                    }
                    delayedExecutor(1, SECONDS).execute(() -> insist(step, done, false));
                    return;
                  } else if (failure != null) {
                    LOG.error("A message on {} was not ended, and will run", queue, failure);
                  }
                  done.complete(null);
                });
  }
}
