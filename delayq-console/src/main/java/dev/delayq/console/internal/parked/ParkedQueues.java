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
                ? Job.start(threads, passes::scan)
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
    return counted == null
        ? queue.parked()
        : Count.of(place(queue.name()).shelf.count(counted, asOf), "");
  }

  /**
   * Returns the latest snapshot, and starts a pass if one is needed. Where that might do harm, it
   * takes a consent that is later than the last pass.
   */
  public Answer<Snapshot> look(Summary queue, Demand demand, Optional<Instant> consent) {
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
            ? place.scanIfNeeded(consent.orElse(Instant.EPOCH), false)
            : place.scanIfNeeded(demand.newerThan(), true);
    scan = scan.filter(job -> !job.await(demand.left()));
    Optional<Snapshot> snapshot = place.shelf.snapshot();
    return new Answer<>(
        snapshot,
        place.shelf.failure(),
        snapshot.map(Snapshot::began).orElse(now),
        scan.map(Job::progress).or(place.shelf::passing));
  }

  /** Returns a message that is in a snapshot, with no I/O. */
  public Optional<Answer<Optional<Whole>>> remembered(String queue, String id, Instant parkedAt) {
    Optional<Snapshot> snapshot = place(queue).shelf.snapshot();
    return snapshot
        .flatMap(each -> each.find(id, parkedAt))
        .map(whole -> Answer.of(Optional.of(whole), snapshot.orElseThrow().began()));
  }

  /** Passes through the queue as far as the first message with this id, key and time. */
  public Answer<Optional<Whole>> find(
      Summary queue, String id, String key, Optional<Instant> parkedAt, Demand demand) {
    refuseIfHarmful(queue);
    Passes passes = passes(queue.name());
    return found.ask(
        List.of(queue.name(), id, key, parkedAt),
        demand,
        threads,
        progress ->
            passes.find(
                message ->
                    (id.isEmpty() || message.id().equals(id))
                        && (key.isEmpty() || message.key().equals(Optional.of(key)))
                        && parkedAt.map(message.parkedAt()::equals).orElse(true),
                progress));
  }

  public Passes passes(String queue) {
    return place(queue).passes;
  }

  /** For when something was changed. */
  public void forgetFound() {
    found.forget();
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
