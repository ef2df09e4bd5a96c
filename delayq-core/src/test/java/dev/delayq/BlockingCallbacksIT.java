package dev.delayq;

import static dev.delayq.Health.Kind.CALLBACKS_BLOCKED;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.delayq.DelayQueueException.Reason;
import dev.delayq.devbroker.TcpProxy;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A user's code that blocks, in a listener or in a future's callback. */
@Tag("slow")
class BlockingCallbacksIT {
  @RegisterExtension final Fixture test = new Fixture();

  private final CompletableFuture<Void> release = new CompletableFuture<>();

  @AfterEach
  void releaseCallbacks() {
    release.complete(null);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aListenerMayCloseTheConsumerAndTheMessageHasOneOutcome(boolean parks) throws Exception {
    CompletableFuture<ConsumerHandle> consumer = new CompletableFuture<>();
    CompletableFuture<Void> closed = new CompletableFuture<>();
    DelayQueue queue =
        openWithOutcomeListener(
            () -> {
              consumer.join().close(ofHours(1));
              closed.complete(null);
            });
    consumer.complete(
        queue.consume(
            parks ? delivery -> delivery.park("no") : delivery -> delivery.retryIn(ofHours(1))));

    queue.schedule("m", Duration.ZERO);

    assertThat(closed).succeedsWithin(Eventually.TIMEOUT);
    queue.close();
    assertThat(test.depth(test.name + (parks ? ".parked" : ".wait.1h"))).isOne();
    assertThat(test.depth(test.name)).isZero();
  }

  @Test
  void aListenerThatBlocksDelaysNoAcknowledgementAndShowsInHealth() {
    DelayQueue queue = openWithOutcomeListener(release::join);
    Recorder handler =
        test.recorder(
            delivery -> {
              if (delivery.attempt() == 1) {
                delivery.retryIn(ofMillis(100));
              }
            });
    // With a prefetch of one, each delivery proves that the one before was acknowledged.
    queue.consumer().prefetch(1).start(handler);

    Eventually.all(scheduleAsync(queue, 20, Duration.ZERO));

    handler.await(40);
    assertThat(Fixture.awaitProblem(queue, CALLBACKS_BLOCKED)).contains("listener");
    release.complete(null);
    test.events.await("retried", 20);
    Eventually.holds(() -> assertThat(queue.health().problems()).isEmpty());
  }

  @Test
  void aListenerThatBlocksDoesNotHoldUpClosing() throws Exception {
    DelayQueue queue = openWithOutcomeListener(release::join);
    Recorder handler = test.recorder(delivery -> delivery.park("no"));
    queue.consume(handler);
    Eventually.all(scheduleAsync(queue, 5, Duration.ZERO));
    handler.await(5);

    assertThat(CompletableFuture.runAsync(queue::close)).succeedsWithin(Eventually.TIMEOUT);

    assertThat(test.depth(test.name + ".parked")).isEqualTo(5);
  }

  @Test
  void callbacksMayJoinOtherCalls() {
    DelayQueue queue = test.open();

    List<CompletableFuture<Scheduled>> chained =
        scheduleAsync(queue, 300, ofHours(1)).stream()
            .map(
                call ->
                    call.thenApply(
                        first -> queue.scheduleAsync(Message.of("second"), ofHours(2)).join()))
            .toList();

    assertThat(Eventually.all(chained)).map(Scheduled::delay).containsOnly(ofHours(2));
  }

  @Test
  void callbacksThatBlockDelayNoRetryAndNoOtherCallsTimeout() {
    TcpProxy proxy = test.proxy();
    DelayQueue queue = test.open(test.builderThrough(proxy).publishTimeout(ofSeconds(10)));
    Recorder handler = test.recorder(delivery -> delivery.retryIn(ofMillis(100)));
    queue.consumer().retry(RetryPolicy.fixed(ofMillis(100)).maxAttempts(3)).start(handler);
    // No confirm comes before its callback is in place, so none runs on this thread.
    proxy.holdReplies();
    List<CompletableFuture<Void>> blocked =
        scheduleAsync(queue, 15, ofHours(1)).stream()
            .map(call -> call.thenRun(release::join))
            .toList();
    proxy.releaseReplies();

    Eventually.all(scheduleAsync(queue, 1, Duration.ZERO));
    test.events.await("parked");
    proxy.refuse();
    test.events.await("disconnected");

    assertThat(Eventually.failure(queue.scheduleAsync(Message.of("m"), ofHours(1))).reason())
        .isIn(Reason.NOT_SENT, Reason.UNCONFIRMED);
    assertThat(blocked).noneMatch(CompletableFuture::isDone);
  }

  private DelayQueue openWithOutcomeListener(Runnable action) {
    return test.open(
        test.builder()
            .listener(
                new DelayQueueListener() {
                  @Override
                  public void onRetried(Delivery delivery, Duration backoff, Throwable failure) {
                    action.run();
                  }

                  @Override
                  public void onParked(Delivery delivery, String reason, Throwable failure) {
                    action.run();
                  }
                }));
  }

  private static List<CompletableFuture<Scheduled>> scheduleAsync(
      DelayQueue queue, int count, Duration delay) {
    return IntStream.range(0, count)
        .mapToObj(i -> queue.scheduleAsync(Message.of("m" + i), delay))
        .toList();
  }
}
