package dev.delayq.spring.internal.queue;

import dev.delayq.DelayClient;

/** Puts the application's client on a broker: RabbitMQ, or the test kit's. */
public interface QueueFactory {
  /**
   * Does not wait for the broker.
   *
   * @param hasTargets whether any queue delivers to a queue or an exchange of the application's
   */
  DelayClient connect(DelayClient.Builder client, boolean hasTargets);

  default boolean isInMemory() {
    return false;
  }
}
