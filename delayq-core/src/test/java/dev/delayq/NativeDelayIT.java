package dev.delayq;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.GetResponse;
import dev.delayq.devbroker.LocalNode;
import dev.delayq.devbroker.TcpProxy;
import dev.delayq.devbroker.internal.testing.TestBrokers;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The native delay, on a broker that has it. */
class NativeDelayIT {
  private static final String DELIVERY_TIME = "x-opt-delivery-time";

  @RegisterExtension final Fixture test = new Fixture();

  @BeforeAll
  static void needsRabbitMq44() {
    TestBrokers.assumeNativeDelay(Brokers.any(), NativeDelayIT.class);
  }

  @Test
  void delaysWithinOneStepOfThePrecisionShareAPack() {
    TcpProxy proxy = test.proxy();
    DelayQueue queue =
        test.open(test.builderThrough(proxy).nativeDelay().packing().precision(ofSeconds(1)));
    Recorder handler = test.recorder();
    queue.consumer().withoutEarlyGuard().start(handler);
    queue.schedule("reads the clock", ofMillis(1));
    long before = proxy.seen(TcpProxy.Point.PUBLISH);

    Eventually.all(
        IntStream.range(0, 2_000)
            .mapToObj(i -> queue.scheduleAsync(Message.of("m"), ofMillis(500 + i)))
            .toList());

    assertThat(handler.await(2_001)).hasSize(2_001);
    assertThat(proxy.seen(TcpProxy.Point.PUBLISH) - before).isLessThan(1_000);
    assertThat(queue.stats().waitingByQueue()).isEmpty();
  }

  @Test
  void theTargetHoldsMessagesAndRetriesWithNoWaitQueue() throws Exception {
    DelayQueue queue = test.open(nativeDelay());
    Recorder handler = failingOnce();
    queue.consume(handler);

    queue.schedule("the longest", ofDays(3_650));
    Scheduled scheduled = queue.schedule(Message.of("m").withRoutingKey("rk"), ofMillis(1_234));

    handler.await("m").assertOnTime(scheduled);
    assertThat(handler.await(2))
        .extracting(Recorder.Call::delivery)
        .allMatch(each -> each.text().equals("m") && each.routingKey().equals("rk"))
        .allMatch(each -> each.headers().isEmpty());
    assertThat(queue.stats().waitingByQueue()).isEmpty();
    assertThat(test.exists(holdingQueue())).isFalse();
    assertThat(Logs.mentioning(test.name)).noneMatch(line -> line.contains("clock"));
  }

  @Test
  void aUsersDeliveryTimeReachesTheHandlerAndDelaysNothing() {
    DelayQueue queue = test.open(nativeDelay());
    Recorder handler = failingOnce();
    queue.consume(handler);

    queue.schedule(Message.of("m").withHeader(DELIVERY_TIME, 4_000_000_000_000L), ofMillis(300));

    assertThat(handler.await(2))
        .extracting(call -> call.delivery().headers())
        .containsOnly(Map.of(DELIVERY_TIME, 4_000_000_000_000L));
  }

  @Test
  void anExchangeRoutesByTheBindingsThatItHasWhenTheMessageFallsDue() throws Exception {
    String exchange = test.declareExchange("direct");
    String bound = test.declareQueue("bound", Map.of());
    DelayQueue queue = test.open(nativeDelay().targetExchange(exchange));

    queue.schedule(Message.of("much later").withRoutingKey("rk"), ofHours(1));
    // More than the 32 that would stall the holding queue.
    IntStream.range(0, 40).forEach(i -> queue.schedule("matches no binding", ofMillis(200)));
    Scheduled scheduled = queue.schedule(Message.of("m").withRoutingKey("rk"), ofSeconds(4));
    test.channel().queueBind(bound, exchange, "rk");

    GetResponse got = test.take(bound);
    assertThat(Instant.now()).isAfterOrEqualTo(scheduled.dueAt());
    assertThat(got.getBody()).asString(UTF_8).isEqualTo("m");
    assertThat(got.getEnvelope().getRoutingKey()).isEqualTo("rk");
    assertThat(queue.stats().waitingByQueue()).isEmpty();
    Eventually.holds(() -> assertThat(test.depth(test.name + ".wait.0ms")).isZero());
    assertThat(queue.admin().purge()).isOne();
  }

  /** Straight into these, a message would be delivered at once, or dropped when it falls due. */
  @ParameterizedTest
  @ValueSource(strings = {"classic", "quorum"})
  void aNamedQueueWithAShortTtlGetsItsMessagesAndRetriesWhenTheyAreDue(String type)
      throws Exception {
    String target = test.declareQueue("own", Map.of("x-queue-type", type, "x-message-ttl", 1_000));
    DelayQueue queue = test.open(nativeDelay().targetQueue(target));
    Recorder handler = test.recorder(delivery -> retryOnce(delivery, 1_500));
    queue.consumer().withoutEarlyGuard().start(handler);

    Scheduled scheduled = queue.schedule("m", ofSeconds(2));

    handler.await("m").assertOnTime(scheduled);
    assertThat(handler.await(2).get(1).delivery().attempt()).isEqualTo(2);
    queue.admin().delete();
    assertThat(test.exists(holdingQueue())).isFalse();
  }

  @Test
  void aProvisionedUserSchedulesRetriesAndCancels(@TempDir Path directory) throws Exception {
    String virtualHost = test.useOwnVirtualHost();
    LocalNode node = Brokers.administered();
    node.ctl("add_user", test.name, "pw");
    String other = test.declareQueue("other", Map.of());
    test.provision(nativeDelay().definitions(ofMinutes(5)).withConsumerQueue(other), directory);
    String uri = "amqp://" + test.name + ":pw@127.0.0.1:" + node.port() + "/" + virtualHost;
    DelayQueue queue = test.open(nativeDelay().uri(uri).provisionedUpTo(ofMinutes(5)));
    Recorder handler = failingOnce();
    queue.consume(handler);
    Recorder ofOther = failingOnce();
    queue.consumer().queue(other).start(ofOther);

    queue.schedule(Message.of("cancelled").withKey("k"), ofSeconds(4));
    queue.cancel("k");
    Scheduled scheduled = queue.schedule("m", ofMillis(1_250));
    test.publish("", other, null, "foreign");

    handler.await("m").assertOnTime(scheduled);
    test.events.await("dropped cancelled");
    assertThat(handler.await(2)).hasSize(2);
    assertThat(ofOther.await(2)).hasSize(2);
    assertThat(queue.health().problems()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void switchingEitherWayKeepsWhatWaitsWhileBothKindsOfClientRun(boolean viaHoldingQueue)
      throws Exception {
    String named = viaHoldingQueue ? test.declareQueue("own", Map.of()) : null;
    Supplier<DelayQueue.Builder> builder =
        () -> named == null ? test.builder() : test.builder().targetQueue(named);
    List<DelayQueue> clients =
        List.of(test.open(builder.get()), test.open(builder.get().nativeDelay()));
    List<String> expected = new ArrayList<>();
    Recorder handler = failingOnce();

    for (int turn = 0; turn < 2; turn++) {
      DelayQueue from = clients.get(turn);
      DelayQueue to = clients.get(1 - turn);
      from.schedule(Message.of("cancelled").withKey("c"), ofMillis(1_100));
      from.schedule(Message.of("replaced").withKey("r"), ofMillis(1_100));
      from.schedule("left behind " + turn, ofMillis(2_100));
      to.cancel("c");
      to.schedule(Message.of("replacement " + turn).withKey("r"), ofMillis(1_100));
      expected.addAll(List.of("left behind " + turn, "replacement " + turn));
      ConsumerHandle consumer = to.consumer().withoutEarlyGuard().start(handler);
      handler.await(2 * expected.size());
      consumer.close();
    }

    assertThat(handler.calls())
        .filteredOn(call -> call.delivery().attempt() == 2)
        .extracting(call -> call.delivery().text())
        .containsExactlyInAnyOrderElementsOf(expected);
    assertThat(handler.calls()).allMatch(call -> call.delivery().headers().isEmpty());
    assertThat(test.events.starting("dropped")).hasSize(4);
  }

  @Test
  void emptyWaitQueuesCanBeDeletedAndComeBackForASwitchBack() throws Exception {
    try (DelayQueue before = test.builder().build()) {
      before.schedule("before", ofMillis(1_100));
    }
    DelayQueue queue = test.open(nativeDelay());
    Recorder handler = test.consume(queue);
    handler.await("before");
    Scheduled held = queue.schedule("held", ofSeconds(2));

    assertThat(queue.stats().waitingByQueue()).hasSize(2);
    for (String waitQueue : queue.stats().waitingByQueue().keySet()) {
      test.channel().queueDelete(waitQueue);
    }

    handler.await("held").assertOnTime(held);
    assertThat(queue.stats().waitingByQueue()).isEmpty();
    Scheduled back = test.open().schedule("back", ofMillis(1_100));
    handler.await("back").assertOnTime(back);
  }

  @Test
  @Tag("slow")
  void heldMessagesSurviveAKillAndAConsumerCanStartUnderAnAlarm() throws Exception {
    LocalNode node = test.closeAfter(Brokers.privateNode().start());
    test.use(node.uri());
    try (DelayQueue direct = nativeDelay().build();
        DelayQueue holding = nativeDelay().targetQueue(test.name).build()) {
      direct.schedule("in the target", ofSeconds(20));
      holding.schedule("in the holding queue", ofSeconds(20));
    }

    node.restart();
    LocalNode.Alarm alarm = node.raiseMemoryAlarm();
    DelayQueue queue = test.open(nativeDelay());
    Recorder handler = test.consume(queue);

    handler.awaitAll(List.of("in the target", "in the holding queue"));
    alarm.close();
    Scheduled scheduled = queue.schedule("afterwards", ofMillis(500));
    handler.await("afterwards").assertOnTime(scheduled);
  }

  @Test
  @Tag("slow")
  void anOlderNodeIsPassedOverAfterAReconnect() throws Exception {
    LocalNode older = test.closeAfter(Brokers.privateNode().version("4.2").start());
    TcpProxy current = test.proxy();
    DelayQueue queue =
        test.open(
            nativeDelay().addresses("127.0.0.1:" + current.port(), "127.0.0.1:" + older.port()));

    current.refuse();
    current.cut();
    Eventually.holds(
        () -> assertThat(Logs.mentioning(test.name)).anyMatch(line -> line.contains("4.4")));
    var pending = queue.scheduleAsync(Message.of("m"), ofMillis(500));
    current.accept();

    Scheduled scheduled = pending.join();
    assertThat(test.take(test.name).getProps().getMessageId()).isEqualTo(scheduled.id());
    assertThat(Instant.now()).isAfterOrEqualTo(scheduled.dueAt());
  }

  private DelayQueue.Builder nativeDelay() {
    return test.builder().nativeDelay();
  }

  private String holdingQueue() {
    return test.name + ".wait.0s";
  }

  private Recorder failingOnce() {
    return test.recorder(
        delivery -> {
          if (delivery.attempt() == 1) {
            throw new IOException("once");
          }
        });
  }

  private static void retryOnce(Delivery delivery, long millis) {
    if (delivery.attempt() == 1) {
      delivery.retryIn(ofMillis(millis));
    }
  }
}
