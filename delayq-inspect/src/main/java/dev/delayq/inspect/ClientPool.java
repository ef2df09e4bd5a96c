package dev.delayq.inspect;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.delayq.DelayQueue;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.inspect.support.Failure;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One client for each recipe. It is shared and stays open for a while, because its first question
 * about keys loads them all. Only closing the pool closes one that is in use.
 */
final class ClientPool implements AutoCloseable {
  private static final int SECONDS_BETWEEN_SWEEPS = 5;

  /** Lets a client write what it has yet to record in a history. */
  private static final Duration TIME_TO_CLOSE = Duration.ofSeconds(2);

  /** Its own lock keeps a client that is slow to open from holding up the others. */
  private static final class Slot {
    final Recipe recipe;
    private volatile @Nullable DelayQueue client;
    private volatile boolean closed;

    // Under the pool's lock.
    int users;
    long usedAt;
    boolean isOutdated;

    Slot(Recipe recipe) {
      this.recipe = recipe;
    }

    synchronized DelayQueue open(Function<Recipe, DelayQueue> opener) {
      DelayQueue open = client;
      if (open == null) {
        open = opener.apply(recipe);
        client = open;
      }
      if (closed) {
        close();
        throw closedFailure();
      }
      return open;
    }

    void close() {
      closed = true;
      DelayQueue open = client;
      if (open != null) {
        open.close(TIME_TO_CLOSE);
      }
    }
  }

  private final int maxIdle;
  private final Duration idleTime;
  private final Function<Recipe, DelayQueue> opener;
  private final Map<Recipe, Slot> slots = new HashMap<>();
  private final ScheduledExecutorService sweeper =
      Executors.newSingleThreadScheduledExecutor(ClientPool::daemon);
  private boolean sweeps;

  ClientPool(int maxIdle, Duration idleTime, Function<Recipe, DelayQueue> opener) {
    this.maxIdle = maxIdle;
    this.idleTime = idleTime;
    this.opener = opener;
  }

  static RuntimeException closedFailure() {
    return Failure.of(Reason.CLOSED, "The connections to the broker have been closed");
  }

  <T extends @Nullable Object> T lend(Recipe recipe, Function<DelayQueue, T> call) {
    Slot slot = take(recipe);
    try {
      sweep();
      return call.apply(slot.open(opener));
    } finally {
      giveBack(slot);
      sweep();
    }
  }

  /** The broker would log each time that a client of a deleted queue looks for it. */
  void retain(Set<String> names) {
    removeIdle(slot -> !names.contains(slot.recipe.name())).forEach(Slot::close);
  }

  @Override
  public void close() {
    List<Slot> all;
    synchronized (this) {
      sweeper.shutdown();
      all = List.copyOf(slots.values());
      slots.clear();
    }
    all.forEach(Slot::close);
  }

  private synchronized Slot take(Recipe recipe) {
    if (sweeper.isShutdown()) {
      throw closedFailure();
    } else if (!sweeps) {
      sweeps = true;
      var unused =
          sweeper.scheduleWithFixedDelay(
              this::sweep, SECONDS_BETWEEN_SWEEPS, SECONDS_BETWEEN_SWEEPS, SECONDS);
    }
    Slot taken = slots.computeIfAbsent(recipe, Slot::new);
    taken.users++;
    for (Slot slot : slots.values()) {
      if (slot.recipe.name().equals(recipe.name())) {
        slot.isOutdated = !slot.recipe.equals(recipe);
      }
    }
    return taken;
  }

  private synchronized void giveBack(Slot slot) {
    slot.users--;
    slot.usedAt = System.nanoTime();
  }

  private void sweep() {
    removeIdle(slot -> slot.isOutdated || System.nanoTime() - slot.usedAt > idleTime.toNanos())
        .forEach(Slot::close);
  }

  /** Removes the unwanted ones, and those beyond the most that may be idle. */
  private synchronized List<Slot> removeIdle(Predicate<Slot> isUnwanted) {
    long now = System.nanoTime();
    List<Slot> latestFirst =
        slots.values().stream()
            .filter(slot -> slot.users == 0)
            .sorted(Comparator.comparingLong(slot -> now - slot.usedAt))
            .toList();
    List<Slot> removed = new ArrayList<>();
    int kept = 0;
    for (Slot slot : latestFirst) {
      if (isUnwanted.test(slot) || ++kept > maxIdle) {
        slots.remove(slot.recipe);
        removed.add(slot);
      }
    }
    return removed;
  }

  private static Thread daemon(Runnable task) {
    Thread thread = new Thread(task, "delayq-idle-clients");
    thread.setDaemon(true);
    return thread;
  }
}
