package dev.delayq.internal.handle;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.delayq.DropReason;
import dev.delayq.internal.broker.DeliveryProcessor;
import dev.delayq.internal.broker.DeliveryProcessor.Move;
import dev.delayq.internal.broker.Settlement;
import dev.delayq.internal.format.DelayHeaders;
import dev.delayq.internal.format.FrameSize;
import dev.delayq.internal.format.HeaderNames;
import dev.delayq.internal.format.InboundMessage;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.layout.Layout;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.layout.PublishRoute;
import dev.delayq.internal.layout.Timing;
import dev.delayq.internal.schedule.QueueContext;
import dev.delayq.internal.support.Futures;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Decides whether one message is handled, dropped, put back, retried or parked. */
final class DueMessage implements DeliveryProcessor.Task {
  private final DelayProcessor processor;
  private final QueueContext context;
  private final ReceivedMessage received;
  private final DelayHeaders headers;
  private final DefaultDelivery delivery;
  private final Ledger.@Nullable Entry entry;
  private final @Nullable String unreadable;

  /** Set if it was withdrawn while it waited here, and then holds whatever becomes of its batch. */
  private volatile @Nullable DropReason withdrawn;

  DueMessage(DelayProcessor processor, ReceivedMessage received, @Nullable String unreadable) {
    this.processor = processor;
    this.context = processor.context;
    this.received = received;
    this.headers = received.headers();
    this.delivery = new DefaultDelivery(received, processor, context.transport().clock());
    this.entry = processor.ledger.entryOf(headers, delivery.id()).orElse(null);
    this.unreadable =
        unreadable != null || headers.version() <= DelayHeaders.FORMAT_VERSION
            ? unreadable
            : "it has format version "
                + headers.version()
                + "; replay it once this consumer is upgraded";
  }

  @Override
  public InboundMessage message() {
    return received.inbound();
  }

  @Override
  public String id() {
    return delivery.id();
  }

  @Override
  public boolean runsAlone() {
    return headers.flag(HeaderNames.RUN_ALONE);
  }

  @Override
  public CompletableFuture<Optional<Settlement>> screen() {
    Optional<Settlement> instead =
        unreadable != null ? Optional.of(park(unreadable, null)) : putBackIfEarly();
    return instead.isPresent() || entry == null
        ? CompletableFuture.completedFuture(instead)
        : Futures.map(entry.check(), reason -> reason.map(this::drop));
  }

  /**
   * Returns what to give the handler, unless the message has been withdrawn since its screening.
   */
  Optional<DefaultDelivery> start() {
    withdrawn = entry == null ? null : entry.dropReason().orElse(null);
    return withdrawn == null ? Optional.of(delivery) : Optional.empty();
  }

  @Override
  public Settlement outcome() {
    return decide(delivery.result());
  }

  @Override
  public Settlement timedOut(TimeoutException failure, boolean sharedBatch) {
    return decide(new DefaultDelivery.Result(null, failure, sharedBatch));
  }

  @Override
  public Optional<Settlement> move(Move to) {
    if (unreadable != null || to == Move.PARKED) {
      String poison =
          "it came back %s times among the suspects without an outcome, so it probably kills its consumer or outlasts the broker's consumer timeout"
              .formatted(message().deliveryCount());
      return Optional.of(park(requireNonNullElse(unreadable, poison), null));
    } else if (!canWaitAgain()) {
      return Optional.empty();
    }
    // A copy has no route, so the early guard would let it run.
    return putBackIfEarly()
        .or(() -> Optional.of(to == Move.SUSPECTS ? suspect() : retry(headers, Timing.NOW)));
  }

  private Settlement decide(DefaultDelivery.Result result) {
    DropReason reason = withdrawn;
    if (reason != null) {
      return drop(reason);
    }
    Retries.Decision decision =
        Retries.decide(
            processor.options.policy(), delivery.attempt(), result, ThreadLocalRandom.current());
    if (decision instanceof Retries.Succeed) {
      // The record goes first, or a crash could leave the key pending with no message behind it.
      return entry == null ? Settlement.ACK : Settlement.ACK.recording(entry::recordDone);
    } else if (decision instanceof Retries.Park park) {
      return park(park.reason(), result.failure());
    } else if (!canWaitAgain()) {
      return park("its headers are too large for it to wait again", null);
    } else if (decision instanceof Retries.Retry retry) {
      return nextAttempt(withinProvisioned(retry.timing()), result);
    }
    return retry(headers.with(HeaderNames.RUN_ALONE, true), Timing.NOW)
        .announcing(() -> processor.outcomes.retried(delivery, Duration.ZERO, result.failure()));
  }

  /** One that has failed with a batch runs alone from now on, so that it spoils no other. */
  private Settlement nextAttempt(Timing timing, DefaultDelivery.Result result) {
    int attempt = delivery.attempt() + 1;
    long now = context.now();
    boolean alone = runsAlone() || (result.sharedBatch() && result.requested() == null);
    DelayHeaders next = headers.forAttempt(attempt);
    Duration backoff = Duration.ofMillis(timing.delayAt(now));
    Settlement copy =
        retry(alone ? next.with(HeaderNames.RUN_ALONE, true) : next, timing)
            .announcing(() -> processor.outcomes.retried(delivery, backoff, result.failure()));
    return entry == null
        ? copy
        : copy.recording(() -> entry.recordRetry(timing.dueAt(now), attempt));
  }

  private Settlement retry(DelayHeaders next, Timing timing) {
    return Settlement.republish(
        OutboundMessage.delayed(received.content(), next, timing, context.layout(), context.now()));
  }

  private Settlement suspect() {
    PublishRoute route = context.topology().toSuspects(processor.options.queue());
    return Settlement.republish(OutboundMessage.direct(received.content(), headers, route))
        .announcing(() -> processor.outcomes.suspected(delivery));
  }

  private Settlement park(String reason, @Nullable Throwable failure) {
    UserMessage content =
        FrameSize.withRoomForNote(received.content(), context.transport().frameMax());
    DelayHeaders noted = headers.parked(reason, processor.options.queue(), context.now());
    Settlement copy =
        Settlement.republish(OutboundMessage.direct(content, noted, context.topology().toParked()))
            .announcing(() -> processor.outcomes.parked(delivery, reason, failure));
    return entry == null
        ? copy
        : copy.recording(() -> entry.recordParked(received.dueAt(), delivery.attempt()));
  }

  private Settlement drop(DropReason reason) {
    return Settlement.ACK.announcing(
        () -> {
          processor.outcomes.dropped(delivery, reason);
          // Losing this record costs readers some memory and nothing else.
          var unused = requireNonNull(entry).recordDone();
        });
  }

  private Optional<Settlement> putBackIfEarly() {
    Duration tolerance = processor.options.earlyTolerance();
    if (tolerance == null) {
      return Optional.empty();
    }
    long remainder = received.dueAt() - context.now();
    long delay = headers.times().map(DelayHeaders.Times::delay).orElse(0L);
    EarlyGuard guard =
        EarlyGuard.of(remainder, delay, tolerance.toMillis(), headers.flag(HeaderNames.PUT_BACK));
    if (guard == EarlyGuard.RUN_AS_CLOCKS_DIFFER) {
      processor.outcomes.clocksDiffer(delivery, remainder);
    }
    return guard == EarlyGuard.PUT_BACK && context.layout().promisesDueTime(message().asRouted())
        ? Optional.of(putBack(remainder))
        : Optional.empty();
  }

  private Settlement putBack(long remainder) {
    if (!canWaitAgain()) {
      return park("its headers are too large for it to wait again", null);
    }
    String likelyCause =
        DelayHeaders.hasNativeDelay(message().asRouted().properties())
            ? "a broker whose clock is ahead of this one, or a node older than RabbitMQ 4.4"
            : "a broker policy with message-ttl or max-length on "
                + context.names().name()
                + ".wait.*, or else clocks that differ";
    Layout.PutBack how = context.layout().putBack(remainder);
    DelayHeaders marked = headers.with(HeaderNames.PUT_BACK, true);
    Timing rest = withinProvisioned(new Timing.After(remainder));
    return Settlement.republish(
            OutboundMessage.delayed(received.content(), marked, rest, how.layout(), context.now()))
        .after(how.pause())
        .announcing(() -> processor.outcomes.arrivedEarly(delivery, remainder, likelyCause));
  }

  /** Only a foreign message can fail this, because our own are checked when scheduled. */
  private boolean canWaitAgain() {
    return FrameSize.of(received.content(), context.names()).largest()
        <= context.transport().frameMax();
  }

  private Timing withinProvisioned(Timing timing) {
    long longest = context.settings().longestMillis();
    return timing.delayAt(context.now()) > longest ? new Timing.After(longest) : timing;
  }
}
