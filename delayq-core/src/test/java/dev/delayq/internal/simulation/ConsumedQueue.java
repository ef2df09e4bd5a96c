package dev.delayq.internal.simulation;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** A quorum queue that the consumer reads. */
public final class ConsumedQueue {
  private static final int DELIVERY_LIMIT = 20;

  final boolean isSuspects;
  private final boolean hasLimit;
  final Deque<Stored> ready = new ArrayDeque<>();

  /** What came back goes out first, in the order in which it came back. */
  final Deque<Stored> returned = new ArrayDeque<>();

  final List<ConsumingChannel> channels = new ArrayList<>();

  ConsumedQueue(String name) {
    this.isSuspects = name.startsWith(Broker.NAMES.suspectsPrefix());
    this.hasLimit = !isSuspects && !name.equals(Broker.NAMES.packs());
  }

  void add(Stored message) {
    ready.add(message);
    deliver();
  }

  void requeue(Stored message, boolean counts) {
    Stored back = message.requeued(counts);
    Rule.A_MESSAGE_IS_PARKED_ONLY_FOR_ITS_OWN_FAILURES.check(
        !hasLimit
            || back.count() <= DELIVERY_LIMIT
            || back.stories().stream().anyMatch(story -> story.killsItsConsumer),
        "the delivery limit, for " + back.stories().get(0));
    if (!hasLimit || back.count() <= DELIVERY_LIMIT) {
      returned.add(back);
    } else {
      back.stories().forEach(story -> story.parked = true);
    }
  }

  void deliver() {
    for (boolean any = true; any; ) {
      any = false;
      for (ConsumingChannel channel : channels) {
        if (hasReady() && channel.hasCredit()) {
          channel.deliver(returned.isEmpty() ? ready.remove() : returned.remove());
          any = true;
        }
      }
    }
  }

  boolean hasReady() {
    return !ready.isEmpty() || !returned.isEmpty();
  }

  boolean isEmpty() {
    return !hasReady() && channels.stream().allMatch(channel -> channel.oldestSentAt() == null);
  }
}
