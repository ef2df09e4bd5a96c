package dev.delayq.internal.rabbit.declare;

import com.rabbitmq.client.AMQP;
import dev.delayq.DelayQueueException;
import dev.delayq.internal.format.RouteNames;
import dev.delayq.internal.layout.Declaration;
import dev.delayq.internal.rabbit.AmqpErrors;
import dev.delayq.internal.rabbit.RecoveringConnection;
import dev.delayq.internal.rabbit.RpcChannel;
import dev.delayq.internal.support.Backoff;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Text;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes clients take turns at declaring a queue with a TTL. Before RabbitMQ 4.1, a quorum queue is
 * visible a moment before it has its arguments. A message that another client publishes in that
 * moment never expires, and holds up all behind it. The lock is an exclusive queue, which the
 * broker removes with its connection.
 */
final class CreationLock {
  private static final Logger LOG = LoggerFactory.getLogger(CreationLock.class);
  private static final Backoff BETWEEN_TRIES =
      new Backoff(Duration.ofMillis(20), Duration.ofMillis(500));

  /** The last two are what a lock can answer while its holder deletes it. */
  private static final Set<Integer> TAKEN =
      Set.of(AMQP.RESOURCE_LOCKED, AMQP.NOT_FOUND, AMQP.INTERNAL_ERROR);

  private static final Set<Integer> NOT_TO_BE_HAD =
      Set.of(AMQP.PRECONDITION_FAILED, AMQP.ACCESS_REFUSED);

  private final RecoveringConnection connection;
  private final RouteNames names;

  CreationLock(RecoveringConnection connection, RouteNames names) {
    this.connection = connection;
    this.names = names;
  }

  /** Waits for whoever is creating the queue, as long as for any request. */
  void around(RpcChannel rpc, Declaration.Queue queue, Runnable declare) {
    if (!queue.arguments().containsKey("x-message-ttl")
        || !connection.await().version().matches("(3|4\\.0)\\..*")) {
      declare.run();
      return;
    }
    String lock = names.creationLock(queue.name());
    try {
      boolean hasLock = take(rpc, lock, queue);
      try {
        declare.run();
      } finally {
        if (hasLock) {
          release(rpc, lock);
        }
      }
    } catch (DelayQueueException failure) {
      if (!NOT_TO_BE_HAD.contains(AmqpErrors.replyCode(failure))) {
        throw failure;
      }
      // A limit on queues may leave no room for both. Any other refusal comes again.
      declare.run();
    }
  }

  /** Tells whether it has the lock. A holder that takes too long is stuck, or has long finished. */
  private boolean take(RpcChannel rpc, String lock, Declaration.Queue queue) {
    Deadline deadline = Deadline.after(connection.timeouts().request());
    for (int tries = 1; !deadline.hasPassed(); tries++) {
      try {
        rpc.call(
            "declare " + queue.describe(),
            on -> on.queueDeclare(lock, false, true, false, Map.of("x-queue-type", "classic")));
        return true;
      } catch (DelayQueueException failure) {
        if (!TAKEN.contains(AmqpErrors.replyCode(failure))) {
          throw failure;
        }
        LockSupport.parkNanos(BETWEEN_TRIES.after(tries).toNanos());
      }
    }
    LOG.warn(
        "Another client has held the lock {} for too long, so this one declares {} without it",
        Text.quote(lock),
        queue.describe());
    return false;
  }

  private static void release(RpcChannel rpc, String lock) {
    try {
      rpc.call("delete queue " + lock, on -> on.queueDelete(lock));
    } catch (DelayQueueException failure) {
      LOG.warn(
          "The lock {} may stay until this connection ends, and delay other clients' first use of"
              + " its queue: {}",
          Text.quote(lock),
          failure.getMessage());
    }
  }
}
