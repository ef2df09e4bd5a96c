package dev.delayq.spring;

import static dev.delayq.spring.Apps.eventually;
import static dev.delayq.spring.Stages.at;
import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.delayq.DelayQueue;
import dev.delayq.DelayQueueException;
import dev.delayq.Message;
import dev.delayq.devbroker.TcpProxy;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.sql.DataSource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.amqp.rabbit.connection.ConnectionFactory;
import org.springframework.amqp.rabbit.transaction.RabbitTransactionManager;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.TransactionTemplate;

/** Calls in transactions, on a real broker. */
@Tag("slow")
class TransactionsIT {
  @RegisterExtension final Apps apps = new Apps();

  static class Listening {
    final List<String> seen = new CopyOnWriteArrayList<>();

    @DelayListener("${name}")
    void see(String text) {
      seen.add(text);
    }

    @Bean
    DelayQueueCustomizer impatient() {
      return (name, builder) -> builder.publishTimeout(Duration.ofSeconds(3));
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void callsFollowRabbitsOwnTransactions(boolean outbox) {
    ConfigurableApplicationContext app =
        apps.startOnBroker(Listening.class, "delayq.outbox.enabled=" + outbox);
    DelayTemplate delays = app.getBean(DelayTemplate.class);
    TransactionTemplate rabbit =
        template(app, new RabbitTransactionManager(app.getBean(ConnectionFactory.class)));

    for (String text : List.of("undone", "committed")) {
      rabbit.executeWithoutResult(
          status -> {
            delays.schedule(apps.name, text, Duration.ZERO);
            if (text.equals("undone")) {
              status.setRollbackOnly();
            }
          });
    }

    eventually(() -> assertThat(app.getBean(Listening.class).seen).containsExactly("committed"));
  }

  @Test
  void aCancelInTheOutboxWaitsForRabbitsCommit() {
    ConfigurableApplicationContext app =
        apps.startOnBroker(Listening.class, "delayq.outbox.enabled=true");
    DelayTemplate delays = app.getBean(DelayTemplate.class);
    TransactionTemplate failing =
        template(
            app,
            new RabbitTransactionManager(app.getBean(ConnectionFactory.class)) {
              @Override
              protected void doCommit(DefaultTransactionStatus status) {
                throw new IllegalStateException("the channel has closed");
              }
            });
    delays.schedule(apps.name, "k", "timeout", Duration.ofSeconds(3));

    assertThatThrownBy(() -> failing.executeWithoutResult(status -> delays.cancel(apps.name, "k")))
        .hasMessage("the channel has closed");

    eventually(() -> assertThat(app.getBean(Listening.class).seen).containsExactly("timeout"));
  }

  @Test
  void anOutageBeforeTheCommitRollsBackAndOneAfterItIsOutlasted() throws Exception {
    URI broker = Apps.broker();
    TcpProxy proxy = apps.closeAfter(TcpProxy.to(broker.getPort()));
    String address = broker.toString().replace(":" + broker.getPort(), ":" + proxy.port());
    ConfigurableApplicationContext app =
        apps.start(Listening.class, "spring.rabbitmq.addresses=" + address);
    DelayTemplate delays = app.getBean(DelayTemplate.class);
    DelayQueue direct =
        apps.closeAfter(DelayQueue.builder().uri(broker.toString()).name(apps.name).build());
    direct.schedule(Message.of("timeout").withKey("k"), ofHours(1));
    TransactionTemplate cutOffByItsCommit =
        template(
            app,
            new DataSourceTransactionManager(app.getBean(DataSource.class)) {
              @Override
              protected void doCommit(DefaultTransactionStatus status) {
                super.doCommit(status);
                proxy.refuse();
              }
            });

    cutOffByItsCommit.executeWithoutResult(status -> delays.cancel(apps.name, "k"));
    assertThatThrownBy(
            () ->
                cutOffByItsCommit.executeWithoutResult(
                    status -> at("beforeCommit", () -> delays.cancel(apps.name, "other"))))
        .isInstanceOf(DelayQueueException.class);

    assertThat(direct.find("k")).isPresent();
    proxy.accept();
    eventually(() -> assertThat(direct.find("k")).isEmpty());
  }

  private static TransactionTemplate template(
      ConfigurableApplicationContext app, PlatformTransactionManager manager) {
    return new TransactionTemplate(
        (PlatformTransactionManager) app.getBeanFactory().initializeBean(manager, "manager"));
  }
}
