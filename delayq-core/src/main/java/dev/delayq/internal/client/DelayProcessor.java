package dev.delayq.internal.client;

import dev.delayq.BatchHandler;
import dev.delayq.DelayQueueListener;
import dev.delayq.DropReason;
import dev.delayq.RetryPolicy;
import dev.delayq.internal.format.DelayHeaders;
import dev.delayq.internal.format.FrameSize;
import dev.delayq.internal.format.HeaderNames;
import dev.delayq.internal.format.InboundMessage;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.Pack;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.layout.DelaySettings;
import dev.delayq.internal.layout.EarlyGuard;
import dev.delayq.internal.layout.Layout;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.layout.Timing;
import dev.delayq.internal.layout.Topology;
import dev.delayq.internal.spi.DeliveryProcessor;
import dev.delayq.internal.spi.DeliveryProcessor.Suspicion;
import dev.delayq.internal.spi.Settlement;
import dev.delayq.internal.spi.Settlement.Reply;
import dev.delayq.internal.support.LogThrottle;
import dev.delayq.internal.support.Text;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides whether a delivery from a delay queue is handled, retried, parked, put back or dropped.
 */
final class DelayProcessor implements DeliveryProcessor, DefaultDelivery.QueueRules {
  private static final Logger LOG = LoggerFactory.getLogger(DelayProcessor.class);
  private static final CompletableFuture<Optional<DropReason>> UNKEYED =
      CompletableFuture.completedFuture(Optional.empty());

  /** Listeners hear of the messages only if they are the user's. */
  record Options(
      String queue,
      BatchHandler handler,
      RetryPolicy policy,
      @Nullable Duration earlyTolerance,
      boolean isUsers) {}

  private final Client client;
  private final DelaySettings settings;
  private final Topology topology;
  private final Options options;
  private final DelayQueueListener listener;
  private final Layout retryLayout;
  private final LogThrottle earlyWarnings = new LogThrottle();
  private final LogThrottle clockWarnings = new LogThrottle();

  DelayProcessor(Client client, Topology topology, Layout layout, Options options) {
    this.client = client;
    this.settings = topology.settings();
    this.topology = topology;
    this.options = options;
    this.listener = options.isUsers() ? client.settings().listener() : new DelayQueueListener() {};
    this.retryLayout = layout.backTo(options.queue());
  }

  @Override
  public Task accept(InboundMessage message, int excused) {
    ReceivedMessage received = ReceivedMessage.of(message, settings.names(), client.now());
    return new DueMessage(received.afreshIfMovedBackTo(options.queue()), excused);
  }

  @Override
  public List<InboundMessage> unpack(InboundMessage message) {
    return Pack.members(message);
  }

  @Override
  public List<Supplier<Settlement>> run(List<Task> batch) {
    List<DefaultDelivery> toHandle = new ArrayList<>(batch.size());
    List<Supplier<Settlement>> outcomes = new ArrayList<>(batch.size());
    for (Task task : batch) {
      DueMessage due = (DueMessage) task;
      due.logsStackTrace = toHandle.isEmpty();
      due.instead = due.insteadOfRunning().orElse(null);
      if (due.instead == null) {
        toHandle.add(due.delivery);
      }
      outcomes.add(() -> due.decide(due.delivery.result()));
    }
    if (!toHandle.isEmpty()) {
      DefaultDelivery.run(toHandle, options.handler(), listener);
    }
    return outcomes;
  }

  @Override
  public Timing checkRetry(Timing timing) {
    settings.checkProvisioned("the delay", timing.delayAt(client.now()));
    return timing;
  }

  @Override
  public int attempt(ReceivedMessage received) {
    return received.headers().attempt();
  }

  @Override
  public Optional<Duration> queueTtl(ReceivedMessage received) {
    return Optional.empty();
  }

  private void tell(ReceivedMessage about, Consumer<DelayQueueListener> event) {
    if (options.isUsers()) {
      client.tellListener(about, event);
    }
  }

  private CompletableFuture<?> append(KeyRecord.Fact fact) {
    return client.transport().keys().append(fact, client.publishDeadline());
  }

  private final class DueMessage implements Task {
    private final ReceivedMessage received;
    private final DelayHeaders headers;
    private final DefaultDelivery delivery;
    private final PoisonMessagePolicy poison;
    private final Optional<KeyRecord.Claim> claim;
    private final CompletableFuture<Optional<DropReason>> dropReason;

    /** Set if it is left out of its batch, and then holds whatever becomes of that batch. */
    private volatile @Nullable Settlement instead;

    /** The messages of a batch share one failure. */
    private volatile boolean logsStackTrace = true;

    DueMessage(ReceivedMessage received, int excused) {
      this.received = received;
      this.headers = received.headers();
      this.delivery =
          new DefaultDelivery(received, DelayProcessor.this, client.transport().clock());
      this.poison = new PoisonMessagePolicy(received.inbound().deliveryCount(), excused, headers);
      this.claim = headers.claim();
      this.dropReason =
          claim
              .map(keyed -> client.dropChecks().ask(keyed, headers.number(HeaderNames.CALL)))
              .orElse(UNKEYED);
    }

    @Override
    public CompletableFuture<?> ready() {
      return dropReason;
    }

    @Override
    public String assignedId() {
      return delivery.id();
    }

    @Override
    public Suspicion suspicion() {
      return poison.suspicion();
    }

    @Override
    public Supplier<Settlement> run() {
      return DelayProcessor.this.run(List.of(this)).get(0);
    }

    @Override
    public boolean isWithdrawn() {
      return headers.version() <= DelayHeaders.FORMAT_VERSION
          && !dropReason.isCompletedExceptionally()
          && dropReason.getNow(Optional.empty()).isPresent();
    }

    private Optional<Settlement> insteadOfRunning() {
      if (Pack.isPack(received.inbound())) {
        return Optional.of(giveUp("it is a pack, and is damaged"));
      }
      if (headers.version() > DelayHeaders.FORMAT_VERSION) {
        return Optional.of(
            giveUp(
                "it has format version "
                    + headers.version()
                    + "; replay it once this consumer is upgraded"));
      }
      Optional<DropReason> withdrawn =
          dropReason
              .join()
              .or(() -> claim.flatMap(keyed -> client.transport().keys().dropReason(keyed)));
      if (withdrawn.isPresent()) {
        return withdrawn.map(this::drop);
      }
      if (poison.isPoison()) {
        return Optional.of(
            giveUp(
                "it came back "
                    + poison.crashes()
                    + " times without an outcome while it ran alone, so it probably kills its"
                    + " consumer"));
      }
      return putBackIfEarly().or(() -> poison.markToRunAlone().map(this::freshCopy));
    }

    @Override
    public Settlement fail(Throwable failure) {
      return decide(new DefaultDelivery.Result(null, failure));
    }

    @Override
    public Settlement giveUp(String reason) {
      return park(reason, null);
    }

    @Override
    public boolean needsFreshCopy() {
      InboundMessage pack = received.inbound().pack();
      return (pack == null ? poison.needsFreshCopy() : pack.redelivered()) && canWaitAgain();
    }

    @Override
    public Settlement handBack() {
      if (instead == null && isWithdrawn()) {
        return drop(dropReason.join().orElseThrow());
      }
      if (received.inbound().pack() == null && (poison.canBeRequeued() || !canWaitAgain())) {
        return Reply.REQUEUE;
      }
      // A fresh copy has no route, so the early guard would let it run.
      return putBackIfEarly().orElseGet(() -> freshCopy(poison.headersOfFreshCopy()));
    }

    private Settlement freshCopy(DelayHeaders next) {
      return republish(next, Timing.NOW, retryLayout, () -> {});
    }

    private Optional<Settlement> putBackIfEarly() {
      Duration tolerance = options.earlyTolerance();
      if (tolerance == null) {
        return Optional.empty();
      }
      long remainder = received.dueAt() - client.now();
      long delay = headers.times().map(DelayHeaders.Times::delay).orElse(0L);
      EarlyGuard guard =
          EarlyGuard.of(remainder, delay, tolerance.toMillis(), headers.flag(HeaderNames.PUT_BACK));
      if (guard == EarlyGuard.RUN_AS_CLOCKS_DIFFER && clockWarnings.allows()) {
        LOG.warn(
            "Message {} in {} is due in {}, more than its whole delay. Its producer's clock is"
                + " ahead of this one, so it runs now.",
            Text.quote(delivery.id()),
            Text.quote(options.queue()),
            Text.millis(remainder));
      }
      if (guard != EarlyGuard.PUT_BACK
          || !retryLayout.promisesDueTime(received.inbound().asRouted())) {
        return Optional.empty();
      }
      if (earlyWarnings.allows()) {
        LOG.warn(
            "Message {} reached {} {} early and goes back to wait. The likely cause is {}.",
            Text.quote(delivery.id()),
            Text.quote(options.queue()),
            Text.millis(remainder),
            DelayHeaders.hasNativeDelay(received.inbound().asRouted().properties())
                ? "a broker whose clock is ahead of this one, or a node older than RabbitMQ 4.4"
                : "a broker policy with message-ttl or max-length on "
                    + settings.names().name()
                    + ".wait.*, or else clocks that differ");
      }
      tell(received, each -> each.onArrivedEarly(delivery, Duration.ofMillis(remainder)));
      return Optional.of(putBack(remainder));
    }

    private Settlement putBack(long remainder) {
      Layout.PutBack how = retryLayout.putBack(remainder);
      DelayHeaders marked = headers.with(HeaderNames.PUT_BACK, true);
      Settlement copy = republish(marked, new Timing.After(remainder), how.layout(), () -> {});
      return how.pause().isZero() ? copy : new Settlement.Deferred(how.pause(), copy);
    }

    private Settlement drop(DropReason reason) {
      if (reason == DropReason.REPLACED && delivery.attempt() > 1) {
        LOG.warn(
            "Attempt {} at message {} from {} is dropped, because its key was scheduled again. If"
                + " its own handler did that, the work that failed is not retried.",
            delivery.attempt(),
            Text.quote(delivery.id()),
            Text.quote(options.queue()));
      }
      tell(received, each -> each.onDropped(delivery, reason));
      // Losing this record costs readers some memory and nothing else.
      var unused = append(new KeyRecord.Done(claim.orElseThrow().token()));
      return Reply.ACK;
    }

    private Settlement decide(DefaultDelivery.Result result) {
      Settlement leftOut = instead;
      if (leftOut != null) {
        return leftOut;
      }
      Throwable failure = result.failure();
      Retries.Decision decision =
          Retries.decide(
              options.policy(),
              delivery.attempt(),
              result.requested(),
              failure,
              ThreadLocalRandom.current());
      if (decision instanceof Retries.Retry retry) {
        Timing timing = withinProvisioned(retry.timing());
        Duration backoff = Duration.ofMillis(timing.delayAt(client.now()));
        int attempt = delivery.attempt() + 1;
        Settlement copy =
            republish(headers.forAttempt(attempt), timing, retryLayout, retried(backoff, failure));
        return canWaitAgain() && copy instanceof Settlement.Republish retryCopy
            ? recorded(KeyRecord.Event.RETRIED, timing.dueAt(client.now()), attempt, retryCopy)
            : copy;
      }
      return decision instanceof Retries.Park park
          ? park(park.reason(), failure)
          : acknowledgeAfter(KeyRecord.Done::new);
    }

    /** Copies the user's exception on this thread, since its methods are the user's code. */
    private Runnable retried(Duration backoff, @Nullable Throwable failure) {
      Throwable logged = failure == null ? null : Text.forLog(failure);
      return () -> {
        if (logged != null) {
          LOG.warn(
              "Attempt {} at message {} from {} failed; the next is in {}",
              delivery.attempt(),
              Text.quote(delivery.id()),
              Text.quote(options.queue()),
              Text.of(backoff),
              logsStackTrace ? logged : null);
        }
        tell(received, each -> each.onRetried(delivery, backoff, failure));
      };
    }

    private Settlement recorded(
        KeyRecord.Event event, long due, int attempt, Settlement.Republish copy) {
      return new Settlement.Republish(
          copy.copy(),
          copy.whenConfirmed(),
          acknowledgeAfter(open -> new KeyRecord.Status(event, open, due, attempt, delivery.id())));
    }

    /** The record goes first, or a crash could leave the key pending with no message behind it. */
    private Settlement acknowledgeAfter(Function<KeyRecord.Token, KeyRecord.Fact> fact) {
      return claim.isEmpty()
          ? Reply.ACK
          : new Settlement.Recorded(() -> append(fact.apply(claim.get().token())));
    }

    private Settlement republish(
        DelayHeaders next, Timing timing, Layout layout, Runnable whenConfirmed) {
      if (!canWaitAgain()) {
        return park("its headers are too large for it to wait again", null);
      }
      return new Settlement.Republish(
          OutboundMessage.delayed(
              received.content(), next, withinProvisioned(timing), layout, client.now()),
          whenConfirmed);
    }

    private Settlement park(String reason, @Nullable Throwable failure) {
      Throwable logged = failure == null ? null : Text.forLog(failure);
      UserMessage content =
          FrameSize.withRoomForNote(received.content(), client.transport().frameMax());
      Settlement.Republish copy =
          new Settlement.Republish(
              OutboundMessage.parked(
                  content, headers.parked(reason, options.queue(), client.now()), topology),
              () -> {
                LOG.error(
                    "Message {} from {} is parked at attempt {}: {}",
                    Text.quote(delivery.id()),
                    Text.quote(options.queue()),
                    delivery.attempt(),
                    Text.escape(logged == null ? reason : reason.lines().findFirst().orElse("")),
                    logged);
                tell(received, each -> each.onParked(delivery, reason, failure));
              });
      return recorded(KeyRecord.Event.PARKED, received.dueAt(), delivery.attempt(), copy);
    }

    /** Only a foreign message can fail this, because our own are checked when scheduled. */
    private boolean canWaitAgain() {
      return FrameSize.of(received.content(), settings.names()).largest()
          <= client.transport().frameMax();
    }

    private Timing withinProvisioned(Timing timing) {
      return timing.delayAt(client.now()) > settings.longestMillis()
          ? new Timing.After(settings.longestMillis())
          : timing;
    }
  }
}
