package dev.delayq.spring;

import static dev.delayq.spring.PluginIT.DELAY;
import static dev.delayq.spring.PluginIT.delayed;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Channel;
import dev.delayq.devbroker.TcpProxy;
import dev.delayq.spring.PluginIT.Old;
import dev.delayq.spring.PluginIT.Received;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.amqp.core.AmqpAdmin;
import org.springframework.amqp.core.QueueBuilder;
import org.springframework.amqp.rabbit.connection.ConnectionFactory;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.amqp.rabbit.listener.AbstractMessageListenerContainer;
import org.springframework.amqp.rabbit.listener.DirectMessageListenerContainer;
import org.springframework.amqp.rabbit.listener.SimpleMessageListenerContainer;
import org.springframework.amqp.rabbit.transaction.RabbitTransactionManager;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.transaction.support.TransactionTemplate;

/** Delayed sends of the plugin bridge on a transacted channel. */
@Tag("slow")
class TransactedSendsIT {
  @RegisterExtension final Apps apps = new Apps();

  private final String exchange = apps.name + "-x";
  private final String setting = "delayq.queues." + apps.name + ".";
  private ConfigurableApplicationContext app;

  static class Transacted extends Old {
    @Bean
    static RabbitTemplate transacted(ConnectionFactory factory) {
      RabbitTemplate template = new RabbitTemplate(factory);
      template.setChannelTransacted(true);
      return template;
    }
  }

  static class BehindAProxy extends Transacted {
    @Bean
    static DelayQueueCustomizer onlyDelayq(@Value("${proxy}") int port) {
      return (name, builder) -> builder.addresses("127.0.0.1:" + port);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"database", "rabbit"})
  void aSendWaitsForTheCommit(String manager) {
    start(Transacted.class);
    Instant sentAt = Instant.now();

    for (String text : List.of("rolled back", "committed")) {
      transactionOf(manager)
          .executeWithoutResult(
              transaction -> {
                send(text);
                if (text.equals("rolled back")) {
                  transaction.setRollbackOnly();
                }
              });
    }

    Old old = app.getBean(Old.class);
    assertThat(old.await("committed", 1).get(0).at())
        .isAfterOrEqualTo(sentAt.plusMillis(DELAY - 1));
    assertThat(receivedBeforeALastOne()).containsExactly("committed");
  }

  @ParameterizedTest
  @ValueSource(strings = {"database", "rabbit"})
  void aSendFromACallbackArrives(String manager) {
    start(Transacted.class);

    for (String stage : List.of("beforeCommit", "afterCommit", "afterCompletion")) {
      transactionOf(manager)
          .executeWithoutResult(transaction -> Stages.at(stage, () -> send(stage)));
      app.getBean(Old.class).await(stage, 1);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"rabbit", "database", "channel", "direct container's channel"})
  void anInputComesAgainUntilItsDelayedSendIsStored(String transaction) {
    TcpProxy proxy = apps.closeAfter(TcpProxy.to(Apps.broker().getHost(), Apps.broker().getPort()));
    start(BehindAProxy.class, "proxy=" + proxy.port(), setting + "publish-timeout=1s");
    Apps.eventually(() -> assertThat(Apps.health(app)).startsWith("UP"));
    AtomicInteger attempts = new AtomicInteger();
    listen(
        transaction,
        () -> {
          attempts.incrementAndGet();
          send("later");
        });

    proxy.refuse();
    app.getBean(RabbitTemplate.class).convertAndSend(apps.name + "-in", "input");
    Apps.eventually(() -> assertThat(attempts).hasValueGreaterThan(1));
    proxy.accept();

    Apps.eventually(() -> assertThat(app.getBean(Old.class).received).isNotEmpty());
  }

  @Test
  void aRollbackOrACloseOfTheChannelDropsItsSends() throws Exception {
    start(Transacted.class);

    try (Channel channel = transactedChannel()) {
      publish(channel, "rolled back".getBytes(UTF_8));
      channel.txRollback();
      publish(channel, "committed".getBytes(UTF_8));
      channel.txCommit();
      channel.txCommit();
      publish(channel, "closed".getBytes(UTF_8));
      channel.abort();
      assertThatThrownBy(channel::txCommit).hasStackTraceContaining("closed");
    }

    assertThat(receivedBeforeALastOne()).containsExactly("committed");
  }

  @Test
  void aSendIsRefusedAtTheCallIfItHasAnExpirationOrTheTransactionIsFull() throws Exception {
    start(Transacted.class);
    byte[] body = new byte[(1 << 20) - (1 << 10)];
    BasicProperties expiring = withDelay().expiration("5").build();

    try (Channel channel = transactedChannel()) {
      assertThatThrownBy(() -> channel.basicPublish(exchange, "a.b", expiring, body))
          .hasMessageContaining("Expiration");
      for (int i = 0; i < 64; i++) {
        publish(channel, body);
      }
      assertThatThrownBy(() -> publish(channel, new byte[0])).hasMessageContaining("64 MiB");

      channel.txRollback();
      publish(channel, body);
    }
  }

  private void start(Class<?> bean, String... properties) {
    List<String> all = new ArrayList<>(List.of(properties));
    all.add(setting + "target-exchange=" + exchange + "2");
    all.add(setting + "replaces-exchange=" + exchange);
    app = apps.startOnBroker(bean, all.toArray(String[]::new));
  }

  private void listen(String transaction, Runnable handler) {
    ConnectionFactory factory = app.getBean(ConnectionFactory.class);
    String input = apps.name + "-in";
    app.getBean(AmqpAdmin.class).declareQueue(QueueBuilder.durable(input).expires(120_000).build());
    AbstractMessageListenerContainer container = new SimpleMessageListenerContainer(factory);
    if (transaction.startsWith("direct")) {
      DirectMessageListenerContainer direct = new DirectMessageListenerContainer(factory);
      direct.setMonitorInterval(200);
      container = direct;
    }
    container.setQueueNames(input);
    if (transaction.equals("database")) {
      container.setMessageListener(
          message -> transactionOf(transaction).executeWithoutResult(each -> handler.run()));
    } else {
      container.setMessageListener(message -> handler.run());
      container.setChannelTransacted(true);
      // Not even this may lose the input, since the handler did not fail.
      container.setDefaultRequeueRejected(false);
    }
    if (transaction.equals("rabbit")) {
      container.setTransactionManager(new RabbitTransactionManager(factory));
    }
    container.afterPropertiesSet();
    container.start();
    apps.<AutoCloseable>closeAfter(container::destroy);
  }

  private TransactionTemplate transactionOf(String manager) {
    return manager.equals("database")
        ? app.getBean(TransactionTemplate.class)
        : new TransactionTemplate(
            new RabbitTransactionManager(app.getBean(ConnectionFactory.class)));
  }

  private void send(String text) {
    app.getBean(RabbitTemplate.class).convertAndSend(exchange, "a.b", text, delayed(each -> {}));
  }

  /** Messages with one delay keep their order, so whatever was scheduled has come by then. */
  private List<String> receivedBeforeALastOne() {
    send("last");
    Old old = app.getBean(Old.class);
    old.await("last", 1);
    return old.received.stream().map(Received::text).filter(text -> !text.equals("last")).toList();
  }

  private Channel transactedChannel() {
    return app.getBean(ConnectionFactory.class).createConnection().createChannel(true);
  }

  private void publish(Channel channel, byte[] body) throws IOException {
    channel.basicPublish(exchange, "a.b", withDelay().build(), body);
  }

  private static BasicProperties.Builder withDelay() {
    return new BasicProperties.Builder().headers(Map.of("x-delay", DELAY));
  }
}
