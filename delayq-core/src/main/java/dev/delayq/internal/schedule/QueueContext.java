package dev.delayq.internal.schedule;

import dev.delayq.internal.broker.Consuming;
import dev.delayq.internal.broker.Transport;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.layout.DelaySettings;
import dev.delayq.internal.layout.Layout;
import dev.delayq.internal.layout.Topology;

/**
 * What the features of one delay queue work with.
 *
 * @param layout leads to the target, or to the queue of a recurring job
 */
public record QueueContext(Client client, Topology topology, Layout layout) {

  public DelaySettings settings() {
    return topology.settings();
  }

  public ResourceNames names() {
    return topology.settings().names();
  }

  public Transport transport() {
    return client.transport();
  }

  public long now() {
    return client.now();
  }

  /** Returns the context in which messages fall due in this queue. */
  public QueueContext backTo(String queue) {
    return new QueueContext(client, topology, layout.backTo(queue));
  }

  /** Describes a queue to consume, whose messages come by this layout. */
  public Consuming.Source source(String queue) {
    return new Consuming.Source(queue, layout.essentials());
  }

  public Consuming.Source suspectsOf(String queue) {
    return new Consuming.Source(names().suspects(queue), topology.toSuspects(queue).needs());
  }
}
