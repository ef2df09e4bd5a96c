package dev.delayq.inspect.broker;

import com.fasterxml.jackson.databind.JsonNode;
import dev.delayq.inspect.broker.QueueCounts.Depth;
import dev.delayq.inspect.support.Json;
import dev.delayq.internal.format.ResourceNames;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;

/**
 * All that a listing needs of the management API, read in four calls.
 *
 * @param statistics each queue's counts and policy, which are some seconds old
 */
public record Census(
    String virtualHost,
    Inventory inventory,
    Map<String, JsonNode> statistics,
    boolean hasNativeDelay) {
  /** A large virtual host is slow to list, so first ask something small to see who is there. */
  public static final Duration TIME_TO_READ = Duration.ofMinutes(1);

  public static Census read(ManagementApi api) {
    return new Census(
        api.virtualHost(),
        Inventory.read(api),
        api.queueStatistics(),
        BrokerVersion.hasNativeDelay(api.version()));
  }

  public Depth depth(String queue) {
    return Depth.of(statistics.get(queue));
  }

  public JsonNode statisticsOf(String queue) {
    return statistics.getOrDefault(queue, Json.object());
  }

  /** Empty if the delay queue has no parked queue. */
  public Optional<JsonNode> statisticsOfParked(String name) {
    return Optional.of(new ResourceNames(name).parked())
        .filter(inventory.queues()::containsKey)
        .map(this::statisticsOf);
  }

  /** Empty if the queue's arguments have no TTL. */
  public Optional<Duration> stayIn(String queue) {
    return Optional.ofNullable(inventory.queues().get(queue))
        .map(listed -> listed.at("/arguments/x-message-ttl"))
        .filter(JsonNode::isIntegralNumber)
        .map(ttl -> Duration.ofMillis(ttl.asLong()));
  }
}
