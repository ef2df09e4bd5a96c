package dev.delayq.internal.simulation;

import dev.delayq.internal.broker.Consuming;
import java.util.ArrayList;
import java.util.List;

/** The broker's end of the consuming connection. */
public final class ConsumingConnection {
  /** How many of the next deliveries amqp-client drops. */
  int toSkip;

  /** When a fault last took the consumer's channels, or kept it from having any. */
  long faultyUntil;

  long lastAckAt;

  private final Timeline time;
  private final Settings settings;
  private final Queues queues;
  private long downUntil;

  ConsumingConnection(Timeline time, Settings settings, Queues queues) {
    this.time = time;
    this.settings = settings;
    this.queues = queues;
  }

  public boolean isConnected() {
    return time.now() >= downUntil;
  }

  public ConsumingChannel openChannel(Consuming.Source source, ConsumingChannel.Listener listener) {
    queues.declare(source.needs());
    return new ConsumingChannel(time, this, queues.consumed(source.queue()), listener);
  }

  public void cut(long millis) {
    downUntil = Math.max(downUntil, time.now() + millis);
    end(ConsumingChannel.End.CONNECTION_LOST);
  }

  void end(ConsumingChannel.End how) {
    faultyUntil = Math.max(downUntil, time.now());
    channels().forEach(channel -> channel.end(how));
  }

  void tick() {
    for (ConsumingChannel channel : channels()) {
      Long oldest = channel.oldestSentAt();
      if (oldest != null && time.now() - oldest > settings.consumerTimeout()) {
        // RabbitMQ 4.2 does the one, and 4.3 the other.
        channel.end(
            time.oneIn(2) ? ConsumingChannel.End.TIMED_OUT : ConsumingChannel.End.CANCELLED);
      }
    }
    queues.consumed.values().forEach(ConsumedQueue::deliver);
  }

  private List<ConsumingChannel> channels() {
    List<ConsumingChannel> all = new ArrayList<>();
    queues.consumed.values().forEach(queue -> all.addAll(queue.channels));
    return all;
  }
}
