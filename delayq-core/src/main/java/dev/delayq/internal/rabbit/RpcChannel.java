package dev.delayq.internal.rabbit;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.ShutdownSignalException;
import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Makes synchronous AMQP calls, one at a time, on a channel that is replaced whenever one fails.
 * Not thread-safe.
 */
public final class RpcChannel implements AutoCloseable {

  public interface Request<T> {
    T on(Channel channel) throws IOException;
  }

  private record Open(AmqpConnection connection, Channel channel) {}

  private final RecoveringConnection connection;
  private @Nullable Open open;

  public RpcChannel(RecoveringConnection connection) {
    this.connection = connection;
  }

  public <T> T call(String action, Request<T> request) {
    try {
      if (open == null || !open.channel().isOpen()) {
        AmqpConnection current = connection.await();
        open = new Open(current, current.takeChannel());
      }
      return request.on(open.channel());
    } catch (IOException | ShutdownSignalException failure) {
      boolean isRefusal =
          AmqpErrors.replyCode(failure) == AMQP.INTERNAL_ERROR
              && open != null
              && open.connection().cannotRefuse(action);
      close();
      throw isRefusal ? unspoken(action, failure) : AmqpErrors.translate(action, failure);
    } catch (RuntimeException | Error failure) {
      // amqp-client may still await a reply on this channel, and would block each later call.
      close();
      throw failure;
    }
  }

  /** Tells whether a look-up that finds nothing would cost the connection. */
  public boolean cannotLookUp(String name) {
    return connection.await().cannotRefuse(name);
  }

  public boolean isAmazonMq() {
    return connection.isAmazonMq();
  }

  private static DelayQueueException unspoken(String action, Exception failure) {
    return new DelayQueueException(
        Reason.REFUSED,
        "Could not "
            + action
            + ": it is probably missing, and RabbitMQ 3 closes the connection instead of saying so"
            + " if its name or the virtual host's has a character beyond Latin-1. Use ASCII names,"
            + " or RabbitMQ 4.",
        failure);
  }

  /** Returns empty if what the request names does not exist. */
  public <T> Optional<T> callIfExists(String action, Request<T> request) {
    try {
      return Optional.of(call(action, request));
    } catch (DelayQueueException failure) {
      if (failure.reason() == Reason.NOT_FOUND) {
        return Optional.empty();
      }
      throw failure;
    }
  }

  /** Like {@link #close}, but leaves the channel open for others. Not after getting messages. */
  public void giveBack() {
    if (open != null) {
      open.connection().giveBack(open.channel());
      open = null;
    }
  }

  @Override
  public void close() {
    if (open != null) {
      open.connection().closeInBackground(open.channel());
      open = null;
    }
  }
}
