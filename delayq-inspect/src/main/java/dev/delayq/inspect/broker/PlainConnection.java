package dev.delayq.inspect.broker;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.ShutdownSignalException;
import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.inspect.broker.QueueCounts.Depth;
import dev.delayq.inspect.support.Failure;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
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
      String why = isSilence(failure) ? "it did not answer in time" : failure.toString();
      throw new DelayQueueException(
          Reason.UNREACHABLE, "Could not connect to " + address + ": " + why, failure);
    }
  }

  static boolean isSilence(@Nullable Throwable failure) {
    return failure != null
        && (failure instanceof TimeoutException
            || failure instanceof SocketTimeoutException
            || isSilence(failure.getCause()));
  }

  String clusterName() {
    return String.valueOf(connection.getServerProperties().get("cluster_name"));
  }

  String version() {
    return String.valueOf(connection.getServerProperties().get("version"));
  }

  boolean isOpen() {
    return connection.isOpen();
  }

  Depth depth(String queue, Depth ifNotFound) {
    AtomicReference<AMQP.Queue.DeclareOk> reply = new AtomicReference<>();
    int code = replyCode(on -> reply.set(on.queueDeclarePassive(queue)));
    AMQP.Queue.DeclareOk ok = reply.get();
    if (code == AMQP.NOT_FOUND) {
      return ifNotFound;
    } else if (ok == null) {
      throw Failure.of(Reason.REFUSED, "The broker answered " + code);
    }
    return new Depth(Integer.toUnsignedLong(ok.getMessageCount()), (long) ok.getConsumerCount());
  }

  /** Throws if the broker refuses. */
  void require(String action, Request request) {
    int code = replyCode(request);
    if (code == AMQP.ACCESS_REFUSED) {
      throw Failure.of(
          Reason.ACCESS_REFUSED, "Could not " + action + ": the user lacks a permission for that");
    } else if (code != AMQP.REPLY_SUCCESS) {
      throw Failure.of(Reason.REFUSED, "Could not " + action + ": the broker answered " + code);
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
      throw Failure.of(Reason.INTERRUPTED, "Interrupted while waiting for the broker");
    } catch (IOException | TimeoutException | ShutdownSignalException failure) {
      if ((failure instanceof IOException ? failure.getCause() : failure)
              instanceof ShutdownSignalException signal
          && signal.getReason() instanceof AMQP.Channel.Close close) {
        return close.getReplyCode();
      }
      throw new DelayQueueException(
          Reason.UNREACHABLE, "The broker stopped answering: " + failure, failure);
    }
  }

  @Override
  public void close() {
    connection.abort(TIMEOUT_MILLIS);
  }
}
