package dev.delayq.internal.client;

import dev.delayq.Health;
import dev.delayq.internal.broker.Transport;
import dev.delayq.internal.keys.KeyLog;
import dev.delayq.internal.layout.DelaySettings;
import dev.delayq.internal.layout.Topology;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;

/** Puts the queues of one client on a broker: RabbitMQ, or the test kit's. */
interface Host {
  /** A queue's access to the broker. The key log is asked for only when it is needed. */
  record Access(Topology topology, Transport transport, Supplier<KeyLog> keys) {}

  Access open(QueueDescription queue);

  default List<Health.Problem> problems() {
    return List.of();
  }

  /** See {@link Transport#runClose}. */
  default void runClose(Runnable action) {
    action.run();
  }

  /** Comes after its queues have closed. */
  default void close() {}

  static Host over(
      Function<DelaySettings, Transport> transport, Function<DelaySettings, KeyLog> keys) {
    return queue ->
        new Access(
            new Topology(queue.settings()),
            transport.apply(queue.settings()),
            () -> keys.apply(queue.settings()));
  }
}
