package dev.delayq.internal.layout;

import dev.delayq.internal.format.DelayUnit;
import dev.delayq.internal.format.Destination;
import dev.delayq.internal.format.InboundMessage;
import java.util.List;

/**
 * A way of holding messages on the broker until they are due at one destination. Scheduling,
 * retries, counting and the definitions all ask the layout, and know no wait queue themselves.
 */
public interface Layout {
  static Layout of(Topology topology) {
    DelaySettings settings = topology.settings();
    if (settings.nativeDelay()) {
      return new NativeLayout(topology, settings.target());
    }
    Layout clock = new ClockLayout(topology, settings.target());
    String single = settings.singleWaitQueue();
    return single == null ? clock : new SingleQueueLayout(single, topology, clock);
  }

  /**
   * Returns the default layout, whatever the topology's settings say of another or of precision.
   */
  static Layout ofWaitQueues(Topology topology, String queue, DelayUnit precision) {
    return new ClockLayout(topology, Destination.queue(queue), precision);
  }

  /** Returns the route of a message that is published now, with or without a routing key. */
  PublishRoute route(Timing timing, long now, boolean hasRoutingKey);

  /** Returns the layout by which retried and replayed messages return to this queue. */
  Layout backTo(String queue);

  /** Returns what must exist from the start: at least what a message with no delay needs. */
  default List<DeclarationGroup> essentials() {
    return route(Timing.NOW, 0, true).needs();
  }

  /** Returns the wait queues that delays and retries up to this long can need. */
  List<DeclarationGroup> waitQueuesUpTo(long longestMillis);

  /** Names each unshared queue in which a message of any producer can wait, in order of travel. */
  List<String> waitQueueNames();

  /** Tells whether this message came by a route that should never deliver before its due time. */
  boolean promisesDueTime(InboundMessage message);

  /** Returns a layout to the same destination that needs neither the broker's time nor 4.4. */
  default Layout clockless() {
    return this;
  }
}
