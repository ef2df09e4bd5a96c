package dev.delayq.spring;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertTimeout;

import dev.delayq.devbroker.LocalNode;
import dev.delayq.devbroker.TcpProxy;
import dev.delayq.devbroker.internal.testing.SelfSigned;
import dev.delayq.devbroker.internal.testing.TestBrokers;
import dev.delayq.spring.internal.listener.Consumers;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.amqp.rabbit.connection.AbstractConnectionFactory;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.support.TransactionTemplate;

/** An application on a real broker, with only {@code spring.rabbitmq.*} set. */
@Tag("slow")
class BrokerIT {
  @RegisterExtension final Apps apps = new Apps();
  @TempDir Path directory;

  record Timeout(long id) {}

  static class Listening {
    final List<Long> seen = new CopyOnWriteArrayList<>();

    @DelayListener("${name}")
    void expire(Timeout timeout) {
      seen.add(timeout.id());
    }
  }

  static class Idle {}

  static class Stuck {
    final Semaphore release = new Semaphore(0);

    @DelayListener("${name}")
    void handle() {
      release.acquireUninterruptibly();
      release.release();
    }
  }

  static class Slow {
    static final CountDownLatch STARTED = new CountDownLatch(1);
    static volatile Integer answer;
    @Autowired JdbcTemplate jdbc;
    private final Thread closer = Thread.currentThread();

    @DelayListener("${name}")
    void handle() {
      STARTED.countDown();
      Apps.eventually(
          () ->
              assertThat(closer.getStackTrace())
                  .anyMatch(frame -> frame.getClassName().equals(Consumers.class.getName())));
      answer = jdbc.queryForObject("SELECT 42", Integer.class);
    }
  }

  @Test
  void itStartsAndCommitsWhileTheBrokerIsDownAndThenUsesAnyAddress() {
    TcpProxy dead = apps.closeAfter(TcpProxy.to(Apps.broker().getHost(), Apps.broker().getPort()));
    TcpProxy proxy = apps.closeAfter(TcpProxy.to(Apps.broker().getHost(), Apps.broker().getPort()));
    dead.refuse();
    proxy.refuse();
    ConfigurableApplicationContext app =
        apps.start(
            Listening.class,
            "delayq.outbox.enabled=true",
            "spring.rabbitmq.addresses=" + through(dead) + "," + through(proxy));
    DelayTemplate delays = app.getBean(DelayTemplate.class);

    app.getBean(TransactionTemplate.class)
        .executeWithoutResult(
            transaction -> {
              delays.schedule(apps.name, 1, new Timeout(1), ofMillis(100));
              delays.schedule(apps.name, 2, new Timeout(2), ofMillis(100));
              delays.cancel(apps.name, 1);
            });
    assertThat(Apps.health(app)).startsWith("DOWN").contains("connected");
    proxy.accept();

    Apps.eventually(() -> assertThat(app.getBean(Listening.class).seen).containsOnly(2L));
    Apps.eventually(() -> assertThat(Apps.health(app)).startsWith("UP"));
  }

  @Test
  void aRunningHandlerFinishesBeforeTheDataSourceCloses() throws InterruptedException {
    ConfigurableApplicationContext app =
        apps.startOnBroker(Slow.class, "delayq.shutdown-timeout=90s");
    app.getBean(DelayTemplate.class).schedule(apps.name, apps.name, Duration.ZERO);
    assertThat(Slow.STARTED.await(90, TimeUnit.SECONDS)).isTrue();

    app.close();

    assertThat(Slow.answer).isEqualTo(42);
  }

  @Test
  void anSslBundleIsUsed() throws Exception {
    SelfSigned tls = SelfSigned.createIn(directory, "dns:localhost");
    LocalNode node =
        apps.closeAfter(TestBrokers.privateNode().tls(tls.certificate(), tls.key()).start());
    ConfigurableApplicationContext app =
        apps.start(
            Listening.class,
            "spring.ssl.bundle.pem.broker.truststore.certificate=" + tls.certificate().toUri(),
            "spring.rabbitmq.ssl.bundle=broker",
            "spring.rabbitmq.host=localhost",
            "spring.rabbitmq.port=" + node.tlsPort());

    app.getBean(DelayTemplate.class).schedule(apps.name, new Timeout(1), ofMillis(100));

    Apps.eventually(() -> assertThat(app.getBean(Listening.class).seen).containsExactly(1L));
  }

  @Test
  void theFirstUseOfAQueueDoesNotWaitWhileSpringConnectsToADeadBroker() throws Exception {
    try (ServerSocket dead = new ServerSocket(0, 50, InetAddress.getLoopbackAddress())) {
      ConfigurableApplicationContext app =
          apps.start(
              Idle.class,
              "delayq.outbox.enabled=true",
              "spring.rabbitmq.addresses=127.0.0.1:" + dead.getLocalPort());
      AbstractConnectionFactory spring = app.getBean(AbstractConnectionFactory.class);
      spring.getRabbitConnectionFactory().setHandshakeTimeout(120_000);
      CompletableFuture<?> healthCheck = CompletableFuture.runAsync(spring::createConnection);
      Socket connecting = dead.accept();

      try (connecting) {
        DelayTemplate delays = app.getBean(DelayTemplate.class);
        assertTimeout(
            ofSeconds(20), () -> delays.schedule(apps.name, new Timeout(1), ofMillis(100)));

        assertThat(healthCheck).isNotDone();
      }
    }
  }

  @Test
  void aNewLoginIsUsedAtTheNextConnect() {
    LocalNode node = apps.closeAfter(TestBrokers.privateNode().start());
    node.ctl("add_user", "next", "secret");
    node.ctl("set_permissions", "next", ".*", ".*", ".*");
    ConfigurableApplicationContext app =
        apps.start(Listening.class, "spring.rabbitmq.addresses=" + node.uri());
    Apps.eventually(() -> assertThat(Apps.health(app)).startsWith("UP"));
    AbstractConnectionFactory spring = app.getBean(AbstractConnectionFactory.class);
    String old = spring.getUsername();

    spring.setUsername("next");
    spring.setPassword("secret");
    node.ctl("delete_user", old);
    Counter lost = app.getBean(MeterRegistry.class).get("delayq.disconnected").counter();
    Apps.eventually(() -> assertThat(lost.count()).isPositive());

    app.getBean(DelayTemplate.class).schedule(apps.name, new Timeout(1), ofMillis(100));
    Apps.eventually(() -> assertThat(app.getBean(Listening.class).seen).contains(1L));
  }

  @Test
  void aLongHandlerLeavesHealthUpAndShowsInTheDetailsAndAMeter() {
    ConfigurableApplicationContext app =
        apps.startOnBroker(Stuck.class, "delayq.queues." + apps.name + ".handler-timeout=100ms");
    apps.<AutoCloseable>closeAfter(app.getBean(Stuck.class).release::release);

    app.getBean(DelayTemplate.class).schedule(apps.name, apps.name, Duration.ZERO);

    Gauge stalled =
        app.getBean(MeterRegistry.class)
            .get("delayq.problems")
            .tags("queue", apps.name, "kind", "CONSUMER_STALLED")
            .gauge();
    Apps.eventually(() -> assertThat(stalled.value()).isPositive());
    assertThat(Apps.health(app)).startsWith("UP").contains("handler");
  }

  private static String through(TcpProxy proxy) {
    return Apps.broker()
        .toString()
        .replace(
            Apps.broker().getHost() + ":" + Apps.broker().getPort(), "127.0.0.1:" + proxy.port());
  }
}
