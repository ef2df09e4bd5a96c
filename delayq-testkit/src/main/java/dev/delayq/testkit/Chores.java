package dev.delayq.testkit;

import static java.util.Objects.requireNonNullElse;

import dev.delayq.internal.broker.Chore;
import java.time.Duration;
import java.time.Instant;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;

/**
 * The clients' periodic checks. One that has nothing to do is left out until something happens, so
 * that years pass quickly.
 */
final class Chores {
  private final Store store;
  private final Queue<Periodic> all = new ConcurrentLinkedQueue<>();

  private static final class Periodic {
    final Duration pause;
    final Chore chore;
    Instant soonest;
    Instant idleUntil;

    Periodic(Duration pause, Chore chore, Instant now) {
      this.pause = pause;
      this.chore = chore;
      this.soonest = now.plus(pause);
      this.idleUntil = now;
    }

    Instant next() {
      return idleUntil.isAfter(soonest) ? idleUntil : soonest;
    }
  }

  Chores(Store store) {
    this.store = store;
  }

  void add(Duration pause, Chore chore) {
    all.add(new Periodic(pause, chore, store.now()));
  }

  /** A test or a handler may have given them something to do. */
  void wake() {
    all.forEach(each -> each.idleUntil = store.now());
  }

  Stream<Instant> nextTimes() {
    return all.stream().map(Periodic::next);
  }

  void runDue() {
    all.removeIf(each -> !each.next().isAfter(store.now()) && !run(each));
  }

  void runAll() {
    all.removeIf(each -> !run(each));
  }

  /** Tells whether it goes on. */
  private boolean run(Periodic each) {
    Duration idle = each.chore.run();
    each.soonest = store.now().plus(each.pause);
    each.idleUntil = store.now().plus(requireNonNullElse(idle, Duration.ZERO));
    return idle != null;
  }
}
