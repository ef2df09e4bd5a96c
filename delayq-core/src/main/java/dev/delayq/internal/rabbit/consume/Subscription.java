package dev.delayq.internal.rabbit.consume;

import dev.delayq.internal.broker.Settlement.Reply;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * One channel with one {@code basic.consume}, whose prefetch never changes. No I/O.
 *
 * <p>It is never cancelled: before RabbitMQ 4.3, what a cancelled consumer holds stays
 * unacknowledged if its node dies. It ends by closing the channel, which requeues what is left.
 */
final class Subscription {
  /** How long an acknowledgement may wait for others to go with it. */
  static final Duration ACK_LINGER = Duration.ofMillis(2);

  /** A channel that closes at once can lose its last acks, and never sees what they brought. */
  static final Duration QUIET_BEFORE_CLOSING = Duration.ofMillis(50);

  /** It only moves down this list. */
  enum Phase {
    OPEN,
    /** Runs what comes. It acknowledges nothing, so the broker soon sends no more. */
    DRAINING,
    /** Starts nothing that comes now, and ends once what it has taken is settled. */
    STOPPING,
    CLOSING
  }

  /** One {@code basic.ack}, {@code basic.nack} or {@code basic.reject}. */
  record Acknowledgement(long tag, Reply reply, boolean multiple) {}

  /** One delivery. It is answered once all its messages are settled. */
  static final class Tag {
    final Subscription subscription;
    final long number;
    final int deliveryCount;
    final int messages;

    /** Whether one of its messages has been acted on, which a requeue would repeat. */
    boolean isBegun;

    /** Whether a crash is likely, so that its ack must not be held back. */
    boolean isUrgent;

    private int unsettled;

    /** Null if it is left to the closing of the channel. Any reply outweighs an ack. */
    private @Nullable Reply reply = Reply.ACK;

    Tag(Subscription subscription, long number, int deliveryCount, int messages) {
      this.subscription = subscription;
      this.number = number;
      this.deliveryCount = deliveryCount;
      this.messages = messages;
      this.unsettled = messages;
    }
  }

  final Feed feed;
  final int prefetch;
  final long createdAt;

  /** Whether an operation on its channel is under way. The first is the one that opens it. */
  boolean isBusy = true;

  private final ByteBudget budget;
  private final Set<Held> held = new LinkedHashSet<>();
  private final NavigableSet<Long> unanswered = new TreeSet<>();
  private final List<Acknowledgement> unsent = new ArrayList<>();
  private volatile Phase phase = Phase.OPEN;
  private long retiredAt;
  private long lastTag;
  private long firstLeft = Long.MAX_VALUE;
  private long bytes;
  private long lingersUntil;
  private long quietAt;
  private boolean hasUrgent;

  Subscription(Feed feed, int prefetch, ByteBudget budget, long now) {
    this.feed = feed;
    this.prefetch = prefetch;
    this.budget = budget;
    this.createdAt = now;
    this.quietAt = now;
  }

  /** May be called from any thread. */
  Phase phase() {
    return phase;
  }

  boolean takesDeliveries() {
    return phase.compareTo(Phase.STOPPING) < 0;
  }

  void moveTo(Phase next, long now) {
    retiredAt = phase == Phase.OPEN ? now : retiredAt;
    phase = next.compareTo(phase) > 0 ? next : phase;
  }

  /** Tags count up from one, so a gap is a delivery that amqp-client has dropped. */
  void arrived(long tag, long now) {
    if (tag != lastTag + 1) {
      leave(lastTag + 1, now);
    }
    lastTag = tag;
  }

  void add(Held message) {
    held.add(message);
    unanswered.add(message.tag.number);
    bytes += message.bytes();
    budget.add(message.bytes());
  }

  /** Leaves a delivery to be requeued by the closing of the channel. */
  void leave(long tag, long now) {
    firstLeft = Math.min(firstLeft, tag);
    moveTo(Phase.STOPPING, now);
  }

  /** With no reply, the message's whole delivery is left. */
  void settle(Held message, @Nullable Reply reply, long now) {
    Tag tag = message.tag;
    held.remove(message);
    bytes -= message.bytes();
    budget.add(-message.bytes());
    tag.reply = tag.reply == Reply.ACK || reply == null ? reply : tag.reply;
    if (reply == null) {
      leave(tag.number, now);
    }
    if (--tag.unsettled == 0) {
      unanswered.remove(tag.number);
      if (tag.reply != null) {
        lingersUntil = unsent.isEmpty() ? now + ACK_LINGER.toNanos() : lingersUntil;
        unsent.add(new Acknowledgement(tag.number, tag.reply, false));
        hasUrgent |= tag.isUrgent;
      }
    }
    if (held.isEmpty() && phase == Phase.DRAINING) {
      moveTo(Phase.STOPPING, now);
    }
  }

  /**
   * Returns how long until acknowledgements are due, or {@link Long#MAX_VALUE} if none will be.
   *
   * @param moreAreComing whether handlers still have work, and so will soon add to them
   */
  long untilAcknowledging(boolean moreAreComing, long now) {
    if (unsent.isEmpty() || (phase == Phase.DRAINING && !hasUrgent) || phase == Phase.CLOSING) {
      return Long.MAX_VALUE;
    }
    return moreAreComing && unsent.size() < prefetch / 2 ? Math.max(0, lingersUntil - now) : 0;
  }

  /** The acks below the oldest delivery that is still open become one, which goes last. */
  List<Acknowledgement> takeAcknowledgements() {
    long oldestOpen =
        Math.min(firstLeft, unanswered.isEmpty() ? Long.MAX_VALUE : unanswered.first());
    List<Acknowledgement> taken = new ArrayList<>();
    long multiple = 0;
    for (Acknowledgement each : unsent) {
      if (each.reply() == Reply.ACK && each.tag() < oldestOpen) {
        multiple = Math.max(multiple, each.tag());
      } else {
        taken.add(each);
      }
    }
    if (multiple > 0) {
      taken.add(new Acknowledgement(multiple, Reply.ACK, true));
    }
    unsent.clear();
    hasUrgent = false;
    return taken;
  }

  void acknowledged(long now) {
    quietAt = now + QUIET_BEFORE_CLOSING.toNanos();
  }

  /** Returns how long until the channel is to be closed, or {@link Long#MAX_VALUE}. */
  long untilClosing(long now) {
    if (phase == Phase.CLOSING) {
      return 0;
    }
    boolean isDone = phase != Phase.OPEN && held.isEmpty() && unsent.isEmpty();
    return isDone ? Math.max(0, quietAt - now) : Long.MAX_VALUE;
  }

  /** Tells whether it has been ending for this long, and still has messages to wait for. */
  boolean isHeldUp(Duration patience, long now) {
    return phase != Phase.OPEN && !held.isEmpty() && now - retiredAt >= patience.toNanos();
  }

  boolean hasLeftDeliveries() {
    return firstLeft != Long.MAX_VALUE;
  }

  /** Returns the unsettled messages, oldest first. */
  Set<Held> held() {
    return held;
  }

  int deliveries() {
    return unanswered.size();
  }

  long bytes() {
    return bytes;
  }
}
