package dev.delayq.internal.expiring;

import dev.delayq.BatchHandler;
import dev.delayq.DropReason;
import dev.delayq.internal.broker.DeliveryProcessor;
import dev.delayq.internal.broker.Settlement;
import dev.delayq.internal.broker.Settlement.Reply;
import dev.delayq.internal.format.HeaderNames;
import dev.delayq.internal.format.InboundMessage;
import dev.delayq.internal.handle.DefaultDelivery;
import dev.delayq.internal.handle.Outcomes;
import dev.delayq.internal.handle.ReceivedMessage;
import dev.delayq.internal.layout.Timing;
import dev.delayq.internal.schedule.Client;
import dev.delayq.internal.schedule.ClientSettings;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides whether a delivery from an expiring queue is handled, requeued or dropped as stale. */
final class ExpiringProcessor implements DeliveryProcessor, DefaultDelivery.QueueRules {
  private static final Duration PAUSE_AFTER_FAILURE = Duration.ofMillis(200);

  /** The broker began to count a little after the publisher did. */
  private static final long BROKER_LAG_MILLIS = 250;

  private final Client client;
  private final BatchHandler handler;
  private final @Nullable Duration queueTtl;
  private final Outcomes outcomes;

  ExpiringProcessor(Client client, BatchHandler handler, @Nullable Duration queueTtl) {
    ClientSettings settings = client.settings();
    this.client = client;
    this.handler = handler;
    this.queueTtl = queueTtl;
    this.outcomes =
        new Outcomes(client.transport().callbacks(), settings.listener(), settings.names().name());
  }

  @Override
  public List<Task> accept(InboundMessage delivery) {
    return List.of(
        new Expiring(ReceivedMessage.of(delivery, client.settings().names(), client.now())));
  }

  @Override
  public void run(List<Task> batch) {
    batch.forEach(task -> ((Expiring) task).run());
  }

  @Override
  public Timing checkRetry(Timing timing) {
    throw new IllegalStateException(
        "an ExpiringQueue never delays; throw to have the message offered again, or use a"
            + " DelayQueue");
  }

  @Override
  public int attempt(ReceivedMessage received) {
    return received.inbound().deliveryCount() + 1;
  }

  @Override
  public Optional<Duration> queueTtl(ReceivedMessage received) {
    return Optional.ofNullable(queueTtl)
        .or(
            () ->
                received.headers().number(HeaderNames.QUEUE_TTL).stream()
                    .mapToObj(Duration::ofMillis)
                    .findAny());
  }

  /** A message is at least as old as its time in this consumer, whatever the publisher's clock. */
  private long expiresAt(ReceivedMessage received) {
    long sentAt =
        Math.min(
            received.arrivedAt(),
            received.headers().number(HeaderNames.SENT_AT).orElse(Long.MAX_VALUE));
    return Stream.concat(received.expiration().stream(), queueTtl(received).stream())
        .mapToLong(ttl -> sentAt + Timing.ceilMillis(ttl))
        .min()
        .orElse(Long.MAX_VALUE);
  }

  private final class Expiring implements Task {
    private final ReceivedMessage received;
    private final DefaultDelivery delivery;
    private boolean isStale;

    Expiring(ReceivedMessage received) {
      this.received = received;
      this.delivery =
          new DefaultDelivery(received, ExpiringProcessor.this, client.transport().clock());
    }

    void run() {
      isStale = client.now() >= expiresAt(received);
      if (!isStale) {
        DefaultDelivery.run(List.of(delivery), handler, client.settings().listener());
      }
    }

    @Override
    public InboundMessage message() {
      return received.inbound();
    }

    @Override
    public String id() {
      return delivery.id();
    }

    @Override
    public Settlement outcome() {
      DefaultDelivery.Result result = delivery.result();
      if (isStale) {
        return dropStale();
      } else if (result.requested() != null) {
        return Settlement.of(Reply.REJECT)
            .announcing(() -> outcomes.dropped(delivery, DropReason.REJECTED));
      }
      Throwable failure = result.failure();
      return failure == null ? Settlement.ACK : offerAgain(failure);
    }

    @Override
    public Settlement timedOut(TimeoutException failure, boolean sharedBatch) {
      return offerAgain(failure);
    }

    private Settlement offerAgain(Throwable failure) {
      return Settlement.of(Reply.REQUEUE_AS_FAILED)
          .after(PAUSE_AFTER_FAILURE)
          .announcing(() -> outcomes.retried(delivery, PAUSE_AFTER_FAILURE, failure));
    }

    /** Requeues it, so that the broker expires it. If it comes back all the same, rejects it. */
    private Settlement dropStale() {
      long expiredOnBroker = expiresAt(received) + BROKER_LAG_MILLIS;
      if (received.inbound().redelivered() && received.arrivedAt() >= expiredOnBroker) {
        return Settlement.of(Reply.REJECT);
      }
      return Settlement.of(Reply.REQUEUE)
          .after(Duration.ofMillis(Math.max(0, expiredOnBroker - client.now())))
          .announcing(() -> outcomes.dropped(delivery, DropReason.EXPIRED));
    }
  }
}
