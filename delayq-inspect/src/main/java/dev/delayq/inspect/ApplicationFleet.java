package dev.delayq.inspect;

import static java.util.stream.Collectors.toMap;

import dev.delayq.DelayQueue;
import dev.delayq.DelayQueue.Backlog;
import dev.delayq.DelayQueueException;
import dev.delayq.inspect.broker.Census;
import dev.delayq.inspect.broker.Listing;
import dev.delayq.inspect.broker.ManagementApi;
import dev.delayq.inspect.broker.OpenQueues;
import dev.delayq.inspect.broker.OptionalApi;
import dev.delayq.inspect.broker.PauseState;
import dev.delayq.inspect.doctor.DoctorReport;
import dev.delayq.internal.broker.Pauses;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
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

  /** The broker logs each look for a pause marker that is missing, which reads as not paused. */
  private static final Duration AGE_OF_NO_PAUSE = Duration.ofSeconds(30);

  private static final String ELSEWHERE =
      "it is not on the management API's cluster and virtual host";
  private static final String NOT_LISTED = "the management API does not list this delay queue";

  private final Supplier<? extends Map<String, DelayQueue>> queues;
  private final OptionalApi api;

  private final Changes changes = new Changes();
  private final Map<String, Long> notPausedAt = new ConcurrentHashMap<>();
  private final Recent<Optional<Census>> census = new Recent<>(this::readCensus);
  private final Recent<List<Summary>> summaries = new Recent<>(this::summarize);
  private volatile String clusterOfApi = "";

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
    DelayQueue queue = connected(name);
    Census found = census.get(AGE_OF_LAYOUTS).orElse(null);
    if (found == null || !isIn(found, queue) || !found.inventory().names().contains(name)) {
      return KnownQueue.unchecked(name, "anything: " + whyNoRow(queue, found));
    }
    return KnownQueue.of(name, found).examine(api.withoutLimit(), this);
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
      notPausedAt.remove(name);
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
    Optional<String> cluster = api.ask(ManagementApi::clusterName);
    cluster.ifPresent(name -> clusterOfApi = name);
    return cluster.flatMap(any -> api.ask(Census::read, Census.TIME_TO_READ));
  }

  /** A queue can name a broker of its own, and the API's may have another of its name. */
  private boolean isIn(Census found, DelayQueue queue) {
    return OpenQueues.isIn(queue, clusterOfApi, found.virtualHost());
  }

  private String whyNoRow(DelayQueue queue, @Nullable Census found) {
    if (found != null) {
      return isIn(found, queue) ? NOT_LISTED : ELSEWHERE;
    }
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
    List<Summary> all = new ArrayList<>();
    long start = System.nanoTime();
    notPausedAt.values().removeIf(at -> start - at > AGE_OF_NO_PAUSE.toNanos());
    own.forEach(
        (name, queue) -> {
          Listing.Row row = found != null && isIn(found, queue) ? rows.get(name) : null;
          boolean hasHistory = keepsHistory(queue);
          boolean justChanged = changes.include(name);
          Summary summary =
              found == null || row == null
                  ? ofClient(name, queue, hasHistory, whyNoRow(queue, found))
                  : new Summaries(found).of(row, hasHistory, justChanged);

          boolean mayAsk = justChanged || System.nanoTime() - start < TIME_TO_READ_PAUSES.toNanos();
          if (found != null && row != null) {
            boolean hasMarker = found.inventory().hasPauseMarker(name);
            all.add(mayAsk && hasMarker ? withPauseRead(summary, queue) : summary);
          } else if (notPausedAt.containsKey(name)
              && !justChanged
              && summary.pauses().queue() == null) {
            all.add(summary.withPaused(false));
          } else {
            all.add(mayAsk ? remembered(withPauseRead(summary, queue)) : summary);
          }
        });
    return List.copyOf(all);
  }

  private Summary remembered(Summary read) {
    if (Boolean.FALSE.equals(read.pauses().queue())) {
      notPausedAt.put(read.name(), System.nanoTime());
    } else {
      notPausedAt.remove(read.name());
    }
    return read;
  }

  /** Not by {@code stats()}, which declares a queue and fills the broker's log. */
  private static Summary ofClient(String name, DelayQueue queue, boolean hasHistory, String why) {
    Optional<Backlog> seen = queue.backlog();
    // The client of an exchange counts no target, and the parked queue only while it consumes.
    boolean toExchange = OpenQueues.deliversToExchange(queue);
    Optional<Backlog> target = seen.filter(any -> !toExchange);
    Optional<Long> parked = seen.map(Backlog::parked).filter(count -> count > 0 || !toExchange);
    String unseen = "its client has not been able to count it";
    String whyNoTarget = toExchange ? Summaries.TO_EXCHANGE : unseen;
    List<String> paused = queue.health().paused();
    return new Summary(
        name,
        Count.of(null, why),
        Count.of(target.map(Backlog::ready).orElse(null), whyNoTarget)
            .withPacks(OpenQueues.packs(queue)),
        Count.of(parked.orElse(null), toExchange ? why : unseen).withPacks(OpenQueues.packs(queue)),
        Count.of(target.map(backlog -> (long) backlog.consumers()).orElse(null), whyNoTarget),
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
