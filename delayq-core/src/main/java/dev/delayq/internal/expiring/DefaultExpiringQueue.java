package dev.delayq.internal.expiring;

import dev.delayq.ConsumerHandle;
import dev.delayq.ExpiringQueue;
import dev.delayq.Handler;
import dev.delayq.Health;
import dev.delayq.Message;
import dev.delayq.internal.broker.Consuming;
import dev.delayq.internal.broker.DeliveryProcessor;
import dev.delayq.internal.format.DelayHeaders;
import dev.delayq.internal.format.FrameSize;
import dev.delayq.internal.format.HeaderNames;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.handle.ConsumerLimits;
import dev.delayq.internal.handle.DefaultDelivery;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.layout.PublishRoute;
import dev.delayq.internal.layout.Timing;
import dev.delayq.internal.schedule.Client;
import dev.delayq.internal.schedule.ConfirmedCall;
import dev.delayq.internal.support.Checks;
import dev.delayq.internal.support.Text;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The expiring queue that users hold. */
public final class DefaultExpiringQueue implements ExpiringQueue {
  private final Client client;
  private final ResourceNames names;
  private final ExpiringTopology topology;
  private final @Nullable Duration queueTtl;
  private final DelayHeaders headers;

  public DefaultExpiringQueue(
      Client client, ExpiringTopology topology, @Nullable Duration queueTtl) {
    this.client = client;
    this.names = client.settings().names();
    this.topology = topology;
    this.queueTtl = queueTtl;
    DelayHeaders blank = DelayHeaders.blank(names);
    this.headers =
        queueTtl == null ? blank : blank.with(HeaderNames.QUEUE_TTL, Timing.ceilMillis(queueTtl));
  }

  @Override
  public String publish(Message message) {
    return send(client.settings().prepare(message));
  }

  @Override
  public String publish(Message message, Duration ttl) {
    long millis = Timing.ceilMillis(Checks.positiveDelay("the TTL", ttl));
    Message prepared = client.settings().prepare(message);
    if (prepared.expiration().isPresent()) {
      throw new IllegalArgumentException(
          "the message has two TTLs: the argument and Expiration "
              + Text.quote(prepared.expiration().get())
              + "; give only one");
    }
    return send(prepared.withExpiration(Long.toString(millis)));
  }

  @Override
  public ExpiringQueue.ConsumerBuilder consumer() {
    client.checkOpen();
    return new Options();
  }

  @Override
  public Health health() {
    return client.health();
  }

  @Override
  public void close(Duration timeout) {
    client.close(timeout);
  }

  @Override
  public void close() {
    close(Consuming.CLOSE_TIMEOUT);
  }

  private String send(Message message) {
    if (message.key().isPresent()
        || message.delayHeader().filter(delay -> !delay.isZero()).isPresent()) {
      throw new IllegalArgumentException(
          "the message has a key or an x-delay, which only a DelayQueue can honour");
    }
    String expiration = message.expiration().orElse(null);
    if (expiration != null) {
      Checks.positiveDelay("Expiration", Duration.ofMillis(Long.parseLong(expiration)));
    }
    UserMessage content = UserMessage.of(message);
    FrameSize.of(content, names).checkFits(client.transport().frameMax());
    PublishRoute route = topology.route(!content.routingKey().isEmpty(), expiration);
    client.call(
        ConfirmedCall.publish(
            new OutboundMessage(
                content, headers.with(HeaderNames.SENT_AT, client.now()), route, null, null),
            client.transport(),
            () -> "publish message " + Text.quote(content.id()) + " to " + names.name()));
    return content.id();
  }

  private final class Options implements ExpiringQueue.ConsumerBuilder {
    private final ConsumerLimits limits = new ConsumerLimits();

    @Override
    public ExpiringQueue.ConsumerBuilder concurrency(int handlers) {
      limits.concurrency(handlers);
      return this;
    }

    @Override
    public ExpiringQueue.ConsumerBuilder prefetch(int messages) {
      limits.prefetch(messages);
      return this;
    }

    @Override
    public ExpiringQueue.ConsumerBuilder handlerTimeout(Duration timeout) {
      limits.handlerTimeout(timeout);
      return this;
    }

    @Override
    public ConsumerHandle start(Handler handler) {
      DeliveryProcessor processor =
          new ExpiringProcessor(
              client,
              client
                  .settings()
                  .wrap(DefaultDelivery.notingItsLogContext(Checks.given("the handler", handler))),
              queueTtl);
      return client.subscribe(
          limits.plan(
              new Consuming.Source(names.name(), topology.essentials()), null, limits.singly()),
          processor);
    }
  }
}
