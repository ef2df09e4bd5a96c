package dev.delayq.internal.client;

import dev.delayq.DelayQueue;
import java.util.Optional;

/** Where an open delay queue is, for the tools that also read the management API. */
public record Whereabouts(
    String cluster, String virtualHost, boolean deliversToExchange, boolean packs) {

  /**
   * Empty for a queue that is not delayq's own object. The cluster is empty until it has connected.
   */
  public static Optional<Whereabouts> of(DelayQueue queue) {
    return queue instanceof DefaultDelayQueue real
        ? Optional.of(real.whereabouts())
        : Optional.empty();
  }
}
