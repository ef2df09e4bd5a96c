package dev.delayq;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.GetResponse;
import dev.delayq.devbroker.TcpProxy;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Looking at, replaying and discarding what was given up on. */
class ParkedIT {
  @RegisterExtension final Fixture test = new Fixture();
  private DelayQueue queue;
  private ParkedMessages parked;

  @BeforeEach
  void parkFiveMessages() {
    queue = test.open();
    parked = queue.admin().parked();
    ConsumerHandle parking = queue.consume(delivery -> delivery.park("for the test"));
    List.of("a", "b", "c", "d", "e")
        .forEach(text -> queue.schedule(Message.of(text).withId(text), Duration.ZERO));
    test.events.await("parked", 5);
    parking.close();
  }

  @Test
  void readingTwentyFiveTimesDropsNothing() {
    for (int i = 0; i < 25; i++) {
      assertThat(parked.peek(i % 5 + 1)).hasSize(i % 5 + 1);
      assertThat(ids()).containsExactly("a", "b", "c", "d", "e");
    }
  }

  @Test
  void replayAndDiscardTakeOnlyWhatMatches() {
    Recorder handler = test.consume(queue);
    assertThat(parked.replay(message -> Set.of("b", "d").contains(message.id()))).isEqualTo(2);
    assertThat(parked.discard(message -> message.id().equals("c"))).isOne();

    assertThat(handler.await(2))
        .extracting(call -> call.delivery().id() + call.delivery().attempt())
        .containsExactly("b1", "d1");
    assertThat(ids()).containsExactly("a", "e");
    assertThat(parked.peek(message -> message.id().equals("e"), 10)).hasSize(1);
  }

  @Test
  void aReplayEndsThoughAllIsParkedAgain() {
    queue.consume(delivery -> delivery.park("again"));

    assertThat(parked.replay(message -> true)).isEqualTo(5);
    test.events.await("parked", 10);
    assertThat(parked.peek(10)).extracting(ParkedMessage::error).containsOnly("again").hasSize(5);
  }

  @Test
  void aReplayThatIsCutShortLosesNothing() {
    TcpProxy proxy = test.proxy();
    ParkedMessages fragile = test.open(test.builderThrough(proxy)).admin().parked();
    Recorder handler = test.consume(queue);

    assertThatThrownBy(
            () ->
                fragile.replay(
                    message -> {
                      if (message.id().equals("c")) {
                        proxy.cut();
                      }
                      return true;
                    }))
        .isInstanceOf(DelayQueueException.class);
    Eventually.holds(() -> assertThat(ids()).contains("c", "d", "e"));
    assertThatThrownBy(
            () ->
                parked.discard(
                    message -> {
                      throw new ArithmeticException();
                    }))
        .isInstanceOf(ArithmeticException.class);

    parked.replay(message -> true);
    handler.awaitAll(List.of("a", "b", "c", "d", "e"));
  }

  @Test
  void whatTheBrokerParksIsReadAndReplayedToo() throws Exception {
    queue.schedule(Message.of("f").withRoutingKey("rk"), ofMillis(100));
    Eventually.holds(
        () -> {
          GetResponse got = test.channel().basicGet(test.name, false);
          if (got != null) {
            test.channel().basicReject(got.getEnvelope().getDeliveryTag(), true);
          }
          assertThat(test.depth(test.name + ".parked")).isEqualTo(6);
        });

    ParkedMessage message = parked.peek(10).get(5);
    assertThat(message.error()).contains("delivery limit");
    assertThat(message.parkedAt())
        .isBetween(Instant.now().minus(Eventually.TIMEOUT), Instant.now());
    parked.replay(candidate -> candidate.text().equals("f"));
    assertThat(test.consume(queue).await("f").delivery().routingKey()).isEqualTo("rk");
  }

  @Test
  void aReplayThatIsRefusedRemovesOnlyWhatWasConfirmed() throws Exception {
    String gone = test.declareQueue("gone", Map.of());
    ConsumerHandle parking = queue.consumer().queue(gone).start(delivery -> delivery.park("no"));
    test.publish("", gone, new BasicProperties.Builder().messageId("f").build(), "f");
    test.events.await("parked f");
    parking.close();
    parking = queue.consume(delivery -> delivery.park("no"));
    queue.schedule(Message.of("g").withId("g"), Duration.ZERO);
    test.events.await("parked g");
    parking.close();
    test.channel().queueDelete(gone);

    ParkedMessages other = test.open().admin().parked();
    assertThatThrownBy(() -> other.replay(message -> true))
        .isInstanceOf(DelayQueueException.class)
        .hasMessageContaining("\"f\", which stays parked");

    List<String> left = ids();
    assertThat(left).startsWith("f");
    Eventually.holds(() -> assertThat(test.depth(test.name)).isEqualTo(7 - left.size()));
  }

  @Test
  void aReplayWorksFromAFuturesCallback() {
    CompletableFuture<Long> replayed =
        queue
            .scheduleAsync(Message.of("later"), ofMillis(100))
            .thenApply(done -> parked.replay(message -> true));

    assertThat(Eventually.all(List.of(replayed))).containsExactly(5L);
    assertThat(ids()).isEmpty();
  }

  @Test
  void aPassEndsThoughTheRestIsPurgedUnderIt() {
    List<ParkedMessage> found =
        parked.peek(
            message -> {
              assertThatNoException()
                  .isThrownBy(() -> test.channel().queuePurge(test.name + ".parked"));
              return true;
            },
            10);

    assertThat(found).extracting(ParkedMessage::id).containsExactly("a");
    assertThat(ids()).containsExactly("a");
  }

  @Test
  void aCancelledOrReplacedMessageSaysSoAndStaysParked() {
    parkKeyed("cancelled", "replaced", "live");
    queue.cancel("cancelled");
    queue.schedule(Message.of("newer").withKey("replaced"), ofHours(1));
    // This client has read nothing of the key stream yet.
    DelayQueue other = test.open();
    List<ParkedMessage> keyed =
        other.admin().parked().peek(message -> message.key().isPresent(), 9);
    other.close();

    assertThat(keyed)
        .extracting(message -> message.dropReason().orElse(null))
        .containsExactly(DropReason.CANCELLED, DropReason.REPLACED, null);
    assertThat(test.open().admin().parked().replay(message -> true)).isEqualTo(6);
    assertThat(ids()).containsExactly("cancelled", "replaced");
    assertThat(Logs.mentioning(test.name + ".parked"))
        .anyMatch(
            line -> line.startsWith("WARN A replay left 2 ") && line.contains("\"cancelled\""));
    assertThat(parked.discard(message -> message.dropReason().isPresent())).isEqualTo(2);
  }

  @Test
  void messagesWithNoKeyNeedNoKeyStream() throws Exception {
    assertThat(parked.peek(10)).hasSize(5).allMatch(message -> message.dropReason().isEmpty());
    assertThat(parked.replay(message -> true)).isEqualTo(5);

    assertThat(test.exists(test.name + ".keys")).isFalse();
    assertThat(test.threads()).filteredOn(thread -> thread.endsWith("publisher")).hasSize(1);
  }

  @Test
  void aKeyStreamThatIsOutOfReachFailsNoPeek() {
    parkKeyed("x", "y");
    queue.cancel("x");
    TcpProxy proxy = test.proxy();
    proxy.refuse();
    ParkedMessages cutOff =
        test.open(
                DelayQueue.builder()
                    .name(test.name)
                    .connectionFactory(test.factoryDiverting("keys", proxy))
                    .publishTimeout(ofSeconds(2)))
            .admin()
            .parked();

    assertThat(cutOff.peek(10)).hasSize(7).allMatch(message -> message.dropReason().isEmpty());
    assertThat(Logs.mentioning(test.name))
        .filteredOn(line -> line.contains("without showing it"))
        .hasSize(1);

    proxy.accept();
    Eventually.holds(
        () -> assertThat(cutOff.peek(10).get(5).dropReason()).hasValue(DropReason.CANCELLED));
  }

  private void parkKeyed(String... keys) {
    ConsumerHandle parking = queue.consume(delivery -> delivery.park("for the test"));
    for (String key : keys) {
      queue.schedule(Message.of(key).withId(key).withKey(key), Duration.ZERO);
    }
    test.events.await("parked", 5 + keys.length);
    parking.close();
  }

  private List<String> ids() {
    return parked.peek(100).stream().map(ParkedMessage::id).toList();
  }
}
