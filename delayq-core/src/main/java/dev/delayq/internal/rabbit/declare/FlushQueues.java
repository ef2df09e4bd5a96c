package dev.delayq.internal.rabbit.declare;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.delayq.DelayQueueException;
import dev.delayq.internal.format.RouteNames;
import dev.delayq.internal.rabbit.RpcChannel;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Failures;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Creates and deletes the queue that makes the broker save newer ones; see {@link Declarer#flush}.
 */
final class FlushQueues {
  private static final Logger LOG = LoggerFactory.getLogger(FlushQueues.class);
  static final int NAMES = 64;

  /** Deletes are slow while a node is down, and a broker may allow few queues. */
  static final int MAX_AT_ONCE = 4;

  /** Lets the broker remove a flush queue that its client could not delete. */
  static final Map<String, Object> ARGUMENTS =
      Map.of("x-queue-type", "quorum", "x-delivery-limit", 1, "x-expires", 60_000);

  /** The broker saves a new queue by itself within this time. */
  private static final Duration SAVED_ANYWAY = Duration.ofMillis(1_100);

  /** While a node is down a delete takes 5 s, which no message should wait for. */
  static final Duration WAIT_FOR_DELETE = Duration.ofMillis(200);

  private final DeclaringChannels channels;
  private final RouteNames names;
  private final Executor workers;
  private final Set<String> undeleted = ConcurrentHashMap.newKeySet();

  /** A random start keeps clients from taking each other's names. */
  private int next = ThreadLocalRandom.current().nextInt(NAMES);

  FlushQueues(DeclaringChannels channels, RouteNames names, Executor workers) {
    this.channels = channels;
    this.names = names;
    this.workers = workers;
  }

  /** For one thread at a time. If no flush queue can be made, it waits until none is needed. */
  void flush() {
    Deadline saved = Deadline.after(SAVED_ANYWAY);
    CountDownLatch created = new CountDownLatch(1);
    CountDownLatch deleted = new CountDownLatch(1);
    next = (next + 1) % NAMES;
    String queue = names.flushQueue(next);
    if (undeleted.size() < MAX_AT_ONCE && undeleted.add(queue)) {
      workers.execute(() -> createAndDelete(queue, created, deleted));
    }
    if (await(created, saved)) {
      await(deleted, Deadline.after(WAIT_FOR_DELETE));
    }
  }

  /** Ends the watch of those who count messages; see {@code MissingQueues}. */
  void announceNewQueue() {
    try {
      delete(names.watchQueue());
    } catch (DelayQueueException failure) {
      // If its node is down, the watch has ended already.
      LOG.debug("The watch queue could not be deleted", failure);
    }
  }

  private void createAndDelete(String queue, CountDownLatch created, CountDownLatch deleted) {
    try {
      // Only a queue that is really new has the effect, so a leftover is deleted first.
      delete(queue);
      call("declare queue " + queue, on -> on.queueDeclare(queue, true, false, false, ARGUMENTS));
      created.countDown();
      delete(queue);
    } catch (DelayQueueException failure) {
      LOG.debug("The flush queue {} failed", queue, failure);
    } finally {
      undeleted.remove(queue);
      deleted.countDown();
    }
  }

  private void delete(String queue) {
    call("delete queue " + queue, on -> on.queueDelete(queue));
  }

  private void call(String action, RpcChannel.Request<Object> request) {
    channels.use(rpc -> rpc.call(action, request));
  }

  private static boolean await(CountDownLatch latch, Deadline deadline) {
    try {
      return latch.await(deadline.remainingNanos(), NANOSECONDS);
    } catch (InterruptedException interrupted) {
      throw Failures.interrupted("save a new queue", interrupted);
    }
  }
}
