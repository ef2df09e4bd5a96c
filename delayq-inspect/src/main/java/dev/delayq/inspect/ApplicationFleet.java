package dev.delayq.inspect;

import static java.util.stream.Collectors.toMap;

import dev.delayq.DelayQueue;
import dev.delayq.DelayQueue.Backlog;
import dev.delayq.DelayQueueException;
import dev.delayq.inspect.broker.Census;
import dev.delayq.inspect.broker.Listing;
import dev.delayq.inspect.broker.OptionalApi;
import dev.delayq.inspect.broker.PauseState;
import dev.delayq.inspect.doctor.DoctorReport;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * An application's own delay queues, through the clients that it has open. Without the management
 * API it shows what those clients know anyway.
 */
final class ApplicationFleet implements Fleet {
  private static final Duration AGE_OF_COUNTS = Duration.ofSeconds(1);
  private static final Duration AGE_OF_LAYOUTS = Duration.ofSeconds(10);

  /** After that, what the statistics or the client last saw of a pause will do. */
  private static final Duration TIME_TO_READ_PAUSES = Duration.ofMillis(300);

  private static final String NOT_LISTED = "the management API does not list this delay queue";

  private final Supplier<? extends Map<String, DelayQueue>> queues;
  private final OptionalApi api;
  private final Changes changes = new Changes();
  private final Recent<Optional<Census>> census = new Recent<>(this::readCensus);
  private final Recent<List<Summary>> summaries = new Recent<>(this::summarize);

  ApplicationFleet(Supplier<? extends Map<String, DelayQueue>> queues, OptionalApi api) {
    this.queues = queues;
    this.api = api;
  }

  @Override
  public List<Summary> queues() {
    return summaries.get(AGE_OF_COUNTS);
  }

  @Override
  public DoctorReport doctor(String name) {
    var unused = connected(name);
    Census found = census.get(AGE_OF_LAYOUTS).orElse(null);
    if (found == null || !found.inventory().names().contains(name)) {
      String why = found == null ? whyNoApi() : NOT_LISTED;
      return KnownQueue.unchecked(name, "anything: " + why);
    }
    return KnownQueue.of(name, found.inventory()).examine(api.require(same -> same), this);
  }

  @Override
  public <T extends @Nullable Object> T look(String name, Function<DelayQueue, T> question) {
    return question.apply(connected(name));
  }

  @Override
  public <T extends @Nullable Object> T act(String name, Function<DelayQueue, T> action) {
    DelayQueue queue = connected(name);
    try {
      return action.apply(queue);
    } finally {
      changes.add(name);
      census.forget();
      summaries.forget();
    }
  }

  @Override
  public void close() {}

  private DelayQueue connected(String name) {
    DelayQueue queue = queues.get().get(name);
    if (queue == null) {
      throw KnownQueue.notFound(name);
    }
    return Outages.requireNone(queue);
  }

  private Optional<Census> readCensus() {
    return api.ask(Census::read);
  }

  private String whyNoApi() {
    String why = api.whyNot();
    return why.isEmpty() ? Summaries.NEEDS_API : why;
  }

  private List<Summary> summarize() {
    Map<String, DelayQueue> own = new TreeMap<>(queues.get());
    if (own.values().stream().allMatch(queue -> Outages.of(queue.health()).isPresent())) {
      own.values().forEach(queue -> Outages.requireNone(queue.health()));
    }
    Census found = census.get(AGE_OF_COUNTS).orElse(null);
    Map<String, Listing.Row> rows =
        found == null
            ? Map.of()
            : Listing.of(found).rows().stream().collect(toMap(Listing.Row::name, row -> row));
    String whyNoRow = found == null ? whyNoApi() : NOT_LISTED;
    List<Summary> all = new ArrayList<>();
    long start = System.nanoTime();
    own.forEach(
        (name, queue) -> {
          Listing.Row row = rows.get(name);
          boolean hasHistory = keepsHistory(queue);
          Summary summary =
              found == null || row == null
                  ? ofClient(name, queue, hasHistory, whyNoRow)
                  : new Summaries(found).of(row, hasHistory, changes.include(name));
          // The broker logs each look for a marker that is missing.
          boolean mayHaveMarker =
              found == null || row == null || found.inventory().hasPauseMarker(name);
          boolean inTime = System.nanoTime() - start < TIME_TO_READ_PAUSES.toNanos();
          all.add(
              mayHaveMarker && (inTime || changes.include(name))
                  ? withPauseRead(summary, queue)
                  : summary);
        });
    return List.copyOf(all);
  }

  /** Not by {@code stats()}, which declares a queue and fills the broker's log. */
  private static Summary ofClient(String name, DelayQueue queue, boolean hasHistory, String why) {
    Optional<Backlog> seen = queue.backlog();
    String unseen = "its client has not been able to count it";
    List<String> paused = queue.health().paused();
    return new Summary(
        name,
        Count.of(null, why),
        Count.of(seen.map(Backlog::ready).orElse(null), unseen),
        Count.of(seen.map(Backlog::parked).orElse(null), unseen),
        Count.of(seen.map(backlog -> (long) backlog.consumers()).orElse(null), unseen),
        Count.of(null, why),
        new Pauses(
            paused.contains(name) ? Boolean.TRUE : null, PauseState.jobsOf(name, paused), why),
        List.of(),
        List.of(),
        null,
        hasHistory,
        new Browsing(null, why));
  }

  private static Summary withPauseRead(Summary summary, DelayQueue queue) {
    try {
      return summary.withPaused(Outages.requireNone(queue).admin().isPaused());
    } catch (DelayQueueException | IllegalStateException unreachableOrClosed) {
      return summary;
    }
  }

  private static boolean keepsHistory(DelayQueue queue) {
    try {
      return queue.admin().keepsHistory();
    } catch (IllegalStateException closed) {
      return false;
    }
  }
}
