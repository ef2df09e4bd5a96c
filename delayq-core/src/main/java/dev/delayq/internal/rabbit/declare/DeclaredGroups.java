package dev.delayq.internal.rabbit.declare;

import static java.util.Objects.requireNonNullElse;

import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.internal.layout.Declaration;
import dev.delayq.internal.layout.Declaration.Role;
import dev.delayq.internal.layout.DeclarationGroup;
import dev.delayq.internal.rabbit.AmqpErrors;
import dev.delayq.internal.support.Backoff;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Failures;
import dev.delayq.internal.support.Futures;
import dev.delayq.internal.support.Ticker;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Knows which groups are declared, and declares others: create, flush if a queue is new, bind. Each
 * group is a task of its own, so one that hangs holds up only the requests that need it.
 * Thread-safe.
 */
final class DeclaredGroups {
  private static final Logger LOG = LoggerFactory.getLogger(DeclaredGroups.class);
  private static final Duration SLOW = Duration.ofSeconds(5);
  private static final Duration FAULT_LASTS = Duration.ofMinutes(1);
  private static final CompletableFuture<Void> DONE = CompletableFuture.completedFuture(null);

  private record Attempt(CompletableFuture<Void> done, Deadline slowFrom) {}

  /** Each request that goes unanswered costs a channel, and in the end the connection. */
  private static final Backoff AFTER_SILENCE =
      new Backoff(Duration.ofSeconds(2), Duration.ofMinutes(5));

  private record Fault(DelayQueueException failure, Deadline askAgainAt, Deadline ends) {}

  private final Declarer declarer;
  private final Executor workers;
  private final Executor flusher;
  private final String name;
  private final Ticker ticker;
  private final Set<DeclarationGroup> declared = ConcurrentHashMap.newKeySet();

  /** Each group that was ever declared, with the one that it needs first. */
  private final Map<DeclarationGroup, DeclarationGroup> inUse = new LinkedHashMap<>();

  private final Map<DeclarationGroup, Attempt> attempts = new HashMap<>();
  private final Map<DeclarationGroup, Fault> faults = new HashMap<>();

  /** How many requests in a row the broker has left unanswered. */
  private final Map<DeclarationGroup, Integer> silences = new HashMap<>();

  private @Nullable CompletableFuture<Void> nextFlush;

  /** The flusher has one thread, so that queues created during a flush share the next. */
  DeclaredGroups(
      Declarer declarer, Executor workers, Executor flusher, String name, Ticker ticker) {
    this.declarer = declarer;
    this.workers = workers;
    this.flusher = flusher;
    this.name = name;
    this.ticker = ticker;
  }

  boolean contains(DeclarationGroup group) {
    return declared.contains(group);
  }

  /**
   * Declares the first group, which the bindings of the others need, and then the others. With
   * {@code redeclare}, also those that count as declared.
   */
  CompletableFuture<Void> declare(List<DeclarationGroup> groups, boolean redeclare) {
    DeclarationGroup first = groups.get(0);
    return declare(first, first, redeclare)
        .thenCompose(
            done ->
                CompletableFuture.allOf(
                    groups.stream()
                        .skip(1)
                        .map(group -> declare(group, first, redeclare))
                        .toArray(CompletableFuture<?>[]::new)));
  }

  /** After a deletion, since the deleted bindings may belong to any group. */
  void redeclareAll() {
    Map<DeclarationGroup, DeclarationGroup> all;
    synchronized (this) {
      all = new LinkedHashMap<>(inUse);
    }
    // A failure is kept as a fault.
    all.forEach(
        (group, first) ->
            Futures.whenDone(
                declare(Stream.of(first, group).distinct().toList(), true), (done, failure) -> {}));
  }

  synchronized List<DeclarationGroup> inUse() {
    return List.copyOf(inUse.keySet());
  }

  synchronized List<DeclarationGroup> faulty() {
    return inUse.keySet().stream()
        .filter(group -> !declared.contains(group) || silences.containsKey(group))
        .toList();
  }

  synchronized void forgetAll() {
    Stream.of(declared, inUse.keySet(), faults.keySet(), silences.keySet()).forEach(Set::clear);
  }

  /** One request that timed out as the connection went down says nothing about the queue. */
  synchronized void connectionChanged() {
    faults
        .entrySet()
        .removeIf(
            each ->
                Failures.isTransient(each.getValue().failure())
                    && silences.getOrDefault(each.getKey(), 0) < 2);
  }

  synchronized boolean mayAskAbout(DeclarationGroup group) {
    Fault fault = faults.get(group);
    return fault == null || fault.askAgainAt().hasPassed();
  }

  synchronized void answered(DeclarationGroup group) {
    silences.remove(group);
    faults.remove(group);
  }

  synchronized List<String> problems() {
    faults.values().removeIf(fault -> fault.ends().hasPassed());
    Stream<String> slow =
        attempts.entrySet().stream()
            .filter(
                each ->
                    each.getValue().slowFrom().hasPassed() && !faults.containsKey(each.getKey()))
            .map(each -> "the broker has not answered the declare of " + describe(each.getKey()));
    return Stream.concat(
            faults.values().stream().map(fault -> String.valueOf(fault.failure().getMessage())),
            slow)
        .distinct()
        .toList();
  }

  /** Takes note of what a declare or a check threw, and returns it in delayq's terms. */
  synchronized DelayQueueException failed(
      DeclarationGroup group, Throwable thrown, boolean wasSlow) {
    Throwable cause =
        thrown instanceof CompletionException
            ? requireNonNullElse(thrown.getCause(), thrown)
            : thrown;
    DelayQueueException failure = AmqpErrors.translate("declare " + describe(group), cause);
    boolean lasting = !Failures.isTransient(failure) && failure.reason() != Reason.CLOSED;
    if (lasting) {
      // The next publish that needs the group declares it, and so gets the error.
      declared.remove(group);
    }
    if (lasting
        && group.all(Declaration.Queue.class).anyMatch(queue -> queue.role() == Role.CONSUMED)) {
      // Its owner may rightly have deleted it. A consumer that still runs reports that itself.
      inUse.remove(group);
    } else if (Failures.find(failure, TimeoutException.class).isPresent()) {
      note(group, failure, AFTER_SILENCE.after(silences.merge(group, 1, Integer::sum)));
    } else if ((lasting || (wasSlow && !silences.containsKey(group)))
        && note(group, failure, Duration.ZERO)
        && lasting
        && inUse.containsKey(group)) {
      LOG.warn("{} cannot deliver all its messages: {}", name, failure.getMessage());
    }
    return failure;
  }

  /** Tells whether the group had no fault before. */
  private boolean note(DeclarationGroup group, DelayQueueException failure, Duration pause) {
    Deadline ends = Deadline.after(pause.plus(FAULT_LASTS), ticker);
    return faults.put(group, new Fault(failure, Deadline.after(pause, ticker), ends)) == null;
  }

  private CompletableFuture<Void> declare(
      DeclarationGroup group, DeclarationGroup first, boolean redeclare) {
    Attempt attempt = new Attempt(new CompletableFuture<>(), Deadline.after(SLOW, ticker));
    synchronized (this) {
      if (!redeclare && declared.contains(group)) {
        return DONE;
      }
      Fault fault = faults.get(group);
      if (fault != null && !fault.askAgainAt().hasPassed()) {
        return CompletableFuture.failedFuture(fault.failure());
      }
      Attempt running = attempts.putIfAbsent(group, attempt);
      if (running != null) {
        return running.done();
      }
    }
    Futures.whenDone(
        CompletableFuture.supplyAsync(() -> create(group), workers)
            .thenCompose(
                isNew ->
                    (isNew ? flush().thenRun(() -> declarer.flushed(group)) : DONE)
                        .thenRunAsync(() -> declarer.bind(group, isNew || redeclare), workers)),
        (done, thrown) -> end(group, first, attempt, thrown));
    return attempt.done();
  }

  private boolean create(DeclarationGroup group) {
    if (declared.contains(group) && !declarer.exists(group)) {
      // Publishes must wait until the new queue is on disk.
      declared.remove(group);
    }
    return declarer.create(group);
  }

  /** Returns a flush that has not begun, and so comes after the caller's create. */
  private CompletableFuture<Void> flush() {
    CompletableFuture<Void> flush = new CompletableFuture<>();
    synchronized (this) {
      if (nextFlush != null) {
        return nextFlush;
      }
      nextFlush = flush;
    }
    return flush.completeAsync(this::runFlush, flusher);
  }

  @SuppressWarnings("NullAway") // A future of Void holds null.
  private Void runFlush() {
    synchronized (this) {
      nextFlush = null;
    }
    declarer.flush();
    return null;
  }

  @SuppressWarnings("NullAway") // A future of Void holds null.
  private void end(
      DeclarationGroup group, DeclarationGroup first, Attempt attempt, @Nullable Throwable thrown) {
    DelayQueueException failure = null;
    synchronized (this) {
      attempts.remove(group);
      if (thrown == null) {
        declared.add(group);
        inUse.putIfAbsent(group, first);
        answered(group);
      } else {
        failure = failed(group, thrown, attempt.slowFrom().hasPassed());
      }
    }
    if (failure == null) {
      attempt.done().complete(null);
    } else {
      attempt.done().completeExceptionally(failure);
    }
  }

  private static String describe(DeclarationGroup group) {
    return group
        .all(Declaration.Resource.class)
        .limit(2)
        .map(Declaration.Resource::describe)
        .collect(Collectors.joining(" and "));
  }
}
