package dev.delayq.testkit;

import dev.delayq.Route;
import dev.delayq.internal.client.StoredMessage;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;

/**
 * A message on the broker, with its times.
 *
 * @param sequence its place among all publishes
 * @param arrivesAt when it reaches its target: its due time, unless another holds it up
 */
record QueuedMessage(long sequence, StoredMessage stored, Instant sentAt, Instant arrivesAt) {
  static final Comparator<QueuedMessage> BY_ARRIVAL =
      Comparator.comparing(QueuedMessage::arrivesAt).thenComparingLong(QueuedMessage::sequence);

  /** Returns the name of its delay queue. */
  String owner() {
    return stored.owner().names().name();
  }

  String target() {
    return stored.route().target();
  }

  boolean isParked() {
    return target().equals(stored.owner().names().parked());
  }

  PendingMessage toPending() {
    Instant dueAt = sentAt.plus(stored.route().delay());
    return new PendingMessage(owner(), stored.toMessage(), dueAt, stored.attempt());
  }

  /** Returns the queue that holds it at a time before its arrival. */
  String waitQueueAt(Instant now) {
    List<Route.Hop> hops = stored.route().hops();
    Instant leaves = sentAt;
    for (Route.Hop hop : hops) {
      leaves = leaves.plus(hop.stay());
      if (leaves.isAfter(now)) {
        return hop.queue();
      }
    }
    return hops.isEmpty() ? target() : hops.get(hops.size() - 1).queue();
  }
}
