package dev.delayq.internal.layout;

import dev.delayq.Route;
import dev.delayq.internal.format.DelayUnit;
import dev.delayq.internal.format.Destination;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where a message is published, and the queues through which it then travels.
 *
 * @param routingKey what to publish with in place of the message's own routing key
 * @param headers what the headers exchanges route by, from hop to hop
 * @param needs what must be declared first
 * @param nativeDelay for how long the first queue holds the message by its delivery time
 */
public record PublishRoute(
    String exchange,
    @Nullable String routingKey,
    Map<String, Object> headers,
    @Nullable String expiration,
    List<DeclarationGroup> needs,
    List<Route.Hop> hops,
    Destination destination,
    @Nullable Duration nativeDelay)
    implements Route {

  record Stay(String queue, Duration stay) implements Route.Hop {}

  /** A route with no native delay. */
  public PublishRoute(
      String exchange,
      @Nullable String routingKey,
      Map<String, Object> headers,
      @Nullable String expiration,
      List<DeclarationGroup> needs,
      List<Route.Hop> hops,
      Destination destination) {
    this(exchange, routingKey, headers, expiration, needs, hops, destination, null);
  }

  /** Returns this route, of one hop or none, with a native delay. */
  PublishRoute heldFor(Duration delay) {
    List<Route.Hop> held = hops.isEmpty() ? hops : List.of(new Stay(firstQueue(), delay));
    return new PublishRoute(exchange, routingKey, headers, null, needs, held, destination, delay);
  }

  /**
   * Returns this route for a message that has waited already. The early guard goes by the header of
   * a step, so one with no step gets such a header, which no exchange on its way reads.
   */
  public PublishRoute afterWaiting() {
    if (!delay().isZero()) {
      return this;
    }
    Map<String, Object> more = new HashMap<>(headers);
    more.put(DelayUnit.TEN_MILLIS.header(), destination.label());
    return new PublishRoute(exchange, routingKey, more, expiration, needs, hops, destination);
  }

  /** Returns the queue that must confirm the publish, or the target exchange if there is none. */
  public String firstQueue() {
    return hops.isEmpty() ? target() : hops.get(0).queue();
  }

  @Override
  public String target() {
    return destination.name();
  }

  @Override
  public Duration delay() {
    return nativeDelay != null
        ? nativeDelay
        : hops.stream().map(Route.Hop::stay).reduce(Duration.ZERO, Duration::plus);
  }

  @Override
  public String toString() {
    return Stream.concat(hops.stream().map(Route.Hop::queue), Stream.of(target()))
        .collect(Collectors.joining(" -> "));
  }
}
