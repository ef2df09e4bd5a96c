package dev.delayq.console.internal.work;

import java.time.Duration;
import java.util.OptionalInt;
import java.util.concurrent.CancellationException;
import java.util.function.DoubleConsumer;

/** How far a piece of work has come. One thread reports, and any may read. */
public final class Progress {
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  private volatile double share = -1;
  private volatile String words = "";
  private volatile long lastWanted = System.nanoTime();

  public void report(double share, String words) {
    this.share = share;
    this.words = words;
  }

  /** For a search that is one of several. It ends the search once nobody waits for it. */
  public DoubleConsumer ofPart(int part, int parts, String words) {
    DoubleConsumer listener =
        within -> {
          stopIfUnwanted();
          report((part + within) / parts, words);
        };
    listener.accept(0);
    return listener;
  }

  /** Throws {@link CancellationException} if no request has waited for the work for a minute. */
  public void stopIfUnwanted() {
    if (System.nanoTime() - lastWanted > PATIENCE.toNanos()) {
      throw new CancellationException("Nobody was waiting for this any more.");
    }
  }

  void wanted() {
    lastWanted = System.nanoTime();
  }

  public OptionalInt percent() {
    double known = share;
    return known < 0 ? OptionalInt.empty() : OptionalInt.of((int) Math.min(100, known * 100));
  }

  public String words() {
    return words;
  }
}
