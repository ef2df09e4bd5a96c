package dev.delayq.internal.rabbit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Text;
import java.io.IOException;
import java.net.Socket;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One connection, with the means to end it when amqp-client is stuck in a write. */
public final class AmqpConnection {
  private static final Logger LOG = LoggerFactory.getLogger(AmqpConnection.class);
  private static final int ABORT_MILLIS = 1_000;

  private final Connection connection;
  private final String virtualHost;
  private final @Nullable Socket socket;
  private final String login;
  private final ClientThreads threads;
  private final ChannelSupply channels;
  private volatile @Nullable String blockedBy;
  private volatile @Nullable String abortReason;

  /** The socket is null if the user's factory does not use blocking I/O. */
  AmqpConnection(
      Connection connection,
      String virtualHost,
      String login,
      @Nullable Socket socket,
      ClientThreads threads) {
    this.connection = connection;
    this.virtualHost = virtualHost;
    this.socket = socket;
    this.login = login;
    this.threads = threads;
    this.channels = new ChannelSupply(connection, this::freeStuckChannels);
  }

  /** Runs the listener, on the connection's thread, when it closes, blocks or unblocks. */
  void addListener(Runnable listener) {
    connection.addShutdownListener(signal -> listener.run());
    connection.addBlockedListener(
        reason -> {
          blockedBy = Text.escape(reason);
          listener.run();
        },
        () -> {
          blockedBy = null;
          listener.run();
        });
  }

  public boolean isOpen() {
    return abortReason == null && connection.isOpen();
  }

  public @Nullable String blockedBy() {
    return blockedBy;
  }

  String whyClosed() {
    String reason = abortReason;
    return reason != null ? reason : AmqpErrors.describe(connection.getCloseReason());
  }

  /** Returns what the server calls itself, or an empty string if it does not say. */
  public String product() {
    return Objects.toString(connection.getServerProperties().get("product"), "");
  }

  /** Returns an empty string if the server does not say. */
  public String version() {
    return Objects.toString(connection.getServerProperties().get("version"), "");
  }

  public String cluster() {
    return Objects.toString(connection.getServerProperties().get("cluster_name"), "");
  }

  /** RabbitMQ 3 closes the connection where a refusal would name anything beyond Latin-1. */
  boolean cannotRefuse(String name) {
    return version().startsWith("3.") && !ISO_8859_1.newEncoder().canEncode(virtualHost + name);
  }

  /** Returns the user that the broker knows this connection as. */
  public String login() {
    return login;
  }

  public int frameMax() {
    return connection.getFrameMax() == 0 ? Integer.MAX_VALUE : connection.getFrameMax();
  }

  public Channel takeChannel() throws IOException {
    return channels.take();
  }

  /** Takes back a channel on which nothing is pending, consuming or unacknowledged. */
  void giveBack(Channel channel) {
    if (channel.isOpen() && !channels.keep(channel)) {
      closeInBackground(channel);
    }
  }

  /** An alarm leaves requests unanswered too, and would on a new connection. */
  private void freeStuckChannels() {
    if (connection.isOpen() && blockedBy == null) {
      abort("requests that the broker does not answer had taken too many channels");
    }
  }

  /** Closes a channel in the background, because one that is stuck takes a timeout to close. */
  public void closeInBackground(Channel channel) {
    if (channel.isOpen() && isOpen()) {
      threads.start("channel-close", () -> closeChannel(channel));
    }
  }

  public static void closeChannel(Channel channel) {
    try {
      channel.abort();
    } catch (IOException | RuntimeException gone) {
      LOG.debug("A channel did not close cleanly", gone);
    }
  }

  /** Ends the connection at once, which frees any thread that is blocked on it. */
  public void abort(String reason) {
    if (abortReason != null) {
      return;
    }
    abortReason = reason;
    if (socket != null) {
      reset(socket);
    } else {
      threads.start("abort", () -> connection.abort(ABORT_MILLIS));
    }
  }

  /** Closes cleanly if the broker is listening, and is done by the deadline either way. */
  void close(Deadline deadline) {
    if (isOpen() && blockedBy == null) {
      ClientThreads.join(
          threads.start("disconnect", () -> connection.abort(ABORT_MILLIS)), deadline);
    }
    abort("closed");
  }

  static void reset(@Nullable Socket socket) {
    if (socket == null) {
      return;
    }
    try (socket) {
      // Without this, closing a TLS socket waits for the blocked write that it is meant to end.
      socket.setSoLinger(true, 0);
    } catch (IOException alreadyClosed) {
      LOG.trace("The socket was closed already", alreadyClosed);
    }
  }
}
