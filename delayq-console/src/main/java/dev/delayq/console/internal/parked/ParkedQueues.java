package dev.delayq.console.internal.parked;

import static java.util.Objects.requireNonNullElse;

import dev.delayq.console.internal.work.Answer;
import dev.delayq.console.internal.work.Answers;
import dev.delayq.console.internal.work.Answers.Demand;
import dev.delayq.console.internal.work.Failure;
import dev.delayq.console.internal.work.Job;
import dev.delayq.console.internal.work.Pool;
import dev.delayq.inspect.Fleet;
import dev.delayq.inspect.Fleet.Count;
import dev.delayq.inspect.Fleet.Summary;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The parked messages of a fleet, for pages that cannot wait for a pass. Thread-safe. */
public final class ParkedQueues implements AutoCloseable {
  /** For all snapshots, each by its share of the messages. */
  private static final long BUDGET = 48L * 1024 * 1024;

  private static final long SMALLEST_BUDGET = 1024 * 1024;
  private static final Duration FOUND_IS_KEPT = Duration.ofMinutes(10);

  private final class Place {
    final Shelf shelf = new Shelf();
    final Passes passes;
    private @Nullable Job<Snapshot> scan;

    Place(String queue) {
      passes = new Passes(fleet, queue, shelf, ParkedQueues.this::budgetFor);
    }

    synchronized Optional<Job<Snapshot>> scanIfNeeded(Instant askedAt, boolean unasked) {
      if (scan == null || scan.isOver()) {
        scan =
            shelf.needsPass(askedAt, unasked, Instant.now())
                ? Job.start(threads, progress -> passes.scan(!unasked, progress))
                : null;
      }
      return Optional.ofNullable(scan);
    }
  }

  private final Fleet fleet;
  private final Pool threads = new Pool("parked", 3);
  private final Map<String, Place> places = new ConcurrentHashMap<>();

  /** Few, because each may have 16 MiB. */
  private final Answers found = new Answers(4, FOUND_IS_KEPT, FOUND_IS_KEPT);

  public ParkedQueues(Fleet fleet) {
    this.fleet = fleet;
  }

  /** Tells whether the fleet cannot say if a look brings messages closer to being dropped. */
  public static boolean isInDoubt(Summary queue) {
    return queue.browsing().safe() == null;
  }

  static void refuseIfHarmful(Summary queue) {
    harm(queue)
        .ifPresent(
            harm -> {
              throw harm;
            });
  }

  private static Optional<Failure> harm(Summary queue) {
    return requireNonNullElse(queue.browsing().safe(), true)
        ? Optional.empty()
        : Optional.of(
            new Failure(
                409,
                "The parked messages of " + queue.name() + " are left alone",
                "Reading them could drop them: "
                    + queue.browsing().why()
                    + ". Keep the parked queue out of that policy."));
  }

  /** Returns how many are parked, with those that a pass of this console holds. */
  public Count count(Summary queue, Instant asOf) {
    Long counted = queue.parked().value();
    if (counted == null) {
      return queue.parked();
    }
    Shelf shelf = place(queue.name()).shelf;
    long count = shelf.count(counted, asOf);
    return queue.parked().packs()
        ? shelf
            .messagesIn(count, asOf)
            .map(seen -> Count.of(seen, ""))
            .orElse(new Count(count, "", true))
        : Count.of(count, "");
  }

  /** Starts a pass that might do harm, unless one has begun since the consent was asked for. */
  public void read(String queue, Instant askedAt) {
    var unused = place(queue).scanIfNeeded(askedAt, false);
  }

  /** Like {@link #read(String, Instant)}, for one message. Throws if the console is too busy. */
  public void read(Sought sought, Instant askedAt) {
    Demand demand = new Demand(askedAt, System.nanoTime());
    Optional<Failure> failure = ask(sought, true, demand).failure();
    // The failure of a pass is kept for the next page, but a refusal is not.
    if (failure.isPresent() && found.peek(List.of(sought), demand).isEmpty()) {
      throw failure.get();
    }
  }

  /** Returns the latest snapshot, and starts a pass if one is needed and does no harm. */
  public Answer<Snapshot> look(Summary queue, Demand demand) {
    Place place = place(queue.name());
    Instant now = Instant.now();
    if (Objects.equals(queue.parked().value(), 0L)
        && place.shelf.count() == 0
        && place.shelf.passing().isEmpty()) {
      place.shelf.clear();
      return Answer.of(Snapshot.empty(now), now);
    } else if (harm(queue).isPresent()) {
      return new Answer<>(Optional.empty(), harm(queue), now, Optional.empty());
    }
    Optional<Job<Snapshot>> scan =
        isInDoubt(queue)
            ? place.scanIfNeeded(Instant.EPOCH, false)
            : place.scanIfNeeded(demand.newerThan(), true);
    scan = scan.filter(job -> !job.await(demand.left()));
    Optional<Snapshot> snapshot = place.shelf.snapshot();
    return new Answer<>(
        snapshot,
        place.shelf.failure(),
        snapshot.map(Snapshot::began).orElse(now),
        scan.map(Job::progress).or(place.shelf::passing));
  }

  /**
   * Returns a message from the snapshot, or else passes through the queue as far as it. Empty if
   * that might do harm, and nobody has had it {@linkplain #read(Sought, Instant) read}.
   */
  public Optional<Answer<Optional<Whole>>> find(Summary queue, Sought sought, Demand demand) {
    Optional<Snapshot> snapshot = place(queue.name()).shelf.snapshot();
    Optional<Whole> kept =
        snapshot.flatMap(each -> sought.parkedAt().flatMap(at -> each.find(sought.id(), at)));
    if (kept.isPresent()) {
      return Optional.of(Answer.of(kept, snapshot.orElseThrow().began()));
    }
    refuseIfHarmful(queue);
    return isInDoubt(queue)
        ? found.peek(List.of(sought), demand)
        : Optional.of(ask(sought, false, demand));
  }

  private Answer<Optional<Whole>> ask(Sought sought, boolean consented, Demand demand) {
    Passes passes = passes(sought.queue());
    return found.ask(
        List.of(sought),
        demand,
        threads,
        progress -> passes.find(sought::matches, sought::prefers, consented, progress));
  }

  public Passes passes(String queue) {
    return place(queue).passes;
  }

  /** For when something was changed. A pass that is under way did not overlap that. */
  public void forgetFound() {
    found.forgetFinished();
  }

  /** Lets go of what it knows of other queues. */
  public void retain(Set<String> queues) {
    places
        .entrySet()
        .removeIf(
            each -> !queues.contains(each.getKey()) && each.getValue().shelf.passing().isEmpty());
  }

  @Override
  public void close() {
    threads.close();
  }

  private Place place(String queue) {
    return places.computeIfAbsent(queue, Place::new);
  }

  private long budgetFor(long messages) {
    long all = places.values().stream().mapToLong(place -> place.shelf.count()).sum();
    return Math.max(SMALLEST_BUDGET, BUDGET * messages / Math.max(1, Math.max(messages, all)));
  }
}
