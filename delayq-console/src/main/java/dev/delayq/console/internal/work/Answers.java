package dev.delayq.console.internal.work;

import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Answers that all viewers share. One question is worked on once at a time, and its answer is good
 * for ten times as long as it took, within two bounds. So looking keeps the broker little busy.
 * Thread-safe.
 */
public final class Answers {
  private static final Duration RETRY_AFTER = Duration.ofSeconds(2);

  /** A page that waits for an answer has loaded itself again by then. */
  private static final Duration FETCHED_WITHIN = Duration.ofSeconds(10);

  /**
   * What one request asks of every answer.
   *
   * @param newerThan an answer that was asked for before this will not do
   * @param deadline until when it waits, by {@link System#nanoTime}
   */
  public record Demand(Instant newerThan, long deadline) {
    public Duration left() {
      return Duration.ofNanos(Math.max(0, deadline - System.nanoTime()));
    }
  }

  /** Guarded by the lock of its {@code Answers}. */
  private static final class Slot<T> {
    @Nullable Job<T> last;
    @Nullable Job<T> next;

    void advance() {
      if (next != null && next.isOver()) {
        last = next;
        next = null;
      }
    }

    boolean isRunning() {
      return next != null && !next.isOver();
    }

    boolean isAwaited() {
      return next != null
          && (!next.isOver() || next.ended().plus(FETCHED_WITHIN).isAfter(Instant.now()));
    }
  }

  private final int capacity;
  private final Duration shortest;
  private final Duration longest;
  private final Map<List<?>, Slot<?>> slots = new LinkedHashMap<>(16, 0.75f, true);
  private Instant changed = Instant.EPOCH;

  /**
   * It keeps the answers to the {@code capacity} questions that were asked last, and refuses a new
   * question while that many are being worked on.
   */
  public Answers(int capacity, Duration shortest, Duration longest) {
    this.capacity = capacity;
    this.shortest = shortest;
    this.longest = longest;
  }

  /** Equal questions must have answers of the same type. */
  public <T> Answer<T> ask(
      List<?> question, Demand demand, Executor executor, Function<Progress, T> work) {
    Slot<T> slot;
    synchronized (this) {
      slot = slot(question);
      if (slot == null) {
        if (!makeRoom()) {
          return Answer.failed(Failure.busy());
        }
        slot = new Slot<>();
        slots.put(question, slot);
      }
      if (slot.next == null && (slot.last == null || isStale(slot.last, demand))) {
        slot.next = Job.start(executor, work);
      }
    }
    return await(slot, demand);
  }

  /** Like {@link #ask}, but starts no work. Empty if it has no answer, or one that is stale. */
  public <T> Optional<Answer<T>> peek(List<?> question, Demand demand) {
    Slot<T> slot;
    synchronized (this) {
      slot = slot(question);
      if (slot == null
          || (slot.next == null
              && slot.last != null
              && slot.last.failure().isEmpty()
              && isStale(slot.last, demand))) {
        return Optional.empty();
      }
    }
    return Optional.of(await(slot, demand));
  }

  /** Has what was asked until now worked out again, and shown in the meantime. */
  public synchronized void markStale() {
    changed = Instant.now();
  }

  /** Shows nothing again that was asked until now. For work that is cheap to repeat. */
  public synchronized void forget() {
    slots.clear();
  }

  /** Like {@link #forget}, but what is being worked on goes on, and is shown. */
  public synchronized void forgetFinished() {
    slots.values().removeIf(slot -> !slot.isRunning());
  }

  @SuppressWarnings("unchecked") // See ask.
  private <T> @Nullable Slot<T> slot(List<?> question) {
    Slot<T> slot = (Slot<T>) slots.get(question);
    if (slot != null) {
      slot.advance();
    }
    return slot;
  }

  private boolean makeRoom() {
    if (slots.size() >= capacity) {
      slots.values().stream()
          .filter(slot -> !slot.isAwaited())
          .findFirst()
          .ifPresent(slots.values()::remove);
    }
    return slots.size() < capacity;
  }

  private <T> Answer<T> await(Slot<T> slot, Demand demand) {
    Optional<Job<T>> next;
    synchronized (this) {
      next = Optional.ofNullable(slot.next);
    }
    next.ifPresent(job -> job.await(demand.left()));
    synchronized (this) {
      slot.advance();
      Optional<Job<T>> known = Optional.ofNullable(slot.last);
      return new Answer<>(
          known.flatMap(Job::value),
          known.flatMap(Job::failure),
          known.map(Job::began).orElseGet(Instant::now),
          Optional.ofNullable(slot.next).map(Job::progress));
    }
  }

  private boolean isStale(Job<?> job, Demand demand) {
    Duration tenfold = Duration.between(job.began(), job.ended()).multipliedBy(10);
    Duration goodFor =
        job.failure().isPresent()
            ? RETRY_AFTER
            : Collections.min(List.of(longest, Collections.max(List.of(shortest, tenfold))));
    return job.asked().isBefore(demand.newerThan())
        || !job.asked().isAfter(changed)
        || job.ended().plus(goodFor).isBefore(Instant.now());
  }
}
