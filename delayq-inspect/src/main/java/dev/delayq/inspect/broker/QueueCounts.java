package dev.delayq.inspect.broker;

import com.fasterxml.jackson.databind.JsonNode;
import dev.delayq.Stats;
import dev.delayq.internal.format.ResourceNames;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How many messages a delay queue holds. A count that is unknown is null.
 *
 * @param waitingByQueue each wait queue that exists, the shortest wait first, and then the queue of
 *     packs
 * @param delayed those that wait by the native delay, and so in none of these wait queues
 * @param held those between two queues, which are in no other count
 * @param shared those of its clients, of which an unknown part is its own
 * @param packs whether its own counts may be of packs
 */
public record QueueCounts(
    Map<String, @Nullable Long> waitingByQueue,
    @Nullable Long ready,
    @Nullable Long parked,
    @Nullable Long consumers,
    DelayedCount delayed,
    HeldCount held,
    List<SharedCounts> shared,
    boolean packs) {

  /** Counts of a broker that has no native delay. */
  public QueueCounts(
      Map<String, @Nullable Long> waitingByQueue,
      @Nullable Long ready,
      @Nullable Long parked,
      @Nullable Long consumers,
      boolean packs) {
    this(
        waitingByQueue,
        ready,
        parked,
        consumers,
        DelayedCount.NOT_APPLICABLE,
        HeldCount.WITHOUT_API,
        List.of(),
        packs);
  }

  /** One queue's ready messages and consumers. */
  public record Depth(@Nullable Long messages, @Nullable Long consumers) {
    static final Depth ABSENT = new Depth(0L, 0L);
    static final Depth UNKNOWN = new Depth(null, null);

    /** A queue that is new or has no leader has no statistics. */
    public static Depth of(@Nullable JsonNode statistics) {
      return statistics == null
          ? UNKNOWN
          : new Depth(
              number(statistics.path("messages_ready")), number(statistics.path("consumers")));
    }

    /** Asks for the depth of only those queues that are listed and not down. */
    public static Function<String, Depth> ifListed(
        Map<String, JsonNode> listed, Function<String, Depth> depthOf) {
      return queue -> {
        JsonNode entry = listed.get(queue);
        if (entry == null) {
          return ABSENT;
        }
        return QueueState.isDown(entry.path("state").asText()) ? UNKNOWN : depthOf.apply(queue);
      };
    }

    private static @Nullable Long number(JsonNode count) {
      return count.isIntegralNumber() ? Long.valueOf(count.asLong()) : null;
    }
  }

  public static QueueCounts of(Stats stats) {
    return new QueueCounts(
        new LinkedHashMap<>(stats.waitingByQueue()),
        stats.ready(),
        stats.parked(),
        (long) stats.consumers(),
        stats.countsPacks());
  }

  /**
   * Asks for the depth of only those queues that exist and are not down, in the order in which
   * messages travel.
   *
   * @param target null if there is no target queue to count
   * @param listed the virtual host's queues, from {@link ManagementApi#queues}
   */
  public static QueueCounts of(
      String name,
      @Nullable String target,
      @Nullable String singleWaitQueue,
      Map<String, JsonNode> listed,
      Function<String, Depth> depthOf) {
    Function<String, Depth> depth = Depth.ifListed(listed, depthOf);
    List<String> waitQueues =
        new ArrayList<>(ExpectedTopology.waitQueueNames(new ResourceNames(name)));
    if (singleWaitQueue != null) {
      waitQueues.add(singleWaitQueue);
    }
    String packs = new ResourceNames(name).packs();
    waitQueues.add(packs);
    Map<String, @Nullable Long> waiting = new LinkedHashMap<>();
    waitQueues.stream()
        .filter(listed::containsKey)
        .forEachOrdered(queue -> waiting.put(queue, depth.apply(queue).messages()));
    Depth due = target == null ? Depth.UNKNOWN : depth.apply(target);
    Depth parked = depth.apply(new ResourceNames(name).parked());
    Map<String, @Nullable Long> ready = new LinkedHashMap<>();
    if (target != null) {
      ResourceNames names = new ResourceNames(name);
      ready.put(target, due.messages());
      Stream.concat(names.partitions(target).stream(), Stream.of(names.suspects(target)))
          .forEachOrdered(queue -> ready.put(queue, depth.apply(queue).messages()));
    }
    return new QueueCounts(
        waiting,
        target == null ? null : sum(ready),
        parked.messages(),
        due.consumers(),
        listed.containsKey(packs));
  }

  public QueueCounts with(DelayedCount count) {
    return new QueueCounts(waitingByQueue, ready, parked, consumers, count, held, shared, packs);
  }

  public QueueCounts with(HeldCount count) {
    return new QueueCounts(waitingByQueue, ready, parked, consumers, delayed, count, shared, packs);
  }

  public QueueCounts with(List<SharedCounts> clients) {
    return new QueueCounts(waitingByQueue, ready, parked, consumers, delayed, held, clients, packs);
  }

  /** Unknown if it shares wait queues, or if any of its parts is unknown. */
  public @Nullable Long waiting() {
    return sharedWith().isEmpty() ? waitingUnshared() : null;
  }

  /** Counts those in its own wait queues, and the natively delayed ones. */
  public @Nullable Long waitingUnshared() {
    Long natively = delayed.messages();
    Long queued = inOwnWaitQueues();
    return natively == null || queued == null ? null : Long.valueOf(natively + queued);
  }

  public @Nullable Long inOwnWaitQueues() {
    return sum(waitingByQueue);
  }

  /** Names the clients with which some of its messages may wait. */
  public List<String> sharedWith() {
    return shared.stream().filter(SharedCounts::mayHoldMessages).map(SharedCounts::client).toList();
  }

  static @Nullable Long sum(Map<String, @Nullable Long> counts) {
    return counts.values().stream().anyMatch(Objects::isNull)
        ? null
        : Long.valueOf(counts.values().stream().mapToLong(Long::longValue).sum());
  }
}
