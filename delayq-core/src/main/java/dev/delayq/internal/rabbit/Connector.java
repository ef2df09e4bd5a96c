package dev.delayq.internal.rabbit;

import static java.util.Objects.requireNonNullElse;

import com.rabbitmq.client.Address;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.Consumer;
import com.rabbitmq.client.impl.DefaultExceptionHandler;
import com.rabbitmq.client.impl.ForgivingExceptionHandler;
import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.internal.broker.Timeouts;
import dev.delayq.internal.support.Text;
import java.io.IOException;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Opens connections from a private copy of the user's factory. */
public final class Connector {
  /** Publishing takes this many channels, and so can declaring beside a few consumers. */
  public static final int FEWEST_CHANNELS = 16;

  private static final Logger LOG = LoggerFactory.getLogger(Connector.class);
  private static final Pattern AMAZON_MQ =
      Pattern.compile("(?i).+\\.mq\\.[a-z0-9-]+\\.(on\\.aws|amazonaws\\.com(\\.cn)?)\\.?");
  private static final int CONNECT_MILLIS = 5_000;
  private static final int HEARTBEAT_SECONDS = 10;

  private final ConnectionFactory template;
  private final List<Address> addresses;
  private final Timeouts timeouts;

  /** Any {@code addresses} replace those of the URI. */
  public static Connector of(BrokerUri uri, List<Address> addresses, Timeouts timeouts) {
    uri.warning().ifPresent(LOG::warn);
    return new Connector(
        uri.factory(), addresses.isEmpty() ? uri.addresses() : addresses, timeouts);
  }

  /** Any {@code addresses} replace the factory's host and port. */
  public static Connector of(
      ConnectionFactory factory, List<Address> addresses, Timeouts timeouts) {
    NettySettings.check(factory);
    return new Connector(withShortTimeouts(factory), addresses, timeouts);
  }

  private Connector(ConnectionFactory factory, List<Address> addresses, Timeouts timeouts) {
    this.timeouts = timeouts;
    this.template = factory.clone();
    this.addresses =
        addresses.isEmpty()
            ? List.of(new Address(factory.getHost(), factory.getPort()))
            : addresses;
    template.setAutomaticRecoveryEnabled(false);
    template.setChannelRpcTimeout((int) timeouts.request().toMillis());
    template.setExceptionHandler(new ExceptionHandler());
    if (!factory.getExceptionHandler().getClass().equals(DefaultExceptionHandler.class)) {
      LOG.warn(
          "The connectionFactory's exception handler, {}, is not called for delayq's connections."
              + " A DelayQueueListener hears when one is lost.",
          factory.getExceptionHandler().getClass().getName());
    }
  }

  /**
   * Returns a copy with a shorter heartbeat and connection timeout, where they are at amqp-client's
   * defaults. That is a minute for both, too long to notice that a broker is gone.
   */
  static ConnectionFactory withShortTimeouts(ConnectionFactory factory) {
    ConnectionFactory copy = factory.clone();
    if (factory.getConnectionTimeout() == ConnectionFactory.DEFAULT_CONNECTION_TIMEOUT
        || factory.getConnectionTimeout() == 0) {
      copy.setConnectionTimeout(CONNECT_MILLIS);
    }
    if (factory.getRequestedHeartbeat() == ConnectionFactory.DEFAULT_HEARTBEAT) {
      copy.setRequestedHeartbeat(HEARTBEAT_SECONDS);
    }
    return copy;
  }

  /** Only its host's name tells, since the server calls itself RabbitMQ. */
  boolean isAmazonMq() {
    return addresses.stream().anyMatch(address -> AMAZON_MQ.matcher(address.getHost()).matches());
  }

  int addressCount() {
    return addresses.size();
  }

  Timeouts timeouts() {
    return timeouts;
  }

  public String virtualHost() {
    return template.getVirtualHost();
  }

  /**
   * Stores the socket in {@code socket} before it connects, so that the caller can close it early.
   */
  AmqpConnection connect(
      int index, String name, ClientThreads threads, AtomicReference<@Nullable Socket> socket) {
    Address address = addresses.get(index);
    ConnectionFactory factory = template.clone();
    factory.setSocketConfigurator(template.getSocketConfigurator().andThen(socket::set));
    factory.setThreadFactory(work -> threads.track(template.getThreadFactory().newThread(work)));
    factory.setSharedExecutor(threads.deliveries());
    String login = requireNonNullElse(template.getUsername(), "");
    try {
      Connection opened = factory.newConnection(List.of(address), name);
      checkChannelMax(opened);
      return new AmqpConnection(opened, virtualHost(), login, socket.get(), threads);
    } catch (IOException | TimeoutException | RuntimeException | Error failure) {
      AmqpConnection.reset(socket.get());
      String where =
          Text.escape(address.getHost())
              + ":"
              + ConnectionFactory.portOrDefault(address.getPort(), factory.isSSL());
      throw AmqpErrors.translate(
          "connect to "
              + where
              + " as "
              + Text.quote(login)
              + " in virtual host "
              + Text.quote(virtualHost()),
          failure);
    }
  }

  private static void checkChannelMax(Connection connection) {
    int channelMax = connection.getChannelMax();
    if (channelMax != 0 && channelMax < FEWEST_CHANNELS) {
      connection.abort(CONNECT_MILLIS);
      throw new DelayQueueException(
          Reason.REFUSED,
          "Could not connect: channel_max is %s. Raise it to at least %s, on the broker and in the connection's settings."
              .formatted(channelMax, FEWEST_CHANNELS),
          null);
    }
  }

  /** delayq reports an outage once; amqp-client would log every broken socket. */
  private static final class ExceptionHandler extends ForgivingExceptionHandler {
    @Override
    public void handleUnexpectedConnectionDriverException(
        Connection connection, Throwable failure) {
      LOG.debug("A connection broke", failure);
    }

    @Override
    public void handleConsumerException(
        Channel channel, Throwable failure, Consumer consumer, String tag, String method) {
      throw dropped("delivery", failure);
    }

    @Override
    public void handleReturnListenerException(Channel channel, Throwable failure) {
      throw dropped("returned message", failure);
    }

    @Override
    public void handleConfirmListenerException(Channel channel, Throwable failure) {
      throw dropped("confirm", failure);
    }

    /**
     * amqp-client would skip the message and go on, as when its body does not fit the heap. The
     * next ack or confirm would then cover it. Throwing ends the connection, which loses nothing.
     */
    private static RuntimeException dropped(String what, Throwable failure) {
      LOG.warn("amqp-client could not take in a {}, so its connection is closed", what, failure);
      return new IllegalStateException("amqp-client could not take in a " + what, failure);
    }
  }
}
