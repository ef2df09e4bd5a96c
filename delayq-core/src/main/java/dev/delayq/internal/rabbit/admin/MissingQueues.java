package dev.delayq.internal.rabbit.admin;

import com.rabbitmq.client.Channel;
import dev.delayq.DelayQueueException;
import dev.delayq.internal.rabbit.RecoveringConnection;
import dev.delayq.internal.rabbit.RpcChannel;
import dev.delayq.internal.support.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Remembers which of a delay queue's own queues do not exist, since the broker logs an error for
 * each look-up of one. AMQP cannot list queues, so it subscribes to a watch queue, which whoever
 * creates one deletes. The memory lasts as long as that subscription.
 */
final class MissingQueues {
  private static final Logger LOG = LoggerFactory.getLogger(MissingQueues.class);

  /** For queues that come from elsewhere, such as imported definitions. */
  private static final Duration TRUSTED_FOR = Duration.ofHours(1);

  private final String watchQueue;
  private final RpcChannel rpc;
  private Set<String> missing = Set.of();
  private AtomicBoolean isWatching = new AtomicBoolean();
  private Deadline trustedUntil = Deadline.after(Duration.ZERO);

  MissingQueues(RecoveringConnection connection, String watchQueue) {
    this.watchQueue = watchQueue;
    this.rpc = new RpcChannel(connection);
  }

  /** Returns the ones known to be missing, to which the caller adds those that it finds missing. */
  synchronized Set<String> known() {
    try {
      // The count tells of a deletion before the cancel can.
      boolean lasts = rpc.call("watch for new queues", this::declare) > 0 && isWatching.get();
      if (!lasts || trustedUntil.hasPassed()) {
        missing = ConcurrentHashMap.newKeySet();
        trustedUntil = Deadline.after(TRUSTED_FOR);
      }
      if (!lasts) {
        isWatching = rpc.call("watch for new queues", this::subscribe);
      }
      return missing;
    } catch (DelayQueueException failure) {
      LOG.debug("Counting with no watch queue", failure);
      isWatching.set(false);
      return new HashSet<>();
    }
  }

  synchronized void close() {
    rpc.close();
  }

  private int declare(Channel channel) throws IOException {
    return channel
        .queueDeclare(watchQueue, true, false, true, Map.of("x-queue-type", "classic"))
        .getConsumerCount();
  }

  private AtomicBoolean subscribe(Channel channel) throws IOException {
    AtomicBoolean lasts = new AtomicBoolean(true);
    channel.basicConsume(
        watchQueue,
        true,
        (tag, delivery) -> {},
        tag -> lasts.set(false),
        (tag, signal) -> lasts.set(false));
    return lasts;
  }
}
