package dev.delayq.internal.handle;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.delayq.DropReason;
import dev.delayq.History;
import dev.delayq.internal.broker.DeliveryProcessor;
import dev.delayq.internal.broker.DeliveryProcessor.Move;
import dev.delayq.internal.broker.Settlement;
import dev.delayq.internal.format.DelayHeaders;
import dev.delayq.internal.format.FrameSize;
import dev.delayq.internal.format.HeaderNames;
import dev.delayq.internal.format.HistoryRecord;
import dev.delayq.internal.format.InboundMessage;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.layout.Layout;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.layout.PublishRoute;
import dev.delayq.internal.layout.Timing;
import dev.delayq.internal.schedule.QueueContext;
import dev.delayq.internal.support.FailureReport;
import dev.delayq.internal.support.Futures;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Decides whether one message is handled, dropped, put back, retried or parked. */
public final class DueMessage implements DeliveryProcessor.Task {
  private static final String IN_DOUBT =
      "it may have been cancelled or replaced: the key stream has lost the records that would tell."
          + " Replay it to run it, or discard it";

  private static final String TOO_LARGE = "its headers are too large for it to wait again";
  private static final Timing IN_A_MOMENT = new Timing.After(2_000);

  /** As many as it takes any other message to get through the suspects. */
  private static final int RETURNS_UNTIL_PARKED = 8;

  private final DelayProcessor processor;
  private final QueueContext context;
  private final ReceivedMessage received;
  private final DelayHeaders headers;

  /** The same as what was received, unless that is a timer. */
  private volatile ReceivedMessage run;

  private volatile DefaultDelivery delivery;
  private final Ledger.@Nullable Entry entry;
  private final @Nullable String unreadable;

  /** Set if it was kept from running after all, and then holds whatever becomes of its batch. */
  private volatile @Nullable Settlement instead;

  DueMessage(DelayProcessor processor, ReceivedMessage received, @Nullable String unreadable) {
    this.processor = processor;
    this.context = processor.context;
    this.received = received;
    this.headers = received.headers();
    this.entry = processor.ledger.entryOf(received).orElse(null);
    this.run = entry == null ? received : entry.asRun(received);
    this.delivery = new DefaultDelivery(run, processor, context.transport().clock());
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
  public OptionalLong dueAt() {
    return OptionalLong.of(received.dueAt());
  }

  public Optional<String> group() {
    return received.group();
  }

  /** Returns how long before its arrival this attempt first fell due. */
  public Duration age() {
    return Duration.ofMillis(Math.max(0, received.arrivedAt() - received.firstDueAt()));
  }

  public boolean wasPutOff() {
    return headers.number(HeaderNames.FIRST_DUE).isPresent();
  }

  @Override
  public boolean runsAlone() {
    return headers.flag(HeaderNames.RUN_ALONE);
  }

  @Override
  public CompletableFuture<Optional<Settlement>> screen() {
    Optional<Settlement> known = ifUnreadableOrEarly();
    return known.isPresent() || entry == null
        ? CompletableFuture.completedFuture(known)
        : Futures.map(entry.check(), verdict -> Optional.ofNullable(follow(verdict)));
  }

  /**
   * Returns what to give the handler, unless its entry has changed its mind since the screening.
   */
  Optional<DefaultDelivery> start() {
    if (entry != null) {
      Verdict verdict = entry.start();
      run = entry.asRun(received);
      delivery =
          run.equals(received)
              ? delivery
              : new DefaultDelivery(run, processor, context.transport().clock());
      instead = follow(verdict);
    }
    return instead == null ? Optional.of(delivery) : Optional.empty();
  }

  void end() {
    if (entry != null) {
      entry.end();
    }
  }

  /** The part of the screening that must come before a copy, which no longer tells its route. */
  public Optional<Settlement> ifUnreadableOrEarly() {
    return unreadable != null ? Optional.of(park(unreadable, null)) : putBackIfEarly();
  }

  /** Sends it on to another queue as it is, in place of screening it here. */
  public Settlement forward(Layout to) {
    return canWaitAgain() ? again(received, headers, Timing.NOW, to) : park(TOO_LARGE, null);
  }

  /** Has it wait again, in place of running. To its handler it stays due since it first was. */
  public Settlement putOff(Layout to, long millis) {
    if (!canWaitAgain()) {
      return park(TOO_LARGE, null);
    }
    Timing timing = withinProvisioned(new Timing.After(millis));
    long due = timing.dueAt(context.now());
    Settlement copy =
        again(
            received,
            headers.untimed().with(HeaderNames.FIRST_DUE, received.firstDueAt()),
            timing,
            to);
    return entry == null ? copy : copy.recording(() -> entry.recordPutOff(due, delivery.attempt()));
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
        .or(
            () ->
                Optional.of(
                    to == Move.SUSPECTS ? suspect() : again(received, headers, Timing.NOW)));
  }

  /** Returns what to do in place of running it, if anything. */
  private @Nullable Settlement follow(Verdict verdict) {
    if (verdict == Verdict.Plain.RUN) {
      return null;
    } else if (verdict instanceof Verdict.Drop drop) {
      return drop(drop.reason());
    } else if (verdict instanceof Verdict.Later later) {
      return again(
          received, headers.untimed(), withinProvisioned(new Timing.After(later.millis())));
    } else if (verdict == Verdict.Plain.BUSY) {
      return waitForItsTurn();
    } else if (verdict == Verdict.Plain.HAND_ON) {
      return sameAttempt(run.headers().forAttempt(1));
    } else if (verdict == Verdict.Plain.IN_DOUBT) {
      return parkedCopy(received, IN_DOUBT, null)
          .recording(() -> requireNonNull(entry).recordDoubt(received.dueAt(), delivery.attempt()));
    }
    return Settlement.ACK;
  }

  /** The broker counts afresh for a copy, so one that kills its consumers would never be found. */
  private Settlement waitForItsTurn() {
    long returns =
        headers.number(HeaderNames.RETURNS).orElse(0)
            + Math.min(1, message().asRouted().deliveryCount());
    return returns < RETURNS_UNTIL_PARKED
        ? again(
            received,
            headers.untimed().with(HeaderNames.RETURNS, returns),
            withinProvisioned(IN_A_MOMENT))
        : park(
            "its run was cut short %s times, so it probably kills its consumer or outlasts the broker's consumer timeout"
                .formatted(returns),
            null);
  }

  private Settlement decide(DefaultDelivery.Result result) {
    Settlement decided = instead;
    if (decided != null) {
      return decided;
    }
    long now = context.now();
    long failingSince = run.failingSince().orElse(now);
    Retries.Decision decision =
        Retries.decide(
            processor.options.policy(),
            delivery.attempt(),
            Duration.ofMillis(now - failingSince),
            result,
            ThreadLocalRandom.current());
    if (decision instanceof Retries.Succeed) {
      note(History.Kind.HANDLED, now, HistoryRecord.NONE, () -> "");

      // The record goes first, or a crash could leave the key pending with no message behind it.
      return entry == null ? Settlement.ACK : Settlement.ACK.recording(entry::recordDone);
    } else if (decision instanceof Retries.Park park) {
      return park(park.reason(), result.failure());
    } else if (!canWaitAgain()) {
      return park(TOO_LARGE, null);
    } else if (decision instanceof Retries.Retry retry) {
      return nextAttempt(withinProvisioned(retry.timing()), result, failingSince);
    } else if (decision instanceof Retries.Snooze snooze) {
      return snooze(snooze.timing());
    }
    return sameAttempt(run.headers().with(HeaderNames.RUN_ALONE, true))
        .announcing(() -> retried(now, Duration.ZERO, result.failure()));
  }

  /** One that has failed with a batch runs alone from now on, so that it spoils no other. */
  private Settlement nextAttempt(Timing timing, DefaultDelivery.Result result, long failingSince) {
    boolean alone = runsAlone() || (result.sharedBatch() && result.requested() == null);
    DelayHeaders next =
        run.headers()
            .forAttempt(delivery.attempt() + 1)
            .with(HeaderNames.FAILING_SINCE, failingSince);
    long now = context.now();
    Duration backoff = Duration.ofMillis(timing.delayAt(now));
    return runAgain(next, alone, timing).announcing(() -> retried(now, backoff, result.failure()));
  }

  private void retried(long at, Duration backoff, @Nullable Throwable failure) {
    note(
        History.Kind.RETRIED,
        at,
        at + backoff.toMillis(),
        () -> failure == null ? "" : FailureReport.of(failure));
    processor.outcomes.retried(delivery, backoff, failure);
  }

  private void note(History.Kind kind, long at, long due, Supplier<String> detail) {
    context
        .client()
        .journal()
        .add(
            () ->
                HistoryRecord.of(kind, at, delivery.id(), delivery.delayHeaders())
                    .from(processor.options.queue(), context.names())
                    .withOutcome(due, delivery.lateMillis(), detail.get()));
  }

  private Settlement snooze(Timing timing) {
    long now = context.now();
    Duration delay = Duration.ofMillis(timing.delayAt(now));
    return runAgain(run.headers().forAttempt(delivery.attempt()), runsAlone(), timing)
        .announcing(
            () -> {
              note(History.Kind.SNOOZED, now, now + delay.toMillis(), () -> "");
              processor.outcomes.snoozed(delivery, delay);
            });
  }

  private Settlement runAgain(DelayHeaders next, boolean alone, Timing timing) {
    long due = timing.dueAt(context.now());
    Settlement copy = again(run, alone ? next.with(HeaderNames.RUN_ALONE, true) : next, timing);
    return entry == null ? copy : copy.recording(() -> entry.recordRetry(due, next.attempt()));
  }

  private Settlement sameAttempt(DelayHeaders next) {
    Settlement copy = again(run, next, Timing.NOW);
    return entry == null
        ? copy
        : copy.recording(() -> entry.recordRetry(received.dueAt(), delivery.attempt()));
  }

  private Settlement again(ReceivedMessage message, DelayHeaders next, Timing timing) {
    return again(message, next, timing, context.layout());
  }

  private Settlement again(ReceivedMessage message, DelayHeaders next, Timing timing, Layout to) {
    return Settlement.republish(
        OutboundMessage.delayed(message.content(), next, timing, to, context.now()));
  }

  private Settlement suspect() {
    PublishRoute route = context.topology().toSuspects(processor.options.queue());
    return Settlement.republish(OutboundMessage.direct(received.content(), headers, route))
        .announcing(() -> processor.outcomes.suspected(delivery));
  }

  private Settlement park(String reason, @Nullable Throwable failure) {
    Settlement copy = parkedCopy(run, reason, failure);
    return entry == null
        ? copy
        : copy.recording(() -> entry.recordParked(received.dueAt(), delivery.attempt()));
  }

  private Settlement parkedCopy(
      ReceivedMessage message, String reason, @Nullable Throwable failure) {
    UserMessage content =
        FrameSize.withRoomForNote(message.content(), context.transport().frameMax());
    long now = context.now();
    DelayHeaders noted = message.headers().parked(reason, processor.options.queue(), now);
    return Settlement.republish(
            OutboundMessage.direct(content, noted, context.topology().toParked()))
        .announcing(
            () -> {
              note(History.Kind.PARKED, now, HistoryRecord.NONE, () -> reason);
              processor.outcomes.parked(delivery, reason, failure);
            });
  }

  private Settlement drop(DropReason reason) {
    return Settlement.ACK.announcing(
        () -> {
          note(
              History.Kind.DROPPED,
              context.now(),
              HistoryRecord.NONE,
              () -> reason.name().toLowerCase(Locale.ROOT));
          processor.outcomes.dropped(delivery, reason);
          // Losing this record costs readers some memory and nothing else.
          var unused = requireNonNull(entry).recordDropped();
        });
  }

  private Optional<Settlement> putBackIfEarly() {
    Duration tolerance = processor.options.earlyTolerance();
    if (tolerance == null) {
      return Optional.empty();
    }
    // The due time is by the producer's clock and the other by the broker's. Either may be ours.
    long heldUntil =
        DelayHeaders.heldUntil(message().asRouted().properties()).orElse(Long.MAX_VALUE);
    long remainder = Math.min(received.dueAt(), heldUntil) - context.now();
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
      return park(TOO_LARGE, null);
    }
    String likelyCause =
        DelayHeaders.hasNativeDelay(message().asRouted().properties())
            ? "a broker whose clock is ahead of this one, or a node older than RabbitMQ 4.4"
            : "a broker policy with message-ttl or max-length on "
                + requireNonNullElse(context.settings().client(), context.names()).name()
                + ".wait.*, or else clocks that differ";
    // The native delay would release it again at once.
    Layout layout = context.layout().clockless();
    DelayHeaders marked = headers.with(HeaderNames.PUT_BACK, true);
    Timing rest = withinProvisioned(new Timing.After(remainder));
    return again(received, marked, rest, layout)
        .announcing(() -> processor.outcomes.arrivedEarly(delivery, remainder, likelyCause));
  }

  /** Only a foreign message can fail this, because our own are checked when scheduled. */
  private boolean canWaitAgain() {
    return FrameSize.of(received.content(), context.settings().longestNames()).largest()
        <= context.transport().frameMax();
  }

  private Timing withinProvisioned(Timing timing) {
    long longest = context.settings().longestMillis();
    return timing.delayAt(context.now()) > longest ? new Timing.After(longest) : timing;
  }
}
