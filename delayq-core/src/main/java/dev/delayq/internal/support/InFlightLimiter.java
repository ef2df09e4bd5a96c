package dev.delayq.internal.support;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.HashMap;
import java.util.Map;

/**
 * Bounds one delay queue's calls that have begun and not ended, in number and in bytes, together
 * with those of its client's other queues. A first queue that does not answer can fill the limit,
 * so each other has a small reserve, up to twice the limit in all. So has each other delay queue,
 * up to three times the limit.
 */
public final class InFlightLimiter {
  private static final Usage LIMIT = new Usage(10_000, 64L << 20);
  private static final Usage HARD_LIMIT = LIMIT.plus(LIMIT.calls(), LIMIT.bytes());
  private static final Usage CLIENTS_LIMIT = HARD_LIMIT.plus(LIMIT.calls(), LIMIT.bytes());
  private static final Usage RESERVE = new Usage(200, 16L << 20);
  private static final Usage NONE = new Usage(0, 0);

  /** Waking a caller for each freed place would cost more than the publish does. */
  private static final int CALLS_WORTH_WAKING = LIMIT.calls() * 9 / 10;

  private static final long LOOK_AGAIN_NANOS = MILLISECONDS.toNanos(20);

  private record Usage(int calls, long bytes) {
    Usage plus(int moreCalls, long moreBytes) {
      return new Usage(calls + moreCalls, bytes + moreBytes);
    }

    boolean fits(Usage limit) {
      return calls <= limit.calls && bytes <= limit.bytes;
    }
  }

  /** What the queues of one client have together. It is their lock too. */
  public static final class Room {
    private Usage total = NONE;

    /** Starts empty. */
    public Room() {}
  }

  private final Room room;
  private final Map<String, Usage> byQueue = new HashMap<>();
  private Usage own = NONE;

  public InFlightLimiter(Room room) {
    this.room = room;
  }

  /** Waits for room, and tells whether there was any by the deadline. */
  public boolean acquire(String queue, long bytes, Deadline deadline) throws InterruptedException {
    synchronized (room) {
      while (!tryAcquire(queue, bytes, false)) {
        if (deadline.hasPassed()) {
          return false;
        }
        NANOSECONDS.timedWait(room, Math.min(deadline.remainingNanos(), LOOK_AGAIN_NANOS));
      }
      return true;
    }
  }

  /** For a callback thread, which frees room and so cannot wait. It may use twice the limit. */
  public boolean acquireWithoutWaiting(String queue, long bytes) {
    synchronized (room) {
      return tryAcquire(queue, bytes, true);
    }
  }

  public void release(String queue, long bytes) {
    synchronized (room) {
      byQueue.computeIfPresent(queue, (name, route) -> route.plus(-1, -bytes));
      own = own.plus(-1, -bytes);
      room.total = room.total.plus(-1, -bytes);
      if (room.total.calls() <= CALLS_WORTH_WAKING || own.calls() == 0) {
        room.notifyAll();
      }
    }
  }

  public void awaitEmpty(Deadline deadline) {
    synchronized (room) {
      deadline.await(room, () -> own.calls() == 0);
    }
  }

  private boolean tryAcquire(String queue, long bytes, boolean mayExceed) {
    Usage all = room.total.plus(1, bytes);
    Usage route = byQueue.getOrDefault(queue, NONE);
    Usage limit = mayExceed || isInReserve(route, bytes) ? HARD_LIMIT : LIMIT;
    if (!all.fits(isInReserve(own, bytes) ? CLIENTS_LIMIT : limit)) {
      return false;
    }
    room.total = all;
    own = own.plus(1, bytes);
    byQueue.put(queue, route.plus(1, bytes));
    return true;
  }

  private static boolean isInReserve(Usage before, long bytes) {
    return before.calls() == 0 || before.plus(1, bytes).fits(RESERVE);
  }
}
