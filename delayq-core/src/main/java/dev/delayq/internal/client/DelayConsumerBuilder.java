package dev.delayq.internal.client;

import static java.util.Objects.requireNonNullElse;

import dev.delayq.BatchHandler;
import dev.delayq.ConsumerBuilder;
import dev.delayq.ConsumerHandle;
import dev.delayq.Handler;
import dev.delayq.Recurrence;
import dev.delayq.RetryPolicy;
import dev.delayq.internal.backlog.BacklogWatch;
import dev.delayq.internal.broker.Consuming;
import dev.delayq.internal.broker.DeliveryProcessor;
import dev.delayq.internal.format.Destination;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.groups.Groups;
import dev.delayq.internal.handle.ConsumerLimits;
import dev.delayq.internal.handle.DefaultDelivery;
import dev.delayq.internal.handle.DelayProcessor;
import dev.delayq.internal.jobs.Repeating;
import dev.delayq.internal.layout.Timing;
import dev.delayq.internal.packing.Packing;
import dev.delayq.internal.packing.Unpacker;
import dev.delayq.internal.pausing.Pausing;
import dev.delayq.internal.schedule.QueueContext;
import dev.delayq.internal.support.Checks;
import dev.delayq.internal.support.Pace;
import dev.delayq.internal.support.Text;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Collects and cross-checks the options of a delay queue's consumer. */
final class DelayConsumerBuilder implements ConsumerBuilder {
  private final QueueContext context;
  private final Repeating repeating;
  private final Packing packing;
  private final Pausing pausing;
  private final BacklogWatch backlog;
  private final ConsumerLimits limits = new ConsumerLimits();
  private @Nullable Integer groupConcurrency;
  private Pace.@Nullable Rate groupRate;
  private @Nullable RetryPolicy policy;
  private @Nullable String queue;
  private boolean mayOverlap;
  private @Nullable Duration earlyTolerance = Duration.ofSeconds(5);

  DelayConsumerBuilder(
      QueueContext context,
      Repeating repeating,
      Packing packing,
      Pausing pausing,
      BacklogWatch backlog) {
    this.context = context;
    this.packing = packing;
    this.pausing = pausing;
    this.backlog = backlog;
    this.repeating = repeating;
  }

  @Override
  public ConsumerBuilder concurrency(int handlers) {
    limits.concurrency(handlers);
    return this;
  }

  @Override
  public ConsumerBuilder prefetch(int messages) {
    limits.prefetch(messages);
    return this;
  }

  @Override
  public ConsumerBuilder handlerTimeout(Duration timeout) {
    limits.handlerTimeout(timeout);
    return this;
  }

  @Override
  public ConsumerBuilder rateLimit(int permits, Duration period) {
    limits.rateLimit(permits, period);
    return this;
  }

  @Override
  public ConsumerBuilder groupConcurrency(int handlers) {
    groupConcurrency = Checks.between("groupConcurrency", handlers, 1, ConsumerLimits.MAX_HANDLERS);
    return this;
  }

  @Override
  public ConsumerBuilder groupRateLimit(int permits, Duration period) {
    groupRate = ConsumerLimits.checkRate(permits, period);
    return this;
  }

  @Override
  public ConsumerBuilder retry(RetryPolicy policy) {
    context
        .settings()
        .checkProvisioned(
            "the longest backoff",
            Timing.ceilMillis(Checks.given("the policy", policy).maxDelay()));
    this.policy = policy;
    return this;
  }

  @Override
  public ConsumerBuilder queue(String queue) {
    if (context.names().isInnerQueue(ResourceNames.checkTargetQueue("queue", queue))
        || context.layout().waitQueueNames().contains(queue)) {
      throw new IllegalArgumentException(
          "queue "
              + Text.quote(queue)
              + " holds no due messages; name one that does, or use admin().parked() for parked"
              + " ones");
    }
    this.queue = queue;
    return this;
  }

  @Override
  public ConsumerBuilder earlyTolerance(Duration tolerance) {
    earlyTolerance = Checks.between("earlyTolerance", tolerance, Duration.ZERO, Duration.ofDays(1));
    return this;
  }

  @Override
  public ConsumerBuilder withoutEarlyGuard() {
    earlyTolerance = null;
    return this;
  }

  @Override
  public ConsumerBuilder allowOverlap() {
    mayOverlap = true;
    return this;
  }

  @Override
  public ConsumerHandle start(Handler handler) {
    return subscribe(limits.singly(), singly(handler));
  }

  @Override
  public ConsumerHandle startBatch(int size, Duration longestWait, BatchHandler handler) {
    refuseGroupLimits("startBatch; a batch has messages of many groups");
    return subscribe(
        limits.inBatches(size, longestWait),
        context
            .client()
            .settings()
            .wrapBatches(DefaultDelivery.notingLogContext(Checks.given("the handler", handler))));
  }

  private ConsumerHandle subscribe(Pace pace, BatchHandler handler) {
    Destination target = context.settings().target();
    if (queue == null && target.isExchange()) {
      throw new IllegalStateException(
          "the target is the exchange "
              + Text.quote(target.name())
              + ", which cannot be consumed; name a queue that is bound to it with"
              + " consumer().queue(...), or use any other client");
    }
    String from = requireNonNullElse(queue, target.name());
    QueueContext into = target.equals(Destination.queue(from)) ? context : context.backTo(from);
    Consuming.Plan plan = limits.plan(into.source(from), context.suspectsOf(from), pace);
    return repeating.consume(
        from,
        mayOverlap,
        ledger -> {
          DeliveryProcessor processor =
              new Unpacker(
                  new DelayProcessor(context, ledger, options(from, handler)),
                  context.settings().packing());
          if (!hasGroupLimits()) {
            return packing.consume(from, processor, whole -> subscribe(plan, whole, null));
          }
          Groups groups = new Groups(context, plan, processor, groupConcurrency, groupRate);
          return packing.consume(from, groups, whole -> subscribe(groups.plan(), whole, null));
        });
  }

  private ConsumerHandle subscribe(
      Consuming.Plan plan, DeliveryProcessor processor, @Nullable String job) {
    ConsumerHandle consumer = pausing.subscribe(plan, processor, job);
    backlog.add(consumer, plan);
    return consumer;
  }

  @Override
  public ConsumerHandle startRecurring(String job, Recurrence recurrence, Handler handler) {
    if (queue != null) {
      throw new IllegalStateException(
          "queue("
              + Text.quote(queue)
              + ") cannot be combined with startRecurring; a job has a queue of its own");
    }
    if (limits.hasRateLimit()) {
      throw new IllegalStateException(
          "rateLimit cannot be combined with startRecurring; the recurrence sets a job's rate");
    }
    refuseGroupLimits("startRecurring; a job has no groups");
    BatchHandler runs = singly(handler);
    String from = context.names().jobQueue(job);
    Consuming.Plan plan =
        limits.planWithNoSpare(context.backTo(from).source(from), context.suspectsOf(from));
    return repeating.run(
        job,
        recurrence,
        mayOverlap,
        ledger -> subscribe(plan, new DelayProcessor(context, ledger, options(from, runs)), job));
  }

  private boolean hasGroupLimits() {
    return groupConcurrency != null || groupRate != null;
  }

  private void refuseGroupLimits(String withWhat) {
    if (hasGroupLimits()) {
      throw new IllegalStateException(
          "groupConcurrency and groupRateLimit cannot be combined with " + withWhat);
    }
  }

  private BatchHandler singly(Handler handler) {
    return context
        .client()
        .settings()
        .wrap(DefaultDelivery.notingItsLogContext(Checks.given("the handler", handler)));
  }

  private DelayProcessor.Options options(String from, BatchHandler handler) {
    return new DelayProcessor.Options(
        from,
        handler,
        requireNonNullElse(policy, RetryPolicy.standard()),
        earlyTolerance,
        context.client().settings().listener(),
        backlog::arrived);
  }
}
