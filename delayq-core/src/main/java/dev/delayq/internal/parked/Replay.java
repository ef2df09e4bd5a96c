package dev.delayq.internal.parked;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.delayq.DelayQueueException;
import dev.delayq.History;
import dev.delayq.internal.broker.Administration.Browser;
import dev.delayq.internal.format.DelayHeaders;
import dev.delayq.internal.format.HistoryRecord;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.ParkedRecord;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.layout.Timing;
import dev.delayq.internal.schedule.ConfirmedCall;
import dev.delayq.internal.schedule.QueueContext;
import dev.delayq.internal.support.Text;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends parked messages back, several at a time, and removes each only once its copy is confirmed.
 * The members of a pack that stay, after a replay or a discard, are parked again one by one.
 * Closing waits for the last confirms.
 */
final class Replay implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Replay.class);
  private static final int MAX_UNCONFIRMED = 100;
  private static final long MAX_UNCONFIRMED_BYTES = 16L * 1024 * 1024;

  /** A copy, and the tag of the parked message that stays unless all its copies are confirmed. */
  private record Unconfirmed(long original, Supplier<Long> confirm) {}

  private final QueueContext context;
  private final Browser browser;
  private final Function<KeyRecord.Fact, CompletableFuture<?>> keyRecords;
  private final List<Unconfirmed> unconfirmed = new ArrayList<>();
  private CompletableFuture<?> lastPublished = completedFuture(true);
  private long unconfirmedBytes;
  private long sent;
  private long leftParked;
  private @Nullable String firstLeftParked;

  Replay(
      QueueContext context,
      Browser browser,
      Function<KeyRecord.Fact, CompletableFuture<?>> keyRecords) {
    this.context = context;
    this.browser = browser;
    this.keyRecords = keyRecords;
  }

  /** Takes the messages of one broker message: those to send back, and those that stay. */
  void sendBack(
      long deliveryTag,
      List<ParkedRecord> messages,
      List<ParkedRecord> others,
      Function<ParkedRecord, UserMessage> contentOf) {
    List<ConfirmedCall<Long>> copies = new ArrayList<>();
    List<ParkedRecord> staying = new ArrayList<>(others);
    for (ParkedRecord message : messages) {
      if (message.dropReason().isEmpty()) {
        copies.add(publish(message, contentOf.apply(message)));
      } else {
        staying.add(message);
        firstLeftParked = leftParked++ == 0 ? Text.quote(message.id()) : firstLeftParked;
      }
    }
    if (!copies.isEmpty()) {
      sent += copies.size();
      staying.forEach(message -> copies.add(parkAgain(message)));
      send(deliveryTag, copies);
    }
  }

  /** Removes a broker message but for these members of it, and waits until they are parked. */
  void keepOnly(long deliveryTag, List<ParkedRecord> members) {
    if (members.isEmpty()) {
      browser.remove(deliveryTag);
    }
    send(deliveryTag, members.stream().map(this::parkAgain).toList());
    awaitConfirms();
  }

  private void send(long original, List<ConfirmedCall<Long>> copies) {
    List<Unconfirmed> begun =
        copies.stream()
            .map(copy -> new Unconfirmed(original, context.client().begin(copy)))
            .toList();
    unconfirmed.addAll(begun);
    unconfirmedBytes += copies.stream().mapToLong(ConfirmedCall::bytes).sum();
    if (unconfirmed.size() >= MAX_UNCONFIRMED || unconfirmedBytes >= MAX_UNCONFIRMED_BYTES) {
      awaitConfirms();
    }
  }

  /** Goes on after a failure, so that no confirmed message stays parked as a duplicate. */
  private void awaitConfirms() {
    Map<Long, Boolean> allConfirmed = new LinkedHashMap<>();
    DelayQueueException first = null;
    for (Unconfirmed copy : unconfirmed) {
      try {
        var unused = copy.confirm().get();
        allConfirmed.putIfAbsent(copy.original(), true);
      } catch (DelayQueueException failure) {
        allConfirmed.put(copy.original(), false);
        first = first == null ? failure : first;
      }
    }
    unconfirmed.clear();
    unconfirmedBytes = 0;
    allConfirmed.entrySet().stream()
        .filter(Map.Entry::getValue)
        .forEach(each -> browser.remove(each.getKey()));
    if (first != null) {
      throw first;
    }
  }

  long sent() {
    return sent;
  }

  @Override
  public void close() {
    if (leftParked > 0) {
      LOG.warn(
          "A replay left {} of its messages in {}, because their keys were cancelled or scheduled"
              + " again and a consumer would drop them. The first is {}.",
          leftParked,
          context.names().parked(),
          firstLeftParked);
    }
    awaitConfirms();
  }

  private ConfirmedCall<Long> publish(ParkedRecord message, UserMessage content) {
    OutboundMessage copy =
        OutboundMessage.delayed(
            content,
            message.delayHeaders().forAttempt(1),
            Timing.NOW,
            context.layout().backTo(message.queue()),
            context.now());
    return ConfirmedCall.publish(
        copy,
        (outbound, deadline) ->
            inOrder(
                    record(message, KeyRecord.Event.RETRIED, 1),
                    () -> context.transport().publish(outbound, deadline))
                .whenComplete(
                    (sentAt, failure) -> {
                      if (failure != null) {
                        var unused = record(message, KeyRecord.Event.PARKED, message.attempts());
                      } else {
                        context
                            .client()
                            .journal()
                            .add(
                                () ->
                                    HistoryRecord.sent(
                                            History.Kind.REPLAYED,
                                            sentAt,
                                            content,
                                            message.delayHeaders(),
                                            sentAt)
                                        .from(message.queue(), context.names()));
                      }
                    }),
        () -> "replay message " + Text.quote(message.id()) + ", which stays parked");
  }

  /** Keeps a message with no key from overtaking one that waits for its record. */
  @SuppressWarnings("FutureReturnValueIgnored") // The inner future is composed at the end.
  private CompletableFuture<Long> inOrder(
      CompletableFuture<?> record, Supplier<CompletableFuture<Long>> publish) {
    CompletableFuture<CompletableFuture<Long>> published =
        lastPublished.thenCombine(record, (earlier, recorded) -> publish.get());
    lastPublished = published.handle((confirm, failure) -> true);
    return published.thenCompose(confirm -> confirm);
  }

  private ConfirmedCall<Long> parkAgain(ParkedRecord member) {
    DelayHeaders headers =
        member
            .delayHeaders()
            .parked(member.error(), member.queue(), member.parkedAt().toEpochMilli());
    return ConfirmedCall.publish(
        OutboundMessage.direct(member.content(), headers, context.topology().toParked()),
        context.transport(),
        () -> "take message " + Text.quote(member.id()) + " out of its pack, which stays parked");
  }

  /**
   * A replay's record comes before its copy, or it could overtake that of the copy's outcome. The
   * replay goes on without it.
   */
  private CompletableFuture<Boolean> record(
      ParkedRecord message, KeyRecord.Event event, int attempt) {
    return message
        .delayHeaders()
        .claim()
        .map(
            claim ->
                new KeyRecord.Status(event, claim.token(), context.now(), attempt, message.id()))
        .map(status -> keyRecords.apply(status).handle((token, failure) -> failure == null))
        .orElse(completedFuture(false));
  }
}
