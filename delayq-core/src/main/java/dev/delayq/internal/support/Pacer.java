package dev.delayq.internal.support;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;

/**
 * Decides when a consumer's next batch starts and how large it may be, by its {@link Pace}. A
 * single message is a batch of one. Times are nanoseconds on any one clock. Not thread-safe.
 *
 * <p>Under a rate limit, each start puts the next one off by its share of the period. That alone
 * would let batches, or making up for a late start, exceed the limit. So the starts of the last
 * period are counted too.
 */
public final class Pacer {
  /** How much of a late start is made up for. Without it, timers would lower a high rate. */
  private static final long CATCH_UP = Duration.ofMillis(50).toNanos();

  /** Starts that are closer than this part of the period are counted as one, at the later time. */
  private static final int SLOTS = 1_000;

  private record Starts(long firstAt, long lastAt, int count) {}

  private final Pace pace;
  private final Deque<Starts> recent = new ArrayDeque<>();
  private int recentCount;
  private long nextStartAt;

  public Pacer(Pace pace, long now) {
    this.pace = pace;
    this.nextStartAt = now;
  }

  /**
   * Returns zero if a batch may start now, given how many messages are waiting and since when. It
   * waits for permits for half of them, or leftover permits would make ever smaller batches.
   */
  public long untilBatch(int waiting, long oldestArrivedAt, long now) {
    int size = Math.min(waiting, pace.largestBatch());
    long untilFull =
        size == pace.largestBatch() ? 0 : oldestArrivedAt - now + pace.longestWait().toNanos();
    return Math.max(untilFull, untilPermits((size + 1) / 2, now));
  }

  /** Returns the most messages that a batch which starts now may have. */
  public int batchSize(long now) {
    Pace.Rate rate = pace.rate();
    return rate == null ? pace.batchSize() : Math.min(pace.batchSize(), freePermits(rate, now));
  }

  public void started(int messages, long now) {
    Pace.Rate rate = pace.rate();
    if (rate == null || messages == 0) {
      return;
    }
    long period = rate.period().toNanos();
    long share = (long) ((double) period * messages / rate.permits());
    nextStartAt = now + share - Math.min(CATCH_UP, now - nextStartAt);
    recentCount += messages;
    Starts last = recent.peekLast();
    if (last != null && now - last.firstAt() < period / SLOTS) {
      recent.removeLast();
      recent.add(new Starts(last.firstAt(), now, last.count() + messages));
    } else {
      recent.add(new Starts(now, now, messages));
    }
  }

  private long untilPermits(int wanted, long now) {
    Pace.Rate rate = pace.rate();
    if (rate == null) {
      return 0;
    }
    long until = Math.max(0, nextStartAt - now);
    int free = freePermits(rate, now);
    for (Iterator<Starts> each = recent.iterator(); free < wanted; ) {
      Starts oldest = each.next();
      free += oldest.count();
      until = Math.max(until, oldest.lastAt() - now + rate.period().toNanos());
    }
    return until;
  }

  private int freePermits(Pace.Rate rate, long now) {
    while (!recent.isEmpty() && now - recent.element().lastAt() >= rate.period().toNanos()) {
      recentCount -= recent.remove().count();
    }
    return rate.permits() - recentCount;
  }
}
