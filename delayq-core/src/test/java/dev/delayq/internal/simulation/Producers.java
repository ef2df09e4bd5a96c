package dev.delayq.internal.simulation;

import dev.delayq.DelayQueue;
import dev.delayq.Message;
import dev.delayq.Scheduled;
import dev.delayq.internal.support.Futures;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** The user's calls: a trickle, with bursts. Some that fail are made again. */
final class Producers {
  private static final List<Integer> DELAYS = List.of(0, 300, 600, 900, 1_250, 2_000);
  private static final Message SMALL = Message.of(new byte[8]);
  private static final Message TOO_LARGE =
      Message.of(new byte[PublishingChannel.MAX_MESSAGE_SIZE + 1]);
  private static final List<Message> LARGE =
      Stream.of(2_000, 20_000, Settings.LARGE + 1)
          .map(bytes -> Message.of(new byte[bytes]))
          .toList();

  // Faults that are waiting for messages to happen to.
  int large;
  int tooLarge;
  int failing;
  int poisonous;
  int hanging;
  long hangUntil;

  private final Timeline time;
  private final boolean mixesDelays;
  private final DelayQueue queue;
  private final List<Story> stories;
  private int open;

  Producers(Timeline time, boolean mixesDelays, DelayQueue queue, List<Story> stories) {
    this.mixesDelays = mixesDelays;
    this.time = time;
    this.queue = queue;
    this.stories = stories;
  }

  void tick() {
    int count = time.oneIn(600) ? time.between(100, 700) : time.between(0, 1);
    int favourite = time.pick(DELAYS);
    // Up to three steps, so that some members are packed again twice.
    int spread = mixesDelays && count > 1 ? time.pick(List.of(0, 3_000, 3_000, 70_000)) : 0;
    for (int i = 0; i < count; i++) {
      int delay = time.oneIn(4) ? time.pick(DELAYS) : favourite;
      schedule(newStory(), spread == 0 ? delay : delay + time.between(0, spread));
    }
  }

  boolean allEnded() {
    return open == 0;
  }

  private void schedule(Story story, int delay) {
    story.dueAt = Math.min(story.dueAt, time.now() + delay);
    CompletableFuture<Scheduled> call =
        time.oneIn(20)
            ? queue.scheduleAsync(story.message, Instant.ofEpochMilli(time.now() + delay))
            : queue.scheduleAsync(story.message, Duration.ofMillis(delay));
    open++;
    Futures.whenDone(
        call, (scheduled, failure) -> time.soon(() -> ended(story, delay, failure == null)));
  }

  private void ended(Story story, int delay, boolean confirmed) {
    open--;
    story.confirmed |= confirmed;
    if (!confirmed && time.oneIn(3)) {
      schedule(story, delay);
    } else if (confirmed && story.message.key().isPresent() && time.oneIn(2)) {
      story.cancelAsked = true;
      Futures.whenDone(
          queue.cancelAsync(story.message.key().get()),
          (done, failure) -> story.cancelledInTime = failure == null && time.now() < story.dueAt);
    }
  }

  private Story newStory() {
    Message message = SMALL;
    if (tooLarge > 0 && time.oneIn(20)) {
      tooLarge--;
      message = TOO_LARGE;
    } else if (large > 0) {
      large--;
      message = time.pick(LARGE);
    }
    int failures = 0;
    if (failing > 0 || time.oneIn(20)) {
      failing = Math.max(0, failing - 1);
      failures = time.between(1, 3);
    }
    String id = Integer.toString(stories.size());
    message = time.oneIn(20) ? message.withId(id).withKey(id) : message.withId(id);
    Story story = new Story(time.oneIn(10) ? message.withRoutingKey("key") : message, failures);
    if (hanging > 0) {
      hanging--;
      story.hangsUntil = hangUntil;
    } else if (poisonous > 0) {
      poisonous--;
      story.killsItsConsumer = true;
    }
    stories.add(story);
    return story;
  }
}
