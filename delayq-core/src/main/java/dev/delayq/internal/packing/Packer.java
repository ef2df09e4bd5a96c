package dev.delayq.internal.packing;

import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.internal.broker.Publishing;
import dev.delayq.internal.broker.Timers;
import dev.delayq.internal.format.Pack;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Failures;
import dev.delayq.internal.support.Futures;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Gathers messages into packs. A full pack goes at once. Of the others it leaves a few unconfirmed,
 * and what comes meanwhile gathers. So packs grow with the load, and a message that is alone
 * travels as it is. Thread-safe.
 */
final class Packer {
  /** With more, packs stay small and dead-lettering falls behind. */
  static final int MAX_UNCONFIRMED = 4;

  /**
   * While no confirm comes, members go on after this long: the publisher keeps their deadlines. A
   * publish holds up others for no longer either.
   */
  static final Duration LONGEST_WAIT = Duration.ofMillis(250);

  /**
   * While several lanes wait, a pack keeps its place among the unconfirmed for a millisecond a
   * member, up to this many. Confirms alone would let small packs take all of the broker's time.
   */
  private static final int LONGEST_PACING_MILLIS = 10;

  /** The members of one lane's next pack. */
  private static final class Gathering {
    final PackPlanner.Lane lane;
    final List<Member> members = new ArrayList<>();
    long bytes;

    Gathering(PackPlanner.Lane lane) {
      this.lane = lane;
    }
  }

  private final PackPlanner planner;
  private final Publishing publisher;
  private final Timers timers;
  private final Supplier<Moment> clock;
  private final Map<Object, Window> windows = new HashMap<>();
  private boolean isClosing;

  Packer(PackPlanner planner, Publishing publisher, Timers timers, Supplier<Moment> clock) {
    this.planner = planner;
    this.publisher = publisher;
    this.timers = timers;
    this.clock = clock;
  }

  /** Each member's future is as that of {@link Publishing#publish}. */
  synchronized void add(List<Member> members) {
    Set<Window> added = new LinkedHashSet<>();
    for (Member member : members) {
      PackPlanner.Lane lane = planner.laneOf(member.timing, member.joined.millis());
      Window window = windows.computeIfAbsent(lane.window(), Window::new);
      window.add(lane, member);
      added.add(window);
    }
    added.forEach(Window::sendWhatMayGo);
  }

  /** Lets nothing wait from now on, since the timers are about to end. */
  synchronized void close() {
    isClosing = true;
    List.copyOf(windows.values()).forEach(Window::sendWhatMayGo);
  }

  private synchronized void underTheLock(Runnable step) {
    step.run();
  }

  /** Some lanes, and the few publishes that they may have unconfirmed. The lock keeps the order. */
  private final class Window {
    private final Object key;

    /** The oldest first. */
    private final Map<PackPlanner.Lane, Gathering> waiting = new LinkedHashMap<>();

    private final Map<Gathering, Moment> unconfirmed = new HashMap<>();
    private boolean hasTimer;

    /** A publish that fails at once would otherwise send the next from within, and so on. */
    private boolean isSending;

    Window(Object key) {
      this.key = key;
    }

    void add(PackPlanner.Lane lane, Member member) {
      Gathering earlier = waiting.get(lane);
      if (earlier != null && earlier.bytes + member.bytes > Pack.MAX_BYTES) {
        send(earlier);
      }
      Gathering next = waiting.computeIfAbsent(lane, Gathering::new);
      next.members.add(member);
      next.bytes += member.bytes;
      if (next.members.size() == Pack.MAX_MEMBERS || next.bytes >= Pack.MAX_BYTES) {
        send(next);
      }
    }

    void sendWhatMayGo() {
      if (isSending) {
        return;
      }
      isSending = true;
      try {
        Moment now = clock.get();
        unconfirmed.values().removeIf(sentAt -> patience(sentAt, now) <= 0);
        while (!waiting.isEmpty() && sendTheOldest(now)) {}
      } finally {
        isSending = false;
      }
      if (waiting.isEmpty() && unconfirmed.isEmpty()) {
        windows.remove(key, this);
      }
    }

    /** Tells whether it could go. */
    private boolean sendTheOldest(Moment now) {
      Gathering oldest = waiting.values().iterator().next();
      long patience = patience(oldest.members.get(0).joined, now);
      if (unconfirmed.size() < MAX_UNCONFIRMED || patience <= 0 || isClosing) {
        unconfirmed.put(oldest, now);
        send(oldest);
        return true;
      }
      if (!hasTimer) {
        hasTimer = true;
        after(patience, () -> hasTimer = false);
      }
      return false;
    }

    private void send(Gathering gathered) {
      waiting.remove(gathered.lane);
      Futures.whenDone(
          gathered.members.size() == 1 ? sendAlone(gathered.members.get(0)) : sendPack(gathered),
          (sentAt, failure) -> underTheLock(() -> answered(gathered)));
    }

    private void answered(Gathering sent) {
      Moment sentAt = unconfirmed.get(sent);
      if (sentAt == null) {
        return;
      }
      long pacing =
          Math.min(sent.members.size() - 1, LONGEST_PACING_MILLIS)
              - clock.get().millisSince(sentAt);
      if (pacing > 0 && waiting.size() > 1) {
        after(pacing, () -> unconfirmed.remove(sent));
      } else {
        unconfirmed.remove(sent);
        sendWhatMayGo();
      }
    }

    private void after(long millis, Runnable change) {
      timers.schedule(
          Duration.ofMillis(millis),
          () ->
              underTheLock(
                  () -> {
                    change.run();
                    sendWhatMayGo();
                  }));
    }
  }

  private CompletableFuture<Long> sendAlone(Member member) {
    return CompletableFuture.completedFuture(member)
        .thenCompose(one -> publisher.publish(one.alone(clock.get()), one.deadline))
        .whenComplete((sentAt, failure) -> end(member, sentAt, failure));
  }

  private CompletableFuture<Long> sendPack(Gathering gathered) {
    List<Member> members = gathered.members;
    // The earliest, so that nothing is written after its caller was told that time was up.
    Deadline deadline =
        members.stream().map(member -> member.deadline).reduce(Deadline::orSooner).orElseThrow();
    return CompletableFuture.completedFuture(gathered.lane)
        .thenCompose(lane -> publisher.publish(planner.pack(lane, members, clock.get()), deadline))
        .whenComplete(
            (sentAt, failure) -> {
              boolean triesAlone = failure != null && wouldSuitOthersAlone(failure);
              for (Member member : members) {
                if (triesAlone && !member.deadline.hasPassed()) {
                  Futures.whenDone(sendAlone(member), (at, failed) -> {});
                } else {
                  end(member, member.joined.millis(), failure);
                }
              }
            });
  }

  /** It may have been refused for its size, or have run out of only its first member's time. */
  private static boolean wouldSuitOthersAlone(Throwable failure) {
    DelayQueueException cause = Failures.unwrap(failure);
    return !cause.mayHaveBeenStored()
        && (cause.reason() == Reason.REFUSED || cause.reason() == Reason.NOT_SENT);
  }

  /** Returns the milliseconds that are left of the longest wait. */
  private static long patience(Moment since, Moment now) {
    return LONGEST_WAIT.toMillis() - now.millisSince(since);
  }

  private static void end(Member member, Long sentAt, @Nullable Throwable failure) {
    if (failure == null) {
      member.sent.complete(sentAt);
    } else {
      member.sent.completeExceptionally(failure);
    }
  }
}
