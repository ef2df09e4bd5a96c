package dev.delayq.internal.rabbit.publish;

import dev.delayq.internal.rabbit.Connector;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Decides which queue may write on which channel. No I/O.
 *
 * <p>A queue with no leader blocks the whole channel that publishes to it. So a channel carries
 * unconfirmed publishes for one queue only, and passes to another once all are answered.
 */
final class ChannelPool {
  static final int MAX_CHANNELS = Connector.FEWEST_CHANNELS;

  /**
   * The broker reads at least 201 publishes ahead of a blocked channel. With more it would stop
   * reading from the whole connection.
   */
  static final int MAX_UNANSWERED = 200;

  /** How long a channel may be answered nothing before its queue counts as failing. */
  static final Duration STALL = Duration.ofSeconds(5);

  private final List<ConfirmChannel> channels = new ArrayList<>();
  private final Set<QueueBacklog> waiting = new LinkedHashSet<>();

  List<ConfirmChannel> all() {
    return List.copyOf(channels);
  }

  boolean contains(ConfirmChannel channel) {
    return channels.contains(channel);
  }

  /** Returns the channel that may write the oldest call, if any may write. */
  @Nullable ConfirmChannel next() {
    ConfirmChannel oldest = null;
    for (ConfirmChannel channel : channels) {
      if (mayWrite(channel) && (oldest == null || isAhead(channel, oldest))) {
        oldest = channel;
      }
    }
    return oldest;
  }

  /** Gives the queue a channel, or takes its channel away, after its publishes have changed. */
  void update(QueueBacklog backlog) {
    ConfirmChannel channel = backlog.channel;
    if (channel != null
        && channel.unansweredCount() == 0
        && (backlog.ready.isEmpty() || mustYield(channel))) {
      backlog.channel = null;
    }
    if (backlog.channel == null && !backlog.ready.isEmpty()) {
      waiting.add(backlog);
    }
    assign();
  }

  /** Lets the queue try another channel. This one stays open, as closing it would block too. */
  void detach(ConfirmChannel channel) {
    if (isInUse(channel)) {
      channel.backlog.channel = null;
    }
  }

  void remove(ConfirmChannel channel) {
    detach(channel);
    channels.remove(channel);
  }

  boolean isInUse(ConfirmChannel channel) {
    return channel.equals(channel.backlog.channel);
  }

  /**
   * Tells whether stalled channels leave a waiting queue none. Only a new connection frees them.
   */
  boolean isExhausted() {
    long stalled = channels.stream().filter(channel -> channel.stalled).count();
    boolean anyDetached =
        channels.stream().anyMatch(channel -> channel.stalled && !isInUse(channel));
    return waiting.stream()
        .filter(backlog -> !backlog.ready.isEmpty())
        .anyMatch(
            backlog ->
                backlog.silent ? anyDetached && !hasRoomForSilent() : stalled == MAX_CHANNELS);
  }

  private void assign() {
    for (Iterator<QueueBacklog> each = waiting.iterator(); each.hasNext(); ) {
      QueueBacklog backlog = each.next();
      if (backlog.ready.isEmpty()) {
        each.remove();
      } else if (!backlog.silent || hasRoomForSilent()) {
        ConfirmChannel channel = freeChannel(backlog);
        if (channel == null) {
          return;
        }
        each.remove();
        channel.backlog = backlog;
        channel.written = 0;
        backlog.channel = channel;
      }
    }
  }

  /** Prefers the queue's last channel, since a channel's first publish to a queue is slow. */
  private @Nullable ConfirmChannel freeChannel(QueueBacklog backlog) {
    ConfirmChannel free = null;
    for (ConfirmChannel channel : channels) {
      if (!isInUse(channel)
          && channel.unansweredCount() == 0
          && (free == null || channel.backlog.equals(backlog))) {
        free = channel;
      }
    }
    if ((free == null || backlog.needsNewChannel) && channels.size() < MAX_CHANNELS) {
      backlog.needsNewChannel = false;
      free = new ConfirmChannel(backlog);
      channels.add(free);
    }
    return free;
  }

  /** Silent queues leave the last channel to the others. */
  private boolean hasRoomForSilent() {
    long taken =
        channels.stream()
            .filter(channel -> channel.stalled || (isInUse(channel) && channel.backlog.silent))
            .count();
    return taken < MAX_CHANNELS - 1;
  }

  private boolean mayWrite(ConfirmChannel channel) {
    if (channel.backlog.ready.isEmpty() || !isInUse(channel) || channel.retired) {
      return false;
    }
    PendingPublish head = channel.backlog.ready.first();
    // While one is sent alone, the broker's next refusal can mean only that message.
    boolean alone = channel.backlog.silent || channel.lastWasSentAlone || head.sendAlone;
    return channel.unansweredCount() == 0
        || (!alone && channel.unansweredCount() < MAX_UNANSWERED && !mustYield(channel));
  }

  private boolean mustYield(ConfirmChannel channel) {
    return channel.written >= MAX_UNANSWERED && !waiting.isEmpty();
  }

  private static boolean isAhead(ConfirmChannel channel, ConfirmChannel other) {
    return PendingPublish.IN_TURN.compare(
            channel.backlog.ready.first(), other.backlog.ready.first())
        < 0;
  }
}
