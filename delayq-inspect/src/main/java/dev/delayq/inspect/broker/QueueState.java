package dev.delayq.inspect.broker;

import java.util.List;

/** Reads the {@code state} that the management API gives a queue. */
public final class QueueState {
  private QueueState() {}

  /** A quorum queue counts as running whenever its nodes do, with or without a leader. */
  public static boolean isDown(String state) {
    return List.of("down", "minority", "crashed", "stopped").contains(state);
  }
}
