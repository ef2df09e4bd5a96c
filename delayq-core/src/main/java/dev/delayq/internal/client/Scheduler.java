package dev.delayq.internal.client;

import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.Message;
import dev.delayq.Scheduled;
import dev.delayq.internal.format.DelayHeaders;
import dev.delayq.internal.format.FrameSize;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.KeyRecord.Token;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.format.UserProperties;
import dev.delayq.internal.layout.DelayRule;
import dev.delayq.internal.layout.DelaySettings;
import dev.delayq.internal.layout.Layout;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.layout.Timing;
import dev.delayq.internal.spi.KeyLog;
import dev.delayq.internal.support.Checks;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Failures;
import dev.delayq.internal.support.Text;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns {@code schedule} and {@code cancel} into calls, after checking all that can be checked. */
final class Scheduler {
  private static final Logger LOG = LoggerFactory.getLogger(Scheduler.class);

  private record ScheduledMessage(
      String id, Duration delay, Instant dueAt, boolean cappedByQueueTtl) implements Scheduled {}

  private final Client client;
  private final DelaySettings settings;
  private final Layout layout;
  private final DelayHeaders blank;
  private final boolean packs;
  private final AtomicBoolean hasCapped = new AtomicBoolean();

  Scheduler(Client client, DelaySettings settings, Layout layout, boolean packs) {
    this.packs = packs;
    this.client = client;
    this.settings = settings;
    this.layout = layout;
    this.blank = DelayHeaders.blank(settings.names());
  }

  /** A message that is ready to be sent. */
  record Request(
      UserMessage content,
      Optional<String> key,
      FrameSize frame,
      DelayRule.Applied applied,
      Consumer<Scheduled> onScheduled) {
    /** For a message of delayq's own, which needs no check and of which no listener hears. */
    static Request unheard(Message message, Timing timing, DelaySettings settings) {
      return of(message, new DelayRule.Applied(timing, false), settings, scheduled -> {});
    }

    private static Request of(
        Message message,
        DelayRule.Applied applied,
        DelaySettings settings,
        Consumer<Scheduled> onScheduled) {
      UserMessage content = UserMessage.of(message);
      return new Request(
          content, message.key(), FrameSize.of(content, settings.names()), applied, onScheduled);
    }
  }

  ConfirmedCall<Scheduled> schedule(Message given, @Nullable Timing argument) {
    return call(prepare(given, argument), null);
  }

  /** For a message that {@link #prepare} has seen, perhaps in another process. */
  Request request(UserMessage content, Optional<String> key, Timing timing) {
    FrameSize frame = FrameSize.of(content, settings.names());
    // The delay may have been rounded up since its own check.
    long delay = Math.max(0, timing.delayAt(client.now()) - settings.precision().millis());
    check(content, frame, key.isPresent(), delay);
    DelayRule.Applied applied = new DelayRule.Applied(timing, false);
    return new Request(content, key, frame, applied, client.settings().listener()::onScheduled);
  }

  Request prepare(Message given, @Nullable Timing argument) {
    Message message = client.settings().prepare(given);
    long now = client.now();
    DelayRule.Applied applied = DelayRule.apply(message, argument, settings.queueTtl(), now);
    long delay = applied.timing().delayAt(now);
    Request request =
        Request.of(message, applied, settings, client.settings().listener()::onScheduled);
    check(request.content(), request.frame(), request.key().isPresent(), delay);
    if (applied.capped() && !hasCapped.getAndSet(true)) {
      LOG.warn(
          "Message {} asked for a longer delay than the queueTtl of {}, so it waits {}. Later cases"
              + " are not logged.",
          Text.quote(request.content().id()),
          settings.names().name(),
          Text.millis(delay));
    }
    return request;
  }

  /** A keyed message's open record is appended first, unless its claim is given. */
  ConfirmedCall<Scheduled> call(Request request, KeyRecord.@Nullable Claim opened) {
    return call(request, opened, blank);
  }

  ConfirmedCall<Scheduled> call(
      Request request, KeyRecord.@Nullable Claim opened, DelayHeaders headers) {
    return describe(request, deadline -> send(request, opened, headers, deadline));
  }

  /** Stores a keyed message that replaces no other before its commit, even if it runs. */
  ConfirmedCall<Scheduled> tentatively(
      Request request, KeyRecord.Claim opened, DelayHeaders headers) {
    KeyRecord.Fact tentative = new KeyRecord.Tentative(opened.token());
    Timing timing = request.applied().timing();
    return describe(
        request,
        deadline ->
            asMessageFailure(false, client.transport().keys().append(tentative, deadline))
                .thenCompose(
                    token -> send(request.content(), headers.with(opened), timing, deadline)));
  }

  private ConfirmedCall<Scheduled> describe(
      Request request, Function<Deadline, CompletableFuture<Long>> send) {
    UserMessage content = request.content();
    Timing timing = request.applied().timing();
    String firstQueue =
        layout.route(timing, client.now(), !content.routingKey().isEmpty()).firstQueue();
    return new ConfirmedCall<>(
        content.id(),
        () -> "schedule message " + Text.quote(content.id()) + " on " + settings.names().name(),
        request.key().isPresent() ? settings.names().keys() + " " + firstQueue : firstQueue,
        content.body().length + request.frame().headerBytes(),
        deadline ->
            send.apply(deadline)
                .thenApply(
                    sentAt ->
                        new ScheduledMessage(
                            content.id(),
                            Duration.ofMillis(timing.delayAt(sentAt)),
                            Instant.ofEpochMilli(timing.dueAt(sentAt)),
                            request.applied().capped())),
        request.onScheduled());
  }

  CompletableFuture<KeyRecord.Claim> open(String key, Deadline deadline) {
    return open(key, settings.keyRetentionDays(), deadline);
  }

  CompletableFuture<KeyRecord.Claim> open(String key, int days, Deadline deadline) {
    long openedAt = client.now();
    KeyRecord.Fact open = new KeyRecord.Open(key, days);
    return asMessageFailure(false, client.transport().keys().append(open, deadline))
        .thenApply(token -> new KeyRecord.Claim(key, token, openedAt));
  }

  /** Sends the message of an open record, and waits. */
  Scheduled publish(Request request, KeyRecord.Claim opened) {
    try {
      return client.call(call(request, opened));
    } catch (DelayQueueException failure) {
      // Also where the call never began.
      abandon(opened.token(), failure.mayHaveBeenStored());
      throw failure;
    }
  }

  /** Spares others the wait for this open's commit, and consumers the memory. */
  void abandon(Token open, boolean mayBeStored) {
    KeyRecord.Fact abandon = new KeyRecord.Abandon(open, mayBeStored);
    var unused = client.transport().keys().append(abandon, client.publishDeadline());
  }

  void checkKeysAllowed() {
    if (settings.target().isExchange()) {
      throw new IllegalStateException(noKeysWithExchange());
    }
  }

  ConfirmedCall<Void> cancel(String key) {
    Checks.key(key);
    checkKeysAllowed();
    KeyRecord.Fact cancel = new KeyRecord.Cancel(key);
    return new ConfirmedCall<>(
        null,
        () -> "cancel key " + Text.quote(key) + " on " + settings.names().name(),
        settings.names().keys(),
        key.length(),
        deadline -> client.transport().keys().append(cancel, deadline).thenAccept(token -> {}),
        nothing -> {});
  }

  private void check(UserMessage content, FrameSize frame, boolean keyed, long delayMillis) {
    settings.checkProvisioned("the delay", delayMillis);
    frame.checkFits(client.transport().frameMax());
    if (settings.target().isExchange()) {
      checkRoutingKeys(content, "CC");
      checkRoutingKeys(content, "BCC");
    }
    if (keyed && settings.target().isExchange()) {
      throw new IllegalArgumentException(noKeysWithExchange());
    }
    if (keyed && delayMillis > settings.keyHorizon().toMillis()) {
      throw new IllegalArgumentException(
          "the delay is "
              + Text.millis(delayMillis)
              + "; with a key it must be at most the keyHorizon of "
              + Text.of(settings.keyHorizon()));
    }
  }

  private static void checkRoutingKeys(UserMessage content, String header) {
    Map<String, Object> headers = UserProperties.headersOf(content.properties());
    if (headers.containsKey(header) && !(headers.get(header) instanceof List)) {
      throw new IllegalArgumentException(
          "header " + header + " is not a List; the broker takes only a list of routing keys");
    }
  }

  String noKeysWithExchange() {
    return "keys cannot be used with targetExchange "
        + Text.quote(settings.target().name())
        + ", whose consumers would still get a cancelled message; use a target queue";
  }

  private CompletableFuture<Long> send(
      UserMessage content, DelayHeaders headers, Timing timing, Deadline deadline) {
    OutboundMessage.Delay delay = new OutboundMessage.Delay(timing, layout, packs);
    OutboundMessage message = OutboundMessage.delayed(content, headers, delay, client.now());
    return client.transport().publish(message, deadline);
  }

  /** Open, publish, commit: a crash between any two can cause a delivery, but not a drop. */
  private CompletableFuture<Long> send(
      Request request, KeyRecord.@Nullable Claim opened, DelayHeaders headers, Deadline deadline) {
    Timing timing = request.applied().timing();
    if (request.key().isEmpty()) {
      return send(request.content(), headers, timing, deadline);
    }
    return (opened == null
            ? open(request.key().get(), deadline)
            : CompletableFuture.completedFuture(opened))
        .thenCompose(claim -> sendAndCommit(request.content(), claim, headers, timing, deadline));
  }

  private CompletableFuture<Long> sendAndCommit(
      UserMessage content,
      KeyRecord.Claim claim,
      DelayHeaders headers,
      Timing timing,
      Deadline deadline) {
    return send(content, headers.with(claim), timing, deadline)
        .whenComplete(
            (sentAt, failure) -> {
              if (failure != null) {
                abandon(claim.token(), Failures.unwrap(failure).mayHaveBeenStored());
              }
            })
        .thenCompose(
            sentAt -> {
              Token open = claim.token();
              long due = headers.times().map(DelayHeaders.Times::due).orElse(timing.dueAt(sentAt));
              KeyRecord.Fact status =
                  new KeyRecord.Status(KeyRecord.Event.SCHEDULED, open, due, 1, content.id());
              KeyLog keys = client.transport().keys();
              return asMessageFailure(
                      true, keys.append(status, new KeyRecord.Commit(open), deadline))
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
