package dev.delayq.internal.history.stream;

import com.rabbitmq.client.ShutdownSignalException;
import dev.delayq.DelayQueueException;
import dev.delayq.internal.broker.HistoryStream;
import dev.delayq.internal.rabbit.AmqpConnection;
import dev.delayq.internal.rabbit.AmqpErrors;
import dev.delayq.internal.rabbit.RecoveringConnection;
import dev.delayq.internal.rabbit.RpcChannel;
import dev.delayq.internal.rabbit.StreamSubscription;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Text;
import java.io.IOException;
import java.time.Duration;
import java.util.Date;

/**
 * The reads of one search. It has a connection to itself, so that no delivery waits behind them.
 */
record AmqpHistoryReader(RecoveringConnection connection, String stream)
    implements HistoryStream.Reader {
  private static final int NODES_TRIED = 7;
  private static final Duration TIME_TO_CLOSE = Duration.ofMillis(200);

  @Override
  public boolean exists() {
    RpcChannel rpc = new RpcChannel(connection);
    try {
      return rpc.callIfExists(action(), channel -> channel.queueDeclarePassive(stream)).isPresent();
    } catch (DelayQueueException failure) {
      // On some releases a passive declare needs a permission that reading does not.
      if (failure.reason() == DelayQueueException.Reason.ACCESS_REFUSED) {
        return true;
      }
      throw failure;
    } finally {
      rpc.giveBack();
    }
  }

  @Override
  @SuppressWarnings("JavaUtilDate") // AMQP timestamps are Dates.
  public HistoryStream.Cursor since(long time, int readAhead) {
    Object start = time == END ? "next" : time == 0 ? "first" : new Date(time);
    for (int tries = 1; ; tries++) {
      AmqpConnection open = connection.await();
      try {
        return cursorOf(StreamSubscription.start(open, stream, start, readAhead, () -> {}));
      } catch (IOException | ShutdownSignalException failure) {
        if (!StreamSubscription.isOnAnotherNode(failure) || tries == NODES_TRIED) {
          throw AmqpErrors.translate(action(), failure);
        }
        open.abort(AmqpErrors.describe(failure));
      }
    }
  }

  @Override
  public void close() {
    connection.close(Deadline.after(TIME_TO_CLOSE));
  }

  private HistoryStream.Cursor cursorOf(StreamSubscription subscription) {
    return new HistoryStream.Cursor() {
      @Override
      public void close() {
        subscription.close();
      }

      @Override
      public HistoryStream.Entry next() {
        try {
          var delivery = subscription.poll(connection.timeouts().request());
          if (delivery == null) {
            throw new DelayQueueException(
                DelayQueueException.Reason.UNREACHABLE,
                "Could not "
                    + action()
                    + ": the broker did not answer in time. It may have an alarm, or the stream may"
                    + " have no leader.",
                null);
          }
          return new HistoryStream.Entry(StreamSubscription.offsetOf(delivery), delivery.getBody());
        } catch (IOException failure) {
          throw AmqpErrors.translate(action(), failure);
        }
      }
    };
  }

  private String action() {
    return "read stream " + Text.quote(stream);
  }
}
