package dev.delayq.spring.internal.transaction;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import org.springframework.util.Assert;

/** The deferred calls of one transaction. */
final class DeferredCalls {
  private static final int MAX_MEBIBYTES = 128;
  private static final int OVERHEAD_BYTES = 200;
  private static final int AT_ONCE = 400;

  /** The transaction is over by then, and the calls carry on by themselves. */
  private static final Duration LONGEST_WAIT_AT_THE_END = Duration.ofSeconds(5);

  private final List<DeferredCall> waiting = new ArrayList<>();
  private final List<DeferredCall> begun = new ArrayList<>();
  private final IdentityHashMap<Object, Integer> savepoints = new IdentityHashMap<>();
  private long bytes;

  void add(DeferredCall call) {
    Assert.state(
        bytes + weight(call) <= (long) MAX_MEBIBYTES << 20,
        () ->
            "this transaction's calls would take over %d MiB of memory until it commits; use smaller transactions, or set delayq.outbox.enabled=true"
                .formatted(MAX_MEBIBYTES));
    bytes += weight(call);
    waiting.add(call);
  }

  boolean isEmpty() {
    return waiting.isEmpty();
  }

  void savepoint(Object savepoint) {
    if (!waiting.isEmpty()) {
      savepoints.put(savepoint, waiting.size());
    }
  }

  void rollBackTo(Object savepoint) {
    int kept = Math.min(savepoints.getOrDefault(savepoint, 0), waiting.size());
    List<DeferredCall> undone = waiting.subList(kept, waiting.size());
    bytes -= undone.stream().mapToLong(DeferredCalls::weight).sum();
    undone.clear();
  }

  /** Takes the first step of each call that waits, and throws if one fails. */
  void begin() {
    List<DeferredCall> calls = lastForEachKey();
    waiting.clear();
    for (int from = 0; from < calls.size(); from += AT_ONCE) {
      try {
        start(
                calls,
                from,
                call -> {
                  begun.add(call);
                  return call.beforeCommit();
                })
            .join();
      } catch (CompletionException failure) {
        throw failure.getCause() instanceof RuntimeException cause ? cause : failure;
      }
    }
  }

  /** Takes the last step of each call that has begun, and forgets the others. */
  void end(Outcome outcome) {
    List<DeferredCall> calls = List.copyOf(begun);
    begun.clear();
    waiting.clear();
    long end = System.nanoTime() + LONGEST_WAIT_AT_THE_END.toNanos();
    for (int from = 0; from < calls.size(); from += AT_ONCE) {
      start(calls, from, call -> call.after(outcome))
          .completeOnTimeout(null, end - System.nanoTime(), NANOSECONDS)
          .join();
    }
  }

  /** A call ends all earlier ones on its key, so what is left can go in any order. */
  private List<DeferredCall> lastForEachKey() {
    Map<Object, DeferredCall> last = new LinkedHashMap<>();
    for (DeferredCall call : waiting) {
      last.put(call.key().isPresent() ? List.of(call.queue(), call.key()) : new Object(), call);
    }
    return List.copyOf(last.values());
  }

  private static CompletableFuture<Void> start(
      List<DeferredCall> calls, int from, Function<DeferredCall, CompletableFuture<?>> step) {
    return CompletableFuture.allOf(
        calls.subList(from, Math.min(from + AT_ONCE, calls.size())).stream()
            .map(step)
            .toArray(CompletableFuture<?>[]::new));
  }

  private static long weight(DeferredCall call) {
    return (long) call.bytes() + OVERHEAD_BYTES;
  }
}
