package dev.delayq.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.rabbitmq.client.AMQP.BasicProperties;
import dev.delayq.devbroker.TcpProxy;
import jakarta.annotation.PreDestroy;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.amqp.AmqpRejectAndDontRequeueException;
import org.springframework.amqp.core.BindingBuilder;
import org.springframework.amqp.core.CustomExchange;
import org.springframework.amqp.core.Declarables;
import org.springframework.amqp.core.Exchange;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.core.MessagePostProcessor;
import org.springframework.amqp.core.MessageProperties;
import org.springframework.amqp.core.Queue;
import org.springframework.amqp.core.QueueBuilder;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.rabbit.batch.SimpleBatchingStrategy;
import org.springframework.amqp.rabbit.connection.CachingConnectionFactory;
import org.springframework.amqp.rabbit.connection.ConnectionFactory;
import org.springframework.amqp.rabbit.connection.CorrelationData;
import org.springframework.amqp.rabbit.connection.SimpleRoutingConnectionFactory;
import org.springframework.amqp.rabbit.core.BatchingRabbitTemplate;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.messaging.handler.annotation.SendTo;
import org.springframework.scheduling.concurrent.SimpleAsyncTaskScheduler;

/** Code that was written for the plugin, on a broker that does not have it. */
@Tag("slow")
class PluginIT {
  static final long DELAY = 1_100;
  private static final String DELIVERY_TIME = "x-opt-delivery-time";

  @RegisterExtension final Apps apps = new Apps();

  record Received(String text, MessageProperties properties, Instant at) {}

  static class Declaring {
    @Bean
    static Declarables declared(@Value("${name}") String name) {
      Exchange exchange =
          new CustomExchange(
              name + "-x", "x-delayed-message", false, false, Map.of("x-delayed-type", "topic"));
      // What is rejected comes back at once, by the application's own dead-lettering.
      Queue queue =
          QueueBuilder.durable(name + "-q")
              .expires(120_000)
              .deadLetterExchange("")
              .deadLetterRoutingKey(name + "-q")
              .build();
      return new Declarables(
          exchange, queue, BindingBuilder.bind(queue).to(exchange).with("a.*").noargs());
    }
  }

  static class Old extends Declaring {
    final List<Received> received = new CopyOnWriteArrayList<>();

    @RabbitListener(queues = "${name}-q")
    void receive(Message message) {
      String text = new String(message.getBody(), UTF_8);
      received.add(new Received(text, message.getMessageProperties(), Instant.now()));
      if (text.equals("reject") && message.getMessageProperties().getRetryCount() < 2) {
        throw new AmqpRejectAndDontRequeueException("again");
      }
    }

    List<Received> await(String text, int times) {
      Supplier<List<Received>> all =
          () -> received.stream().filter(each -> each.text().equals(text)).toList();
      Apps.eventually(() -> assertThat(all.get()).hasSize(times));
      return all.get();
    }
  }

  static class ManySenders extends Old {
    @Bean
    static RabbitTemplate subclass(ConnectionFactory factory) {
      return new RabbitTemplate(factory) {};
    }

    @Bean
    static BatchingRabbitTemplate batching(ConnectionFactory factory) {
      return new BatchingRabbitTemplate(
          factory, new SimpleBatchingStrategy(2, 1_000, 90_000), new SimpleAsyncTaskScheduler());
    }

    @Bean
    RabbitTemplate connected() {
      CachingConnectionFactory own = new CachingConnectionFactory(Apps.broker());
      own.getRabbitConnectionFactory().setAutomaticRecoveryEnabled(true);
      own.createConnection();
      return new RabbitTemplate(closedLater(own));
    }

    @Bean
    RabbitTemplate routing() {
      SimpleRoutingConnectionFactory routing = new SimpleRoutingConnectionFactory();
      routing.setDefaultTargetConnectionFactory(
          closedLater(new CachingConnectionFactory(Apps.broker())));
      return new RabbitTemplate(routing);
    }

    @RabbitListener(
        queuesToDeclare =
            @org.springframework.amqp.rabbit.annotation.Queue(
                name = "${name}-ask",
                durable = "false",
                exclusive = "true"))
    @SendTo("${name}-x/a.b")
    Message reply(Message question) {
      return delayed(properties -> {}).postProcessMessage(text("reply"));
    }

    private final List<CachingConnectionFactory> factories = new ArrayList<>();

    private ConnectionFactory closedLater(CachingConnectionFactory factory) {
      factories.add(factory);
      return factory;
    }

    @PreDestroy
    void close() {
      factories.forEach(CachingConnectionFactory::destroy);
    }
  }

  private final String exchange = apps.name + "-x";
  private final String setting = "delayq.queues." + apps.name + ".";

  @Test
  void sendsAreDelayedAndListenersSeeWhatTheySawBefore() throws Exception {
    ConfigurableApplicationContext app =
        apps.startOnBroker(
            Old.class,
            setting + "target-exchange=" + exchange + "2",
            setting + "replaces-exchange=" + exchange,
            "spring.rabbitmq.publisher-confirm-type=correlated");
    RabbitTemplate template = app.getBean(RabbitTemplate.class);
    Old old = app.getBean(Old.class);
    CorrelationData first = new CorrelationData();
    CorrelationData second = new CorrelationData();
    Instant sentAt = Instant.now();

    template.convertAndSend(
        exchange, "a.b", "later", delayed(properties -> properties.setPriority(3)), first);
    template.convertAndSend(exchange, "a.b", "now", second);
    template.convertAndSend(
        exchange, "a.b", "counted", delayed(MessageProperties::incrementRetryCount));
    template.convertAndSend(exchange, "a.b", "reject", delayed(properties -> {}));

    assertThat(first.getFuture().get(90, TimeUnit.SECONDS).toString()).contains("ack=true");
    assertThat(second.getFuture().get(90, TimeUnit.SECONDS).toString()).contains("ack=true");
    Received later = old.await("later", 1).get(0);
    assertThat(later.at()).isAfterOrEqualTo(sentAt.plusMillis(DELAY - 1));
    assertThat(later.properties().getReceivedExchange()).isEqualTo(exchange);
    assertThat(later.properties().getReceivedRoutingKey()).isEqualTo("a.b");
    assertThat(later.properties().getReceivedDelayLong()).isEqualTo(DELAY);
    assertThat(later.properties().getRetryCount()).isZero();
    assertThat(later.properties().getPriority()).isEqualTo(3);
    assertThat(later.properties().getHeaders().keySet())
        .noneMatch(name -> name.matches("delayq-.*|.*death.*"));
    MessageProperties now = old.await("now", 1).get(0).properties();
    assertThat(now.getReceivedExchange()).isEqualTo(exchange);
    assertThat(now.getMessageId()).as("an id, which delayq would have given").isNull();
    assertThat(old.await("counted", 1).get(0).properties().getRetryCount()).isOne();
    MessageProperties rejected = old.await("reject", 3).get(2).properties();
    assertThat(rejected.getRetryCount()).isEqualTo(2);
    assertThat(rejected.getReceivedExchange()).isEmpty();
    assertThat(rejected.getXDeathHeader()).hasSize(1);
    assertThat(rejected.getHeaders()).containsEntry("x-first-death-reason", "rejected");
  }

  @Test
  void everyKindOfSenderIsDelayedAndRedirected() {
    ConfigurableApplicationContext app =
        apps.startOnBroker(
            ManySenders.class,
            setting + "target-exchange=" + exchange + "2",
            setting + "replaces-exchange=" + exchange);
    RabbitTemplate noBean = new RabbitTemplate(app.getBean(ConnectionFactory.class));
    noBean.setUsePublisherConnection(true);
    Map<String, RabbitTemplate> templates = new HashMap<>(app.getBeansOfType(RabbitTemplate.class));
    templates.put("no bean", noBean);
    BasicProperties raw = new BasicProperties.Builder().headers(Map.of("x-delay", DELAY)).build();
    Map<String, Instant> sentAt = new HashMap<>();
    // Otherwise its wait would hide a message that comes early.
    noBean.convertAndSend(exchange, "a.b", "first", delayed(properties -> {}));

    templates.forEach(
        (name, template) -> {
          sentAt.put(name, Instant.now());
          template.convertAndSend(exchange, "a.b", "now " + name);
          template.convertAndSend(exchange, "a.b", name, delayed(properties -> {}));
        });
    app.getBean(BatchingRabbitTemplate.class).flush();
    sentAt.put("reply", Instant.now());
    noBean.convertAndSend(apps.name + "-ask", "");
    sentAt.put("channel", Instant.now());
    noBean.execute(
        channel -> {
          channel.basicPublish(exchange, "a.b", raw, "channel".getBytes(UTF_8));
          return null;
        });

    Old old = app.getBean(Old.class);
    templates.keySet().forEach(name -> old.await("now " + name, 1));
    sentAt.forEach(
        (name, at) ->
            assertThat(old.await(name, 1).get(0).at())
                .as(name)
                .isAfterOrEqualTo(at.plusMillis(DELAY - 1)));
  }

  @Test
  void aSendThatMayBeForAnotherBrokerIsRefused() {
    TcpProxy other = apps.closeAfter(TcpProxy.to(Apps.broker().getHost(), Apps.broker().getPort()));
    ConfigurableApplicationContext app =
        apps.startOnBroker(
            Old.class,
            setting + "target-exchange=" + exchange + "2",
            setting + "replaces-exchange=" + exchange);
    CachingConnectionFactory factory = new CachingConnectionFactory(Apps.broker());
    factory.setAddresses("127.0.0.1:" + other.port());
    apps.<AutoCloseable>closeAfter(factory::destroy);
    RabbitTemplate template = new RabbitTemplate(factory);
    app.getAutowireCapableBeanFactory().initializeBean(template, "second");

    assertThatThrownBy(
            () -> template.convertAndSend(exchange + "2", "a.b", "no", delayed(each -> {})))
        .hasStackTraceContaining("the bean second has other addresses");
    assertThatThrownBy(() -> template.convertAndSend(exchange, "a.b", "no"))
        .hasStackTraceContaining("the bean second has other addresses");
    template.convertAndSend(exchange + "2", "a.b", "now");

    app.getBean(Old.class).await("now", 1);
  }

  @Test
  void aDeliveryTimeIsKeptAndOfATimeAndADelayTheLaterCounts() {
    ConfigurableApplicationContext app =
        apps.startOnBroker(Old.class, setting + "target-exchange=" + exchange);
    RabbitTemplate template = app.getBean(RabbitTemplate.class);
    template.convertAndSend(exchange, "a.b", "first", delayed(properties -> {}));

    // Each time is taken just before its send, since a send may wait for new queues.
    long time = System.currentTimeMillis() + 2 * DELAY;
    template.send(exchange, "a.b", at(time, "time"));
    long later = System.currentTimeMillis() + 3 * DELAY;
    template.convertAndSend(exchange, "a.b", at(later, "time is later"), delayed(each -> {}));
    template.send(exchange, "a.b", at(1L, "past"));
    Instant sentAt = Instant.now();
    template.convertAndSend(exchange, "a.b", at(1L, "delay is later"), delayed(each -> {}));

    assertThatThrownBy(() -> template.send(exchange, "a.b", at("" + time, "text")))
        .hasStackTraceContaining("x-opt-delivery-time is a String");
    Message expiring = at(time + 90_000, "expiring");
    expiring.getMessageProperties().setExpiration("5");
    assertThatThrownBy(() -> template.send(exchange, "a.b", expiring))
        .hasStackTraceContaining("Expiration");
    Old old = app.getBean(Old.class);
    Map.of("time", time, "time is later", later)
        .forEach(
            (text, due) -> {
              Received received = old.await(text, 1).get(0);
              assertThat(received.at()).isAfterOrEqualTo(Instant.ofEpochMilli(due));
              assertThat(received.properties().getHeaders()).isEqualTo(Map.of(DELIVERY_TIME, due));
            });
    Received byDelay = old.await("delay is later", 1).get(0);
    assertThat(byDelay.at()).isAfterOrEqualTo(sentAt.plusMillis(DELAY - 1));
    assertThat(byDelay.properties().getHeaders()).isEqualTo(Map.of("x-delay", DELAY));
    assertThat(old.await("past", 1).get(0).properties().getMessageId()).isNull();
  }

  @Test
  void aRefusedSendLeavesNoConfirmPending() throws Exception {
    ConfigurableApplicationContext app =
        apps.startOnBroker(
            Declaring.class,
            setting + "target-exchange=" + exchange,
            "spring.rabbitmq.publisher-confirm-type=correlated");
    RabbitTemplate template = app.getBean(RabbitTemplate.class);
    MessagePostProcessor twoDelays = delayed(properties -> properties.setExpiration("5"));
    CorrelationData refused = new CorrelationData();

    assertThatThrownBy(() -> template.convertAndSend(exchange, "a.b", "no", twoDelays, refused))
        .hasStackTraceContaining("Expiration");

    assertThat(refused.getFuture().get(90, TimeUnit.SECONDS).toString()).contains("ack=false");
    Apps.eventually(() -> assertThat(template.getUnconfirmedCount()).isZero());
  }

  @Test
  void anExchangeIsFoundAlthoughNothingElseMakesSpringDeclareIt() {
    ConfigurableApplicationContext app =
        apps.startOnBroker(Declaring.class, setting + "target-exchange=" + exchange);

    app.getBean(DelayTemplate.class)
        .schedule(apps.name, dev.delayq.Message.of("hello").withRoutingKey("a.b"), ofMillis(100));

    Message received = app.getBean(RabbitTemplate.class).receive(apps.name + "-q", 90_000);
    assertThat(received.getBody()).asString(UTF_8).isEqualTo("hello");
    assertThat(received.getMessageProperties().getReceivedExchange()).isEqualTo(exchange);
  }

  private static Message text(String text) {
    return new Message(text.getBytes(UTF_8));
  }

  /** As {@code setDeliveryTime} makes it, which Spring AMQP 3 does not have. */
  private static Message at(Object time, String text) {
    Message message = text(text);
    message.getMessageProperties().setHeader(DELIVERY_TIME, time);
    return message;
  }

  static MessagePostProcessor delayed(Consumer<MessageProperties> change) {
    return message -> {
      message.getMessageProperties().setDelayLong(DELAY);
      change.accept(message.getMessageProperties());
      return message;
    };
  }
}
