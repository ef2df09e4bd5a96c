package dev.delayq.inspect;

import static java.util.concurrent.TimeUnit.MINUTES;

import dev.delayq.DelayClient;
import dev.delayq.DelayQueue;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.inspect.support.DelayText;
import dev.delayq.inspect.support.Failure;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Clients that declare nothing, on one set of connections. Each stays open for a while, because its
 * first question about keys loads them all.
 */
final class LookingClients implements AutoCloseable {
  /** How many stay open while nobody uses them. */
  private static final int MAX_IDLE = 256;

  private static final Duration IDLE_TIME = Duration.ofMinutes(15);
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  /** One name. Its lock keeps a client that is slow to open from holding up the others. */
  private static final class Slot {
    @Nullable KnownQueue known;
    @Nullable DelayQueue client;
    volatile int users;
    volatile long usedAt = System.nanoTime();

    synchronized DelayQueue open(KnownQueue wanted, DelayClient host) {
      if (client == null || !wanted.equals(known)) {
        close();
        known = wanted;
        client = host.queue(wanted.builder().ownWaitQueues());
      }
      return client;
    }

    synchronized void close() {
      if (client != null) {
        client.close(Duration.ZERO);
        client = null;
      }
    }
  }

  private final Map<String, Slot> slots = new ConcurrentHashMap<>();
  private final Recent<DelayClient> host;
  private final ScheduledExecutorService sweeper =
      Executors.newSingleThreadScheduledExecutor(LookingClients::daemon);
  private @Nullable DelayClient connected;
  private boolean closed;

  LookingClients(String uri) {
    host = new Recent<>(() -> connect(uri));
  }

  <T extends @Nullable Object> T lend(KnownQueue queue, Function<DelayQueue, T> question) {
    DelayClient shared = host.get(DelayText.MAX_DELAY);
    Outages.requireNone(shared.health());
    Slot slot = count(queue.name(), 1);
    try {
      return question.apply(slot.open(queue, shared));
    } finally {
      var unused = count(queue.name(), -1);
      closeSurplus();
    }
  }

  /** The broker would log each time that a client of a deleted queue looks for it. */
  void retain(Set<String> names) {
    closeIdle(each -> !names.contains(each.getKey()));
  }

  @Override
  public synchronized void close() {
    closed = true;
    sweeper.shutdownNow();
    if (connected != null) {
      connected.close(Duration.ZERO);
    }
  }

  private synchronized DelayClient connect(String uri) {
    if (closed) {
      throw Failure.of(Reason.CLOSED, "The connections to the broker have been closed");
    }
    connected =
        DelayClient.builder()
            .uri(uri)
            .name("console")
            .provisionedUpTo(DelayText.MAX_DELAY)
            .publishTimeout(TIMEOUT)
            .build();
    Runnable sweep =
        () -> closeIdle(each -> System.nanoTime() - each.getValue().usedAt > IDLE_TIME.toNanos());
    var unused = sweeper.scheduleWithFixedDelay(sweep, 1, 1, MINUTES);
    return connected;
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // Under the map's lock for this name.
  private Slot count(String name, int users) {
    return slots.compute(
        name,
        (any, found) -> {
          Slot slot = found == null ? new Slot() : found;
          slot.users += users;
          slot.usedAt = System.nanoTime();
          return slot;
        });
  }

  private void closeSurplus() {
    if (slots.size() > MAX_IDLE) {
      long now = System.nanoTime();
      List<String> surplus =
          slots.entrySet().stream()
              .map(each -> Map.entry(each.getKey(), now - each.getValue().usedAt))
              .sorted(Comparator.comparingLong(Map.Entry::getValue))
              .skip(MAX_IDLE)
              .map(Map.Entry::getKey)
              .toList();
      closeIdle(each -> surplus.contains(each.getKey()));
    }
  }

  private void closeIdle(Predicate<Map.Entry<String, Slot>> isUnwanted) {
    for (Map.Entry<String, Slot> each : slots.entrySet()) {
      if (isUnwanted.test(each)) {
        slots.computeIfPresent(each.getKey(), (name, slot) -> closeIfIdle(slot));
      }
    }
  }

  private static @Nullable Slot closeIfIdle(Slot slot) {
    if (slot.users > 0) {
      return slot;
    }
    slot.close();
    return null;
  }

  private static Thread daemon(Runnable task) {
    Thread thread = new Thread(task, "delayq-idle-clients");
    thread.setDaemon(true);
    return thread;
  }
}
