package dev.delayq.internal.rabbit;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.AuthenticationFailureException;
import com.rabbitmq.client.ShutdownSignalException;
import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.internal.support.Failures;
import dev.delayq.internal.support.Text;
import java.net.ConnectException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** Turns amqp-client's failures into delayq's, by reply code and exception type. */
public final class AmqpErrors {
  private AmqpErrors() {}

  /** Tells whether a publish failed as one over the broker's max_message_size does. */
  public static boolean isTooLarge(DelayQueueException failure) {
    return failure.reason() == Reason.REFUSED && replyCode(failure) == AMQP.PRECONDITION_FAILED;
  }

  public static DelayQueueException translate(String action, Throwable failure) {
    if (failure instanceof DelayQueueException ours) {
      return ours;
    }
    return new DelayQueueException(
        reason(failure), "Could not " + action + ": " + describe(failure), failure);
  }

  /** Returns the code with which the broker closed a channel or a connection, or zero. */
  public static int replyCode(Throwable failure) {
    Object reply = reply(failure);
    if (reply instanceof AMQP.Channel.Close close) {
      return close.getReplyCode();
    }
    return reply instanceof AMQP.Connection.Close close ? close.getReplyCode() : 0;
  }

  public static Reason reason(Throwable failure) {
    return switch (replyCode(failure)) {
      case AMQP.ACCESS_REFUSED, AMQP.NOT_ALLOWED -> Reason.ACCESS_REFUSED;
      case AMQP.NOT_FOUND -> Reason.NOT_FOUND;
      case AMQP.PRECONDITION_FAILED, AMQP.RESOURCE_LOCKED -> Reason.CONFLICT;
      default ->
          Failures.find(failure, AuthenticationFailureException.class).isPresent()
              ? Reason.ACCESS_REFUSED
              : Reason.UNREACHABLE;
    };
  }

  public static String describe(Throwable failure) {
    Object reply = reply(failure);
    if (reply instanceof AMQP.Channel.Close close) {
      return Text.escape(close.getReplyText());
    } else if (reply instanceof AMQP.Connection.Close close) {
      return Text.escape(close.getReplyText());
    } else if (Failures.find(failure, AuthenticationFailureException.class).isPresent()) {
      return "the broker refused the login; check the user name and the password";
    } else if (Failures.find(failure, ConnectException.class).isPresent()) {
      return "the connection was refused; is RabbitMQ listening there?";
    } else if (Failures.find(failure, UnknownHostException.class).isPresent()) {
      return "the host name is unknown";
    } else if (Failures.find(failure, TimeoutException.class).isPresent()
        || Failures.find(failure, SocketTimeoutException.class).isPresent()) {
      return "the broker did not answer in time";
    }
    return Failures.find(failure, SSLException.class)
        .map(tls -> "TLS failed: " + Text.escape(String.valueOf(tls.getMessage())))
        .orElseGet(
            () ->
                Text.escape(
                    Text.describe(
                        Failures.causes(failure).reduce(failure, (outer, inner) -> inner))));
  }

  private static @Nullable Object reply(Throwable failure) {
    return Failures.find(failure, ShutdownSignalException.class)
        .map(ShutdownSignalException::getReason)
        .orElse(null);
  }
}
