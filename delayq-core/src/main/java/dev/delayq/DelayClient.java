package dev.delayq;

import dev.delayq.internal.client.DelayClientBuilder;
import dev.delayq.internal.support.Checks;
import java.time.Duration;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Many delay queues on one set of connections, threads and wait queues. Use it in place of {@link
 * DelayQueue#builder} once an application has more than one kind of delayed work.
 *
 * <pre>{@code
 * try (DelayClient shop = DelayClient.builder().uri("amqp://localhost").name("shop").build()) {
 *   DelayQueue orders = shop.queue("orders");
 *   DelayQueue mails = shop.queue("mails", options -> options.packing());
 *   ...
 * }
 * }</pre>
 *
 * <p>Each queue has the target, the parked messages and the keys that it would have alone, so it
 * can move onto a client and back while messages wait. See {@link
 * DelayQueue.Builder#sharedWaitQueues} for what sharing changes.
 *
 * <p>Thread-safe, and meant to live as long as the application.
 */
public interface DelayClient extends AutoCloseable {
  /** Starts describing a client. Only {@link Builder#name} is required. */
  static Builder builder() {
    return new DelayClientBuilder();
  }

  /**
   * Returns the queue of this name. If it is not open, it is opened with the options that it last
   * had on this client, or else with the defaults.
   *
   * @throws DelayQueueException as {@link DelayQueue.Builder#build} does
   */
  DelayQueue queue(String name);

  /** Opens a queue with options. See {@link #queue(DelayQueue.Builder)}. */
  default DelayQueue queue(String name, Consumer<DelayQueue.Builder> options) {
    DelayQueue.Builder builder = DelayQueue.builder().name(name);
    Checks.given("the options", options).accept(builder);
    return queue(builder);
  }

  /**
   * Opens the queue that a builder describes, in place of {@link DelayQueue.Builder#build}. The
   * client supplies the options that the builder does not set, and its listeners, steps and
   * wrappers come before the builder's. A builder that names a broker gets connections of its own.
   *
   * @throws IllegalStateException if a queue of that name is open on this client
   * @throws DelayQueueException as {@link DelayQueue.Builder#build} does
   */
  DelayQueue queue(DelayQueue.Builder builder);

  /** Returns the queues that are open now, by name. Closing one leaves the others running. */
  Map<String, DelayQueue> queues();

  /** Returns the problems of the connections and of all the open queues, with no I/O. */
  Health health();

  /** Closes all the queues side by side, as {@link DelayQueue#close(Duration)} does for one. */
  void close(Duration timeout);

  /** Closes with a timeout of 30 seconds. */
  @Override
  void close();

  /** Describes a client. Its options apply to each of its queues. Not thread-safe. */
  interface Builder extends ClientBuilder<Builder> {
    /**
     * Names the client, and with it the wait queues: 1 to 100 ASCII letters, digits, {@code . _ -}
     * or {@code :}. Required. Give every instance of an application the same name.
     */
    @Override
    Builder name(String name);

    /** Declares nothing for any queue. See {@link DelayQueue.Builder#provisionedUpTo}. */
    Builder provisionedUpTo(Duration longestDelay);

    /**
     * Connects, and declares nothing yet. See also {@link #connectLazily}.
     *
     * @throws DelayQueueException if no broker answers, or it refuses the login
     */
    DelayClient build();
  }
}
