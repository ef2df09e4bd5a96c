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

  private final class Slot<T> {
    @Nullable Job<T> last;
    @Nullable Job<T> next;

    synchronized Optional<Job<T>> refresh(
        Demand demand, Executor executor, Function<Progress, T> work) {
      advance();
      if (next == null && (last == null || isStale(last, demand))) {
        next = Job.start(executor, work);
      }
      return Optional.ofNullable(next);
    }

    synchronized Answer<T> answer() {
      advance();
      Optional<Job<T>> known = Optional.ofNullable(last);
      return new Answer<>(
          known.flatMap(Job::value),
          known.flatMap(Job::failure),
          known.map(Job::began).orElseGet(Instant::now),
          Optional.ofNullable(next).map(Job::progress));
    }

    private void advance() {
      if (next != null && next.isOver()) {
        last = next;
        next = null;
      }
    }
  }

  private final int capacity;
  private final Duration shortest;
  private final Duration longest;
  private final Map<List<?>, Slot<?>> slots = new LinkedHashMap<>(16, 0.75f, true);

  /** It keeps the answers to the {@code capacity} questions that were asked last. */
  public Answers(int capacity, Duration shortest, Duration longest) {
    this.capacity = capacity;
    this.shortest = shortest;
    this.longest = longest;
  }

  /** Equal questions must have answers of the same type. */
  public <T> Answer<T> ask(
      List<?> question, Demand demand, Executor executor, Function<Progress, T> work) {
    Slot<T> slot = slot(question);
    slot.refresh(demand, executor, work).ifPresent(job -> job.await(demand.left()));
    return slot.answer();
  }

  /** For when something was changed. What is being worked out now may be from before it. */
  public synchronized void forget() {
    slots.clear();
  }

  @SuppressWarnings("unchecked") // See ask.
  private synchronized <T> Slot<T> slot(List<?> question) {
    Slot<T> slot = (Slot<T>) slots.computeIfAbsent(question, any -> new Slot<T>());
    if (slots.size() > capacity) {
      slots.remove(slots.keySet().iterator().next());
    }
    return slot;
  }

  private boolean isStale(Job<?> job, Demand demand) {
    Duration tenfold = Duration.between(job.began(), job.ended()).multipliedBy(10);
    Duration goodFor =
        job.failure().isPresent()
            ? RETRY_AFTER
            : Collections.min(List.of(longest, Collections.max(List.of(shortest, tenfold))));
    return job.asked().isBefore(demand.newerThan())
        || job.ended().plus(goodFor).isBefore(Instant.now());
  }
}
