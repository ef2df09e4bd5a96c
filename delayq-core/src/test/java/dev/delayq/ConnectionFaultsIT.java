package dev.delayq;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Command;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.TrafficListener;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.devbroker.TcpProxy;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Connections that drop their traffic, stall and break. */
@Tag("slow")
class ConnectionFaultsIT {
  @RegisterExtension final Fixture test = new Fixture();
  private final List<String> texts = IntStream.range(0, 100).mapToObj(Integer::toString).toList();

  @Test
  void swallowedPublishesAreResentInOrderAndNoneSucceedsOnAnothersConfirm() {
    TcpProxy proxy = test.proxy();
    DelayQueue queue = test.open(test.builderThrough(proxy));
    queue.schedule("route", ofHours(1));
    proxy.swallowRequests();
    List<CompletableFuture<Scheduled>> futures =
        texts.stream().map(text -> queue.scheduleAsync(Message.of(text), ofHours(1))).toList();
    Eventually.holds(
        () -> assertThat(proxy.seen(TcpProxy.Point.PUBLISH)).isGreaterThanOrEqualTo(101));
    assertThat(futures).noneMatch(CompletableFuture::isDone);

    proxy.cut();

    assertThat(Eventually.all(futures)).hasSize(100);
    test.take(test.name + ".wait.1h");
    assertThat(
            texts.stream()
                .map(text -> new String(test.take(test.name + ".wait.1h").getBody(), UTF_8)))
        .isEqualTo(texts);
    test.events.await("recovered");
  }

  @ParameterizedTest
  @EnumSource(TcpProxy.Point.class)
  void aCutAtAnyPointLosesNothing(TcpProxy.Point point) {
    TcpProxy proxy = test.proxy();
    DelayQueue queue = test.open(test.builderThrough(proxy));
    Recorder handler = test.consume(queue);
    proxy.cutAt(point);

    Eventually.all(
        texts.stream()
            .map(text -> queue.scheduleAsync(Message.of(text).withId(text), ofMillis(300)))
            .toList());

    handler.awaitAll(texts);
    assertThat(handler.calls())
        .allMatch(call -> call.delivery().id().equals(call.delivery().text()));
    test.events.await("recovered");
  }

  /**
   * The broker closes the connection of a client that subscribes to a queue still being created.
   */
  @ParameterizedTest
  @ValueSource(strings = {".paused/all", ""})
  void aConsumerStartsThoughItsFirstSubscriptionCostsTheConnection(String suffix) {
    TcpProxy proxy = test.proxy();
    AtomicBoolean wasCut = new AtomicBoolean();
    ConnectionFactory factory = test.factory();
    factory.setTrafficListener(
        new TrafficListener() {
          @Override
          public void write(Command command) {
            if (command.getMethod() instanceof AMQP.Basic.Consume consume
                && consume.getQueue().equals(test.name + suffix)
                && !wasCut.getAndSet(true)) {
              proxy.cut();
            }
          }

          @Override
          public void read(Command command) {}
        });
    DelayQueue queue =
        test.open(
            DelayQueue.builder()
                .connectionFactory(factory)
                .addresses("127.0.0.1:" + proxy.port())
                .name(test.name));
    // Another client has created the marker.
    DelayQueue other = test.open();
    other.admin().pause();
    other.admin().resume();

    Recorder handler = test.consume(queue);
    queue.schedule("after the cut", ofMillis(100));

    handler.awaitAll(List.of("after the cut"));
    assertThat(wasCut).isTrue();
  }

  @Test
  void aConfirmHeldPastTheTimeoutMayHaveBeenStored() {
    TcpProxy proxy = test.proxy();
    test.open().schedule("route", ofHours(1));
    DelayQueue queue = test.open(test.builderThrough(proxy).publishTimeout(ofSeconds(5)));
    queue.schedule("route", ofHours(1));
    proxy.holdReplies();

    DelayQueueException failure =
        catchThrowableOfType(
            DelayQueueException.class,
            () -> queue.schedule(Message.of("held").withId("id"), ofHours(1)));
    assertThat(failure).hasMessageContaining("may have been stored");
    assertThat(failure)
        .extracting(
            DelayQueueException::reason,
            DelayQueueException::mayHaveBeenStored,
            DelayQueueException::messageId)
        .containsExactly(Reason.UNCONFIRMED, true, Optional.of("id"));

    proxy.releaseReplies();
    queue.schedule("next", ofHours(1));
    Eventually.holds(() -> assertThat(test.depth(test.name + ".wait.1h")).isEqualTo(4));
  }

  @ParameterizedTest
  @ValueSource(strings = {"publishing", "consuming"})
  void aMessageDueAtAnInstantIsOnTimeThoughItsPublishOrItsDeclareIsLost(String connection) {
    TcpProxy proxy = test.proxy();
    Recorder handler = test.consume(test.open());
    DelayQueue queue =
        test.open(
            DelayQueue.builder()
                .name(test.name)
                .connectionFactory(test.factoryDiverting(connection, proxy)));
    queue.schedule("opens a channel", ofHours(1));
    proxy.swallowRequests();
    Instant outageEnds = Instant.now().plus(Recorder.LOOSELY).plusSeconds(2);

    CompletableFuture<Scheduled> call =
        queue.scheduleAsync(Message.of("m"), outageEnds.plusSeconds(2));
    Eventually.passes(outageEnds);
    assertThat(call).isNotDone();
    proxy.cut();

    handler.await("m").assertOnTime(call.join());
  }

  @Test
  void aLinkThatGoesSilentIsReplaced() {
    TcpProxy proxy = test.proxy();
    DelayQueue queue = test.open(test.builderThrough(proxy).publishTimeout(ofMinutes(1)));
    Recorder handler = test.consume(queue);
    queue.schedule("before", ofMillis(100));
    handler.await("before");
    proxy.goSilent();

    // Large enough to fill the socket's buffer, so that the write itself is stuck.
    CompletableFuture<Scheduled> large =
        queue.scheduleAsync(Message.of(new byte[12_000_000]), ofMillis(100));
    assertThat(catchThrowableOfType(DelayQueueException.class, queue::stats).reason())
        .isEqualTo(Reason.UNREACHABLE);
    queue.schedule("after", ofMillis(100));

    assertThat(large).succeedsWithin(Eventually.TIMEOUT);
    Eventually.holds(
        () ->
            assertThat(handler.calls())
                .anyMatch(call -> call.delivery().body().length == "after".length()));
  }

  @Test
  void whileTheBrokerIsAwayCallsEndAndMemoryIsBounded() {
    TcpProxy proxy = test.proxy();
    DelayQueue queue = test.open(test.builderThrough(proxy).publishTimeout(ofSeconds(2)));
    ConsumerHandle consumer = queue.consume(delivery -> {});
    proxy.refuse();
    test.events.await("disconnected");
    Eventually.holds(() -> assertThat(consumer.state()).isEqualTo(ConsumerHandle.State.RECOVERING));
    assertThat(queue.health().problems())
        .anyMatch(problem -> problem.description().contains("not connected"));

    Message large = Message.of(new byte[15_000_000]);
    Instant start = Instant.now();
    List<CompletableFuture<Scheduled>> futures =
        IntStream.range(0, 5).mapToObj(i -> queue.scheduleAsync(large, ofHours(1))).toList();
    assertThat(Duration.between(start, Instant.now()))
        .as("the fifth waited for room")
        .isGreaterThan(ofMillis(1_900));
    assertThat(futures)
        .map(Eventually::failure)
        .allSatisfy(
            failure -> {
              assertThat(failure.reason()).isEqualTo(Reason.NOT_SENT);
              assertThat(failure.mayHaveBeenStored()).isFalse();
            });

    proxy.accept();
    Eventually.holds(() -> assertThat(queue.health().problems()).isEmpty());
    test.events.await("recovered");
    assertThat(test.events.all()).containsExactly("disconnected", "recovered");
  }

  @Test
  void closeOnASilentLinkSettlesEveryFuture() {
    TcpProxy proxy = test.proxy();
    DelayQueue queue = test.open(test.builderThrough(proxy));
    test.consume(queue);
    queue.schedule("route", ofHours(1));
    proxy.goSilent();
    List<CompletableFuture<Scheduled>> futures =
        texts.stream()
            .map(text -> queue.scheduleAsync(Message.of(new byte[200_000]), ofHours(1)))
            .toList();

    Instant start = Instant.now();
    queue.close(ofMillis(500));

    assertThat(Duration.between(start, Instant.now())).isLessThan(ofSeconds(8));
    assertThat(futures)
        .allMatch(CompletableFuture::isDone)
        .map(Eventually::failure)
        .allMatch(failure -> failure.reason() == Reason.CLOSED);
  }

  @Test
  void aCutDuringASlowHandlerMakesADuplicateAndNoChannelError() {
    TcpProxy proxy = test.proxy();
    DelayQueue queue = test.open(test.builderThrough(proxy));
    CountDownLatch release = new CountDownLatch(1);
    Recorder handler = test.recorder(delivery -> Eventually.opens(release));
    queue.consume(handler);
    Scheduled scheduled = queue.schedule("slow", Duration.ZERO);
    handler.await(1);

    proxy.cut();
    test.events.await("recovered");
    release.countDown();
    queue.schedule("next", ofSeconds(1));

    handler.await("next");
    assertThat(handler.texts()).containsExactly("slow", "slow", "next");
    assertThat(handler.calls().get(1).delivery().id()).isEqualTo(scheduled.id());
    assertThat(Logs.mentioning(test.name)).noneMatch(line -> line.contains("PRECONDITION_FAILED"));
  }

  @Test
  void theClientFailsOverToAnotherAddress() {
    TcpProxy first = test.proxy();
    TcpProxy second = test.proxy();
    DelayQueue queue =
        test.open(
            test.builder().addresses("127.0.0.1:" + first.port(), "127.0.0.1:" + second.port()));
    Recorder handler = test.consume(queue);
    first.refuse();

    queue.schedule("m", ofMillis(100));

    handler.await("m");
    assertThat(second.seen(TcpProxy.Point.PUBLISH)).isPositive();
  }
}
