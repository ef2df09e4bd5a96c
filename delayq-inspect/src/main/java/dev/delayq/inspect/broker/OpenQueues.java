package dev.delayq.inspect.broker;

import dev.delayq.DelayQueue;
import dev.delayq.internal.client.Whereabouts;

/** What an application's open delay queue tells beyond its API. */
public final class OpenQueues {
  private OpenQueues() {}

  /** False also if that cannot be told. */
  public static boolean isIn(DelayQueue queue, String cluster, String virtualHost) {
    return Whereabouts.of(queue)
        .filter(at -> at.cluster().equals(cluster) && at.virtualHost().equals(virtualHost))
        .isPresent();
  }

  public static boolean packs(DelayQueue queue) {
    return Whereabouts.of(queue).filter(Whereabouts::packs).isPresent();
  }

  public static boolean deliversToExchange(DelayQueue queue) {
    return Whereabouts.of(queue).filter(Whereabouts::deliversToExchange).isPresent();
  }
}
