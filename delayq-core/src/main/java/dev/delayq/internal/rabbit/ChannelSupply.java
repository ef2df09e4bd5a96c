package dev.delayq.internal.rabbit;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import dev.delayq.internal.support.Failures;
import java.io.IOException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Opens one connection's channels. A channel whose request timed out is stuck: it counts until the
 * broker answers, so the connection is replaced once there are too many.
 */
final class ChannelSupply {
  private static final int MAX_STUCK = 64;

  private final Connection connection;
  private final Runnable replaceConnection;
  private final Set<Channel> unclosed = ConcurrentHashMap.newKeySet();
  private final AtomicInteger neverOpened = new AtomicInteger();
  private final AtomicReference<@Nullable Channel> spare = new AtomicReference<>();

  ChannelSupply(Connection connection, Runnable replaceConnection) {
    this.connection = connection;
    this.replaceConnection = replaceConnection;
  }

  Channel take() throws IOException {
    Channel kept = spare.getAndSet(null);
    if (kept != null && kept.isOpen()) {
      return kept;
    }
    long stuck = neverOpened.get() + unclosed.stream().filter(ChannelSupply::hasTimedOut).count();
    Channel channel = stuck < MAX_STUCK ? open() : null;
    if (channel == null && stuck > 0) {
      replaceConnection.run();
      throw new IOException("the broker has not answered earlier requests");
    } else if (channel == null) {
      throw new IOException(
          "the connection has no channel free; raise channel_max from "
              + connection.getChannelMax());
    }
    unclosed.add(channel);
    channel.addShutdownListener(signal -> unclosed.remove(channel));
    return channel;
  }

  /** Keeps a channel for whoever needs one next, unless one is kept already. */
  boolean keep(Channel channel) {
    return spare.compareAndSet(null, channel);
  }

  private @Nullable Channel open() throws IOException {
    try {
      return connection.openChannel().orElse(null);
    } catch (IOException | Error failure) {
      // amqp-client has given it a number all the same.
      neverOpened.incrementAndGet();
      throw failure;
    }
  }

  private static boolean hasTimedOut(Channel channel) {
    return !channel.isOpen()
        && Failures.find(channel.getCloseReason(), TimeoutException.class).isPresent();
  }
}
