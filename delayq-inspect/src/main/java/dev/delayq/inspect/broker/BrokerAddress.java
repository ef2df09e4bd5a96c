package dev.delayq.inspect.broker;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Address;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.DefaultConsumer;
import dev.delayq.DelayQueueException;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.rabbit.BrokerUri;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** The broker's URI, as core parses it. Prints as host:port, without the login. */
public final class BrokerAddress {
  /** Has the first of the addresses. */
  final ConnectionFactory factory;

  final List<Address> addresses;
  private final Optional<String> warning;

  public BrokerAddress(String uri) {
    BrokerUri parsed = BrokerUri.parse(uri);
    factory = parsed.factory();
    addresses = parsed.addresses();
    warning = parsed.warning();
  }

  /** Names the URI's parameters that have no effect. Core logs that, but the CLI has no log. */
  public Optional<String> warning() {
    return warning;
  }

  /** False also if it refuses the connection. Throws if it is silent. */
  public boolean isInCluster(String cluster, String delayQueue) {
    try (PlainConnection connection = new PlainConnection(this, delayQueue)) {
      return connection.clusterName().equals(cluster);
    } catch (DelayQueueException failure) {
      throwIfSilent(failure);
      return false;
    }
  }

  /** True only if the broker says so. */
  public boolean lacksKeys(String delayQueue) {
    String stream = new ResourceNames(delayQueue).keys();
    try (PlainConnection connection = new PlainConnection(this, delayQueue)) {
      return connection.replyCode(channel -> channel.queueDeclarePassive(stream)) == AMQP.NOT_FOUND;
    } catch (DelayQueueException unreachable) {
      return false;
    }
  }

  /** False also if it refuses the connection or the reading. Throws if it is silent. */
  public boolean hasHistory(String delayQueue) {
    String stream = new ResourceNames(delayQueue).history();
    try (PlainConnection connection = new PlainConnection(this, delayQueue)) {
      int code = connection.replyCode(channel -> channel.queueDeclarePassive(stream));
      if (code == AMQP.ACCESS_REFUSED) {
        // On some releases a passive declare needs a permission that reading does not.
        code =
            connection.replyCode(
                channel -> {
                  channel.basicQos(1);
                  channel.basicConsume(stream, false, new DefaultConsumer(channel));
                });
      }
      return code != AMQP.NOT_FOUND && code != AMQP.ACCESS_REFUSED;
    } catch (DelayQueueException failure) {
      throwIfSilent(failure);
      return false;
    }
  }

  /** A refusal costs no time, and the command's own connection explains it better. */
  private static void throwIfSilent(DelayQueueException failure) {
    if (PlainConnection.isSilence(failure)) {
      throw failure;
    }
  }

  public String virtualHost() {
    return factory.getVirtualHost();
  }

  /** A broker on another port may share its host, and 15672 would then be its neighbour's. */
  public boolean hasStandardPort() {
    return factory.getPort()
        == ConnectionFactory.portOrDefault(ConnectionFactory.USE_DEFAULT_PORT, factory.isSSL());
  }

  @Override
  public String toString() {
    return addresses.stream()
        .map(
            each ->
                each.getHost()
                    + ":"
                    + ConnectionFactory.portOrDefault(each.getPort(), factory.isSSL()))
        .collect(Collectors.joining(","));
  }
}
