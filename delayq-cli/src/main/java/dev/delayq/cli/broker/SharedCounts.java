package dev.delayq.cli.broker;

import dev.delayq.cli.broker.QueueCounts.Depth;
import dev.delayq.internal.format.ClientNames;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The messages of all of a client's delay queues together. A count that is unknown is null.
 *
 * @param waitingByQueue each shared wait queue that exists, the shortest wait first
 */
public record SharedCounts(
    String client, Map<String, @Nullable Long> waitingByQueue, @Nullable Long strays) {

  /** Takes {@link Depth#ABSENT} itself for a queue that does not exist. */
  @SuppressWarnings("ReferenceEquality")
  public static SharedCounts of(String client, Function<String, Depth> depthOf) {
    ClientNames names = new ClientNames(client);
    Map<String, @Nullable Long> waiting = new LinkedHashMap<>();
    for (String queue : ExpectedTopology.waitQueueNames(names)) {
      Depth depth = depthOf.apply(queue);
      if (depth != Depth.ABSENT) {
        waiting.put(queue, depth.messages());
      }
    }
    return new SharedCounts(client, waiting, depthOf.apply(names.strays()).messages());
  }

  public @Nullable Long waiting() {
    return QueueCounts.sum(waitingByQueue);
  }

  /** False if the client has no place in which a message could wait. */
  public boolean mayHoldMessages() {
    return !waitingByQueue.isEmpty() || strays == null || strays > 0;
  }
}
