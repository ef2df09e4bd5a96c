package dev.delayq.internal.parked;

import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.History;
import dev.delayq.Message;
import dev.delayq.ParkedMessage;
import dev.delayq.ParkedMessages;
import dev.delayq.internal.broker.Administration.Browser;
import dev.delayq.internal.broker.Administration.Unacked;
import dev.delayq.internal.format.FrameSize;
import dev.delayq.internal.format.HistoryRecord;
import dev.delayq.internal.format.InboundMessage;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.Pack;
import dev.delayq.internal.format.ParkedRecord;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.keys.KeyLedger;
import dev.delayq.internal.keys.KeyLog;
import dev.delayq.internal.keys.KeyLookup;
import dev.delayq.internal.schedule.QueueContext;
import dev.delayq.internal.support.Checks;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Futures;
import dev.delayq.internal.support.Text;
import dev.delayq.internal.support.Ticker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Goes through the parked messages. A pack is seen as its members, and split if some leave. */
public final class ParkedQueue implements ParkedMessages {
  private static final Logger LOG = LoggerFactory.getLogger(ParkedQueue.class);
  private static final int MAX_PEEKED = 10_000;
  private static final Duration LONGEST_WAIT_FOR_KEYS = Duration.ofSeconds(10);

  private final QueueContext context;
  private final KeyLedger ledger;

  /** What a filter made of one broker message. Only a pack can have several, or some of each. */
  private record Match(long deliveryTag, List<ParkedRecord> matching, List<ParkedRecord> others) {}

  public ParkedQueue(QueueContext context, KeyLedger ledger) {
    this.context = context;
    this.ledger = ledger;
  }

  @Override
  public List<ParkedMessage> peek(Predicate<? super ParkedMessage> filter, int limit) {
    Checks.between("limit", limit, 1, MAX_PEEKED);
    List<ParkedMessage> found = new ArrayList<>();
    try (Browser browser = browse(filter)) {
      pass(
          browser,
          filter,
          limit,
          match -> {
            // Looked up now, because the result may outlive the client.
            match.matching().forEach(ParkedRecord::dropReason);
            found.addAll(match.matching());
          });
    }
    return List.copyOf(found);
  }

  @Override
  public long replay(Predicate<? super ParkedMessage> filter) {
    return sendBack(filter, ParkedRecord::content);
  }

  @Override
  public long replay(Predicate<? super ParkedMessage> filter, UnaryOperator<Message> edit) {
    Checks.given("the edit", edit);
    return sendBack(
        filter,
        message ->
            edited(
                message, Checks.given("the result of the edit", edit.apply(message.toMessage()))));
  }

  private UserMessage edited(ParkedRecord parked, Message edit) {
    String id = parked.content().id();
    if (!edit.id().orElse(id).equals(id)
        || !edit.key().or(parked::key).equals(parked.key())
        || edit.expiration().isPresent()
        || edit.delayHeader().isPresent()) {
      throw new IllegalArgumentException(
          "the edit gives message "
              + Text.quote(parked.id())
              + " another id, another key or a delay, so it stays parked; to change those, schedule"
              + " it anew and discard it");
    }
    UserMessage content = UserMessage.of(edit.withId(id));
    FrameSize.of(content, context.settings().longestNames())
        .checkFits(context.transport().frameMax());
    return content;
  }

  private long sendBack(
      Predicate<? super ParkedMessage> filter, Function<ParkedRecord, UserMessage> contentOf) {
    try (KeyRecords records = new KeyRecords();
        Browser browser = browse(filter);
        Replay replay = new Replay(context, browser, records::append)) {
      pass(
          browser,
          filter,
          Long.MAX_VALUE,
          match ->
              replay.sendBack(match.deliveryTag(), match.matching(), match.others(), contentOf));
      return replay.sent();
    }
  }

  @Override
  public long discard(Predicate<? super ParkedMessage> filter) {
    try (KeyRecords records = new KeyRecords();
        Browser browser = browse(filter);
        Replay replay = new Replay(context, browser, records::append)) {
      return pass(
          browser,
          filter,
          Long.MAX_VALUE,
          match -> {
            replay.keepOnly(match.deliveryTag(), match.others());
            match
                .matching()
                .forEach(
                    message ->
                        context
                            .client()
                            .journal()
                            .add(
                                () ->
                                    HistoryRecord.of(
                                            History.Kind.DISCARDED,
                                            context.now(),
                                            message.id(),
                                            message.delayHeaders())
                                        .from(message.queue(), context.names())));
            match.matching().stream()
                .flatMap(message -> message.delayHeaders().claim().stream())
                .forEach(
                    claim -> {
                      var unused = records.append(new KeyRecord.Done(claim.token()));
                    });
          });
    }
  }

  private Browser browse(Predicate<? super ParkedMessage> filter) {
    Checks.given("the filter", filter);
    context.client().checkOpen();
    return context.transport().administration().browse(context.names().parked());
  }

  /** Returns how many matched. */
  private long pass(
      Browser browser,
      Predicate<? super ParkedMessage> filter,
      long limit,
      Consumer<Match> onMatch) {
    KeyLookup keys = newKeyLookup();
    long matched = 0;
    while (matched < limit) {
      if (Thread.currentThread().isInterrupted()) {
        throw new DelayQueueException(
            Reason.INTERRUPTED,
            "Interrupted after " + matched + " parked messages; the rest are still parked",
            null);
      }
      Unacked next = browser.next();
      if (next == null) {
        break;
      }
      Match match = new Match(next.deliveryTag(), new ArrayList<>(), new ArrayList<>());
      for (ParkedRecord message : read(next.message(), keys)) {
        boolean matches = matched < limit && filter.test(message);
        (matches ? match.matching() : match.others()).add(message);
        matched += matches ? 1 : 0;
      }
      if (!match.matching().isEmpty()) {
        onMatch.accept(match);
      }
    }
    return matched;
  }

  private List<ParkedRecord> read(InboundMessage stored, KeyLookup keys) {
    Function<InboundMessage, ParkedRecord> reader =
        each ->
            ParkedRecord.of(
                each, context.names(), context.settings().target().name(), keys::lazily);
    ParkedRecord whole = reader.apply(stored);
    List<ParkedRecord> members =
        Pack.members(stored).stream().map(reader).map(whole::member).toList();
    return members.isEmpty() ? List.of(whole) : members;
  }

  private KeyLookup newKeyLookup() {
    return new KeyLookup(this::keys, context.names().keys(), timeoutForKeys(), Ticker.SYSTEM);
  }

  private Duration timeoutForKeys() {
    return Collections.min(
        List.of(context.client().settings().publishTimeout(), LONGEST_WAIT_FOR_KEYS));
  }

  private KeyLog keys() {
    context.client().checkOpen();
    return ledger.log();
  }

  /** Tells look-ups what a pass did. Closing waits for that, but the pass does not depend on it. */
  private final class KeyRecords implements AutoCloseable {
    private volatile CompletableFuture<?> last = CompletableFuture.completedFuture(true);

    /** Leaves most of the publish timeout to the copy that waits for it. */
    CompletableFuture<?> append(KeyRecord.Fact fact) {
      CompletableFuture<?> stored =
          ledger.log().append(fact, Deadline.after(timeoutForKeys().dividedBy(2)));
      last = stored;
      return stored;
    }

    @Override
    public void close() {
      try {
        Futures.await(last, Deadline.after(timeoutForKeys()), "append to the key stream");
      } catch (DelayQueueException failure) {
        LOG.warn(
            "Keys of {} may still be found as parked. {}",
            context.names().name(),
            failure.getMessage());
      }
    }
  }
}
