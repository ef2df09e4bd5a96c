package dev.delayq;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Address;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import dev.delayq.devbroker.TcpProxy;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Cancelling and replacing. Consumers start after the cancel, so that no test races a delay. */
class KeysIT {
  @RegisterExtension final Fixture test = new Fixture();

  private static Message keyed(String text) {
    return Message.of(text).withKey("the key");
  }

  @Test
  void aLaterScheduleReplacesAnEarlierWithoutWaiting() {
    DelayQueue queue = test.open();

    Eventually.all(
        List.of(
            queue.scheduleAsync(keyed("A"), ofSeconds(1)),
            queue.scheduleAsync(keyed("B"), ofMillis(100))));
    Recorder handler = test.consume(queue);

    test.events.await("dropped A REPLACED");
    assertThat(handler.await("B").delivery().key()).contains("the key");
    assertThat(handler.texts()).containsExactly("B");
  }

  @Test
  void aCancelFollowsAScheduleWithoutWaitingAndSparesTheNext() {
    DelayQueue queue = test.open();

    CompletableFuture<Scheduled> scheduled = queue.scheduleAsync(keyed("first"), ofMillis(100));
    queue.cancelAsync("the key").join();
    scheduled.join();
    Recorder handler = test.consume(queue);
    test.events.await("dropped first CANCELLED");

    queue.cancel("the key");
    queue.cancel("never used");
    queue.schedule(keyed("second"), ofMillis(100));

    handler.await("second");
    assertThat(handler.texts()).containsExactly("second");
  }

  @Test
  void everyConsumerHonoursACancelFromAnotherClient() {
    DelayQueue producer = test.open();
    DelayQueue canceller = test.open();
    Recorder handler = test.recorder();
    // This one is already reading the key stream when the cancels are written.
    ConsumerHandle running = test.open().consume(handler);
    producer.schedule(keyed("first"), Duration.ZERO);
    handler.await("first");
    running.pause();

    cancelThirty(producer, canceller);
    running.resume();
    test.events.await("dropped", 30);
    running.close();
    cancelThirty(producer, canceller);
    test.open().consume(handler);

    test.events.await("dropped", 60);
    assertThat(handler.texts()).containsExactly("first");
  }

  private static void cancelThirty(DelayQueue producer, DelayQueue canceller) {
    List<String> keys = IntStream.range(0, 30).mapToObj(Integer::toString).toList();
    Eventually.all(
        keys.stream()
            .map(key -> producer.scheduleAsync(Message.of(key).withKey(key), ofMillis(100)))
            .toList());
    Eventually.all(keys.stream().map(canceller::cancelAsync).toList());
  }

  @Test
  void aCancelStopsARetryThatIsWaiting() {
    DelayQueue queue = test.open();
    CompletableFuture<ConsumerHandle> consumer = new CompletableFuture<>();
    Recorder handler =
        test.recorder(
            delivery -> {
              consumer.join().pause();
              delivery.retryIn(ofMillis(100));
            });
    consumer.complete(queue.consume(handler));
    queue.schedule(keyed("m"), Duration.ZERO);
    test.events.await("retried");

    queue.cancel("the key");
    consumer.join().resume();

    test.events.await("dropped m CANCELLED");
    assertThat(handler.calls()).hasSize(1);
  }

  @Test
  void aResentRecordDoesNotUndoALaterReplacement() {
    TcpProxy proxy = test.proxy();
    DelayQueue slow =
        test.open(
            DelayQueue.builder()
                .name(test.name)
                .connectionFactory(test.factoryDiverting("keys", proxy)));
    DelayQueue other = test.open();
    slow.cancel("opens the link");
    long confirms = proxy.seen(TcpProxy.Point.CONFIRM);
    proxy.holdReplies();
    CompletableFuture<Scheduled> earlier = slow.scheduleAsync(keyed("earlier"), ofSeconds(1));
    Eventually.holds(() -> assertThat(proxy.seen(TcpProxy.Point.CONFIRM)).isGreaterThan(confirms));
    other.schedule(keyed("later"), ofSeconds(1));

    proxy.cut();

    assertThat(earlier).succeedsWithin(Eventually.TIMEOUT);
    Recorder handler = test.consume(other);
    handler.await("later");
    test.events.await("dropped earlier REPLACED");
    assertThat(handler.texts()).containsExactly("later");
  }

  @Test
  void aScheduleThatMayHaveBeenStoredCanBeCancelled() {
    TcpProxy proxy = test.proxy();
    DelayQueue queue =
        test.open(
            DelayQueue.builder()
                .name(test.name)
                .listener(test.events)
                .publishTimeout(ofSeconds(5))
                .connectionFactory(test.factoryDiverting("publishing", proxy)));
    queue.schedule(Message.of("route").withKey("route"), ofSeconds(1));
    proxy.holdReplies();

    assertThat(
            catchThrowableOfType(
                    DelayQueueException.class, () -> queue.schedule(keyed("unsure"), ofSeconds(1)))
                .mayHaveBeenStored())
        .isTrue();
    proxy.releaseReplies();
    queue.cancel("the key");

    Recorder handler = test.consume(queue);
    handler.await("route");
    test.events.await("dropped unsure CANCELLED");
    assertThat(handler.texts()).containsExactly("route");
  }

  @Test
  void aDuplicateOfACancelledMessageDoesNotRunEither() throws Exception {
    DelayQueue queue = test.open();
    queue.schedule(keyed("m"), ofSeconds(2));
    queue.cancel("the key");
    BasicProperties stored = test.take(test.name).getProps();
    Recorder handler = test.consume(queue);

    test.publish("", test.name, stored, "m");
    test.events.await("dropped m", 1);
    test.publish("", test.name, stored, "m");
    test.events.await("dropped m", 2);
    test.publish("", test.name, stored, "m");
    queue.close();
    test.open().consume(handler);

    test.events.await("dropped m", 3);
    assertThat(handler.calls()).isEmpty();
  }

  @Test
  void aProducerClockFarAheadDoesNotHideACancel() throws Exception {
    DelayQueue queue = test.open();
    queue.schedule(keyed("m"), ofMillis(100));
    queue.cancel("the key");
    BasicProperties stored = test.take(test.name).getProps();
    stored =
        stored
            .builder()
            .headers(
                with(
                    stored.getHeaders(),
                    "delayq-opened-at",
                    System.currentTimeMillis() + ofDays(1).toMillis()))
            .build();
    test.publish("", test.name, stored, "m");

    Recorder handler = test.consume(queue);

    test.events.await("dropped m CANCELLED");
    assertThat(handler.calls()).isEmpty();
  }

  private static Map<String, Object> with(Map<String, Object> headers, String name, Object value) {
    Map<String, Object> changed = new HashMap<>(headers);
    changed.put(name, value);
    return changed;
  }

  @Test
  void aDeletedStreamIsRepairedAndDropsNothing() throws Exception {
    DelayQueue queue = test.open();
    Recorder handler = test.recorder();
    ConsumerHandle consumer = queue.consume(handler);
    queue.schedule(Message.of("first").withKey("first"), Duration.ZERO);
    handler.await("first");
    consumer.pause();
    queue.schedule(Message.of("kept").withKey("kept"), ofMillis(100));

    test.channel().queueDelete(test.name + ".keys");
    queue.schedule(keyed("cancelled"), ofMillis(100));
    queue.cancel("the key");
    consumer.resume();

    test.events.await("dropped cancelled");
    test.events.await("parked kept");
    assertThat(handler.texts()).containsExactly("first");
  }

  @Test
  void aParkedKeyedMessageOutlivesAPurgeAndRunsOnReplay() {
    DelayQueue queue = test.open();
    ConsumerHandle parking = queue.consume(delivery -> delivery.park("later"));
    queue.schedule(keyed("m"), Duration.ZERO);
    test.events.await("parked");
    parking.close();
    queue.schedule(Message.of("purged").withKey("other"), ofHours(1));

    assertThat(queue.admin().purge()).isOne();
    queue.admin().parked().replay(message -> message.key().equals(Optional.of("the key")));

    assertThat(test.consume(queue).await("m").delivery().key()).contains("the key");
  }

  @Test
  void aMessageThatAPurgeMissesStillObeysACancel() throws Exception {
    DelayQueue queue = test.open();
    queue.schedule(keyed("m"), Duration.ZERO);
    BasicProperties inTransit = test.take(test.name).getProps();
    queue.admin().purge();
    queue.cancel("the key");
    Recorder handler = test.consume(queue);

    test.publish("", test.name, inTransit, "m");

    test.events.await("dropped m CANCELLED");
    assertThat(handler.calls()).isEmpty();
  }

  @Test
  void thoseWhoUseNoKeysPayNothing() throws Exception {
    TcpProxy proxy = test.proxy();
    DelayQueue queue = test.open(test.builderThrough(proxy));
    Recorder handler = test.consume(queue);
    queue.schedule("m", ofMillis(100));
    handler.await("m");
    queue.admin().purge();

    assertThat(proxy.seen(TcpProxy.Point.PUBLISH)).isOne();
    assertThat(test.exists(test.name + ".keys")).isFalse();
    assertThat(test.threads()).filteredOn(thread -> thread.endsWith("publisher")).hasSize(1);
  }

  @Test
  void anyDelayWorksWithAKeyOnAStreamOfAnyRetention() throws Exception {
    test.channel()
        .queueDeclare(
            test.name + ".keys",
            true,
            false,
            false,
            Map.of("x-queue-type", "stream", "x-max-age", "8D"));
    DelayQueue queue = test.open();

    Scheduled scheduled = queue.schedule(keyed("m"), ofDays(3_650));

    assertThat(test.open().find("the key").flatMap(Pending::dueAt)).contains(scheduled.dueAt());
  }

  @Test
  void onAmazonMqAKeyIsRefusedAndNoStreamIsCreated() throws Exception {
    ConnectionFactory real = test.factory();
    ConnectionFactory disguised =
        new ConnectionFactory() {
          @Override
          public Connection newConnection(List<Address> unused, String name)
              throws IOException, TimeoutException {
            return real.newConnection(name);
          }
        };
    for (String domain : List.of("us-east-1.on.aws", "eu-west-1.amazonaws.com")) {
      disguised.setHost("b-1234.mq." + domain);
      DelayQueue queue =
          test.open(DelayQueue.builder().name(test.name).connectionFactory(disguised));

      for (ThrowingCallable call :
          List.<ThrowingCallable>of(
              () -> queue.schedule(keyed("m"), ofSeconds(1)),
              () -> queue.cancel("m"),
              () -> queue.find("m"))) {
        assertThatThrownBy(call)
            .isInstanceOf(DelayQueueException.class)
            .hasMessageContaining("Amazon MQ");
      }
      queue.schedule("with no key", ofSeconds(1));
    }
    assertThat(test.exists(test.name + ".keys")).isFalse();
  }

  @Test
  void aThreadsMessagesKeepTheirOrderWithAndWithoutKeys() {
    DelayQueue queue = test.open();
    // Declaring the key stream can take longer than a message waits for an earlier one.
    queue.schedule(Message.of("").withKey("first"), ofHours(1));
    List<String> texts = IntStream.range(0, 300).mapToObj(Integer::toString).toList();

    Eventually.all(
        texts.stream()
            .map(
                text ->
                    Integer.parseInt(text) % 3 == 0
                        ? Message.of(text).withKey(text)
                        : Message.of(text))
            .map(message -> queue.scheduleAsync(message, ofMillis(200)))
            .toList());

    Recorder handler = test.consume(queue);
    handler.await(texts.size());
    assertThat(handler.texts()).isEqualTo(texts);
  }

  @Test
  void aKeyStreamThatIsOutOfReachStopsNoMessageWithoutAKey() {
    TcpProxy proxy = test.proxy();
    proxy.refuse();
    DelayQueue queue =
        test.open(
            DelayQueue.builder()
                .name(test.name)
                .connectionFactory(test.factoryDiverting("keys", proxy)));
    CompletableFuture<Scheduled> keyed =
        queue.scheduleAsync(Message.of("keyed").withKey("k"), ofHours(1));

    queue.schedule("plain", ofHours(1));

    assertThat(keyed).isNotDone();
    proxy.accept();
  }
}
