package dev.delayq.internal.client;

import com.rabbitmq.client.AMQP.BasicProperties;
import dev.delayq.DropReason;
import dev.delayq.Message;
import dev.delayq.ParkedMessage;
import dev.delayq.internal.format.DelayHeaders;
import dev.delayq.internal.format.HeaderNames;
import dev.delayq.internal.format.InboundMessage;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.ParkedRecord;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.keys.KeyLog;
import dev.delayq.internal.layout.DelaySettings;
import dev.delayq.internal.layout.MessageEncoder;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.layout.PublishRoute;
import java.util.Optional;

/**
 * A published message as a broker holds it, decoded. With it a {@link Transport} that keeps
 * messages itself needs to know nothing of the stored format.
 */
public record StoredMessage(DelaySettings owner, PublishRoute route, InboundMessage delivery) {
  /** Leaving a wait queue uses the expiration up, so the delivery has none. */
  public static StoredMessage of(
      DelaySettings owner, OutboundMessage message, long now, String login) {
    PublishRoute route = message.routeAt(now);
    BasicProperties properties =
        MessageEncoder.properties(message, route, now, login).builder().expiration(null).build();
    String routingKey = MessageEncoder.routingKey(message, route);
    return new StoredMessage(
        owner, route, new InboundMessage(routingKey, properties, message.content().body(), false));
  }

  public int attempt() {
    return headers().attempt();
  }

  public boolean runsAlone() {
    return headers().flag(HeaderNames.RUN_ALONE);
  }

  public Optional<DropReason> dropReason(KeyLog keys) {
    return headers().claim().flatMap(keys::dropReason);
  }

  public Message toMessage() {
    return UserMessage.of(delivery).toMessage(headers().claim().map(KeyRecord.Claim::key));
  }

  public ParkedMessage toParked(Optional<DropReason> dropReason) {
    return ParkedRecord.of(
        delivery, owner.names(), owner.target().name(), claim -> () -> dropReason);
  }

  private DelayHeaders headers() {
    return DelayHeaders.read(delivery, owner.names());
  }
}
