package dev.delayq.internal.keys;

import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.Message;
import dev.delayq.Scheduled;
import dev.delayq.internal.format.DelayHeaders;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.KeyRecord.Token;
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
    return call(prepare(message, argument), null, blank);
  }

  public Request prepare(Message message, @Nullable Timing argument) {
    Request request = scheduler.prepare(message, argument);
    checkKey(request, request.timing().delayAt(context.now()));
    return request;
  }

  /** Checks a request that {@link #prepare} has seen, perhaps in another process. */
  public Request checkAgain(Request request) {
    // The delay may have been rounded up since its own check.
    long delay =
        Math.max(
            0, request.timing().delayAt(context.now()) - context.settings().precision().millis());
    scheduler.check(request.content(), delay);
    checkKey(request, delay);
    return request;
  }

  /**
   * Open, publish, commit: a crash between any two can cause a delivery, but not a drop.
   *
   * @param opened null to append the open record first
   */
  public ConfirmedCall<Scheduled> call(
      Request request, KeyRecord.@Nullable Claim opened, DelayHeaders headers) {
    return scheduler.call(
        request,
        deadline -> {
          if (request.key().isEmpty()) {
            return order.next(() -> scheduler.publish(request, headers, deadline));
          }
          return opened != null
              ? publishAndCommit(request, opened, headers, deadline)
              : order.after(
                  open(request.key().get(), deadline),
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
                asMessageFailure(false, ledger.log().append(tentative, deadline)),
                token -> scheduler.publish(request, headers.with(opened), deadline)));
  }

  public CompletableFuture<KeyRecord.Claim> open(String key, Deadline deadline) {
    return open(key, context.settings().keyRetentionDays(), deadline);
  }

  public CompletableFuture<KeyRecord.Claim> open(String key, int days, Deadline deadline) {
    long openedAt = context.now();
    return asMessageFailure(false, ledger.log().append(new KeyRecord.Open(key, days), deadline))
        .thenApply(token -> new KeyRecord.Claim(key, token, openedAt));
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
        deadline -> ledger.log().append(cancel, deadline).thenAccept(token -> {}),
        nothing -> {});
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

  /** Describes the call of a request, for an error before it has begun. */
  ConfirmedCall<Scheduled> describe(Request request) {
    return call(request, null, blank);
  }

  private void checkKey(Request request, long delayMillis) {
    Duration horizon = context.settings().keyHorizon();
    if (request.key().isPresent() && context.settings().target().isExchange()) {
      throw new IllegalArgumentException(noKeysWithExchange());
    } else if (request.key().isPresent() && delayMillis > horizon.toMillis()) {
      throw new IllegalArgumentException(
          "the delay is "
              + Text.millis(delayMillis)
              + "; with a key it must be at most the keyHorizon of "
              + Text.of(horizon));
    }
  }

  private CompletableFuture<Long> publishAndCommit(
      Request request, KeyRecord.Claim claim, DelayHeaders headers, Deadline deadline) {
    return scheduler
        .publish(request, headers.with(claim), deadline)
        .whenComplete(
            (sentAt, failure) -> {
              if (failure != null) {
                abandon(claim.token(), Failures.unwrap(failure).mayHaveBeenStored());
              }
            })
        .thenCompose(
            sentAt -> {
              Token open = claim.token();
              long due =
                  headers
                      .times()
                      .map(DelayHeaders.Times::due)
                      .orElse(request.timing().dueAt(sentAt));
              KeyRecord.Fact status =
                  new KeyRecord.Status(
                      KeyRecord.Event.SCHEDULED, open, due, 1, request.content().id());
              return asMessageFailure(
                      true, ledger.log().append(status, new KeyRecord.Commit(open), deadline))
                  .thenApply(commit -> sentAt);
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
