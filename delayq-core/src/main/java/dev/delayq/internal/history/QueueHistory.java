package dev.delayq.internal.history;

import dev.delayq.DelayQueueException;
import dev.delayq.History;
import dev.delayq.Message;
import dev.delayq.Pending;
import dev.delayq.Scheduled;
import dev.delayq.internal.broker.HistoryStream;
import dev.delayq.internal.format.HistoryRecord;
import dev.delayq.internal.format.JobTimer;
import dev.delayq.internal.format.StoredCall;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.keys.Found;
import dev.delayq.internal.keys.KeyedScheduler;
import dev.delayq.internal.keys.PendingKeys;
import dev.delayq.internal.keys.Repetition;
import dev.delayq.internal.layout.DelayRule;
import dev.delayq.internal.layout.Timing;
import dev.delayq.internal.schedule.QueueContext;
import dev.delayq.internal.schedule.Request;
import dev.delayq.internal.support.Checks;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Text;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.DoubleConsumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The history that users hold. */
public final class QueueHistory implements History {
  /**
   * Most messages that are asked for are recent, so the older stretches are read only if needed.
   */
  private static final List<Duration> LOOKING_BACK =
      Stream.of("PT1M", "PT15M", "PT2H", "PT12H", "P2D", "P10D", "P36500D")
          .map(Duration::parse)
          .toList();

  private static final Duration TIME_FOR_OWN_EVENTS = Duration.ofSeconds(2);

  /** A message that falls due before it has been replaced runs, and so does its copy. */
  private static final Duration TIME_TO_MOVE = Duration.ofSeconds(5);

  private static final Instant LATEST = Instant.ofEpochMilli(Long.MAX_VALUE);

  private final QueueContext context;
  private final HistoryStream stream;
  private final KeyedScheduler scheduler;
  private final PendingKeys keys;

  public QueueHistory(HistoryStream stream, KeyedScheduler scheduler, PendingKeys keys) {
    this.context = scheduler.context();
    this.stream = stream;
    this.scheduler = scheduler;
    this.keys = keys;
  }

  @Override
  public Search between(Instant from, Instant until) {
    if (Checks.given("from", from).isAfter(Checks.given("until", until))) {
      throw new IllegalArgumentException(
          "from is " + from + ", which is after until, " + until + "; swap them");
    }
    return new TimeRange(millisOf(from), millisOf(until), share -> {});
  }

  @Override
  public Optional<Message> message(String key) {
    return keys.findIfAny(key)
        .flatMap(this::contentOf)
        .map(content -> content.toMessage(Optional.of(key)));
  }

  @Override
  public Optional<Scheduled> move(String key, Instant dueAt) {
    // A mistyped year must not run a message, which cannot be undone.
    if (Checks.given("the due time", dueAt)
        .isBefore(Instant.ofEpochMilli(context.now()).minus(TIME_TO_MOVE))) {
      throw new IllegalArgumentException(
          "the due time " + dueAt + " has passed; give one to come, or run the message now");
    }
    return move(key, Timing.at(dueAt, context.now()));
  }

  @Override
  public Optional<Scheduled> runNow(String key) {
    return move(key, Timing.NOW);
  }

  private Optional<Scheduled> move(String key, Timing asked) {
    Found found = keys.findIfAny(key).orElse(null);
    if (found != null && found.repetition() != null) {
      throw new IllegalArgumentException(
          "key "
              + Text.quote(key)
              + " repeats, so its rule says when it is due; to run it once more, use"
              + " admin().triggerSchedule or triggerRecurring");
    } else if (found == null || !staysWaiting(found)) {
      return Optional.empty();
    }
    UserMessage content =
        contentOf(found)
            .orElseThrow(
                () ->
                    new DelayQueueException(
                        DelayQueueException.Reason.NOT_FOUND,
                        "The history of %s does not have the message of key %s. It is older than the retention, has more than 1 MiB, or was not recorded. Schedule the key again to move it."
                            .formatted(context.names().name(), Text.quote(key)),
                        null));
    Timing timing = DelayRule.capped(asked, context.settings().queueTtl(), context.now());
    Request request =
        scheduler.checkAgain(
            new Request(content, Optional.of(key), timing, !timing.equals(asked), true, null));
    return keys.replace(
        found,
        request,
        table ->
            table
                .find(key, context.now())
                .filter(still -> still.token().equals(found.token()) && staysWaiting(still))
                .isPresent());
  }

  /** Goes by the token, since an earlier message of the key can have the same id. */
  private Optional<UserMessage> contentOf(Found found) {
    Repetition repetition = found.repetition();
    if (repetition != null) {
      return Optional.of(repetition.message())
          .filter(any -> !JobTimer.isKey(found.key()))
          .map(StoredCall::decode);
    }
    String token = found.token().toString();
    AtomicReference<@Nullable HistoryRecord> latest = new AtomicReference<>();
    try (HistoryStream.Reader reader = openReader()) {
      long until = Long.MAX_VALUE;
      for (Duration back : LOOKING_BACK) {
        long from = Math.max(0, context.now() - back.toMillis());
        Coverage coverage =
            scan(from, until, share -> {})
                .run(
                    reader,
                    event -> {
                      HistoryRecord before = latest.get();
                      if (event.token().equals(token)
                          && changesContent(event, found)
                          && (before == null || before.atMillis() <= event.atMillis())) {
                        latest.set(event);
                      }
                    });
        if (latest.get() != null || coverage.begins().isPresent()) {
          break;
        }
        until = from;
      }
    }
    return Optional.ofNullable(latest.get()).flatMap(HistoryRecord::content);
  }

  /** One that has left the parked queue may have been edited, also with no record of that. */
  private static boolean changesContent(HistoryRecord event, Found found) {
    return event.kind() == Kind.SCHEDULED
        || event.kind() == Kind.REPLAYED
        || (event.kind() == Kind.PARKED && found.state() != Pending.State.PARKED);
  }

  private boolean staysWaiting(Found found) {
    return found.state() == Pending.State.WAITING
        && found
            .dueAt()
            .filter(due -> due.toEpochMilli() < context.now() + TIME_TO_MOVE.toMillis())
            .isEmpty();
  }

  private HistoryStream.Reader openReader() {
    context.client().checkOpen();
    context.client().flushJournal(Deadline.after(TIME_FOR_OWN_EVENTS));
    return stream.reader();
  }

  private Scan scan(long from, long until, DoubleConsumer progress) {
    return new Scan(stream, context.transport().clock(), from, until, progress);
  }

  private static long millisOf(Instant instant) {
    return instant.isBefore(Instant.EPOCH)
        ? 0
        : instant.isAfter(LATEST) ? Long.MAX_VALUE : instant.toEpochMilli();
  }

  private final class TimeRange implements Search {
    private final long from;
    private final long until;
    private final DoubleConsumer progress;

    TimeRange(long from, long until, DoubleConsumer progress) {
      this.from = from;
      this.until = until;
      this.progress = progress;
    }

    @Override
    public Search onProgress(DoubleConsumer listener) {
      return new TimeRange(from, until, Checks.given("the listener", listener));
    }

    @Override
    public Timeline ofKey(String key) {
      Checks.key(key);
      return timeline(event -> event.keyText().equals(key));
    }

    @Override
    public Timeline ofId(String id) {
      Checks.nonEmptyShortString("id", id);
      return timeline(event -> event.idText().equals(id));
    }

    @Override
    public Coverage forEach(Consumer<? super Event> action) {
      return read(Checks.given("the action", action)::accept);
    }

    private Timeline timeline(Predicate<HistoryRecord> isWanted) {
      Timelines events = new Timelines(isWanted);
      return events.with(read(events::take));
    }

    private Coverage read(Consumer<HistoryRecord> action) {
      try (HistoryStream.Reader reader = openReader()) {
        return scan(from, until, progress)
            .run(
                reader,
                event -> {
                  if (event.atMillis() >= from && event.atMillis() <= until) {
                    action.accept(event);
                  }
                });
      }
    }
  }
}
