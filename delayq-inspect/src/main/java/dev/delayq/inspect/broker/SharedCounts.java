package dev.delayq.inspect.broker;

import com.fasterxml.jackson.databind.JsonNode;
import dev.delayq.inspect.broker.QueueCounts.Depth;
import dev.delayq.inspect.support.Json;
import dev.delayq.internal.format.ClientNames;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The messages of all of a client's delay queues together. A count that is unknown is null.
 *
 * @param waitingByQueue each shared wait queue that exists, the shortest wait first
 * @param packs whether these may be counts of packs
 */
public record SharedCounts(
    String client,
    Map<String, @Nullable Long> waitingByQueue,
    @Nullable Long strays,
    boolean packs) {

  /**
   * Takes {@link Depth#ABSENT} itself for a queue that does not exist. A running instance holds the
   * strays unacknowledged for most of the time, and only the statistics count those.
   */
  @SuppressWarnings("ReferenceEquality")
  public static SharedCounts of(
      String client,
      boolean packs,
      Function<String, Depth> depthOf,
      Function<String, Optional<JsonNode>> statistics) {
    ClientNames names = new ClientNames(client);
    Map<String, @Nullable Long> waiting = new LinkedHashMap<>();
    for (String queue : ExpectedTopology.waitQueueNames(names)) {
      Depth depth = depthOf.apply(queue);
      if (depth != Depth.ABSENT) {
        waiting.put(queue, depth.messages());
      }
    }
    Depth strays = depthOf.apply(names.strays());
    if (Long.valueOf(0).equals(strays.consumers())) {
      return new SharedCounts(client, waiting, strays.messages(), packs);
    }
    JsonNode queue = statistics.apply(names.strays()).orElse(Json.object());
    Long ready = Depth.of(queue).messages();
    Long held = UnackedCount.of(queue).messages();
    return new SharedCounts(
        client, waiting, ready == null || held == null ? null : Long.valueOf(ready + held), packs);
  }

  public @Nullable Long waiting() {
    return QueueCounts.sum(waitingByQueue);
  }

  /** False if the client has no place in which a message could wait. */
  public boolean mayHoldMessages() {
    return !waitingByQueue.isEmpty() || strays == null || strays > 0;
  }
}
