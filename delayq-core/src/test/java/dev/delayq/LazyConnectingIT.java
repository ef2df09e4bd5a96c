package dev.delayq;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import dev.delayq.devbroker.TcpProxy;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** {@code connectLazily()}: nothing waits for the broker at the start, and nothing is forgotten. */
class LazyConnectingIT {
  @RegisterExtension final Fixture test = new Fixture();

  @Test
  void aClientItsConsumerAndItsJobStartWhileTheBrokerIsDown() {
    TcpProxy proxy = test.proxy();
    proxy.refuse();
    DelayQueue queue = test.open(test.builderThrough(proxy).connectLazily());
    Recorder handled = test.recorder();
    Recorder runs = new Recorder(delivery -> {});
    ConsumerHandle consumer = queue.consume(handled);
    ConsumerHandle job = queue.recurring("tick", Recurrence.every(ofMillis(500)), runs);
    CompletableFuture<Scheduled> call =
        queue.scheduleAsync(Message.of("early bird"), ofMillis(100));

    assertThat(consumer.state()).isEqualTo(ConsumerHandle.State.RECOVERING);
    assertThat(queue.health().problems())
        .map(Health.Problem::kind)
        .contains(Health.Kind.DISCONNECTED);
    test.events.await("disconnected");

    proxy.accept();

    handled.await("early bird");
    Eventually.holds(() -> assertThat(runs.calls()).hasSizeGreaterThan(1));
    Eventually.holds(() -> assertThat(call).isCompleted());
    Eventually.holds(() -> assertThat(queue.health().problems()).isEmpty());
    job.close();
    queue.admin().delete();
  }

  @Test
  void aTargetExchangeThatComesLaterIsFoundAndItsAbsenceIsReported() throws Exception {
    String exchange = test.name + "-fanout";
    DelayQueue queue = test.open(test.builder().targetExchange(exchange).connectLazily());
    assertThat(Fixture.awaitProblem(queue, Health.Kind.ROUTE_FAILING)).contains(exchange);
    Eventually.holds(
        () ->
            assertThat(Logs.mentioning(exchange))
                .anyMatch(line -> line.contains("not set up yet")));

    test.declareExchange("fanout");
    String subscriber = test.declareQueue("subscriber", Map.of());
    test.channel().queueBind(subscriber, exchange, "");

    Eventually.holds(() -> assertThat(queue.health().problems()).isEmpty());
    queue.schedule("found", ofMillis(100));
    assertThat(test.take(subscriber).getBody()).asString().isEqualTo("found");
  }

  @Test
  void aConsumerWaitsForAQueueThatComesLater() throws Exception {
    DelayQueue queue = test.open(test.builder().connectLazily());
    Recorder handled = test.recorder();
    queue.consumer().queue(test.name + "-late").start(handled);
    Eventually.holds(
        () ->
            assertThat(Fixture.awaitProblem(queue, Health.Kind.CONSUMER_UNSUBSCRIBED))
                .doesNotContain("just been started"));

    test.publish("", test.declareQueue("late", Map.of()), null, "hello");

    handled.await("hello");
  }

  @Test
  void aWrongPasswordShowsInHealthAndClosingLeavesNothingRunning() {
    var factory = test.factory();
    factory.setPassword("not-the-password");
    DelayQueue queue =
        test.open(DelayQueue.builder().connectionFactory(factory).name(test.name).connectLazily());
    queue.consume(delivery -> {});

    Eventually.holds(
        () ->
            assertThat(Fixture.awaitProblem(queue, Health.Kind.DISCONNECTED))
                .contains("refused the login")
                .doesNotContain("not-the-password"));
  }
}
