package dev.delayq.cli.broker;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.ShutdownSignalException;
import dev.delayq.cli.console.CliException;
import dev.delayq.cli.console.ExitCode;
import java.io.IOException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** An AMQP connection for the requests that core's API does not offer. It does not recover. */
final class PlainConnection implements AutoCloseable {
  private static final int TIMEOUT_MILLIS = 10_000;

  interface Request {
    void send(Channel channel) throws IOException, InterruptedException, TimeoutException;
  }

  private final Connection connection;
  private @Nullable Channel channel;

  PlainConnection(BrokerAddress address, String delayQueue) {
    ConnectionFactory factory = address.factory.clone();
    factory.setAutomaticRecoveryEnabled(false);
    factory.setConnectionTimeout(TIMEOUT_MILLIS);
    factory.setChannelRpcTimeout(TIMEOUT_MILLIS);
    try {
      connection =
          factory.newConnection(address.addresses, "delayq " + delayQueue + " command line");
    } catch (IOException | TimeoutException failure) {
      throw new CliException(
          ExitCode.UNREACHABLE, "Could not connect to " + address + ": " + failure);
    }
  }

  String clusterName() {
    return String.valueOf(connection.getServerProperties().get("cluster_name"));
  }

  String version() {
    return String.valueOf(connection.getServerProperties().get("version"));
  }

  /** Throws if the broker refuses. */
  void require(String action, Request request) {
    int code = replyCode(request);
    if (code == AMQP.ACCESS_REFUSED) {
      throw new CliException(
          ExitCode.ACCESS_REFUSED,
          "Could not " + action + ": the user lacks a permission for that");
    } else if (code != AMQP.REPLY_SUCCESS) {
      throw new CliException(
          ExitCode.FAILED, "Could not " + action + ": the broker answered " + code);
    }
  }

  int replyCode(Request request) {
    try {
      if (channel == null || !channel.isOpen()) {
        channel = connection.createChannel();
      }
      request.send(channel);
      return AMQP.REPLY_SUCCESS;
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw new CliException(ExitCode.FAILED, "Interrupted while waiting for the broker");
    } catch (IOException | TimeoutException | ShutdownSignalException failure) {
      if ((failure instanceof IOException ? failure.getCause() : failure)
              instanceof ShutdownSignalException signal
          && signal.getReason() instanceof AMQP.Channel.Close close) {
        return close.getReplyCode();
      }
      throw new CliException(ExitCode.UNREACHABLE, "The broker stopped answering: " + failure);
    }
  }

  @Override
  public void close() {
    connection.abort(TIMEOUT_MILLIS);
  }
}
