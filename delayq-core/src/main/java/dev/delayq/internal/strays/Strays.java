package dev.delayq.internal.strays;

import dev.delayq.DelayQueueException;
import dev.delayq.Health;
import dev.delayq.internal.broker.Administration;
import dev.delayq.internal.broker.Consuming;
import dev.delayq.internal.broker.DeliveryProcessor;
import dev.delayq.internal.broker.Settlement;
import dev.delayq.internal.broker.Transport;
import dev.delayq.internal.format.ClientNames;
import dev.delayq.internal.format.DelayHeaders;
import dev.delayq.internal.format.Destination;
import dev.delayq.internal.format.InboundMessage;
import dev.delayq.internal.format.ResourceNames;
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
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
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

  private static final Duration PROBLEM_LASTS = Duration.ofMinutes(1);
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
  private final Map<String, Deadline> stuck = new ConcurrentHashMap<>();
  private final LogThrottle notes = new LogThrottle();

  public Strays(
      ClientNames client,
      WaitQueues shared,
      boolean mayDeclare,
      Transport transport,
      Repairs repairs) {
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

  public List<Health.Problem> problems() {
    stuck.values().removeIf(Deadline::hasPassed);
    return stuck.keySet().stream()
        .sorted()
        .map(words -> new Health.Problem(Health.Kind.ROUTE_FAILING, words))
        .toList();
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
      Leg leg = alike.get(0).leg.orElse(null);
      if (leg == null) {
        noteStuck("A message in ", " is not of a delay queue; remove it");
      } else {
        anyMoved |= sendOn(leg, alike);
      }
    }
    if (!anyMoved) {
      pause();
    }
  }

  /** Tells whether that worked. */
  private boolean sendOn(Leg leg, List<Stray> strays) {
    Topology topology = leg.topology(shared, client, mayDeclare);
    PublishRoute whole = leg.route(topology);
    List<DeclarationGroup> waitQueues =
        whole.needs().stream().filter(group -> group.owner().equals(shared)).toList();
    PublishRoute back =
        new PublishRoute(
            client.strays(),
            null,
            whole.headers(),
            null,
            List.of(shared.exchanges()),
            List.of(),
            Destination.queue(client.strays()));
    strays.forEach(stray -> stray.outcome = Settlement.republish(stray.copy(back)));
    String whose = "Messages for " + Text.quote(leg.queue()) + " wait in ";
    try {
      if (leg.restMillis() == 0 && wasDeleted(leg.owner())) {
        strays.forEach(stray -> stray.outcome = Settlement.ACK);
        return true;
      }
      // The destination need not be there before the message is.
      repairs.repair(topology, leg.restMillis() == 0 ? whole.needs() : waitQueues);
      publish(
          strays,
          new PublishRoute(
              whole.exchange(),
              null,
              whole.headers(),
              null,
              waitQueues,
              whole.hops(),
              whole.destination()));
      stuck.keySet().removeIf(words -> words.startsWith(whose));
      if (notes.allows()) {
        LOG.warn(
            "A queue or a binding on the way to {} was missing. Its messages have been sent on.",
            Text.quote(leg.queue()));
      }
      return true;
    } catch (DelayQueueException failure) {
      noteStuck(whose, ": " + failure.getMessage());
      return false;
    }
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

  private void noteStuck(String whose, String why) {
    String words = whose + client.strays() + why;
    if (stuck.put(words, Deadline.after(PROBLEM_LASTS)) == null) {
      LOG.warn("{}", words);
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
      return OutboundMessage.direct(
          content, DelayHeaders.read(message, leg.orElseThrow().owner()), route);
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
