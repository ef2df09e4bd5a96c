package dev.delayq.internal.layout;

import dev.delayq.internal.format.DelayHeaders;
import dev.delayq.internal.format.HeaderNames;
import dev.delayq.internal.format.UserMessage;
import org.jspecify.annotations.Nullable;

/**
 * A message to be published, perhaps more than once, and its route.
 *
 * @param headers null for a batch of key records, which has none of a message's headers
 * @param timing null for a message that goes straight to its queue
 * @param layout what chose the route for that timing
 */
public record OutboundMessage(
    UserMessage content,
    @Nullable DelayHeaders headers,
    PublishRoute route,
    @Nullable Timing timing,
    @Nullable Layout layout) {

  /** Headers that have a due time keep it; any others get the one of this timing. */
  public static OutboundMessage delayed(
      UserMessage content, DelayHeaders headers, Timing timing, Layout layout, long now) {
    PublishRoute route = layout.route(timing, now, !content.routingKey().isEmpty());
    return new OutboundMessage(content, headers, route, timing, layout).withoutPriority();
  }

  public static OutboundMessage direct(
      UserMessage content, DelayHeaders headers, PublishRoute route) {
    return new OutboundMessage(content, headers, route, null, null).withoutPriority();
  }

  /**
   * Returns the route for a publish at this time. Only a message that is due at an instant gets a
   * new route, as its delay shrinks.
   */
  public PublishRoute routeAt(long now) {
    return layout != null && timing instanceof Timing.At
        ? layout.route(timing, now, !content.routingKey().isEmpty())
        : route;
  }

  /** Returns the route for a publish at this time, by a client that cannot tell the broker's. */
  public PublishRoute clocklessRouteAt(long now) {
    PublishRoute usual = routeAt(now);
    return layout != null && timing != null && usual.nativeDelay() != null
        ? layout.clockless().route(timing, now, !content.routingKey().isEmpty())
        : usual;
  }

  /** See {@link PublishRoute#afterWaiting}. */
  public OutboundMessage afterWaiting() {
    return new OutboundMessage(content, headers, route.afterWaiting(), timing, layout);
  }

  /** A priority would reorder a wait queue and make other messages late, so a header carries it. */
  private OutboundMessage withoutPriority() {
    Integer priority = content.properties().getPriority();
    if (priority == null || headers == null) {
      return this;
    }
    UserMessage plain = content.with(content.properties().builder().priority(null));
    return new OutboundMessage(
        plain, headers.with(HeaderNames.PRIORITY, priority), route, timing, layout);
  }
}
