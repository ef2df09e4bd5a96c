package dev.delayq.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.amqp.client.AmqpClient;
import org.springframework.amqp.core.BindingBuilder;
import org.springframework.amqp.core.Declarables;
import org.springframework.amqp.core.FanoutExchange;
import org.springframework.amqp.core.MessageProperties;
import org.springframework.amqp.core.Queue;
import org.springframework.amqp.core.QueueBuilder;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.amqp.rabbitmq.client.RabbitAmqpTemplate;
import org.springframework.amqp.support.AmqpHeaders;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.cloud.stream.function.StreamBridge;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.messaging.Message;
import org.springframework.messaging.MessageHeaders;
import org.springframework.messaging.support.MessageBuilder;

/** The plugin bridge with Spring Cloud Stream, and with what only Spring AMQP 4.2 has. */
class SendersIT {
  private static final long DELAY = 1_100;

  @RegisterExtension final Apps apps = new Apps();

  private final String exchange = apps.name + "-x";
  private final String setting = "delayq.queues." + apps.name + ".";

  record Received(MessageHeaders headers, Instant at) {}

  static class Streaming {
    final Map<String, Received> received = new ConcurrentHashMap<>();

    @Bean
    Consumer<Message<String>> remind() {
      return message ->
          received.put(message.getPayload(), new Received(message.getHeaders(), Instant.now()));
    }

    Received await(String text) {
      Apps.eventually(() -> assertThat(received).containsKey(text));
      return received.get(text);
    }
  }

  static class Declaring {
    @Bean
    static Declarables declared(@Value("${name}") String name) {
      FanoutExchange exchange = new FanoutExchange(name + "-x", false, false);
      Queue queue = QueueBuilder.durable(name + "-q").expires(120_000).build();
      return new Declarables(exchange, queue, BindingBuilder.bind(queue).to(exchange));
    }
  }

  static class GivenBootsClient {
    @Bean
    static Runnable sender(AmqpClient client) {
      return () -> {};
    }
  }

  static class OwnTemplate {
    @Bean
    static RabbitAmqpTemplate sender() {
      return new RabbitAmqpTemplate(
          () -> {
            throw new AssertionError("it must not connect");
          });
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"the same name", "a new name", "a binder with its own connection"})
  void springCloudStreamIsServed(String variant) {
    String stream = "spring.cloud.stream.";
    List<String> properties =
        new ArrayList<>(
            List.of(
                "spring.cloud.function.definition=remind",
                stream + "bindings.remind-in-0.destination=" + exchange,
                stream + "bindings.out.destination=" + exchange,
                stream + "rabbit.bindings.remind-in-0.consumer.delayed-exchange=true",
                stream + "rabbit.bindings.out.producer.delayed-exchange=true"));
    if (variant.equals("the same name")) {
      properties.add(setting + "target-exchange=" + exchange);
    } else {
      properties.add(setting + "target-exchange=" + exchange + "2");
      properties.add(setting + "replaces-exchange=" + exchange);
    }
    if (variant.startsWith("a binder")) {
      properties.add(stream + "binders.own.type=rabbit");
      properties.add(stream + "binders.own.environment.spring.rabbitmq.addresses=" + Apps.broker());
    }
    ConfigurableApplicationContext app =
        apps.startOnBroker(Streaming.class, properties.toArray(String[]::new));
    StreamBridge bridge = app.getBean(StreamBridge.class);
    // Otherwise the wait of the first send would hide a message that comes early.
    bridge.send("out", MessageBuilder.withPayload("first").setHeader("x-delay", DELAY).build());
    Instant sentAt = Instant.now();

    bridge.send("out", MessageBuilder.withPayload("later").setHeader("x-delay", DELAY).build());
    bridge.send("out", "now");

    app.getBean(Streaming.class).await("now");
    Received later = app.getBean(Streaming.class).await("later");
    assertThat(later.at()).isAfterOrEqualTo(sentAt.plusMillis(DELAY - 1));
    assertThat(later.headers())
        .containsEntry(AmqpHeaders.RECEIVED_EXCHANGE, exchange)
        .doesNotContainKeys("x-death", "delayq-stamp");
  }

  @Test
  void setDeliveryTimeIsServed() {
    RabbitTemplate template =
        apps.startOnBroker(Declaring.class, setting + "target-exchange=" + exchange)
            .getBean(RabbitTemplate.class);
    Instant time = Instant.now().plusSeconds(3).truncatedTo(ChronoUnit.MILLIS);
    MessageProperties properties = new MessageProperties();
    properties.setDeliveryTime(time);

    template.send(
        exchange, "", new org.springframework.amqp.core.Message("a".getBytes(UTF_8), properties));

    MessageProperties received = template.receive(apps.name + "-q", 90_000).getMessageProperties();
    assertThat(Instant.now()).isAfterOrEqualTo(time);
    assertThat(received.getDeliveryTime()).isEqualTo(time);
  }

  @ParameterizedTest
  @ValueSource(classes = {GivenBootsClient.class, OwnTemplate.class})
  void amqp10FailsTheStartOnlyBesideATargetExchange(Class<?> beans) {
    assertThatThrownBy(() -> apps.startOnBroker(beans, setting + "target-exchange=" + exchange))
        .hasMessageContaining("The bean sender uses AMQP 1.0");

    assertThat(apps.startOnBroker(beans).isRunning()).isTrue();
  }
}
