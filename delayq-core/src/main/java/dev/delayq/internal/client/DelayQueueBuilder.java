package dev.delayq.internal.client;

import static java.util.Objects.requireNonNullElse;

import dev.delayq.CronParser;
import dev.delayq.Definitions;
import dev.delayq.DelayQueue;
import dev.delayq.DelayQueueListener;
import dev.delayq.Route;
import dev.delayq.internal.broker.Transport;
import dev.delayq.internal.format.ClientNames;
import dev.delayq.internal.format.DelayUnit;
import dev.delayq.internal.format.Destination;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.keys.KeyLog;
import dev.delayq.internal.layout.DefinitionsDocument;
import dev.delayq.internal.layout.DelayRule;
import dev.delayq.internal.layout.DelaySettings;
import dev.delayq.internal.layout.Layout;
import dev.delayq.internal.layout.Timing;
import dev.delayq.internal.layout.Topology;
import dev.delayq.internal.support.Checks;
import dev.delayq.internal.support.InFlightLimiter;
import dev.delayq.internal.support.Text;
import java.time.Clock;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Collects and cross-checks the options of a delay queue. */
public final class DelayQueueBuilder extends AbstractClientBuilder<DelayQueue.Builder>
    implements DelayQueue.Builder {
  private static final List<DelayUnit> PRECISIONS =
      List.of(DelayUnit.TEN_MILLIS, DelayUnit.HUNDRED_MILLIS, DelayUnit.SECOND, DelayUnit.MINUTE);

  private @Nullable Duration queueTtl;
  private @Nullable DelayUnit precision;
  private @Nullable String singleWaitQueue;
  private boolean nativeDelay;
  private boolean packing;
  private @Nullable String targetQueue;
  private @Nullable String targetExchange;
  private @Nullable CronParser cronParser;
  private @Nullable Duration lateAfter;
  private @Nullable Duration history;
  private Clock clock = Clock.systemUTC();
  private @Nullable Duration provisionedUpTo;
  private @Nullable ClientNames client;
  private boolean hasOwnWaitQueues;

  /** Starts from the defaults. */
  public DelayQueueBuilder() {}

  /** Throws for a builder that is not from {@link DelayQueue#builder}. */
  public static DelayQueueBuilder of(DelayQueue.Builder builder) {
    if (Checks.given("the builder", builder) instanceof DelayQueueBuilder real) {
      return real;
    }
    throw new IllegalArgumentException(
        "the builder is a "
            + builder.getClass().getName()
            + "; it must come from DelayQueue.builder()");
  }

  @Override
  DelayQueue.Builder self() {
    return this;
  }

  @Override
  public DelayQueue.Builder queueTtl(Duration ttl) {
    queueTtl = Checks.delay("queueTtl", ttl);
    return this;
  }

  @Override
  public DelayQueue.Builder precision(Duration precision) {
    Checks.given("precision", precision);
    this.precision =
        PRECISIONS.stream()
            .filter(unit -> Duration.ofMillis(unit.millis()).equals(precision))
            .findAny()
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "precision is "
                            + Text.of(precision)
                            + "; it must be 10 ms, 100 ms, 1 s or 1 min"));
    return this;
  }

  @Override
  public DelayQueue.Builder singleWaitQueue(String queue) {
    singleWaitQueue = Checks.printable("singleWaitQueue", queue);
    return this;
  }

  @Override
  public DelayQueue.Builder nativeDelay() {
    nativeDelay = true;
    return this;
  }

  @Override
  public DelayQueue.Builder packing() {
    packing = true;
    return this;
  }

  @Override
  public DelayQueue.Builder targetQueue(String queue) {
    targetQueue = ResourceNames.checkTargetQueue("targetQueue", queue);
    return this;
  }

  @Override
  public DelayQueue.Builder targetExchange(String exchange) {
    targetExchange = Checks.printable("targetExchange", exchange);
    return this;
  }

  @Override
  public DelayQueue.Builder sharedWaitQueues(String client) {
    this.client = new ClientNames(client);
    hasOwnWaitQueues = false;
    return this;
  }

  @Override
  public DelayQueue.Builder ownWaitQueues() {
    hasOwnWaitQueues = true;
    return this;
  }

  @Override
  public DelayQueue.Builder lateAfter(Duration lateness) {
    lateAfter = Checks.positiveDelay("lateAfter", lateness);
    return this;
  }

  @Override
  public DelayQueue.Builder history(Duration retention) {
    history =
        Checks.between(
            "the history's retention", retention, Duration.ofMinutes(1), Checks.LONGEST_DELAY);
    return this;
  }

  @Override
  public DelayQueue.Builder cronParser(CronParser parser) {
    cronParser = Checks.given("cronParser", parser);
    return this;
  }

  /** For tests of a machine whose clock is wrong. */
  public DelayQueue.Builder clock(Clock wrong) {
    clock = wrong;
    return this;
  }

  @Override
  public DelayQueue.Builder provisionedUpTo(Duration longestDelay) {
    provisionedUpTo = Checks.positiveDelay("provisionedUpTo", longestDelay);
    return this;
  }

  @Override
  public Definitions definitions(Duration longestDelay) {
    long longest = Timing.ceilMillis(Checks.positiveDelay("the longest delay", longestDelay));
    return DefinitionsDocument.of(settings(), longest, options().connector().virtualHost());
  }

  @Override
  public Route explain(Duration delay) {
    DelaySettings settings = settings();
    long millis = DelayRule.capped(Timing.after(delay), queueTtl, 0).delayAt(0);
    settings.checkProvisioned("the delay", millis);
    return Layout.of(new Topology(settings)).route(new Timing.After(millis), 0, true);
  }

  @Override
  public String preparedRoute() {
    return settings().route();
  }

  @Override
  public DelayQueue build() {
    QueueDescription queue = describe();
    return DefaultDelayQueue.open(
        queue, RabbitHost.openAlone(queue, new HashSet<>()), List.of(), new InFlightLimiter.Room());
  }

  /** Builds a queue over another broker, with one more listener. The builder is left as it was. */
  public DelayQueue buildOver(
      Function<DelaySettings, Transport> transport,
      Function<DelaySettings, KeyLog> keys,
      DelayQueueListener listener) {
    QueueDescription queue = describe();
    return DefaultDelayQueue.open(
        queue,
        Host.over(transport, keys).open(queue),
        List.of(listener),
        new InFlightLimiter.Room());
  }

  /** The client supplies what this builder does not set. */
  QueueDescription describeOn(ClientNames host, ClientOptions hosts, @Nullable Duration upTo) {
    return new QueueDescription(
        options().within(hosts),
        settings(
            requireNonNullElse(client, host), provisionedUpTo != null ? provisionedUpTo : upTo),
        cronParser,
        lateAfter(),
        clock,
        options().namesABroker());
  }

  private QueueDescription describe() {
    return new QueueDescription(options(), settings(), cronParser, lateAfter(), clock, true);
  }

  private Duration lateAfter() {
    return requireNonNullElse(
        lateAfter,
        Duration.ofSeconds(10)
            .plusMillis(requireNonNullElse(precision, DelayUnit.HUNDRED_MILLIS).millis()));
  }

  private DelaySettings settings() {
    return settings(client, provisionedUpTo);
  }

  private DelaySettings settings(@Nullable ClientNames sharing, @Nullable Duration upTo) {
    ResourceNames names = names();
    Destination target =
        targetExchange != null
            ? Destination.exchange(targetExchange)
            : Destination.queue(requireNonNullElse(targetQueue, names.name()));
    if (targetExchange != null && (targetQueue != null || singleWaitQueue != null)) {
      throw new IllegalStateException(
          "targetExchange cannot be combined with targetQueue or singleWaitQueue");
    }
    if (nativeDelay && precision != null && !packing) {
      throw new IllegalStateException(
          "precision has no effect with nativeDelay, which holds each message to its millisecond;"
              + " leave it out");
    }
    if (nativeDelay && singleWaitQueue != null) {
      throw new IllegalStateException(
          "nativeDelay cannot be combined with singleWaitQueue; each is a layout, so choose one");
    }
    if (target.isExchange()
        ? names.isInnerExchange(target.name())
        : names.isInnerQueue(target.name())) {
      throw new IllegalStateException(
          "the target " + Text.quote(target.name()) + " is one of delayq's own; choose another");
    }
    if (singleWaitQueue != null
        && (singleWaitQueue.equals(target.name()) || names.isInnerQueue(singleWaitQueue))) {
      throw new IllegalStateException(
          "singleWaitQueue "
              + Text.quote(singleWaitQueue)
              + " is the target or one of delayq's own queues; change it or the name");
    }

    boolean ownsTarget = targetQueue == null && targetExchange == null;
    if (packing && !ownsTarget) {
      throw new IllegalStateException(
          "packing cannot be combined with "
              + (target.isExchange() ? "targetExchange " : "targetQueue ")
              + Text.quote(target.name())
              + ", whose consumers may not be delayq's and could not read a pack; leave one out");
    }
    // A user's target can be full, which would stall the others. The other layouts hardly wait
    // there.
    boolean shares = ownsTarget && !hasOwnWaitQueues && !nativeDelay && singleWaitQueue == null;
    return new DelaySettings(
        names,
        target,
        ownsTarget,
        singleWaitQueue,
        nativeDelay,
        packing,
        queueTtl,
        requireNonNullElse(precision, DelayUnit.HUNDRED_MILLIS),
        upTo,
        shares ? sharing : null,
        history);
  }
}
