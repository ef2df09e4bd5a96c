package dev.delayq.spring.internal.plugin;

import static java.util.Objects.requireNonNullElse;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Consumer;
import com.rabbitmq.client.DeliverCallback;
import com.rabbitmq.client.Delivery;
import com.rabbitmq.client.Envelope;
import com.rabbitmq.client.GetResponse;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/**
 * Makes a received message look as it did with the plugin, by taking out the traces of the wait
 * queues. The names here are those of docs/stored-format.md.
 */
record AsBeforeDelayq(PluginExchanges exchanges) {
  private static final Pattern STAMP = Pattern.compile("[0-9]+ (\\S+) [0-9]+ ([0-9]{1,18})( .*)?");
  private static final List<String> DEATH_FIELDS = List.of("exchange", "queue", "reason");

  /** Returns any other argument of {@code basicConsume} as it is. */
  @Nullable Object ifConsumer(@Nullable Object argument) {
    if (argument instanceof DeliverCallback callback) {
      return (DeliverCallback) (tag, delivery) -> callback.handle(tag, restore(delivery));
    }
    return argument instanceof Consumer ? Proxies.of(argument, this::onConsumer) : argument;
  }

  GetResponse restore(GetResponse got) {
    Delivery restored = restore(new Delivery(got.getEnvelope(), got.getProps(), got.getBody()));
    return new GetResponse(
        restored.getEnvelope(), restored.getProperties(), got.getBody(), got.getMessageCount());
  }

  private @Nullable Object onConsumer(MethodInvocation call) throws Throwable {
    if (call.getMethod().getName().equals("handleDelivery")) {
      Object[] arguments = call.getArguments();
      Delivery restored =
          restore(
              new Delivery(
                  (Envelope) arguments[1], (BasicProperties) arguments[2], (byte[]) arguments[3]));
      arguments[1] = restored.getEnvelope();
      arguments[2] = restored.getProperties();
    }
    return call.proceed();
  }

  private Delivery restore(Delivery delivery) {
    Envelope envelope = delivery.getEnvelope();
    BasicProperties properties = delivery.getProperties();
    String from = envelope.getExchange();
    Map<String, Object> headers = requireNonNullElse(properties.getHeaders(), Map.of());
    Matcher stamp = STAMP.matcher(String.valueOf(headers.get("delayq-stamp")));
    PluginExchanges.Delayed delayed =
        stamp.matches() ? exchanges.servedBy(stamp.group(1)).orElse(null) : null;
    if (delayed != null) {
      properties = restore(properties, delayed, Long.parseLong(stamp.group(2)));
      // Otherwise the application's own dead-lettering has moved it since.
      if (from.startsWith(delayed.queue() + ".after.") || from.equals(delayed.queue() + ".in")) {
        from = delayed.name();
      }
    }
    return new Delivery(
        new Envelope(
            envelope.getDeliveryTag(),
            envelope.isRedeliver(),
            exchanges.named(from).map(PluginExchanges.Delayed::nameInCode).orElse(from),
            envelope.getRoutingKey()),
        properties,
        delivery.getBody());
  }

  private static BasicProperties restore(
      BasicProperties stored, PluginExchanges.Delayed delayed, long delay) {
    BasicProperties.Builder properties = stored.builder();
    Map<String, Object> headers = new HashMap<>(stored.getHeaders());
    if (headers.get("delayq-priority") instanceof Number priority) {
      properties.priority(priority.intValue());
    }
    Object deliveryTime = headers.get("delayq-delivery-time");
    if (deliveryTime != null) {
      headers.put(DelayedSend.DELIVERY_TIME, deliveryTime);
    } else {
      // The plugin negates the delay. A delivery time can only be that of delayq's native delay.
      headers.put(DelayedSend.DELAY, -delay);
      headers.remove(DelayedSend.DELIVERY_TIME);
    }
    headers.keySet().removeIf(name -> name.startsWith("delayq-"));
    removeDeathsIn(delayed.queue() + ".wait.", headers);
    return properties.headers(headers).build();
  }

  private static void removeDeathsIn(String waitQueues, Map<String, Object> headers) {
    List<Map<?, ?>> deaths = new ArrayList<>();
    if (headers.get("x-death") instanceof List<?> all) {
      for (Object each : all) {
        if (each instanceof Map<?, ?> death
            && !String.valueOf(death.get("queue")).startsWith(waitQueues)) {
          deaths.add(death);
        }
      }
    }
    if (deaths.isEmpty()) {
      headers.keySet().removeIf(name -> name.matches("x-death|x-(first|last)-death-.*"));
    } else {
      headers.put("x-death", deaths);
      Map<?, ?> first = deaths.get(deaths.size() - 1);
      DEATH_FIELDS.forEach(field -> headers.put("x-first-death-" + field, first.get(field)));
    }
  }
}
