package dev.delayq.internal.rabbit.consume;

import dev.delayq.internal.support.Pace;
import java.time.Duration;

/**
 * The one rule for the prefetch: as many deliveries as fit the consumer's limits on messages and on
 * bytes, going by what its deliveries have weighed. A change takes a new subscription.
 */
final class Credit {
  /** Each change sends messages back to the queue, so a rise waits for this long. */
  static final Duration PATIENCE = Duration.ofSeconds(1);

  private final int maxMessages;
  private final Pace pace;
  private final ByteBudget budget;

  /** However many messages they bring, each handler may have a delivery, and one may be next. */
  private final int fewest;

  /** The prefetch while it has no deliveries to go by. */
  private final int initial;

  private int prefetch;
  private long busyAt;
  private long tightAt;

  Credit(int maxMessages, int concurrency, Pace pace, int messagesPerDelivery, ByteBudget budget) {
    this.maxMessages = maxMessages;
    this.pace = pace;
    this.budget = budget;
    this.fewest = Math.min(maxMessages, Math.max(2, concurrency));
    int wanted = wantedMessages(0);
    int least = Math.min(wanted, Math.max(fewest, pace.largestBatch()));
    this.initial = Math.max(least, wanted / messagesPerDelivery);
    this.prefetch = initial;
  }

  int prefetch() {
    return prefetch;
  }

  boolean isLowered() {
    return prefetch < maxMessages;
  }

  void subscribed(long now) {
    busyAt = now;
    tightAt = now;
  }

  /** Tells whether one more delivery fits. If not, the next subscription gets fewer. */
  boolean admits(Subscription to, long bytes, int running) {
    long mostMessages = 2L * Math.max(wantedMessages(running), to.prefetch);
    if ((to.deliveries() < fewest || to.held().size() < mostMessages)
        && budget.hasRoom(to.bytes(), bytes)) {
      return true;
    }
    prefetch = Math.max(1, Math.min(to.deliveries(), fitting(to, running)));
    return false;
  }

  /** Doubles the prefetch once that has fitted for a while, and restores it when all is idle. */
  void review(Subscription open, int running, long now) {
    int doubled = Math.min(2 * open.prefetch, maxMessages);
    busyAt = open.deliveries() > 0 ? now : busyAt;
    tightAt = fitting(open, running) < doubled ? now : tightAt;
    if (now - busyAt >= PATIENCE.toNanos()) {
      prefetch = initial;
    } else if (now - tightAt >= PATIENCE.toNanos()) {
      prefetch = doubled;
    }
  }

  /** Returns how many deliveries would fit if all were like those that it holds. */
  private int fitting(Subscription like, int running) {
    long wanted = wantedMessages(running);
    long deliveries = like.deliveries();
    if (deliveries == 0) {
      return (int) wanted;
    }
    long byMessages = Math.max(Math.min(fewest, wanted), wanted * deliveries / like.held().size());
    return (int) Math.min(byMessages, budget.shareFor(like.bytes()) * deliveries / like.bytes());
  }

  /** Under a rate limit it is what can start soon, with room for the handlers that are slow. */
  private int wantedMessages(int running) {
    return (int) Math.min(maxMessages, pace.startableSoon() + 2L * running);
  }
}
