package dev.delayq.internal.schedule;

import dev.delayq.Message;
import dev.delayq.Scheduled;
import dev.delayq.internal.broker.Publishing;
import dev.delayq.internal.format.DelayHeaders;
import dev.delayq.internal.format.FrameSize;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.format.UserProperties;
import dev.delayq.internal.layout.DelayRule;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.layout.Timing;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Text;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Checks a message, chooses its route and publishes it. */
public final class Scheduler {
  private static final Logger LOG = LoggerFactory.getLogger(Scheduler.class);

  private record Receipt(String id, Duration delay, Instant dueAt, boolean cappedByQueueTtl)
      implements Scheduled {}

  private final QueueContext context;
  private final Publishing publisher;
  private final AtomicBoolean hasCapped = new AtomicBoolean();

  public Scheduler(QueueContext context, Publishing publisher) {
    this.context = context;
    this.publisher = publisher;
  }

  public QueueContext context() {
    return context;
  }

  /** Runs the user's steps and all the checks, with no I/O. */
  public Request prepare(Message given, @Nullable Timing argument) {
    Message message = context.client().settings().prepare(given);
    long now = context.now();
    Timing own = DelayRule.own(message, argument);
    Timing timing = DelayRule.capped(own, context.settings().queueTtl(), now);
    Request request =
        new Request(
            UserMessage.of(message),
            message.key(),
            timing,
            own != null && !own.equals(timing),
            true,
            null);
    check(request.content(), timing.delayAt(now));
    if (request.capped() && !hasCapped.getAndSet(true)) {
      LOG.warn(
          "Message {} asked for a longer delay than the queueTtl of {}, so it waits {}. Later cases"
              + " are not logged.",
          Text.quote(request.content().id()),
          context.names().name(),
          Text.millis(timing.delayAt(now)));
    }
    return request;
  }

  public void check(UserMessage content, long delayMillis) {
    context.settings().checkProvisioned("the delay", delayMillis);
    FrameSize.of(content, context.settings().longestNames())
        .checkFits(context.transport().frameMax());
    if (context.settings().target().isExchange()) {
      checkRoutingKeys(content, "CC");
      checkRoutingKeys(content, "BCC");
    }
  }

  /** The future has the time from which the delay counts. */
  public CompletableFuture<Long> publish(Request request, DelayHeaders headers, Deadline deadline) {
    return publisher.publish(
        OutboundMessage.delayed(
            request.content(), headers, request.timing(), context.layout(), context.now()),
        deadline);
  }

  /** Makes a user's call of steps that include a {@link #publish}. */
  public ConfirmedCall<Scheduled> call(
      Request request, Function<Deadline, CompletableFuture<Long>> steps) {
    UserMessage content = request.content();
    Timing timing = request.timing();
    String firstQueue =
        context.layout().route(timing, context.now(), !content.routingKey().isEmpty()).firstQueue();
    return new ConfirmedCall<>(
        content.id(),
        () -> "schedule message " + Text.quote(content.id()) + " on " + context.names().name(),
        // Calls that also wait for something else must not use up the room of those that do not.
        request.key().isPresent() ? firstQueue + " with a key" : firstQueue,
        content.bytes(),
        deadline -> steps.apply(deadline).thenApply(sentAt -> receipt(request, sentAt)),
        request.isUsers() ? context.client().settings().listener()::onScheduled : unheard -> {});
  }

  private static Scheduled receipt(Request request, long sentAt) {
    Request.Repeat repeat = request.repeat();
    // A timer can take several waits to reach its occurrence.
    Timing timing = repeat == null ? request.timing() : new Timing.At(repeat.occurrence());
    return new Receipt(
        request.content().id(),
        Duration.ofMillis(timing.delayAt(sentAt)),
        Instant.ofEpochMilli(timing.dueAt(sentAt)),
        request.capped());
  }

  private static void checkRoutingKeys(UserMessage content, String header) {
    Map<String, Object> headers = UserProperties.headersOf(content.properties());
    if (headers.containsKey(header) && !(headers.get(header) instanceof List)) {
      throw new IllegalArgumentException(
          "header " + header + " is not a List; the broker takes only a list of routing keys");
    }
  }
}
