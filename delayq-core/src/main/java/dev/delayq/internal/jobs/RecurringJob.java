package dev.delayq.internal.jobs;

import dev.delayq.ConsumerHandle;
import dev.delayq.DelayQueueListener;
import dev.delayq.Delivery;
import dev.delayq.Message;
import dev.delayq.Pending;
import dev.delayq.Recurrence;
import dev.delayq.RetryPolicy;
import dev.delayq.internal.broker.DeliveryProcessor;
import dev.delayq.internal.format.DelayHeaders;
import dev.delayq.internal.format.HeaderNames;
import dev.delayq.internal.format.InboundMessage;
import dev.delayq.internal.format.JobTimer;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.handle.ConsumerLimits;
import dev.delayq.internal.handle.DefaultDelivery;
import dev.delayq.internal.handle.DelayProcessor;
import dev.delayq.internal.keys.KeyDirectory;
import dev.delayq.internal.keys.KeyDirectory.Found;
import dev.delayq.internal.keys.KeyLedger;
import dev.delayq.internal.keys.KeyedScheduler;
import dev.delayq.internal.keys.PendingKeys;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.layout.Timing;
import dev.delayq.internal.schedule.Client;
import dev.delayq.internal.schedule.ConfirmedCall;
import dev.delayq.internal.schedule.QueueContext;
import dev.delayq.internal.schedule.Request;
import dev.delayq.internal.schedule.Scheduler;
import dev.delayq.internal.support.Checks;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Futures;
import dev.delayq.internal.support.Text;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One instance's share in a recurring job. One keyed message, the timer, waits for the next
 * occurrence. Whoever receives it publishes the run as a message of its own, and then the next
 * timer. So a run that fails holds no later one up.
 */
public final class RecurringJob {
  private static final Logger LOG = LoggerFactory.getLogger(RecurringJob.class);
  private static final Duration UNTIL_SUBSCRIBED = Duration.ofMillis(250);

  /** Keeps a timer from circling where the broker's clock is a little ahead of ours. */
  private static final long SHORTEST_FURTHER_WAIT_MILLIS = 100;

  private static final RetryPolicy UNTIL_IT_WORKS =
      RetryPolicy.exponential(Duration.ofSeconds(1), Duration.ofMinutes(1))
          .maxAttempts(Integer.MAX_VALUE);

  private final QueueContext context;
  private final Client client;
  private final String job;
  private final String key;
  private final String queue;
  private final Recurrence recurrence;
  private final KeyedScheduler scheduler;
  private final PendingKeys keys;

  /** A timer is retried for as long as the next cannot be scheduled, but its run is not. */
  private volatile @Nullable JobTimer lastRun;

  private volatile boolean hasStarted;

  public RecurringJob(QueueContext ofTarget, KeyLedger ledger, String job, Recurrence recurrence) {
    this.job = job;
    this.key = JobTimer.key(job);
    this.queue = ofTarget.names().jobQueue(job);
    this.context = ofTarget.backTo(queue);
    this.client = context.client();
    this.recurrence = Checks.given("the recurrence", recurrence);
    this.scheduler = new KeyedScheduler(new Scheduler(context, context.transport()), ledger);
    this.keys = new PendingKeys(scheduler, queue);
  }

  public String queue() {
    return queue;
  }

  public ConsumerHandle start(ConsumerLimits limits, DelayProcessor.Options forRuns) {
    scheduler.checkKeysAllowed();
    // Refuses a bad recurrence before anything is declared.
    var unused = JobTimer.first(recurrence, now());
    DelayProcessor.Options forTimers =
        new DelayProcessor.Options(
            queue,
            batch -> onTimer(batch.get(0)),
            UNTIL_IT_WORKS,
            forRuns.earlyTolerance(),
            new DelayQueueListener() {});
    ConsumerHandle consumer =
        client.subscribe(
            limits.planWithNoSpare(context.source(queue), context.suspectsOf(queue)),
            new RunsAndTimers(
                new DelayProcessor(context, scheduler.ledger(), forRuns),
                new DelayProcessor(context, scheduler.ledger(), forTimers)));
    if (client.transport().isLazy()) {
      client.transport().repeat(UNTIL_SUBSCRIBED, () -> awaitSubscribed(consumer));
      return consumer;
    }
    try {
      ensureTimer();
    } catch (RuntimeException | Error failure) {
      consumer.close(Duration.ZERO);
      throw failure;
    }
    client
        .transport()
        .repeat(client.settings().timeouts().betweenJobChecks(), () -> check(consumer));
    return consumer;
  }

  /** Tells whether to go on waiting. */
  private boolean awaitSubscribed(ConsumerHandle consumer) {
    if (consumer.state() == ConsumerHandle.State.RECOVERING) {
      return true;
    }
    if (check(consumer)) {
      client
          .transport()
          .repeat(client.settings().timeouts().betweenJobChecks(), () -> check(consumer));
    }
    return false;
  }

  /** Tells whether to go on checking. */
  private boolean check(ConsumerHandle consumer) {
    try {
      if (consumer.state() == ConsumerHandle.State.RUNNING) {
        ensureTimer();
      }
    } catch (RuntimeException failure) {
      if (consumer.state() != ConsumerHandle.State.CLOSED) {
        LOG.warn("Could not check that {} has a next occurrence", queue, Text.forLog(failure));
      }
    }
    return consumer.state() != ConsumerHandle.State.CLOSED;
  }

  private void ensureTimer() {
    boolean isStarting = !hasStarted;
    Found found = keys.find(key).orElse(null);
    Optional<JobTimer> timer =
        Optional.ofNullable(found).flatMap(Found::id).flatMap(JobTimer::parse);
    Predicate<KeyDirectory> isWanted = all -> isStarting || !all.isCancelledJob(key);
    if (found == null) {
      // The test kit's reset() turns the clock back, and the same occurrence then comes again.
      lastRun = null;
      if (keys.lookUp(isWanted::test, client.publishDeadline())) {
        keys.replace(null, request(JobTimer.first(recurrence, now()), 0), isWanted);
      }
    } else if (timer.isEmpty()
        || (!timer.get().isDueAt(now()) && !timer.get().follows(recurrence))) {
      JobTimer own = JobTimer.first(recurrence, now());
      LOG.info("The recurrence of {} has changed; it next occurs at {}", queue, own.occurrence());
      keys.replace(found, request(own, 0), isWanted);
    } else if (found.state() == Pending.State.PARKED || (!isStarting && keys.seemsLost(found))) {
      // Not at the start, when another instance may just have taken it after a downtime.
      keys.replace(found, request(timer.get(), 0), isWanted);
    }
    hasStarted = true;
  }

  private void onTimer(Delivery delivery) {
    KeyRecord.Claim current = ((DefaultDelivery) delivery).delayHeaders().claim().orElseThrow();
    Instant now = now();
    JobTimer timer = JobTimer.parse(delivery.id()).orElseGet(() -> JobTimer.first(recurrence, now));
    if (timer.isDueAt(now)) {
      JobTimer next = timer.next(recurrence, now);
      if (!timer.equals(lastRun)) {
        publishRun(timer.occurrence());
        lastRun = timer;
      }
      replace(current, request(next, 0));
    } else {
      replace(current, request(timer, SHORTEST_FURTHER_WAIT_MILLIS));
    }
  }

  private void publishRun(Instant occurrence) {
    long due = occurrence.toEpochMilli();
    UserMessage content = UserMessage.of(Message.of(job).withId(job + "@" + occurrence));
    DelayHeaders headers =
        DelayHeaders.blank(context.names()).timed(due, 0).with(HeaderNames.OCCURRENCE, due);
    OutboundMessage run =
        OutboundMessage.delayed(content, headers, Timing.NOW, context.layout(), client.now());
    client.call(ConfirmedCall.publish(run, client.transport(), () -> "publish a run of " + queue));
  }

  /** Opens before it looks, so that a cancel withdraws either this timer or the next. */
  private void replace(KeyRecord.Claim current, Request next) {
    Deadline deadline = client.publishDeadline();
    KeyRecord.Claim claim =
        Futures.await(scheduler.open(key, deadline), deadline, "append to the key stream");
    CompletableFuture<Boolean> isCurrent =
        scheduler.ledger().log().verify(current).thenApply(Optional::isEmpty);
    boolean goesOn = false;
    try {
      goesOn = Futures.await(isCurrent, deadline, "read the key stream");
    } finally {
      if (!goesOn) {
        scheduler.abandon(claim.token(), false);
      }
    }
    if (goesOn) {
      scheduler.publish(next, claim);
    }
  }

  /** An occurrence that is further off than a keyed message can wait takes several timers. */
  private Request request(JobTimer timer, long shortestWait) {
    long now = client.now();
    long longestWait =
        Math.min(context.settings().keyHorizon().toMillis(), context.settings().longestMillis());
    long due = Math.max(timer.occurrence().toEpochMilli(), now + shortestWait);
    return Request.internal(
        Message.of(job).withId(timer.id()).withKey(key),
        due - now > longestWait ? new Timing.After(longestWait) : new Timing.At(due));
  }

  private Instant now() {
    return Instant.ofEpochMilli(client.now());
  }

  /** The job's queue has both, and only a timer has a key. Each batch is one message. */
  private record RunsAndTimers(DeliveryProcessor runs, DeliveryProcessor timers)
      implements DeliveryProcessor {
    @Override
    public List<Task> accept(InboundMessage delivery) {
      return of(delivery).accept(delivery);
    }

    @Override
    public void run(List<Task> batch) {
      of(batch.get(0).message()).run(batch);
    }

    private DeliveryProcessor of(InboundMessage message) {
      return message.header(HeaderNames.KEY) == null ? runs : timers;
    }
  }
}
