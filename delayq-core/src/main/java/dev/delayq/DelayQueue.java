package dev.delayq;

import dev.delayq.internal.client.DelayQueueBuilder;
import dev.delayq.internal.format.JobTimer;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Delivers messages later. A TTL on a {@code DelayQueue} delays and never drops; for a TTL that
 * drops, see {@link ExpiringQueue}.
 *
 * <pre>{@code
 * try (DelayQueue orders = DelayQueue.builder().uri("amqp://localhost").name("orders").build()) {
 *   orders.consume(delivery -> cancelIfUnpaid(delivery.text()));
 *   orders.schedule("order-42", Duration.ofMinutes(30));
 *   ...
 * }
 * }</pre>
 *
 * <p>Once {@code schedule} has returned, a handler runs at least once and not early, or the message
 * is parked. No client has to be running while it waits. Delays run from zero to 3,650 days and are
 * rounded up to the millisecond.
 *
 * <p>Thread-safe, and meant to live as long as the application. It reconnects by itself, and keeps
 * the JVM alive until it is closed. After that its methods throw {@link IllegalStateException}.
 */
public interface DelayQueue extends AutoCloseable {

  /** Starts describing a delay queue. Only {@link Builder#name} is required. */
  static Builder builder() {
    return new DelayQueueBuilder();
  }

  /**
   * Schedules a message and returns once the broker has stored it. The delay counts from when the
   * broker takes the message, or with {@link Builder#nativeDelay} from when it is sent. If there is
   * a {@link Builder#queueTtl}, the lower of the two applies.
   *
   * @throws IllegalArgumentException if the delay is out of range, or the message has a delay of
   *     its own as well
   * @throws DelayQueueException if the broker refused the message or did not confirm it within the
   *     {@link ClientBuilder#publishTimeout}
   */
  Scheduled schedule(Message message, Duration delay);

  /** Schedules {@code Message.of(text)}. See {@link #schedule(Message, Duration)}. */
  default Scheduled schedule(String text, Duration delay) {
    return schedule(Message.of(text), delay);
  }

  /**
   * Schedules a message by its own {@code Expiration} or {@code x-delay}, or by the {@link
   * Builder#queueTtl}, whichever is lower. See {@link #schedule(Message, Duration)}.
   *
   * @throws IllegalArgumentException if there is no delay from anywhere, or the message has two
   */
  Scheduled schedule(Message message);

  /**
   * Schedules a message for an instant on this machine's clock; one that has passed means now. See
   * {@link #schedule(Message, Duration)}.
   */
  Scheduled scheduleAt(Message message, Instant dueAt);

  /**
   * Like {@link #schedule(Message, Duration)}, without waiting for the broker. Bad arguments throw
   * at once; any other failure completes the future with a {@link DelayQueueException}.
   *
   * <p>Blocks while 10,000 calls or 64 MiB are unconfirmed. Futures complete in no fixed order, on
   * up to 16 threads, which also run what you chain to them. Cancelling the future does not take
   * the message back.
   */
  CompletableFuture<Scheduled> scheduleAsync(Message message, Duration delay);

  /** Like {@link #scheduleAt}, in the manner of {@link #scheduleAsync(Message, Duration)}. */
  CompletableFuture<Scheduled> scheduleAsync(Message message, Instant dueAt);

  /**
   * Like {@link #schedule(Message)}, in the manner of {@link #scheduleAsync(Message, Duration)}.
   */
  CompletableFuture<Scheduled> scheduleAsync(Message message);

  /**
   * Schedules a message unless its {@linkplain Message#withKey key} has one that is waiting or due,
   * in which case it returns empty. Of calls that race, in any processes, one schedules. A parked
   * message does not count, and is replaced. It looks the key up as {@link #find} does, and can
   * take the {@link ClientBuilder#publishTimeout} for that and again for publishing.
   *
   * @throws IllegalArgumentException if the message has no key, or as {@link #schedule(Message,
   *     Duration)} does
   */
  Optional<Scheduled> scheduleIfAbsent(Message message, Duration delay);

  /** Like {@link #scheduleIfAbsent(Message, Duration)}, for an instant; see {@link #scheduleAt}. */
  Optional<Scheduled> scheduleIfAbsent(Message message, Instant dueAt);

  /**
   * Repeats a keyed message by a cron expression, until its key is {@linkplain #cancel cancelled}
   * or scheduled again. Any instance can make the call, and the runs go to the queue's ordinary
   * consumers, with the occurrence as {@link Delivery#dueAt} and at the end of {@link Delivery#id}.
   * Runs of one key do not overlap, and occurrences that were missed run once in all.
   *
   * @param message with a key, and at most 4 KiB with its headers
   * @param cron what the builder's {@link Builder#cronParser} reads; see {@link Recurrence#cron}
   * @return the first occurrence
   * @throws IllegalArgumentException if the message has no key, or the expression is not valid or
   *     has no occurrence within 3,650 days
   * @throws IllegalStateException if the builder has no cron parser
   * @throws DelayQueueException as {@link #schedule(Message, Duration)} does
   */
  Scheduled repeat(Message message, String cron, ZoneId zone);

  /**
   * Returns the message of this key, or empty if it has been handled or cancelled or there never
   * was one. It reflects every call that has returned, in any process.
   *
   * <p>The first call loads every pending key, and from then on this client keeps them in memory.
   * Later calls take about a round trip.
   *
   * @throws IllegalStateException if the target is an exchange
   * @throws DelayQueueException if the stream could not be read within the {@link
   *     ClientBuilder#publishTimeout}; the read goes on, so a later call may succeed
   */
  Optional<Pending> find(String key);

  /**
   * Cancels what was scheduled {@linkplain Message#withKey with this key}, by any process. If this
   * returns before the message falls due, no delayq consumer runs it. An unknown key is no error,
   * and a later {@code schedule} of the key is not affected.
   *
   * @throws IllegalStateException if the target is an exchange
   * @throws DelayQueueException if the broker did not confirm the cancel in time
   */
  void cancel(String key);

  /**
   * Like {@link #cancel}, in the manner of {@link #scheduleAsync(Message, Duration)}. One thread's
   * calls for a key take effect in the order in which it made them.
   */
  CompletableFuture<Void> cancelAsync(String key);

  /** Returns the means to check a call now and send it later, as a transactional outbox does. */
  PreparedCalls preparedCalls();

  /** Starts a consumer with the defaults of {@link ConsumerBuilder}. */
  default ConsumerHandle consume(Handler handler) {
    return consumer().start(handler);
  }

  /**
   * Takes part in a recurring job, with the defaults of {@link ConsumerBuilder}. Every instance of
   * the application makes the same call when it starts, and each occurrence runs on one of them, at
   * least once, with its time as {@link Delivery#dueAt}. Runs do not overlap, and occurrences that
   * were missed run once in all. Closing the handle takes this instance out, and leaves the job to
   * the others.
   *
   * @param job 1 to 64 ASCII letters, digits, {@code _} or {@code -}
   * @throws IllegalStateException if the target is an exchange
   * @throws DelayQueueException if the broker is out of reach or refuses the job's queue
   */
  default ConsumerHandle recurring(String job, Recurrence recurrence, Handler handler) {
    return consumer().startRecurring(job, recurrence, handler);
  }

  /**
   * Ends a recurring job on all instances, until one calls {@link #recurring} for it again. A run
   * that has begun is still retried. An unknown job is no error.
   */
  default void cancelRecurring(String job) {
    cancel(JobTimer.key(job));
  }

  /** Starts describing a consumer. */
  ConsumerBuilder consumer();

  /**
   * Asks the broker how many messages there are. The first call asks after each of the 210 wait
   * queues that can exist, and the broker logs a line for each that does not. So does every call of
   * a {@linkplain Builder#provisionedUpTo provisioned} client.
   */
  Stats stats();

  /**
   * Returns, with no I/O, what is due and not done, for gauges. Every client looks at the broker
   * every 5 seconds, also one that only schedules. Empty while the last look has failed.
   */
  Optional<Backlog> backlog();

  /** Tells, with no I/O, whether this client can do its work now. Also works after closing. */
  Health health();

  /** Returns the operations that remove or move stored messages. */
  Admin admin();

  /**
   * Lets running handlers finish, waits for unconfirmed publishes, then disconnects. When the
   * timeout is over, handlers are interrupted, their messages go back to the queue and open futures
   * fail; disconnecting may take three seconds more. Called from a handler, a listener or a
   * future's callback, it returns at once and closes in the background. Safe to repeat. A queue of
   * a {@link DelayClient} leaves the connections open.
   */
  void close(Duration timeout);

  /** Closes with a timeout of 30 seconds. See {@link #close(Duration)}. */
  @Override
  void close();

  /**
   * What is due and not done. A {@linkplain Builder#packing pack} counts as one.
   *
   * @param ready how many messages wait for a consumer
   * @param parked how many were given up on
   * @param consumers how many the target queue has, in all processes
   * @param overdue how late messages are now, at least: those that this client's consumers hold or
   *     have just received, and those that it has seen ready with no consumer
   * @param paused whether it is {@linkplain Admin#pause paused}. A client with no consumer learns
   *     that only once a message is ready.
   */
  record Backlog(long ready, long parked, int consumers, Duration overdue, boolean paused) {}

  /**
   * Describes a delay queue. Not thread-safe. A bad value throws {@link IllegalArgumentException}
   * at once; options that contradict each other throw {@link IllegalStateException} when used.
   */
  interface Builder extends ClientBuilder<Builder> {

    /**
     * Sets the delay of a message that has none, and the longest that any waits: the lower wins, as
     * on the broker. Retries are not capped. By default there is none.
     */
    Builder queueTtl(Duration ttl);

    /**
     * Sets how late a message may be on a broker that keeps up: 10 ms, 100 ms (the default), 1 s or
     * 1 min. A coarser one needs fewer queues and hops. Producers that differ can share a name. It
     * can be combined with {@link #nativeDelay} only together with {@link #packing}.
     */
    Builder precision(Duration precision);

    /**
     * Uses the textbook layout: one wait queue, with each delay as an {@code Expiration}. <b>Short
     * delays wait behind long ones</b>, because only the head of a queue expires.
     *
     * <p>A queue that exists is used as it is, and must dead-letter to the target by its arguments
     * or a policy. Give its TTL as {@link #queueTtl}, since the broker does not tell it.
     */
    Builder singleWaitQueue(String queue);

    /**
     * Uses the native delay of RabbitMQ 4.4 or later in place of wait queues: a quorum queue holds
     * each message until its due time. {@link #build} fails on a broker that would not hold it.
     * Clients with and without this option can share a name.
     *
     * <p>A delay goes by the broker's clock, which the client reads in a scratch queue, so it is
     * not cut short if this machine's is wrong. A client uses wait queues while it cannot read that
     * clock, and <b>one that is {@linkplain #provisionedUpTo provisioned} always does</b>. The
     * broker does not tell how many messages it holds; see {@link Stats#waiting}.
     */
    Builder nativeDelay();

    /**
     * Sends messages that are waiting to be written together, as one broker message: a pack, of up
     * to 100 messages and 64 KiB. That raises the rate under load, and no message waits for a pack
     * to fill. Handlers still see single messages. Retries and snoozes share packs too.
     *
     * <p>Messages with different delays share a pack for their largest step. A client that consumes
     * then packs them again for the next, so equal delays among them may swap.
     *
     * <p>Members that have not started 5 seconds after their pack arrived, or when their consumer
     * pauses or closes, go to the end of the queue as ordinary messages. Equal delays then lose
     * their order.
     *
     * <p>Other clients cannot read a pack, so this cannot be combined with {@link #targetQueue} or
     * {@link #targetExchange}. The broker's counts, and with them {@link Stats}, count a pack as
     * one.
     */
    Builder packing();

    /**
     * Delivers to this queue instead of the one called {@link #name}. A queue that exists is used
     * as it is, whatever its type.
     */
    Builder targetQueue(String queue);

    /**
     * Delivers to this exchange, which must exist, by each message's {@linkplain
     * Message#withRoutingKey routing key}. A message that matches no binding is dropped, as an
     * undelayed one would be. Consumers need no delayq, and for that reason keys are refused.
     */
    Builder targetExchange(String exchange);

    /**
     * Waits in the wait queues of the {@link DelayClient} with this name, as the queues of that
     * client do by default. Set it for {@link #definitions} and {@link #explain}.
     *
     * <p>The broker counts and purges only whole queues, so {@link Stats#waiting} and {@link
     * Admin#purge} then throw. It does not apply with {@link #targetQueue} or {@link
     * #targetExchange}, which can be full and would stall the others, nor with {@link #nativeDelay}
     * or {@link #singleWaitQueue}. A policy that limits the length of its own target stalls them in
     * the same way.
     */
    Builder sharedWaitQueues(String client);

    /** Keeps wait queues of its own, also on a {@link DelayClient}. */
    Builder ownWaitQueues();

    /**
     * Sets how overdue a message must be for {@link DelayQueue#health} to report it: 1 ms to 3,650
     * days. The default is 10 seconds more than the {@link #precision}.
     */
    Builder lateAfter(Duration lateness);

    /**
     * Records each message and what becomes of it, for {@link Admin#history}, and keeps that for at
     * least the retention: 1 minute to 3,650 days. It is off by default, because it keeps copies of
     * bodies. Give it to every client of the queue. It never fails or holds up a message.
     */
    Builder history(Duration retention);

    /**
     * Sets what reads the expressions of {@link DelayQueue#repeat}. The clients that call it need
     * one, and so do those that consume the queue. By default there is none.
     */
    Builder cronParser(CronParser parser);

    /**
     * Declares nothing, for a broker that was given the {@link #definitions} for this longest
     * delay. A longer delay is refused before it is published.
     */
    Builder provisionedUpTo(Duration longestDelay);

    /**
     * Returns, without connecting, all that this delay queue can need on the broker for delays and
     * retries up to the given length.
     */
    Definitions definitions(Duration longestDelay);

    /** Returns, without connecting, the way that a message with this delay would take. */
    Route explain(Duration delay);

    /** Returns, without connecting, the {@link PreparedCalls#route} that the queue would have. */
    String preparedRoute();

    /**
     * Connects and declares the target. Wait queues are declared when first needed. See also {@link
     * #connectLazily}.
     *
     * @throws DelayQueueException if no broker answers, it refuses the login, a queue of the same
     *     name is in the way, or it lacks the {@link #nativeDelay} that was asked for
     */
    DelayQueue build();
  }
}
