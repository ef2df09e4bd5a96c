package dev.delayq;

import com.rabbitmq.client.ConnectionFactory;
import java.time.Duration;
import java.util.concurrent.ThreadFactory;
import java.util.function.UnaryOperator;

/**
 * The options that the builders of {@link DelayQueue}, {@link DelayClient} and {@link
 * ExpiringQueue} share. With no connection option, the client connects to {@code amqp://localhost}
 * as {@code guest}.
 *
 * @param <B> the builder's own type
 */
public interface ClientBuilder<B extends ClientBuilder<B>> {

  /**
   * Names the queue, and with it all that delayq declares for it: 1 to 128 ASCII letters, digits,
   * {@code . _ -} or {@code :}. Required. Clients with the same name share the messages.
   */
  B name(String name);

  /**
   * Connects to {@code amqp://user:password@host:port/vhost}. With {@code amqps://} the broker's
   * certificate and host name are verified against the JVM's trust store. Several hosts, or several
   * URIs that differ only in host and port, may be separated by commas. The query may set {@code
   * heartbeat}, {@code connection_timeout}, {@code channel_max} and {@code auth_mechanism}. Others
   * are ignored with a warning, or refused if they ask for TLS with {@code amqp://}.
   */
  B uri(String uri);

  /**
   * Connects to one of these {@code host} or {@code host:port} addresses, and fails over among
   * them. The login, virtual host and TLS come from {@link #uri} or {@link #connectionFactory}.
   */
  B addresses(String... addresses);

  /**
   * Connects as this factory would, in place of a {@link #uri}. The factory is copied and never
   * changed. The copy has automatic recovery off, because delayq recovers by itself, and delayq's
   * own exception handler and executor. A heartbeat or connection timeout of a minute, which is
   * amqp-client's default, becomes 10 or 5 seconds.
   */
  B connectionFactory(ConnectionFactory factory);

  /**
   * Connects in the background, so that an application can start while the broker is down or before
   * its target exchange exists. Neither {@code build()} nor the start of a consumer or a recurring
   * job then waits for the broker. They keep trying, and what would have made them throw, even a
   * wrong password, shows in {@code health()} and the log. A publish waits as in any outage.
   */
  B connectLazily();

  /**
   * Sets how long a publish may take in all, waiting for room and reconnecting included: 1 ms to 5
   * minutes, 30 seconds by default.
   */
  B publishTimeout(Duration timeout);

  /**
   * Sets what makes the handlers' threads, such as {@code Thread.ofVirtual().factory()} on JDK 21.
   * A thread starts when a handler needs one, and ends after 10 seconds without work.
   */
  B handlerThreads(ThreadFactory factory);

  /** Adds a listener. Several are called in the order in which they were added. */
  B listener(DelayQueueListener listener);

  /**
   * Adds a step that sees each message on the caller's thread before it is checked and sent, and
   * may return another: the place to add a trace header. What it throws reaches the caller.
   */
  B beforePublish(UnaryOperator<Message> step);

  /**
   * Adds a wrapper around every handler: the place to continue a trace. The first one added is the
   * outermost. A queue with such a wrapper refuses {@link ConsumerBuilder#startBatch}; see {@link
   * #aroundHandler(UnaryOperator, UnaryOperator)}.
   */
  B aroundHandler(UnaryOperator<Handler> wrapper);

  /**
   * Adds a wrapper around every handler, and the one that takes its place around a batch handler.
   */
  B aroundHandler(UnaryOperator<Handler> wrapper, UnaryOperator<BatchHandler> ofBatches);
}
