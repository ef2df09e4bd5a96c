package dev.delayq;

import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.rabbitmq.client.ConnectionFactory;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.devbroker.LocalNode;
import dev.delayq.devbroker.TcpProxy;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The native delay, asked of a broker that would deliver at once. */
@Tag("slow")
class NativeDelayRefusedIT {
  @RegisterExtension final Fixture test = new Fixture();

  /** What the broker seems to say of itself. */
  private final Map<String, Object> claims = new ConcurrentHashMap<>();

  private LocalNode node;

  @BeforeEach
  void useAnOlderBroker() {
    node = Brokers.withoutNativeDelay();
    test.useOwnVirtualHost(node);
  }

  @Test
  void buildFailsWithTheWayOutAndCreatesNothing() throws Exception {
    assertRefused(test.builder().nativeDelay(), node.version());

    assertThat(test.exists(test.name)).isFalse();
    assertThat(Logs.mentioning(test.name)).isEmpty();
    Eventually.holds(() -> assertThat(node.ctl("list_queues", "-p", test.name, "-s")).isBlank());
  }

  @Test
  void theProbeCountsAboveTheVersion() {
    claims.put("version", "4.4.0");

    assertRefused(claiming(), "4.4.0");
  }

  @Test
  void aClientThatCannotProbeGoesByTheVersion() {
    test.open();
    node.ctl("set_vhost_limits", "-p", test.name, "{\"max-queues\":2}");

    assertRefused(test.builder().nativeDelay(), node.version());
    assertRefused(test.builder().nativeDelay().provisionedUpTo(ofMinutes(1)), node.version());
  }

  @Test
  void nothingIsPublishedToAnOlderNodeAfterAReconnect() throws Exception {
    test.open();
    TcpProxy proxy = test.proxy();
    claims.put("version", "4.4.0");
    DelayQueue queue =
        test.open(
            claiming()
                .addresses("127.0.0.1:" + proxy.port())
                .provisionedUpTo(ofMinutes(1))
                .publishTimeout(ofSeconds(2)));

    claims.clear();
    proxy.cut();

    Eventually.holds(
        () ->
            assertThat(queue.health().problems())
                .map(Health.Problem::description)
                .anyMatch(this::namesTheNeed));
    DelayQueueException failure =
        catchThrowableOfType(DelayQueueException.class, () -> queue.schedule("m", ofMinutes(1)));
    assertThat(failure.reason()).isEqualTo(Reason.NOT_SENT);
    assertThat(failure.getMessage()).matches(this::namesTheNeed);
    assertThat(test.depth(test.name)).isZero();
    assertThat(Logs.mentioning(test.name)).anyMatch(this::namesTheNeed);
  }

  @Test
  void anOlderNodeThatBuildPassesOverIsWarnedOf() {
    test.open();
    AtomicInteger connections = new AtomicInteger();
    // The first connection is for consuming, and the second the first try at publishing.
    ConnectionFactory factory =
        test.factoryWithServerProperties(
            real -> real.put("version", connections.incrementAndGet() == 2 ? "4.3.5" : "4.4.0"));
    String address = "127.0.0.1:" + node.port();

    test.open(
        claiming()
            .connectionFactory(factory)
            .addresses(address, address)
            .provisionedUpTo(ofMinutes(1)));

    assertThat(Logs.mentioning(test.name)).singleElement().asString().contains("WARN", "4.3.5");
  }

  @Test
  void theEarlyGuardSendsWhatWasNotHeldThroughTheWaitQueues() {
    test.expectEarlyArrivals();
    DelayQueue consumer = test.open();
    Recorder handler = test.recorder();
    consumer.consumer().earlyTolerance(Duration.ZERO).start(handler);

    Scheduled scheduled = misled().schedule("m", ofSeconds(4));

    assertThat(handler.await("m").delivery().dueAt()).isEqualTo(scheduled.dueAt());
    assertThat(test.events.starting("early m")).hasSize(1);
    assertThat(handler.calls().get(0).delivery().headers()).isEmpty();
  }

  @Test
  void withNoWaitQueuesItPutsBackAtMostOnceASecond() {
    test.expectEarlyArrivals();
    test.open();
    DelayQueue queue = misled();
    Recorder handler = test.recorder();
    queue.consumer().earlyTolerance(Duration.ZERO).start(handler);

    Scheduled scheduled = queue.schedule("m", ofSeconds(4));

    assertThat(handler.await("m").delivery().dueAt()).isEqualTo(scheduled.dueAt());
    assertThat(test.events.starting("early m")).hasSizeBetween(1, 5);
    assertThat(queue.stats().waitingByQueue()).isEmpty();
  }

  /** As on a cluster in which only the node that it is connected to has been upgraded. */
  private DelayQueue misled() {
    claims.put("version", "4.4.0");
    return test.open(claiming().provisionedUpTo(ofMinutes(5)));
  }

  private DelayQueue.Builder claiming() {
    return DelayQueue.builder()
        .name(test.name)
        .listener(test.events)
        .connectionFactory(test.factoryWithServerProperties(real -> real.putAll(claims)))
        .nativeDelay();
  }

  private boolean namesTheNeed(String words) {
    return words.contains("needs RabbitMQ 4.4");
  }

  private static void assertRefused(DelayQueue.Builder builder, String version) {
    DelayQueueException failure = catchThrowableOfType(DelayQueueException.class, builder::build);
    assertThat(failure)
        .hasMessageContainingAll("RabbitMQ 4.4 or later", version, "leave nativeDelay() out");
    assertThat(failure.reason()).isEqualTo(Reason.REFUSED);
  }
}
