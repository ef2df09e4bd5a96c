package dev.delayq.internal.keys;

import dev.delayq.internal.broker.Timers;
import dev.delayq.internal.support.Futures;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Keeps a thread's messages in order, although one with a key is published only once its open
 * record is stored. A key stream that is out of reach holds the others up for a second at most.
 */
final class CallOrder {
  private static final Duration LONGEST_WAIT = Duration.ofSeconds(1);

  private final Timers timers;

  /** For each thread, its last call that has yet to be handed to the publisher. */
  private final Map<Thread, CompletableFuture<?>> last = new ConcurrentHashMap<>();

  CallOrder(Timers timers) {
    this.timers = timers;
  }

  /** Publishes once the record is stored. Records are stored in the order of their calls. */
  @SuppressWarnings("FutureReturnValueIgnored") // The inner future is composed at the end.
  <T, R> CompletableFuture<R> after(
      CompletableFuture<T> record, Function<T, CompletableFuture<R>> publish) {
    CompletableFuture<CompletableFuture<R>> handedOver = record.thenApply(publish);
    Thread caller = Thread.currentThread();
    last.put(caller, handedOver);
    Futures.whenDone(handedOver, (result, failure) -> last.remove(caller, handedOver));
    return handedOver.thenCompose(Function.identity());
  }

  /** Publishes after this thread's earlier calls. */
  <R> CompletableFuture<R> next(Supplier<CompletableFuture<R>> publish) {
    CompletableFuture<?> earlier = last.get(Thread.currentThread());
    if (earlier == null) {
      return publish.get();
    }
    CompletableFuture<Boolean> turn = earlier.handle((result, failure) -> true);
    timers.schedule(LONGEST_WAIT, () -> turn.complete(false));
    return after(turn, inOrder -> publish.get());
  }
}
