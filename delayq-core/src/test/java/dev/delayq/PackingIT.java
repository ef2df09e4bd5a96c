package dev.delayq;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.GetResponse;
import dev.delayq.devbroker.TcpProxy;
import dev.delayq.internal.client.WholePacks;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Packs on a real broker: what handlers see, and each way in which a pack is split. */
class PackingIT {
  @RegisterExtension final Fixture test = new Fixture();

  private final String parked = test.name + ".parked";

  @Test
  void handlersSeeEachMemberAsItWasScheduledInOrderAndNotEarly() throws Exception {
    List<Message> messages =
        IntStream.range(0, 250)
            .mapToObj(
                i ->
                    Message.from(new BasicProperties.Builder().priority(i).build(), new byte[i])
                        .withId("id" + i)
                        .withHeader("n", i)
                        .withRoutingKey(i % 3 == 0 ? "key" + i : ""))
            .toList();
    List<Scheduled> receipts = schedulePacked(messages, ofMillis(1_250));
    Eventually.holds(() -> assertThat(test.depth(test.name)).isEqualTo(3));

    List<Recorder.Call> calls = test.consume(test.open()).await(250);

    for (int i = 0; i < 250; i++) {
      Delivery delivery = calls.get(i).delivery();
      assertThat(delivery.id()).isEqualTo("id" + i);
      assertThat(delivery.body()).hasSize(i);
      assertThat(delivery.headers()).isEqualTo(Map.of("n", i));
      assertThat(delivery.routingKey()).isEqualTo(messages.get(i).routingKey());
      assertThat(delivery.properties().getPriority()).isEqualTo(i);
      assertThat(delivery.dueAt()).isEqualTo(receipts.get(i).dueAt());
    }
  }

  @Test
  void aMessageThatIsAloneTravelsAsAnOrdinaryOne() {
    test.open(test.builder().packing()).schedule("alone", ofMillis(100));

    GetResponse stored = test.take(test.name);

    assertThat(stored.getBody()).asString(UTF_8).isEqualTo("alone");
    assertThat(stampOf(stored)).startsWith("1 ");
  }

  @Test
  void aMemberThatIsRetriedOrParkedLeavesAsAnOrdinaryMessage() throws Exception {
    schedulePacked(numbered(10), ofMillis(100));
    DelayQueue queue = test.open(test.builder().packing());
    Recorder handler =
        test.recorder(
            delivery -> {
              switch (delivery.text()) {
                case "1", "2" -> delivery.retryIn(ofHours(1));
                case "3" -> delivery.park("no");
                default -> {}
              }
            });
    ConsumerHandle consumer = queue.consume(handler);
    handler.await(10);
    consumer.close();

    assertThat(test.depth(test.name)).isZero();
    assertThat(test.depth(test.name + ".wait.1h")).isEqualTo(2);
    assertThat(test.take(parked).getBody()).asString(UTF_8).isEqualTo("3");
  }

  @Test
  void membersAreCancelledByTheirOwnKeys() throws Exception {
    DelayQueue queue = test.open(test.builder().packing());
    Eventually.all(
        numbered(200).stream()
            .map(each -> queue.scheduleAsync(each.withKey(each.text()), ofMillis(100)))
            .toList());
    Eventually.holds(() -> assertThat(test.depth(test.name + ".wait.100ms")).isZero());
    assertThat(test.depth(test.name)).as("packs").isLessThan(100);

    queue.cancel("150");
    assertThat(queue.find("151")).isPresent();

    Recorder handler = test.consume(queue);

    handler.await(199);
    assertThat(handler.texts()).doesNotContain("150").doesNotHaveDuplicates();
    Eventually.holds(() -> assertThat(queue.find("199")).isEmpty());
  }

  @Test
  void aPauseHandsTheUnstartedMembersBackAsOrdinaryMessages() throws Exception {
    schedulePacked(numbered(10), Duration.ZERO);
    CompletableFuture<ConsumerHandle> consumer = new CompletableFuture<>();
    Recorder handler = test.recorder(delivery -> consumer.get().pause());
    consumer.complete(test.open().consume(handler));

    Eventually.holds(() -> assertThat(test.depth(test.name)).isEqualTo(9));
    consumer.get().close();

    assertThat(test.consume(test.open()).await(9))
        .map(call -> call.delivery().text() + " " + call.delivery().attempt())
        .containsExactly("1 1", "2 1", "3 1", "4 1", "5 1", "6 1", "7 1", "8 1", "9 1");
  }

  @Test
  void aPackThatKeepsComingBackIsSplitAmongTheSuspects() throws Exception {
    schedulePacked(numbered(10), Duration.ZERO);
    for (int i = 0; i < 3; i++) {
      Eventually.holds(() -> assertThat(test.channel().basicGet(test.name, false)).isNotNull());
      test.channel().close();
    }
    Recorder handler = test.recorder();
    TcpProxy proxy = test.proxy();

    test.open(test.builderThrough(proxy)).consume(handler);

    assertThat(handler.await(10)).hasSize(10);
    assertThat(proxy.seen(TcpProxy.Point.PUBLISH)).isEqualTo(10);
  }

  @Test
  void aBacklogOfPacksRunsInOrderWithNoCancelAndNoCopy() {
    schedulePacked(numbered(5_000), Duration.ZERO);
    Traffic traffic = new Traffic();

    Recorder handler = test.consume(test.open(traffic.builder(test, test.factory())));

    handler.await(5_000);
    assertThat(handler.texts()).isEqualTo(numbered(5_000).stream().map(Message::text).toList());
    assertThat(traffic.sent(AMQP.Basic.Qos.class))
        .map(AMQP.Basic.Qos::getPrefetchCount)
        .contains(32, 2);
    assertThat(traffic.sent(AMQP.Basic.Cancel.class)).isEmpty();
    assertThat(traffic.sent(AMQP.Basic.Publish.class)).isEmpty();
  }

  @Test
  void aPackThatTakesTooLongIsSharedWithOtherConsumers() {
    schedulePacked(numbered(10), Duration.ZERO);
    CountDownLatch release = new CountDownLatch(1);
    Recorder slow = test.recorder(delivery -> Eventually.opens(release));
    test.open().consumer().prefetch(1).start(slow);
    slow.await(1);

    Recorder other = test.consume(test.open());

    other.await(1);
    release.countDown();
    Eventually.holds(
        () ->
            assertThat(Stream.concat(slow.texts().stream(), other.texts().stream()))
                .hasSize(10)
                .doesNotHaveDuplicates());
  }

  @Test
  void membersThatArriveEarlyGoBackToWaitAlsoIfTheirPackIsSplit() throws Exception {
    test.expectEarlyArrivals();
    schedulePacked(numbered(200), ofHours(1));
    String waitQueue = test.name + ".wait.1h";
    rejectOne(waitQueue);
    Eventually.holds(() -> assertThat(test.channel().basicGet(test.name, false)).isNotNull());
    test.channel().close();
    rejectOne(waitQueue);
    DelayQueue queue = test.open(test.builder().precision(ofMinutes(1)));

    Recorder handler = test.consume(queue);

    Eventually.holds(() -> assertThat(queue.stats().waiting()).isEqualTo(200));
    assertThat(handler.calls()).isEmpty();
  }

  @Test
  void aPackThatTheBrokerParkedIsSeenAndTakenApartMemberByMember() throws Exception {
    schedulePacked(numbered(10), Duration.ZERO);
    schedulePacked(numbered(13).subList(10, 13), Duration.ZERO);
    rejectOne(test.name);
    rejectOne(test.name);
    Eventually.holds(() -> assertThat(test.depth(parked)).isEqualTo(2));
    DelayQueue queue = test.open();
    ParkedMessages messages = queue.admin().parked();

    assertThat(messages.peek(3)).map(ParkedMessage::text).containsExactly("0", "1", "2");
    assertThat(messages.replay(each -> each.text().equals("4"))).isOne();
    assertThat(messages.discard(each -> each.text().equals("11"))).isOne();

    Eventually.holds(() -> assertThat(test.depth(parked)).isEqualTo(11));
    assertThat(messages.peek(100))
        .allMatch(each -> each.error().equals("another client rejected it"))
        .map(ParkedMessage::text)
        .containsExactlyInAnyOrder("0", "1", "2", "3", "5", "6", "7", "8", "9", "10", "12");
    assertThat(test.take(test.name).getBody()).asString(UTF_8).isEqualTo("4");
  }

  @Test
  void aDamagedPackIsParkedWhole() throws Exception {
    schedulePacked(numbered(10), Duration.ZERO);
    GetResponse pack = test.take(test.name);
    byte[] damaged = pack.getBody();
    damaged[damaged.length / 2] ^= 1;
    test.channel().basicPublish("", test.name, pack.getProps(), damaged);

    Recorder handler = test.consume(test.open());

    GetResponse kept = test.take(parked);
    assertThat(kept.getBody()).isEqualTo(damaged);
    assertThat(stampOf(kept)).startsWith("2 " + test.name + " ");
    assertThat(kept.getProps().getHeaders().get("delayq-error")).asString().contains("damaged");
    assertThat(handler.calls()).isEmpty();
  }

  @Test
  void isRefusedWhereOtherClientsMayConsume() {
    assertThatThrownBy(() -> test.builder().packing().targetQueue("mine").build())
        .hasMessageStartingWith("packing cannot be combined with targetQueue \"mine\"");
    assertThatThrownBy(() -> test.builder().packing().targetExchange("mine").build())
        .hasMessageStartingWith("packing cannot be combined with targetExchange \"mine\"");
  }

  /** A client sends the first few messages of a timing alone. These tests need whole packs. */
  private List<Scheduled> schedulePacked(List<Message> messages, Duration delay) {
    return WholePacks.schedule(test.factory(), test.name, messages, delay);
  }

  private void rejectOne(String queue) throws Exception {
    test.channel()
        .basicReject(test.channel().basicGet(queue, false).getEnvelope().getDeliveryTag(), false);
  }

  private static List<Message> numbered(int count) {
    return IntStream.range(0, count).mapToObj(i -> Message.of(Integer.toString(i))).toList();
  }

  private static String stampOf(GetResponse stored) {
    return stored.getProps().getHeaders().get("delayq-stamp").toString();
  }
}
