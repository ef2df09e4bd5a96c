package dev.delayq.internal.simulation;

import dev.delayq.internal.format.InboundMessage;
import java.util.NavigableMap;
import java.util.TreeMap;

/** The broker's end of a consumer's channel. */
public final class ConsumingChannel {

  /** How the broker ends a subscription. */
  public enum End {
    CONNECTION_LOST,
    TIMED_OUT,
    CANCELLED
  }

  /** The client's end. */
  public interface Listener {
    void delivered(long tag, InboundMessage message);

    void ended(End how);
  }

  private record Unacked(Stored message, long sentAt) {}

  private final Timeline time;
  private final ConsumingConnection connection;
  private final ConsumedQueue queue;
  private final Listener client;
  private final Timeline.Wire toBroker;
  private final Timeline.Wire toClient;
  private final NavigableMap<Long, Unacked> unacked = new TreeMap<>();
  private boolean open = true;
  private int prefetch;
  private long lastTag;

  ConsumingChannel(
      Timeline time, ConsumingConnection connection, ConsumedQueue queue, Listener client) {
    this.time = time;
    this.connection = connection;
    this.queue = queue;
    this.client = client;
    this.toBroker = time.new Wire();
    this.toClient = time.new Wire();
    queue.channels.add(this);
  }

  /** The answer comes even if the channel has ended, after the news of that. */
  public void consume(int wanted, Runnable answer) {
    call(() -> prefetch = wanted, answer);
  }

  public void close(Runnable answer) {
    call(
        () -> {
          // A suspect whose retry cannot be stored can only be requeued, as after a crash.
          unacked.values().stream()
              .flatMap(each -> each.message().stories().stream())
              .filter(story -> queue.isSuspects && story.hasFailedAlone)
              .forEach(story -> story.strikes++);
          requeueAll(true);
        },
        answer);
  }

  public void ack(long tag, boolean multiple) {
    cast(
        () -> {
          while (multiple && !unacked.isEmpty() && unacked.firstKey() < tag) {
            acknowledge(unacked.firstKey());
          }
          acknowledge(tag);
        });
  }

  boolean hasCredit() {
    return unacked.size() < prefetch;
  }

  Long oldestSentAt() {
    return unacked.isEmpty() ? null : unacked.firstEntry().getValue().sentAt();
  }

  void end(End how) {
    if (queue.isSuspects) {
      unacked.values().forEach(each -> each.message().stories().forEach(story -> story.strikes++));
    }
    requeueAll(how != End.CANCELLED);
    toClient.send(() -> client.ended(how));
  }

  void deliver(Stored message) {
    long tag = ++lastTag;
    unacked.put(tag, new Unacked(message, time.now()));
    if (connection.toSkip > 0) {
      // The client really closes the connection at once. Doing so late tests its second defence.
      connection.toSkip--;
      long untilCut = time.between(0, 3_000);
      connection.faultyUntil = Math.max(connection.faultyUntil, time.now() + untilCut);
      time.after(untilCut, () -> connection.cut(0));
    } else {
      toClient.send(() -> client.delivered(tag, message.asDelivered()));
    }
  }

  private void acknowledge(long tag) {
    Rule.NO_TAG_IS_ANSWERED_TWICE.check(unacked.containsKey(tag), tag);
    for (Story story : unacked.remove(tag).message().stories()) {
      Rule.NOTHING_IS_ACKNOWLEDGED_UNSETTLED.check(--story.copies > 0 || story.isOver(), story);
    }
    connection.lastAckAt = time.now();
  }

  private void requeueAll(boolean counts) {
    open = false;
    queue.channels.remove(this);
    unacked.values().forEach(each -> queue.requeue(each.message(), counts));
    unacked.clear();
  }

  private void cast(Runnable method) {
    toBroker.send(
        () -> {
          if (open) {
            method.run();
            queue.deliver();
          }
        });
  }

  private void call(Runnable method, Runnable answer) {
    cast(method);
    toBroker.send(() -> toClient.send(answer));
  }
}
