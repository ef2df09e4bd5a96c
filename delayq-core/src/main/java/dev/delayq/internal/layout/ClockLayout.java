package dev.delayq.internal.layout;

import dev.delayq.Route;
import dev.delayq.internal.format.DelayHeaders;
import dev.delayq.internal.format.DelayUnit;
import dev.delayq.internal.format.Destination;
import dev.delayq.internal.format.HeaderNames;
import dev.delayq.internal.format.InboundMessage;
import dev.delayq.internal.format.UserProperties;
import dev.delayq.internal.format.WaitStep;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The default layout. A message waits in one queue for each step that the {@link RoutePlanner}
 * gives, and carries a header for each step that names the next.
 */
final class ClockLayout implements Layout {
  /** Most producers use one delay over and over. */
  private record Recent(long delayMillis, boolean hasRoutingKey, PublishRoute route) {}

  private final Topology topology;
  private final DelaySettings settings;
  private final Destination destination;
  private final DelayUnit precision;
  private final WaitQueues waitQueues;
  private volatile @Nullable Recent recent;

  ClockLayout(Topology topology, Destination destination) {
    this(topology, destination, topology.settings().precision());
  }

  ClockLayout(Topology topology, Destination destination, DelayUnit precision) {
    this.precision = precision;
    this.topology = topology;
    this.settings = topology.settings();
    this.destination = destination;
    this.waitQueues = topology.before(destination);
  }

  @Override
  public PublishRoute route(Timing timing, long now, boolean hasRoutingKey) {
    long delay = timing.delayAt(now);
    Recent last = recent;
    if (last == null || last.delayMillis() != delay || last.hasRoutingKey() != hasRoutingKey) {
      RoutePlanner.Plan plan = RoutePlanner.plan(delay, precision);
      last = new Recent(delay, hasRoutingKey, routeOf(plan, hasRoutingKey));
      recent = last;
    }
    return last.route();
  }

  @Override
  public Layout backTo(String queue) {
    return new ClockLayout(topology, Destination.queue(queue), precision);
  }

  @Override
  public List<DeclarationGroup> waitQueuesUpTo(long longestMillis) {
    return RoutePlanner.stepsUpTo(longestMillis, precision).stream()
        .map(waitQueues::queue)
        .toList();
  }

  @Override
  public List<String> waitQueueNames() {
    return Stream.concat(
            Stream.of(settings.names().holding()),
            topology.own().namesUpTo(settings.longestRounded()).stream())
        .toList();
  }

  @Override
  public boolean promisesDueTime(InboundMessage message) {
    return UserProperties.headersOf(message.properties()).keySet().stream()
            .anyMatch(name -> name.startsWith(HeaderNames.STEP_AFTER))
        || DelayHeaders.hasNativeDelay(message.properties());
  }

  /**
   * The default exchange saves the broker a third of its work on a publish, as a headers exchange
   * tries every binding. But only the entry exchange keeps a routing key, and only it is open to a
   * provisioned user.
   */
  PublishRoute routeOf(RoutePlanner.Plan plan, boolean hasRoutingKey) {
    boolean viaEntry = hasRoutingKey || destination.isExchange() || !settings.mayDeclare();
    Map<String, Object> headers = new HashMap<>();
    List<DeclarationGroup> needs = new ArrayList<>(topology.needsOf(destination));
    List<Route.Hop> hops = new ArrayList<>();
    String header = HeaderNames.FIRST_STEP;
    for (WaitStep step : plan.steps()) {
      headers.put(header, step.label());
      header = step.unit().header();
      needs.add(waitQueues.queue(step));
      long stay = step.millis() - (hops.isEmpty() ? plan.rounding() : 0);
      hops.add(new PublishRoute.Stay(waitQueues.names().waitQueue(step), Duration.ofMillis(stay)));
    }
    headers.put(header, destination.label());
    String exchange = waitQueues.names().entry();
    String firstQueue = null;
    if (!viaEntry) {
      headers.remove(HeaderNames.FIRST_STEP);
      exchange = "";
      firstQueue = hops.isEmpty() ? destination.name() : hops.get(0).queue();
    }
    String expiration = plan.rounding() == 0 ? null : Long.toString(hops.get(0).stay().toMillis());
    return new PublishRoute(
        exchange, firstQueue, headers, expiration, needs, List.copyOf(hops), destination);
  }
}
