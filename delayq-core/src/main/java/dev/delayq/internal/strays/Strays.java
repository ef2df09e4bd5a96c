package dev.delayq.internal.strays;

import dev.delayq.DelayQueueException;
import dev.delayq.Health;
import dev.delayq.internal.broker.Administration;
import dev.delayq.internal.broker.Consuming;
import dev.delayq.internal.broker.DeliveryProcessor;
import dev.delayq.internal.broker.Settlement;
import dev.delayq.internal.broker.Timeouts;
import dev.delayq.internal.broker.Transport;
import dev.delayq.internal.format.ClientNames;
import dev.delayq.internal.format.DelayHeaders;
import dev.delayq.internal.format.Destination;
import dev.delayq.internal.format.InboundMessage;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.format.RouteNames;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.layout.DeclarationGroup;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.layout.PublishRoute;
import dev.delayq.internal.layout.Topology;
import dev.delayq.internal.layout.WaitQueues;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Futures;
import dev.delayq.internal.support.LogThrottle;
import dev.delayq.internal.support.Pace;
import dev.delayq.internal.support.Text;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Consumes a client's strays. It declares what each one found missing, and sends it on. One whose
 * route cannot be repaired goes to the back of the strays, so that it holds up no other.
 */
public final class Strays implements DeliveryProcessor {
  private static final Logger LOG = LoggerFactory.getLogger(Strays.class);
  private static final int BATCH = 250;

  /** Bounds what a route that stays broken costs the broker. */
  private static final Duration BETWEEN_TRIES = Duration.ofSeconds(1);

  private static final Duration PUBLISH_TIMEOUT = Duration.ofSeconds(10);

  /** Declares these groups of a delay queue anew, and does not look after them from then on. */
  @FunctionalInterface
  public interface Repairs {
    void repair(Topology topology, List<DeclarationGroup> groups);
  }

  private final ClientNames client;
  private final WaitQueues shared;
  private final boolean mayDeclare;
  private final Transport transport;
  private final Repairs repairs;
  private final Setbacks setbacks;
  private final LogThrottle notes = new LogThrottle();

  public Strays(
      ClientNames client,
      WaitQueues shared,
      boolean mayDeclare,
      Transport transport,
      Timeouts timeouts,
      Repairs repairs) {
    this.setbacks = new Setbacks(timeouts.betweenLookUps().multipliedBy(3), transport.ticker());
    this.client = client;
    this.shared = shared;
    this.mayDeclare = mayDeclare;
    this.transport = transport;
    this.repairs = repairs;
  }

  public Consuming.Plan plan() {
    return new Consuming.Plan(
        new Consuming.Source(client.strays(), List.of(shared.exchanges())),
        null,
        1,
        2 * BATCH,
        null,
        new Pace(BATCH, Duration.ofMillis(50), null));
  }

  /** Returns those of one delay queue, or with null all. */
  public List<Health.Problem> problems(@Nullable RouteNames owner) {
    return setbacks.problems(owner);
  }

  @Override
  public List<Task> accept(InboundMessage delivery) {
    return List.of(new Stray(delivery, Leg.of(delivery, client)));
  }

  @Override
  public void run(List<Task> batch) {
    Map<Optional<Leg>, List<Stray>> byLeg =
        batch.stream().map(Stray.class::cast).collect(Collectors.groupingBy(stray -> stray.leg));
    boolean anyMoved = false;
    for (List<Stray> alike : byLeg.values()) {
      anyMoved |= tryToSendOn(alike.get(0).leg, alike);
    }
    if (!anyMoved) {
      pause();
    }
  }

  /** Tells whether that worked. Those that are not sent on go to the back. */
  private boolean tryToSendOn(Optional<Leg> leg, List<Stray> strays) {
    Map<String, Object> headers =
        leg.map(known -> known.route(known.topology(shared, client, mayDeclare)).headers())
            .orElse(Map.of());
    PublishRoute back =
        new PublishRoute(
            client.strays(),
            null,
            headers,
            null,
            List.of(shared.exchanges()),
            List.of(),
            Destination.queue(client.strays()));
    strays.forEach(stray -> stray.outcome = Settlement.republish(stray.copy(back)));
    if (leg.isEmpty()) {
      String words = "A message in " + client.strays() + " is not of a delay queue; remove it";
      setbacks.failed(leg, words, Duration.ZERO);
      return false;
    }
    long start = transport.ticker().nanoTime();
    try {
      return !setbacks.isResting(leg.get()) && sendOn(leg.get(), strays);
    } catch (DelayQueueException failure) {
      setbacks.failed(
          leg,
          "Messages for %s wait in %s: %s"
              .formatted(Text.quote(leg.get().queue()), client.strays(), failure.getMessage()),
          Duration.ofNanos(transport.ticker().nanoTime() - start));
      return false;
    }
  }

  private boolean sendOn(Leg leg, List<Stray> strays) {
    String queue = Text.quote(leg.queue());
    if (leg.restMillis() == 0) {
      boolean isDeleted = wasDeleted(leg.owner());
      if (setbacks.staysDeleted(leg.owner(), isDeleted)) {
        LOG.info("Messages for {} are dropped, as it has been deleted: {}", queue, strays.size());
        strays.forEach(stray -> stray.outcome = Settlement.ACK);
        return true;
      } else if (isDeleted) {
        return false;
      }
    }
    Topology topology = leg.topology(shared, client, mayDeclare);
    PublishRoute whole = leg.route(topology);
    List<DeclarationGroup> waitQueues =
        whole.needs().stream().filter(group -> group.owner().equals(shared)).toList();
    // The destination need not be there before the message is.
    repairs.repair(topology, leg.restMillis() == 0 ? whole.needs() : waitQueues);
    Map<String, Object> headers = whole.afterWaiting().headers();
    publish(
        strays,
        new PublishRoute(
            whole.exchange(), null, headers, null, waitQueues, whole.hops(), whole.destination()));
    setbacks.ended(leg);
    if (notes.allows()) {
      LOG.warn(
          "A queue or a binding on the way to {} was missing. Its messages have been sent on.",
          queue);
    }
    return true;
  }

  private void publish(List<Stray> strays, PublishRoute route) {
    Deadline deadline = Deadline.after(PUBLISH_TIMEOUT);
    CompletableFuture<?>[] sent =
        strays.stream()
            .map(
                stray ->
                    transport
                        .publish(stray.copy(route), deadline)
                        .thenRun(() -> stray.outcome = Settlement.ACK))
            .toArray(CompletableFuture<?>[]::new);
    var unused =
        Futures.await(
            CompletableFuture.allOf(sent),
            Deadline.after(PUBLISH_TIMEOUT.multipliedBy(2)),
            "send them on");
  }

  /** The tombstone stays when the delay queue is declared again, but its exchanges come back. */
  private boolean wasDeleted(ResourceNames owner) {
    Administration broker = transport.administration();
    try {
      return !broker.hasExchange(owner.entry()) && broker.hasExchange(client.tombstone(owner));
    } catch (DelayQueueException failure) {
      if (failure.reason() == DelayQueueException.Reason.ACCESS_REFUSED) {
        return false;
      }
      throw failure;
    }
  }

  private static void pause() {
    try {
      Thread.sleep(BETWEEN_TRIES.toMillis());
    } catch (InterruptedException closing) {
      Thread.currentThread().interrupt();
    }
  }

  private static final class Stray implements Task {
    final Optional<Leg> leg;
    private final InboundMessage message;
    private final UserMessage content;
    volatile Settlement outcome = Settlement.of(Settlement.Reply.REQUEUE);

    Stray(InboundMessage message, Optional<Leg> leg) {
      this.message = message;
      this.leg = leg;
      this.content = UserMessage.of(message);
    }

    OutboundMessage copy(PublishRoute route) {
      if (leg.isPresent()) {
        return OutboundMessage.direct(
            content, DelayHeaders.read(message, leg.get().owner()), route);
      }
      // A later release may be able to read it.
      UserMessage unchanged =
          new UserMessage(message.properties(), message.body(), message.routingKey());
      return new OutboundMessage(unchanged, null, route, null, null);
    }

    @Override
    public InboundMessage message() {
      return message;
    }

    @Override
    public String id() {
      return content.id();
    }

    @Override
    public Settlement outcome() {
      return outcome;
    }

    @Override
    public Settlement timedOut(TimeoutException failure, boolean sharedBatch) {
      return outcome;
    }
  }
}
