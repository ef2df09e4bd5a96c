package dev.delayq.inspect.broker;

import com.fasterxml.jackson.databind.JsonNode;
import dev.delayq.internal.format.ClientNames;
import dev.delayq.internal.format.ResourceNames;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How many messages have expired in a queue and have not yet been taken by the next. They pile up
 * under overload or before a queue that refuses, and both AMQP and {@code messages_ready} leave
 * them out.
 *
 * @param byQueue each queue that is known to hold some
 * @param whyUnknown empty unless there may be more
 * @param packs whether one of those queues may hold packs
 */
public record HeldCount(Map<String, Long> byQueue, String whyUnknown, boolean packs) {
  static final HeldCount WITHOUT_API = new HeldCount(Map.of(), "needs the management API", false);

  /**
   * Adds up the wait queues, those of the clients included, the queue of packs and the partitions.
   *
   * @param statistics from {@link ManagementApi#queueStatistics}
   */
  public static HeldCount of(
      String name,
      @Nullable String singleWaitQueue,
      List<String> clients,
      Set<String> clientsWithPacks,
      Map<String, JsonNode> statistics) {
    ResourceNames names = new ResourceNames(name);
    List<String> queues = new ArrayList<>(List.of(names.holding(), names.packs()));
    queues.addAll(ExpectedTopology.waitQueueNames(names));
    if (singleWaitQueue != null) {
      queues.add(singleWaitQueue);
    }
    clients.forEach(each -> queues.addAll(ExpectedTopology.waitQueueNames(new ClientNames(each))));
    statistics.keySet().stream()
        .filter(queue -> queue.startsWith(names.partitionPrefix()))
        .sorted()
        .forEachOrdered(queues::add);
    Map<String, Long> held = new LinkedHashMap<>();
    String whyUnknown = "";
    for (String holder : queues) {
      JsonNode queue = statistics.get(holder);
      // Other types drop what they cannot forward.
      if (queue == null || !queue.path("type").asText("quorum").equals("quorum")) {
        continue;
      }
      JsonNode count = queue.path("messages_dlx");
      if (QueueState.isDown(queue.path("state").asText()) || !count.isIntegralNumber()) {
        whyUnknown = holder + " is down or has no statistics";
      } else if (count.asLong() > 0) {
        held.put(holder, count.asLong());
      }
    }
    boolean packs =
        statistics.containsKey(names.packs())
            || clientsWithPacks.stream()
                .map(ClientNames::new)
                .anyMatch(client -> held.keySet().stream().anyMatch(client::isWaitQueue));
    return new HeldCount(held, whyUnknown, packs);
  }

  public @Nullable Long messages() {
    return whyUnknown.isEmpty() ? Long.valueOf(atLeast()) : null;
  }

  public long atLeast() {
    return byQueue.values().stream().mapToLong(Long::longValue).sum();
  }
}
