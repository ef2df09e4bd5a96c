package dev.delayq.internal.rabbit.consume;

import java.util.concurrent.atomic.AtomicLong;

/** Bounds the bodies that consumers hold. Thread-safe. */
public final class ByteBudget {
  /** All the consumers of a JVM share this one, as they share its heap. */
  public static final ByteBudget OF_THE_JVM =
      new ByteBudget(Math.max(64L << 20, Runtime.getRuntime().maxMemory() / 8), 1L << 20);

  private final long limit;
  private final long reserve;
  private final AtomicLong held = new AtomicLong();

  /** A subscription that holds less than the reserve always has room, so none starves another. */
  ByteBudget(long limit, long reserve) {
    this.limit = limit;
    this.reserve = reserve;
  }

  boolean hasRoom(long own, long more) {
    return own < reserve || held.get() + more <= limit;
  }

  /** Returns what a subscription should aim to hold: half of what the others leave. */
  long shareFor(long own) {
    return Math.max(reserve, (limit - held.get() + own) / 2);
  }

  void add(long bytes) {
    held.addAndGet(bytes);
  }

  long held() {
    return held.get();
  }
}
