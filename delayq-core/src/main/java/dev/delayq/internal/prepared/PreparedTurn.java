package dev.delayq.internal.prepared;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.delayq.PreparedCalls;
import dev.delayq.internal.format.DelayHeaders;
import dev.delayq.internal.format.HeaderNames;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.StoredCall;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.keys.KeyedScheduler;
import dev.delayq.internal.layout.DelaySettings;
import dev.delayq.internal.layout.Timing;
import dev.delayq.internal.schedule.Client;
import dev.delayq.internal.schedule.ConfirmedCall;
import dev.delayq.internal.schedule.Request;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Text;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The steps of a prepared call. With a key, a cancel too begins with an {@code open} record, and
 * acts at that record's place in the stream: so what arrives late overtakes nothing.
 */
final class PreparedTurn implements PreparedCalls.Turn {
  private final Client client;
  private final DelaySettings settings;
  private final KeyedScheduler scheduler;
  private final StoredCall call;
  private final Supplier<Duration> timeout;
  private volatile KeyRecord.@Nullable Claim claim;
  private volatile KeyRecord.@Nullable Status stored;
  private volatile boolean mayBeStored;

  PreparedTurn(KeyedScheduler scheduler, StoredCall call, Supplier<Duration> timeout) {
    this.client = scheduler.context().client();
    this.settings = scheduler.context().settings();
    this.scheduler = scheduler;
    this.call = call;
    this.timeout = timeout;
  }

  CompletableFuture<PreparedCalls.Turn> begin() {
    if (call.key().isEmpty()) {
      return completedFuture(this);
    }
    long delay = Math.max(0, call.dueAt() - client.now());
    return record(
        deadline ->
            scheduler
                .open(call.key(), delay, deadline)
                .thenApply(
                    opened -> {
                      claim = opened;
                      return this;
                    }));
  }

  @Override
  public CompletableFuture<Void> send(long number, @Nullable Duration left) {
    UserMessage content = call.content();
    if (content == null) {
      return commit();
    }
    DelayHeaders headers =
        claim == null || number < 0 ? headers(left) : headers(left).with(HeaderNames.CALL, number);
    ConfirmedCall<?> publish;
    try {
      publish = scheduler.call(request(content, left), claim, headers);
    } catch (IllegalArgumentException refused) {
      var unused = abandon();
      throw refused;
    }
    return client.callAsync(publish, timeout.get()).thenAccept(scheduled -> {});
  }

  @Override
  public CompletableFuture<Void> store(Duration left) {
    UserMessage content = call.content();
    KeyRecord.Claim opened = claim;
    if (content == null || opened == null) {
      return content == null ? completedFuture(null) : send(-1, left);
    }
    mayBeStored = true;
    stored =
        new KeyRecord.Status(
            KeyRecord.Event.SCHEDULED, opened.token(), call.dueAt(), 1, content.id());
    return client
        .callAsync(
            scheduler.tentatively(request(content, left), opened, headers(left)), timeout.get())
        .thenAccept(scheduled -> {});
  }

  @Override
  public CompletableFuture<Void> commit() {
    KeyRecord.Claim opened = claim;
    if (opened == null) {
      return completedFuture(null);
    }
    KeyRecord.Token open = opened.token();
    KeyRecord.Status status = stored;
    if (call.content() != null && status == null) {
      throw new IllegalStateException("the message is not stored; call store before commit");
    }
    long committedAt = client.now();
    // A reader that skips the first record of a cancel takes the second for a replacement.
    KeyRecord.Fact first = status == null ? new KeyRecord.Cancelled(open) : status;
    KeyRecord.Fact second = status == null ? new KeyRecord.Done(open) : new KeyRecord.Commit(open);
    return record(deadline -> scheduler.ledger().log().append(first, second, deadline))
        .thenAccept(token -> noteCommitted(opened, committedAt));
  }

  private void noteCommitted(KeyRecord.Claim opened, long at) {
    UserMessage content = call.content();
    if (content == null) {
      scheduler.noteCancelled(call.key());
    } else {
      scheduler.noteScheduled(content, opened, call.dueAt(), at);
    }
  }

  @Override
  public CompletableFuture<Void> abandon() {
    KeyRecord.Claim opened = claim;
    if (opened == null) {
      return completedFuture(null);
    }
    KeyRecord.Fact fact =
        mayBeStored
            ? new KeyRecord.Undone(opened.token())
            : new KeyRecord.Abandon(opened.token(), false);
    return record(deadline -> scheduler.ledger().log().append(fact, deadline))
        .thenAccept(token -> {});
  }

  private Request request(UserMessage content, @Nullable Duration left) {
    String rule = call.rule();
    Request.Repeat repeat = rule == null ? null : new Request.Repeat(rule, call.dueAt());
    Timing timing = takesSeveralWaits() ? new Timing.After(settings.longestMillis()) : timing(left);
    return scheduler.checkAgain(new Request(content, call.keyIfAny(), timing, false, true, repeat));
  }

  /** A timer that comes before its occurrence waits again. */
  private boolean takesSeveralWaits() {
    return call.rule() != null && call.dueAt() - client.now() > settings.longestMillis();
  }

  /** Rounding gives a prompt call its round delay back, and lets calls share packs. */
  private Timing timing(@Nullable Duration left) {
    if (left == null || client.transport().ownsTheClock()) {
      return new Timing.At(call.dueAt());
    }
    return new Timing.After(left.isNegative() ? 0 : settings.roundUp(Timing.ceilMillis(left)));
  }

  /** The stamp has the due time that the caller was given. */
  private DelayHeaders headers(@Nullable Duration left) {
    DelayHeaders blank = DelayHeaders.blank(settings.names());
    return takesSeveralWaits()
        ? blank
        : blank.timed(call.dueAt(), timing(left).delayAt(client.now()));
  }

  private <T> CompletableFuture<T> record(Function<Deadline, CompletableFuture<T>> append) {
    UserMessage content = call.content();
    return client.callAsync(
        new ConfirmedCall<>(
            content == null ? null : content.id(),
            () ->
                (content == null ? "cancel key " : "schedule key ")
                    + Text.quote(call.key())
                    + " on "
                    + settings.names().name(),
            settings.names().keys(),
            call.key().length(),
            append,
            result -> {}),
        timeout.get());
  }
}
