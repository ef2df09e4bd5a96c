package dev.delayq.inspect.support;

import java.time.Duration;

/** Waits between two polls of the broker. */
public final class Pause {
  private Pause() {}

  /** Returns false if the thread was interrupted. */
  public static boolean of(Duration time) {
    try {
      Thread.sleep(time.toMillis());
      return true;
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      return false;
    }
  }
}
