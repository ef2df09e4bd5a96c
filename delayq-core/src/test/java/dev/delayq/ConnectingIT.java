package dev.delayq;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.impl.ForgivingExceptionHandler;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.devbroker.LocalNode;
import dev.delayq.devbroker.TcpProxy;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Getting in, and being told plainly why not. */
@Tag("slow")
class ConnectingIT {
  private static final String PASSWORD = "s3cret-" + UUID.randomUUID();

  @RegisterExtension final Fixture test = new Fixture();

  @Test
  void aWrongPasswordIsNamedButNotShown() {
    assertRefused(
        as("guest", Brokers.administered().port(), ""), Reason.ACCESS_REFUSED, "refused the login");
  }

  @Test
  void nothingListeningIsSaid() throws IOException {
    assertRefused(as("guest", freePort(), ""), Reason.UNREACHABLE, "is RabbitMQ listening");
  }

  @Test
  void aMissingVirtualHostAndMissingPermissionsAreToldApart() {
    LocalNode node = Brokers.administered();
    node.ctl("add_user", test.name, PASSWORD);
    assertRefused(
        as(test.name, node.port(), "/nowhere"), Reason.ACCESS_REFUSED, "vhost nowhere not found");
    assertRefused(
        as(test.name, node.port(), ""), Reason.ACCESS_REFUSED, "access to vhost '/' refused");
    node.ctl("set_permissions", test.name, "^$", "^$", "^$");
    assertRefused(as(test.name, node.port(), ""), Reason.ACCESS_REFUSED, "provisionedUpTo");

    String own = "^" + test.name + "(\\..*)?$";
    node.ctl("set_permissions", test.name, own, own + "|^amq\\.default$", own);
    DelayQueue queue = test.open(as(test.name, node.port(), ""));
    Scheduled scheduled = queue.schedule(Message.of("m").withKey("k"), ofMillis(1_100));
    assertThat(test.consume(queue).await("m").delivery().id()).isEqualTo(scheduled.id());
  }

  @Test
  void aListenerThatNeverAnswersTimesOut() throws IOException {
    try (ServerSocket mute = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      assertRefused(
          as("guest", mute.getLocalPort(), ""), Reason.UNREACHABLE, "did not answer in time");
    }
  }

  @Test
  void aQueueInTheWayIsExplained() throws Exception {
    test.channel()
        .queueDeclare(
            test.name + ".wait.5s",
            true,
            false,
            false,
            Map.of(
                "x-queue-type",
                "quorum",
                "x-message-ttl",
                4_000,
                "x-delivery-limit",
                Integer.MAX_VALUE,
                "x-dead-letter-exchange",
                test.name + ".after.1s",
                "x-dead-letter-strategy",
                "at-least-once",
                "x-overflow",
                "reject-publish"));
    DelayQueue queue = test.open();

    DelayQueueException failure =
        catchThrowableOfType(DelayQueueException.class, () -> queue.schedule("m", ofSeconds(5)));
    assertThat(failure)
        .hasMessageContainingAll(
            test.name + ".wait.5s", "x-message-ttl", "5000", "4000", "drain and delete");
    assertThat(failure.reason()).isEqualTo(Reason.CONFLICT);
    assertThat(failure.mayHaveBeenStored()).isFalse();
    assertThat(queue.schedule("other routes work", ofSeconds(6)).delay()).isEqualTo(ofSeconds(6));
  }

  @Test
  void aTargetInTheWayCanBeAdopted() throws Exception {
    test.channel().queueDeclare(test.name, true, false, false, Map.of());
    assertRefused(test.builder(), Reason.CONFLICT, "targetQueue(\"" + test.name + "\")");

    DelayQueue queue = test.open(test.builder().targetQueue(test.name));
    Scheduled scheduled = queue.schedule("m", ofMillis(200));
    test.consume(queue).await("m").assertOnTime(scheduled);
  }

  @Test
  void aDeadAddressIsPassedOverAndTheUsersFactoryIsLeftAlone() throws IOException {
    ConnectionFactory factory = test.factory();
    factory.setAutomaticRecoveryEnabled(true);
    String before = settingsOf(factory);
    DelayQueue queue =
        test.open(
            DelayQueue.builder()
                .name(test.name)
                .connectionFactory(factory)
                .addresses("127.0.0.1:" + freePort(), factory.getHost() + ":" + factory.getPort()));

    assertThat(queue.schedule("m", ofMillis(100)).id()).isNotEmpty();
    assertThat(settingsOf(factory)).isEqualTo(before);
    assertThat(queue.health().isHealthy()).isTrue();
  }

  @Test
  void aUriFailsOverAmongItsHostsAndItsQueryIsHonouredOrReported() throws Exception {
    LocalNode node = Brokers.administered();
    String uri =
        "'pyamqp://guest@127.0.0.1:%d,127.0.0.1:%d//?heartbeat=60&%s=%s'"
            .formatted(freePort(), node.port(), test.name, PASSWORD);
    test.use(node.uri());
    test.open(test.builder().uri(uri));

    // The broker agrees to no longer a heartbeat than its own.
    ConnectionFactory plain = test.factory();
    try (Connection reference = plain.newConnection()) {
      assertThat(reference.getHeartbeat()).isGreaterThan(10);
      assertThat(node.ctl("list_connections", "timeout", "client_properties").lines())
          .filteredOn(line -> line.contains(test.name))
          .isNotEmpty()
          .allMatch(line -> line.startsWith(reference.getHeartbeat() + "\t"));
    }
    assertThat(Logs.mentioning("have no effect: \"" + test.name)).hasSize(1);
    assertThat(Logs.mentioning(PASSWORD)).isEmpty();
  }

  @Test
  void aMechanismThatTheBrokerLacksIsNotReplacedByThePassword() {
    assertRefused(
        as("guest", Brokers.administered().port(), "?auth_mechanism=external"),
        Reason.UNREACHABLE,
        "No compatible authentication mechanism");
  }

  @Test
  void aFactorysOwnExceptionHandlerIsSaidToBeUnused() {
    ConnectionFactory factory = test.factory();
    ForgivingExceptionHandler own = new ForgivingExceptionHandler() {};
    factory.setExceptionHandler(own);
    test.open(DelayQueue.builder().name(test.name).connectionFactory(factory));

    assertThat(Logs.mentioning(own.getClass().getName() + ", is not called")).hasSize(1);
    assertThat(Logs.mentioning("DefaultExceptionHandler, is not called")).isEmpty();
  }

  @Test
  void aFactoryThatUsesNettyNeedsAnEventLoopGroupAndThenWorksAndRecovers() {
    TcpProxy proxy = test.proxy();
    ConnectionFactory factory = test.factory();
    factory.netty();
    assertThatIllegalStateException()
        .isThrownBy(() -> DelayQueue.builder().name(test.name).connectionFactory(factory).build())
        .withMessageContaining("eventLoopGroup");
    EventLoopGroup group = new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
    test.closeAfter(() -> group.shutdownGracefully(0, 1, TimeUnit.SECONDS).sync());
    factory.netty().eventLoopGroup(group);
    DelayQueue queue =
        test.open(
            DelayQueue.builder()
                .name(test.name)
                .connectionFactory(factory)
                .addresses("127.0.0.1:" + proxy.port()));
    Recorder handler = test.consume(queue);
    proxy.cut();

    queue.schedule("m", ofMillis(100));
    assertThat(handler.await("m").delivery().attempt()).isOne();
  }

  private static String settingsOf(ConnectionFactory factory) {
    return List.of(
            factory.isAutomaticRecoveryEnabled(),
            factory.getRequestedHeartbeat(),
            factory.getConnectionTimeout(),
            factory.getChannelRpcTimeout(),
            factory.getSocketConfigurator(),
            factory.getThreadFactory(),
            factory.getExceptionHandler())
        .toString();
  }

  private DelayQueue.Builder as(String user, int port, String path) {
    return DelayQueue.builder()
        .name(test.name)
        .uri("amqp://" + user + ":" + PASSWORD + "@127.0.0.1:" + port + path);
  }

  private static void assertRefused(DelayQueue.Builder builder, Reason reason, String text) {
    DelayQueueException failure = catchThrowableOfType(DelayQueueException.class, builder::build);
    assertThat(failure).hasMessageContaining(text);
    assertThat(failure.reason()).isEqualTo(reason);
    assertThat(org.assertj.core.util.Throwables.getStackTrace(failure)).doesNotContain(PASSWORD);
    assertThat(Logs.mentioning(PASSWORD)).isEmpty();
  }

  private static int freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }
}
