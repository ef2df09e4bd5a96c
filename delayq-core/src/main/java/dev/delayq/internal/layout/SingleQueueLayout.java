package dev.delayq.internal.layout;

import dev.delayq.Route;
import dev.delayq.internal.format.Destination;
import dev.delayq.internal.format.InboundMessage;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Serves every delay as an {@code Expiration} in one wait queue. Retries take another layout. */
final class SingleQueueLayout implements Layout {
  private final String waitQueue;
  private final Destination target;
  private final List<DeclarationGroup> needs;
  private final Layout retries;

  SingleQueueLayout(String waitQueue, Topology topology, Layout retries) {
    this.waitQueue = waitQueue;
    this.target = topology.settings().target();
    this.needs = topology.singleWaitQueue(waitQueue);
    this.retries = retries;
  }

  @Override
  public PublishRoute route(Timing timing, long now, boolean hasRoutingKey) {
    long delay = timing.delayAt(now);
    if (delay == 0) {
      return new PublishRoute("", target.name(), Map.of(), null, needs, List.of(), target);
    }
    List<Route.Hop> hops = List.of(new PublishRoute.Stay(waitQueue, Duration.ofMillis(delay)));
    return new PublishRoute("", waitQueue, Map.of(), Long.toString(delay), needs, hops, target);
  }

  @Override
  public Layout backTo(String queue) {
    return retries.backTo(queue);
  }

  @Override
  public List<DeclarationGroup> waitQueuesUpTo(long longestMillis) {
    return Stream.concat(retries.waitQueuesUpTo(longestMillis).stream(), needs.stream()).toList();
  }

  @Override
  public List<String> waitQueueNames() {
    return Stream.concat(retries.waitQueueNames().stream(), Stream.of(waitQueue)).toList();
  }

  /** The single wait queue promises nothing: its own TTL, unknown here, may rightly be lower. */
  @Override
  public boolean promisesDueTime(InboundMessage message) {
    return retries.promisesDueTime(message);
  }
}
