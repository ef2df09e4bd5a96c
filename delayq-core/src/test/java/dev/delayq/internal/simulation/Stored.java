package dev.delayq.internal.simulation;

import com.rabbitmq.client.AMQP.BasicProperties;
import dev.delayq.internal.format.InboundMessage;
import dev.delayq.internal.format.UserMessage;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A message on the broker, with the stories that it carries: one, or those of a pack. */
record Stored(
    List<Story> stories,
    String routingKey,
    BasicProperties properties,
    UserMessage content,
    int count,
    boolean redelivered) {

  Stored requeued(boolean counts) {
    return new Stored(stories, routingKey, properties, content, count + (counts ? 1 : 0), true);
  }

  InboundMessage asDelivered() {
    BasicProperties sent = properties;
    if (redelivered) {
      Map<String, Object> headers = new HashMap<>(properties.getHeaders());
      headers.put("x-delivery-count", count);
      sent = properties.builder().headers(headers).build();
    }
    return new InboundMessage(routingKey, sent, content.body(), redelivered);
  }
}
