package dev.delayq.spring.internal.queue;

import com.rabbitmq.client.ConnectionFactory;
import dev.delayq.DelayClient;
import java.util.Optional;

/** Puts the application's client on a broker: RabbitMQ, or the test kit's. */
public interface QueueFactory {
  /**
   * Does not wait for the broker.
   *
   * @param hasTargets whether any queue delivers to a queue or an exchange of the application's
   */
  DelayClient connect(DelayClient.Builder client, boolean hasTargets);

  /** Returns what has the broker's host, login and virtual host, unless it is in memory. */
  default Optional<ConnectionFactory> broker() {
    return Optional.empty();
  }

  default boolean isInMemory() {
    return false;
  }
}
