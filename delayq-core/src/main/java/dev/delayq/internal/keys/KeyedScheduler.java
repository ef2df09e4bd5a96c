package dev.delayq.internal.keys;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.History;
import dev.delayq.Message;
import dev.delayq.Scheduled;
import dev.delayq.internal.format.DelayHeaders;
import dev.delayq.internal.format.HeaderNames;
import dev.delayq.internal.format.HistoryRecord;
import dev.delayq.internal.format.JobTimer;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.KeyRecord.Token;
import dev.delayq.internal.format.StoredCall;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.layout.Timing;
import dev.delayq.internal.schedule.ConfirmedCall;
import dev.delayq.internal.schedule.QueueContext;
import dev.delayq.internal.schedule.Request;
import dev.delayq.internal.schedule.Scheduler;
import dev.delayq.internal.support.Checks;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Failures;
import dev.delayq.internal.support.Text;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Puts the key records around a {@link Scheduler}'s publish, and cancels. */
public final class KeyedScheduler {
  private final Scheduler scheduler;
  private final QueueContext context;
  private final KeyLedger ledger;
  private final CallOrder order;
  private final DelayHeaders blank;

  public KeyedScheduler(Scheduler scheduler, KeyLedger ledger) {
    this.scheduler = scheduler;
    this.context = scheduler.context();
    this.ledger = ledger;
    this.order = new CallOrder(context.transport());
    this.blank = DelayHeaders.blank(context.names());
  }

  public QueueContext context() {
    return context;
  }

  public KeyLedger ledger() {
    return ledger;
  }

  public ConfirmedCall<Scheduled> schedule(Message message, @Nullable Timing argument) {
    return schedule(prepare(message, argument));
  }

  public ConfirmedCall<Scheduled> schedule(Request request) {
    return call(request, null, blank);
  }

  public Request prepare(Message message, @Nullable Timing argument) {
    Request request = scheduler.prepare(message, argument);
    checkKey(request);
    return request;
  }

  /** Checks a request that {@link #prepare} has seen, perhaps in another process. */
  public Request checkAgain(Request request) {
    // The delay may have been rounded up since its own check.
    long delay =
        Math.max(
            0, request.timing().delayAt(context.now()) - context.settings().precision().millis());
    scheduler.check(request.content(), delay);
    checkKey(request);
    return request;
  }

  /**
   * Open, publish, commit: a crash between any two can cause a delivery, but not a loss.
   *
   * @param opened null to append the open record first
   */
  public ConfirmedCall<Scheduled> call(
      Request request, KeyRecord.@Nullable Claim opened, DelayHeaders headers) {
    return scheduler.call(
        request,
        deadline -> {
          if (request.key().isEmpty()) {
            return order
                .next(() -> scheduler.publish(request, headers, deadline))
                .thenApply(sentAt -> noteSent(request, null, headers, sentAt));
          }
          return opened != null
              ? publishAndCommit(request, opened, headers, deadline)
              : order.after(
                  open(request, deadline),
                  claim -> publishAndCommit(request, claim, headers, deadline));
        });
  }

  /** Stores a keyed message that replaces no other before its commit, even if it runs. */
  public ConfirmedCall<Scheduled> tentatively(
      Request request, KeyRecord.Claim opened, DelayHeaders headers) {
    KeyRecord.Fact tentative = new KeyRecord.Tentative(opened.token());
    return scheduler.call(
        request,
        deadline ->
            order.after(
                appendFirst(tentative, deadline),
                token -> publishOpened(request, opened, headers, deadline)));
  }

  CompletableFuture<KeyRecord.Claim> open(Request request, Deadline deadline) {
    return open(request.key().orElseThrow(), request.timing().delayAt(context.now()), deadline);
  }

  /** A handler that schedules its own key does not replace its message, which may yet fail. */
  public CompletableFuture<KeyRecord.Claim> open(String key, long delayMillis, Deadline deadline) {
    long openedAt = context.now();
    int days = (int) Duration.ofMillis(delayMillis).toDays() + KeyRecord.HISTORY_DAYS;
    Optional<Token> handled = KeyLedger.beingHandled(key);
    return appendFirst(new KeyRecord.Open(key, days), deadline)
        .thenCompose(
            open ->
                handled.isEmpty()
                    ? completedFuture(open)
                    : appendFirst(new KeyRecord.Follows(open, handled.get()), deadline)
                        .thenApply(follows -> open))
        .thenApply(open -> new KeyRecord.Claim(key, open, openedAt));
  }

  /** Sends a repeating message's timer, whose key records are written already. */
  public CompletableFuture<Long> publishTimer(
      Request request, KeyRecord.Claim claim, Deadline deadline) {
    return scheduler.publish(request, stamped(request, blank.with(claim)), deadline);
  }

  /** Sends the message of an open record, and waits. */
  public Scheduled publish(Request request, KeyRecord.Claim opened) {
    try {
      return context.client().call(call(request, opened, blank));
    } catch (DelayQueueException failure) {
      // Also where the call never began.
      abandon(opened.token(), failure.mayHaveBeenStored());
      throw failure;
    }
  }

  /** Spares others the wait for this open's commit, and consumers the memory. */
  public void abandon(Token open, boolean mayBeStored) {
    var unused = ledger.append(new KeyRecord.Abandon(open, mayBeStored));
  }

  public ConfirmedCall<Void> cancel(String key) {
    Checks.key(key);
    checkKeysAllowed();
    KeyRecord.Fact cancel = new KeyRecord.Cancel(key);
    return new ConfirmedCall<>(
        null,
        () -> "cancel key " + Text.quote(key) + " on " + context.names().name(),
        context.names().keys(),
        key.length(),
        deadline -> ledger.log().append(cancel, deadline).thenAccept(token -> noteCancelled(key)),
        nothing -> {});
  }

  /** Tells the history of a message that has taken effect. */
  public void noteScheduled(
      UserMessage content, KeyRecord.@Nullable Claim claim, long due, long at) {
    context
        .client()
        .journal()
        .add(
            () ->
                HistoryRecord.sent(
                    History.Kind.SCHEDULED,
                    at,
                    content,
                    claim == null ? blank : blank.with(claim),
                    due));
  }

  public void noteCancelled(String key) {
    context.client().journal().add(() -> HistoryRecord.cancelled(context.now(), key));
  }

  public void checkKeysAllowed() {
    if (context.settings().target().isExchange()) {
      throw new IllegalStateException(noKeysWithExchange());
    }
  }

  public String noKeysWithExchange() {
    return "keys cannot be used with targetExchange "
        + Text.quote(context.settings().target().name())
        + ", whose consumers would still get a cancelled message; use a target queue";
  }

  /** Returns the time that it is given. */
  private long noteSent(
      Request request, KeyRecord.@Nullable Claim claim, DelayHeaders headers, long sentAt) {
    if (request.isUsers()) {
      Request.Repeat repeat = request.repeat();
      long due = repeat != null ? repeat.occurrence() : dueAt(request, headers, sentAt);
      noteScheduled(request.content(), claim, due, sentAt);
    }
    return sentAt;
  }

  private static long dueAt(Request request, DelayHeaders headers, long sentAt) {
    return headers.times().map(DelayHeaders.Times::due).orElse(request.timing().dueAt(sentAt));
  }

  private void checkKey(Request request) {
    if (request.key().isPresent() && context.settings().target().isExchange()) {
      throw new IllegalArgumentException(noKeysWithExchange());
    }
    request.key().ifPresent(JobTimer::checkNotKey);
  }

  private CompletableFuture<Long> publishOpened(
      Request request, KeyRecord.Claim claim, DelayHeaders headers, Deadline deadline) {
    Request.Repeat repeat = request.repeat();
    if (repeat == null) {
      return scheduler.publish(request, headers.with(claim), deadline);
    }
    KeyRecord.Fact repeats =
        new KeyRecord.Repeats(
            claim.token(),
            repeat.occurrence(),
            repeat.rule(),
            StoredCall.encode(request.content()));
    return appendFirst(repeats, deadline)
        .thenCompose(
            token -> scheduler.publish(request, stamped(request, headers.with(claim)), deadline));
  }

  private DelayHeaders stamped(Request request, DelayHeaders headers) {
    Request.Repeat repeat = requireNonNull(request.repeat());
    DelayHeaders timer =
        headers
            .with(HeaderNames.OCCURRENCE, repeat.occurrence())
            .with(HeaderNames.RULE, repeat.rule());
    // The occurrence is by the broker's clock, which this machine's may not follow.
    return request.timing() instanceof Timing.At
        ? timer.timed(repeat.occurrence(), request.timing().delayAt(context.now()))
        : timer;
  }

  /** Appends a record that comes before the publish. */
  private CompletableFuture<Token> appendFirst(KeyRecord.Fact fact, Deadline deadline) {
    return asMessageFailure(false, ledger.log().append(fact, deadline));
  }

  private CompletableFuture<Long> publishAndCommit(
      Request request, KeyRecord.Claim claim, DelayHeaders headers, Deadline deadline) {
    return publishOpened(request, claim, headers, deadline)
        .whenComplete(
            (sentAt, failure) -> {
              if (failure != null) {
                abandon(claim.token(), Failures.unwrap(failure).mayHaveBeenStored());
              }
            })
        .thenCompose(
            sentAt -> {
              Token open = claim.token();
              long due = dueAt(request, headers, sentAt);
              KeyRecord.Fact status =
                  new KeyRecord.Status(
                      KeyRecord.Event.SCHEDULED, open, due, 1, request.content().id());
              return asMessageFailure(
                      true, ledger.log().append(status, new KeyRecord.Commit(open), deadline))
                  .thenApply(commit -> noteSent(request, claim, headers, sentAt));
            });
  }

  /** When a key record fails, the caller needs to know whether the message is stored. */
  private static CompletableFuture<Token> asMessageFailure(
      boolean messageIsStored, CompletableFuture<Token> record) {
    return record.exceptionally(
        failure -> {
          DelayQueueException cause = Failures.unwrap(failure);
          Reason reason =
              !Failures.isTransient(cause)
                  ? cause.reason()
                  : messageIsStored ? Reason.UNCONFIRMED : Reason.NOT_SENT;
          throw new DelayQueueException(
              reason, String.valueOf(cause.getMessage()), cause.getCause(), null, messageIsStored);
        });
  }
}
