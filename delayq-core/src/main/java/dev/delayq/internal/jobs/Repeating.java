package dev.delayq.internal.jobs;

import static java.util.Objects.requireNonNull;

import dev.delayq.ConsumerHandle;
import dev.delayq.CronParser;
import dev.delayq.DelayQueueException;
import dev.delayq.Health;
import dev.delayq.Message;
import dev.delayq.Recurrence;
import dev.delayq.internal.format.DelayHeaders;
import dev.delayq.internal.format.HeaderNames;
import dev.delayq.internal.format.JobTimer;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.StoredCall;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.handle.Ledger;
import dev.delayq.internal.handle.ReceivedMessage;
import dev.delayq.internal.keys.Found;
import dev.delayq.internal.keys.KeyKeeper;
import dev.delayq.internal.keys.KeyLedger;
import dev.delayq.internal.keys.KeyLog;
import dev.delayq.internal.keys.KeyTable;
import dev.delayq.internal.keys.KeyedScheduler;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.layout.Timing;
import dev.delayq.internal.schedule.Client;
import dev.delayq.internal.schedule.ConfirmedCall;
import dev.delayq.internal.schedule.QueueContext;
import dev.delayq.internal.schedule.Request;
import dev.delayq.internal.support.Checks;
import dev.delayq.internal.support.LogThrottle;
import dev.delayq.internal.support.Text;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One client's schedules and recurring jobs, and the chore that looks after them. Thread-safe. */
public final class Repeating {
  private static final Logger LOG = LoggerFactory.getLogger(Repeating.class);
  private static final Duration UNTIL_SUBSCRIBED = Duration.ofMillis(250);

  /** Its series is null if it consumes a queue to which no timers go. */
  private record Member(ConsumerHandle handle, @Nullable Series series) {}

  private final Client client;
  private final KeyLedger ledger;
  private final Schedules schedules;
  private final KeyKeeper keeper;
  private final Runs runs = new Runs();
  private final Watch watch;
  private final List<Member> consumers = new CopyOnWriteArrayList<>();
  private final AtomicBoolean hasChore = new AtomicBoolean();
  private final LogThrottle warnings = new LogThrottle();
  private volatile List<Health.Problem> failures = List.of();

  /**
   * The predicate tells whether a queue is paused on all instances, so that its runs are not due.
   */
  public Repeating(
      KeyedScheduler scheduler, @Nullable CronParser parser, Predicate<String> isPaused) {
    this.client = scheduler.context().client();
    this.ledger = scheduler.ledger();
    this.schedules = new Schedules(scheduler, parser);
    this.keeper = new KeyKeeper(scheduler.context(), ledger);
    this.watch = new Watch(client, ledger, runs, isPaused);
  }

  public List<Health.Problem> problems() {
    return Stream.concat(failures.stream(), watch.problems().stream()).toList();
  }

  /** Checks a call of {@code repeat}, and returns its first timer by the broker's clock. */
  public Request request(Message message, String cron, ZoneId zone) {
    Function<Series.Time, Request> first = schedules.check(message, cron, zone);
    client.checkOpen();
    return first.apply(schedules.time());
  }

  /** Like {@link #request}, with no I/O and so by this machine's clock. */
  public Request prepare(Message message, String cron, ZoneId zone) {
    return schedules.check(message, cron, zone).apply(new Series.Time(client.now(), 0));
  }

  /** Starts an ordinary consumer, which also runs the schedules. */
  public ConsumerHandle consume(
      String queue, boolean mayOverlap, Function<Ledger, ConsumerHandle> subscriber) {
    Occurrence.Context context = new Occurrence.Context(schedules, runs, mayOverlap);
    Ledger withSchedules =
        message -> {
          DelayHeaders headers = message.headers();
          OptionalLong occurrence = headers.number(HeaderNames.OCCURRENCE);
          return occurrence.isEmpty()
              ? ledger.entryOf(message)
              : headers
                  .claim()
                  .map(
                      claim ->
                          new Occurrence(context, message, claim.key(), occurrence.getAsLong()));
        };
    ConsumerHandle handle = subscriber.apply(withSchedules);
    watch(new Member(handle, queue.equals(schedules.queue()) ? schedules : null));
    return handle;
  }

  /** Takes part in a recurring job. */
  public ConsumerHandle run(
      String name,
      Recurrence recurrence,
      boolean mayOverlap,
      Function<Ledger, ConsumerHandle> subscriber) {
    RecurringJob job =
        new RecurringJob(
            schedules.scheduler().context(), ledger, name, recurrence, schedules.parser());
    Occurrence.Context context = new Occurrence.Context(job, runs, mayOverlap);
    ConsumerHandle handle =
        subscriber.apply(
            message ->
                Optional.of(new Occurrence(context, message, job.key(), occurrenceOf(message))));
    if (client.transport().isLazy()) {
      client.transport().repeat(UNTIL_SUBSCRIBED, () -> startOnceSubscribed(job, handle));
      return handle;
    }
    try {
      job.ensure(job.time());
    } catch (RuntimeException | Error failure) {
      handle.close(Duration.ZERO);
      throw failure;
    }
    watch(new Member(handle, job));
    return handle;
  }

  /** Sends a job a run of no timer, which it takes as it does a retry. */
  public void trigger(String job) {
    QueueContext context = schedules.scheduler().context();
    long now = context.now();
    trigger(
        context.backTo(context.names().jobQueue(job)),
        RecurringJob.runOf(job, now),
        DelayHeaders.blank(context.names()),
        now,
        job);
  }

  /** The same for a schedule. The run has its key, so that a cancel ends it too. */
  public void trigger(Found schedule) {
    QueueContext context = schedules.scheduler().context();
    DelayHeaders retry =
        DelayHeaders.blank(context.names())
            .with(new KeyRecord.Claim(schedule.key(), schedule.token(), context.now()))
            .forAttempt(1);
    // By the broker's clock, since a later time would stand for an occurrence that is not yet due.
    trigger(
        context,
        StoredCall.decode(requireNonNull(schedule.repetition()).message()),
        retry,
        schedules.time().now(),
        schedule.key());
  }

  private void trigger(
      QueueContext to, UserMessage content, DelayHeaders headers, long at, String what) {
    OutboundMessage run =
        OutboundMessage.delayed(
            content, headers.with(HeaderNames.OCCURRENCE, at), Timing.NOW, to.layout(), to.now());
    var unused =
        client.call(
            ConfirmedCall.publish(run, to.transport(), () -> "trigger " + Text.quote(what)));
  }

  private static long occurrenceOf(ReceivedMessage message) {
    return message
        .headers()
        .number(HeaderNames.OCCURRENCE)
        .orElseGet(
            () ->
                JobTimer.parse(message.content().id())
                    .map(timer -> timer.occurrence().toEpochMilli())
                    .orElse(message.dueAt()));
  }

  private @Nullable Duration startOnceSubscribed(RecurringJob job, ConsumerHandle handle) {
    if (handle.state() == ConsumerHandle.State.RECOVERING) {
      return Duration.ZERO;
    }
    // Not a whole check, since a few of those in a row would take others' locks for dead.
    if (handle.state() == ConsumerHandle.State.RUNNING) {
      ensure(job, new ArrayList<>());
    }
    watch(new Member(handle, job));
    return null;
  }

  private void watch(Member consumer) {
    consumers.add(consumer);
    if (!hasChore.getAndSet(true)) {
      client.transport().repeat(client.settings().timeouts().betweenJobChecks(), this::check);
    }
  }

  private Duration check() {
    consumers.removeIf(consumer -> consumer.handle().state() == ConsumerHandle.State.CLOSED);
    Map<Series, Boolean> watched = new LinkedHashMap<>();
    for (Member consumer : consumers) {
      Series series = consumer.series();
      if (series != null) {
        watched.merge(
            series, consumer.handle().state() == ConsumerHandle.State.RUNNING, Boolean::logicalOr);
      }
    }
    List<Health.Problem> failed = new ArrayList<>();
    try {
      return check(watched, failed);
    } catch (RuntimeException failure) {
      note(client.settings().names().name(), failure, failed);
      return Duration.ZERO;
    } finally {
      failures = List.copyOf(failed);
    }
  }

  private Duration check(Map<Series, Boolean> watched, List<Health.Problem> failed) {
    KeyLog log = consumers.isEmpty() && !holdsALock() ? null : keeper.keep().orElse(null);
    watched.forEach(
        (series, isConsumed) -> {
          if (isConsumed && series instanceof RecurringJob job) {
            ensure(job, failed);
          }
        });
    if (log == null || !log.table().map(KeyTable::hasRepeating).orElse(false)) {
      watch.rest();
      return log == null && !consumers.isEmpty() ? keeper.pause() : Checks.LONGEST_DELAY;
    }
    return watch.check(watched, schedules.time());
  }

  private void ensure(RecurringJob job, List<Health.Problem> failed) {
    try {
      job.ensure(job.time());
    } catch (RuntimeException | Error failure) {
      note(job.queue(), failure, failed);
    }
  }

  /**
   * Others take a lock for dead if its client is silent, and for live if not, so only it can tell.
   */
  private boolean holdsALock() {
    KeyLog log = ledger.logIfUsed().orElse(null);
    return log != null
        && log.table().stream()
            .flatMap(table -> table.locks().stream())
            .anyMatch(held -> held.lock().writer().equals(log.writer()));
  }

  /** What the broker refuses, or an outage, is in health and in the log already. */
  private void note(String queue, Throwable failure, List<Health.Problem> failed) {
    if (failure instanceof DelayQueueException || client.isClosing()) {
      LOG.debug("Could not check what repeats on {}", queue, failure);
      return;
    }
    String words =
        "what repeats on %s may have no next occurrence: %s"
            .formatted(queue, Text.escape(Text.describe(failure)));
    failed.add(new Health.Problem(Health.Kind.RECURRENCE_FAILING, words));
    if (warnings.allows()) {
      LOG.warn("Could not check what repeats on {}", queue, Text.forLog(failure));
    }
  }
}
