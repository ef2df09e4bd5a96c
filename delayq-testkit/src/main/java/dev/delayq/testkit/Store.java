package dev.delayq.testkit;

import static java.util.Objects.requireNonNull;

import dev.delayq.DropReason;
import dev.delayq.ParkedMessage;
import dev.delayq.Route;
import dev.delayq.internal.client.StoredMessage;
import dev.delayq.internal.layout.DelaySettings;
import dev.delayq.internal.layout.OutboundMessage;
import java.time.Clock;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The broker's queues and its time, under one lock. It never runs a user's code. */
final class Store {
  private final NavigableSet<QueuedMessage> waiting = new TreeSet<>(QueuedMessage.BY_ARRIVAL);
  private final Map<String, NavigableSet<QueuedMessage>> ready = new HashMap<>();
  private final Map<String, List<QueuedMessage>> exchanges = new HashMap<>();
  private final Map<String, MemoryKeyLog> keyLogs = new HashMap<>();
  private final Map<String, NavigableMap<Long, MemoryHistory.Stored>> histories = new HashMap<>();
  private final Set<String> declared = new HashSet<>();

  /**
   * A partition's messages are kept with those of its queue, to which a broker would return them.
   */
  private final Map<String, String> partitioned = new HashMap<>();

  /** When the last message of each single wait queue leaves. No later one can pass it. */
  private final Map<String, Instant> tails = new HashMap<>();

  private final Instant start;
  private final Clock clock;
  private volatile Instant now;
  private long published;
  private long offsets;

  Store(Instant start) {
    this.start = start;
    this.now = start;
    InstantSource source = this::now;
    this.clock = source.withZone(ZoneOffset.UTC);
  }

  Instant now() {
    return now;
  }

  Clock clock() {
    return clock;
  }

  /** The wait queues stay, empty, as on a broker. */
  synchronized void reset() {
    waiting.clear();
    Stream.of(ready, exchanges, keyLogs, histories, tails).forEach(Map::clear);
    now = start;
  }

  /** Returns the sequence number of the next publish. */
  synchronized long published() {
    return published;
  }

  synchronized void declare(String queue) {
    declared.add(queue);
  }

  synchronized void declarePartition(String partition, String queue) {
    partitioned.put(partition, queue);
  }

  /** Returns the time of the publish, in epoch milliseconds. */
  synchronized long publish(DelaySettings owner, OutboundMessage message) {
    long millis = now.toEpochMilli();
    StoredMessage stored = StoredMessage.of(owner, message, millis, "guest");
    Instant sentAt = Instant.ofEpochMilli(millis);
    Instant arrivesAt = sentAt.plus(stored.route().delay());
    for (Route.Hop hop : stored.route().hops()) {
      declared.add(hop.queue());
      if (hop.queue().equals(owner.singleWaitQueue())) {
        arrivesAt =
            tails.merge(hop.queue(), arrivesAt, (tail, own) -> own.isAfter(tail) ? own : tail);
      }
    }
    waiting.add(new QueuedMessage(published++, stored, sentAt, arrivesAt));
    release();
    return millis;
  }

  /** Moves to the next arrival and returns true, or to the limit if none comes by then. */
  synchronized boolean step(Instant limit) {
    if (waiting.isEmpty() || waiting.first().arrivesAt().isAfter(limit)) {
      now = limit;
      return false;
    }
    now = waiting.first().arrivesAt();
    release();
    return true;
  }

  /** Messages that were cancelled or replaced do not count towards the most. */
  synchronized List<QueuedMessage> readyIn(String queue, int most) {
    return readyIn(queue, most, any -> true);
  }

  synchronized List<QueuedMessage> readyIn(String queue, int most, Predicate<QueuedMessage> isFor) {
    List<QueuedMessage> first = new ArrayList<>();
    int counted = 0;
    for (Iterator<QueuedMessage> each = queue(queue).iterator();
        each.hasNext() && counted < most; ) {
      QueuedMessage next = each.next();
      if (isFor.test(next)) {
        first.add(next);
        counted += isWithdrawn(next) ? 0 : 1;
      }
    }
    return first;
  }

  synchronized long countReady(String queue) {
    return queue(queue).size();
  }

  synchronized boolean isWithdrawn(QueuedMessage queued) {
    return dropReason(queued.stored()).isPresent();
  }

  synchronized void remove(QueuedMessage queued) {
    NavigableSet<QueuedMessage> queue = ready.get(queueOf(queued));
    if (queue != null) {
      queue.remove(queued);
    }
  }

  synchronized List<QueuedMessage> deliveredTo(String exchange) {
    return List.copyOf(exchanges.getOrDefault(exchange, List.of()));
  }

  /** Returns what is waiting or ready, and neither parked, cancelled nor replaced. */
  synchronized List<QueuedMessage> unhandled() {
    return Stream.concat(ready.values().stream().flatMap(Set::stream), waiting.stream())
        .filter(queued -> !queued.isParked() && dropReason(queued.stored()).isEmpty())
        .sorted(QueuedMessage.BY_ARRIVAL)
        .toList();
  }

  synchronized List<ParkedMessage> parked() {
    return ready.values().stream()
        .flatMap(Set::stream)
        .filter(QueuedMessage::isParked)
        .sorted(Comparator.comparing(QueuedMessage::owner).thenComparing(QueuedMessage.BY_ARRIVAL))
        .map(queued -> queued.stored().toParked(dropReason(queued.stored())))
        .toList();
  }

  synchronized MemoryKeyLog keys(DelaySettings owner) {
    return keyLogs.computeIfAbsent(owner.names().keys(), stream -> new MemoryKeyLog(clock));
  }

  /** Use it under this store's lock. */
  synchronized NavigableMap<Long, MemoryHistory.Stored> history(String stream) {
    return histories.computeIfAbsent(stream, first -> new TreeMap<>());
  }

  synchronized long nextOffset() {
    return offsets++;
  }

  private Optional<DropReason> dropReason(StoredMessage stored) {
    MemoryKeyLog keys = keyLogs.get(stored.owner().names().keys());
    return keys == null ? Optional.empty() : stored.dropReason(keys);
  }

  /** Returns the count of every queue that has been used. */
  synchronized Map<String, Long> counts() {
    Map<String, Long> counts = new HashMap<>();
    keyLogs.forEach((stream, log) -> counts.put(stream, log.written()));
    declared.forEach(queue -> counts.put(queue, 0L));
    // The broker leaves out what a queue holds by its native delay.
    waiting.stream()
        .filter(queued -> queued.stored().route().nativeDelay() == null)
        .forEach(queued -> counts.merge(queued.waitQueueAt(now), 1L, Long::sum));
    ready.forEach((queue, messages) -> counts.put(queue, (long) messages.size()));
    return counts;
  }

  synchronized long purge(Set<String> queues) {
    long purged = waiting.size();
    waiting.removeIf(queued -> queues.contains(queued.waitQueueAt(now)));
    purged -= waiting.size();
    for (String queue : queues) {
      NavigableSet<QueuedMessage> removed = ready.remove(queue);
      purged += removed == null ? 0 : removed.size();
    }
    tails.keySet().removeAll(queues);
    return purged;
  }

  synchronized void delete(Set<String> queues) {
    purge(queues);
    // Those in shared wait queues go too, when their delay queue does.
    waiting.removeIf(queued -> queues.contains(queued.stored().owner().names().parked()));
    declared.removeAll(queues);
    keyLogs.keySet().removeAll(queues);
    histories.keySet().removeAll(queues);
  }

  private String queueOf(QueuedMessage queued) {
    return partitioned.getOrDefault(queued.target(), queued.target());
  }

  private NavigableSet<QueuedMessage> queue(String name) {
    return ready.getOrDefault(name, Collections.emptyNavigableSet());
  }

  private void release() {
    while (!waiting.isEmpty() && !waiting.first().arrivesAt().isAfter(now)) {
      QueuedMessage due = requireNonNull(waiting.pollFirst());
      String target = due.target();
      if (due.stored().route().destination().isExchange()) {
        exchanges.computeIfAbsent(target, name -> new ArrayList<>()).add(due);
      } else {
        ready
            .computeIfAbsent(queueOf(due), name -> new TreeSet<>(QueuedMessage.BY_ARRIVAL))
            .add(due);
      }
    }
  }
}
