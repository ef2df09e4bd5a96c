package dev.delayq;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNoException;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.NoOpMetricsCollector;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.MDC;

/** Concurrency, pausing, closing, and what a user's hooks see. */
class ConsumingIT {
  @RegisterExtension final Fixture test = new Fixture();
  private final CountDownLatch release = new CountDownLatch(1);

  @Test
  void concurrencyAndPrefetchAreKept() {
    DelayQueue queue = fill(20);
    Recorder handler = test.recorder(delivery -> Eventually.opens(release));
    queue.consumer().concurrency(4).prefetch(6).start(handler);

    handler.await(4);
    Eventually.holds(() -> assertThat(test.depth(test.name)).isEqualTo(14));
    assertThat(handler.calls()).hasSize(4);
    assertThat(queue.stats().consumers()).isOne();
    release.countDown();
    assertThat(handler.await(20)).hasSize(20);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 3, 5})
  void aDeliveryThatAmqpClientDropsIsNotAcknowledged(int droppedTag) {
    fill(5);
    AtomicBoolean dropped = new AtomicBoolean();
    ConnectionFactory factory = test.factory();
    // amqp-client calls this where it also joins a body's frames, which can run out of memory.
    factory.setMetricsCollector(
        new NoOpMetricsCollector() {
          @Override
          public void consumedMessage(Channel channel, long tag, String consumerTag) {
            if (tag == droppedTag && !dropped.getAndSet(true)) {
              throw new OutOfMemoryError("no room for the body");
            }
          }
        });

    Recorder handler =
        test.consume(test.open(DelayQueue.builder().name(test.name).connectionFactory(factory)));

    handler.awaitAll(texts(5));
    assertThat(dropped).isTrue();
  }

  @Test
  void pauseHandsPrefetchedMessagesBackInOrder() {
    DelayQueue queue = fill(10);
    Recorder handler = test.recorder(delivery -> Eventually.opens(release));
    ConsumerHandle consumer = queue.consume(handler);
    handler.await(1);

    consumer.pause();
    release.countDown();
    Eventually.holds(() -> assertThat(test.depth(test.name)).isEqualTo(9));
    assertThat(consumer.state()).isEqualTo(ConsumerHandle.State.PAUSED);
    assertThat(handler.calls()).hasSize(1);

    consumer.resume();
    handler.await(10);
    assertThat(handler.texts()).isEqualTo(texts(10));
    assertThat(consumer.state()).isEqualTo(ConsumerHandle.State.RUNNING);
  }

  @Test
  void closeLetsARunningHandlerFinishAndItsRetryOut() throws Exception {
    DelayQueue queue = fill(3);
    Recorder handler =
        test.recorder(
            delivery -> {
              Eventually.opens(release);
              queue.schedule("follow-up", ofHours(1));
              delivery.retryIn(ofHours(1));
            });
    ConsumerHandle consumer = queue.consume(handler);
    handler.await(1);

    CompletableFuture<Void> closing =
        CompletableFuture.runAsync(queue::close, task -> new Thread(task).start());
    Eventually.holds(() -> assertThat(consumer.state()).isEqualTo(ConsumerHandle.State.CLOSED));
    assertThat(closing).isNotDone();
    release.countDown();

    assertThat(closing).succeedsWithin(Eventually.TIMEOUT);
    assertThat(test.depth(test.name + ".wait.1h")).isEqualTo(2);
    Eventually.holds(() -> assertThat(test.depth(test.name)).isEqualTo(2));
    assertThat(queue.health().problems())
        .map(Health.Problem::description)
        .containsExactly("the client is closed");
    assertThatIllegalStateException()
        .isThrownBy(() -> queue.schedule("late", ofSeconds(1)))
        .withMessageContaining("closed");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aSingleActiveConsumerHandsOverInOrder(boolean byPausing) throws Exception {
    String target =
        test.declareQueue(
            "ordered", Map.of("x-queue-type", "quorum", "x-single-active-consumer", true));
    DelayQueue queue = test.open(test.builder().targetQueue(target));
    List<String> steps = new CopyOnWriteArrayList<>();
    Handler handler =
        delivery -> {
          steps.add("start " + delivery.text());
          Eventually.opens(release);
          steps.add("end " + delivery.text());
        };
    ConsumerHandle first = queue.consumer().prefetch(3).start(handler);
    queue.consumer().prefetch(3).start(handler);
    texts(6).forEach(text -> queue.schedule(text, Duration.ZERO));
    Eventually.holds(() -> assertThat(steps).isNotEmpty());

    CompletableFuture<Void> stopping =
        CompletableFuture.runAsync(
            byPausing ? first::pause : first::close, task -> new Thread(task).start());
    Eventually.holds(() -> assertThat(first.state()).isNotEqualTo(ConsumerHandle.State.RUNNING));
    // Time for the other consumer to start too soon.
    Eventually.passes(Instant.now().plusMillis(500));
    release.countDown();

    assertThat(stopping).succeedsWithin(Eventually.TIMEOUT);
    Eventually.holds(() -> assertThat(steps).hasSize(12));
    assertThat(steps)
        .isEqualTo(
            texts(6).stream().flatMap(text -> Stream.of("start " + text, "end " + text)).toList());
  }

  @Test
  void aHandlerThatOutlastsCloseIsInterruptedAndSpendsNoAttempt() {
    DelayQueue queue = fill(1);
    Recorder stuck =
        test.recorder(
            delivery -> {
              try {
                Eventually.opens(release);
              } catch (InterruptedException returnsAsIfDone) {
                Thread.currentThread().interrupt();
              }
            });
    ConsumerHandle consumer = queue.consume(stuck);
    stuck.await(1);

    consumer.close(ofMillis(200));

    assertThat(test.consume(queue).await("0").delivery().attempt()).isOne();
    assertThat(test.events.starting("retried")).isEmpty();
    assertThatIllegalStateException().isThrownBy(consumer::resume);
  }

  @Test
  void closeWaitsForUnconfirmedPublishes() throws Exception {
    DelayQueue queue = test.open();
    List<CompletableFuture<Scheduled>> futures =
        texts(500).stream().map(text -> queue.scheduleAsync(Message.of(text), ofHours(1))).toList();
    queue.close();

    assertThat(futures).allMatch(future -> future.isDone() && !future.isCompletedExceptionally());
    assertThat(test.depth(test.name + ".wait.1h")).isEqualTo(500);
  }

  @Test
  void aHandlerMayCloseItsOwnConsumer() {
    DelayQueue queue = fill(3);
    CompletableFuture<ConsumerHandle> self = new CompletableFuture<>();
    Recorder handler = test.recorder(delivery -> self.get().close());
    self.complete(queue.consume(handler));

    Eventually.holds(
        () -> assertThat(test.threads()).noneMatch(thread -> thread.contains("handler")));
    Eventually.holds(() -> assertThat(test.depth(test.name)).isEqualTo(2));
    assertThat(handler.texts()).containsExactly("0");
  }

  @Test
  void aHandlerMayCloseTheWholeQueueAndItsSiblingsStillFinish() throws Exception {
    DelayQueue queue = fill(2);
    CountDownLatch bothRun = new CountDownLatch(2);
    CompletableFuture<ConsumerHandle> self = new CompletableFuture<>();
    self.complete(
        queue
            .consumer()
            .concurrency(2)
            .start(
                delivery -> {
                  bothRun.countDown();
                  Eventually.opens(bothRun);
                  // start() fails if the queue is closed before it returns.
                  ConsumerHandle consumer = self.get();
                  queue.close();
                  Eventually.holds(
                      () -> assertThat(consumer.state()).isEqualTo(ConsumerHandle.State.CLOSED));
                }));

    Eventually.holds(() -> assertThat(test.threads()).isEmpty());
    DelayQueue next = test.open();
    Recorder handler = test.consume(next);
    next.schedule("last", ofSeconds(1));
    handler.await("last");
    assertThat(handler.texts()).containsExactly("last");
  }

  @Test
  void aCallbackMayScheduleAndBlock() {
    DelayQueue queue = test.open();
    CompletableFuture<Scheduled> chained =
        queue
            .scheduleAsync(Message.of("a"), ofHours(1))
            .thenApply(first -> queue.schedule("b", ofHours(2)));

    assertThat(chained)
        .succeedsWithin(Eventually.TIMEOUT)
        .extracting(Scheduled::delay)
        .isEqualTo(ofHours(2));
  }

  @Test
  void aListenerThatThrowsChangesNothingAndNeverRunsOnTheConnection() {
    Set<String> threads = ConcurrentHashMap.newKeySet();
    DelayQueueListener hostile =
        (DelayQueueListener)
            java.lang.reflect.Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {DelayQueueListener.class},
                (proxy, method, arguments) -> {
                  threads.add(Thread.currentThread().getName());
                  throw new AssertionError("from the listener");
                });
    DelayQueue queue =
        test.open(
            DelayQueue.builder()
                .uri(test.uri())
                .name(test.name)
                .listener(hostile)
                .listener(test.events));
    queue
        .consumer()
        .retry(RetryPolicy.fixed(ofMillis(100)).maxAttempts(2))
        .start(
            delivery -> {
              throw new IOException("no");
            });
    queue.scheduleAsync(Message.of("m").withId("id"), ofMillis(100)).join();

    test.events.await("parked");
    test.events.await("scheduled");
    assertThat(test.events.all())
        .containsExactlyInAnyOrder(
            "scheduled id", "delivered m", "retried m in 100", "delivered m", "parked m");
    assertThat(threads)
        .containsExactlyInAnyOrder(
            "delayq-" + test.name + "-callbacks",
            "delayq-" + test.name + "-listener",
            "delayq-" + test.name + "-handler");
  }

  @Test
  void aTraceCrossesTheDelay() {
    Thread caller = Thread.currentThread();
    List<String> seen = new CopyOnWriteArrayList<>();
    DelayQueue queue =
        test.open(
            test.builder()
                .beforePublish(
                    message ->
                        message.withHeader(
                            "trace", Thread.currentThread().equals(caller) ? "caller" : "other"))
                .aroundHandler(
                    next ->
                        delivery -> {
                          seen.add("outer " + delivery.headers().get("trace"));
                          next.handle(delivery);
                        })
                .aroundHandler(
                    next ->
                        delivery -> {
                          seen.add("inner");
                          next.handle(delivery);
                        }));
    queue.consume(delivery -> seen.add("handler"));
    queue.scheduleAsync(Message.of("m"), ofMillis(100)).join();

    Eventually.holds(() -> assertThat(seen).containsExactly("outer caller", "inner", "handler"));
  }

  @Test
  void aRetryIsLoggedWithItsKeyAndTraceAndASlowAppenderHoldsUpNoConfirm() {
    List<String> lines = new CopyOnWriteArrayList<>();
    test.closeAfter(
        Logs.watch(
            test.name,
            event -> {
              lines.add(event.getFormattedMessage() + " " + event.getMDCPropertyMap());
              assertThatNoException().isThrownBy(() -> Eventually.opens(release));
            }));
    DelayQueue queue =
        test.open(
            test.builder()
                .aroundHandler(
                    next ->
                        delivery -> {
                          MDC.put("traceId", "abc");
                          try {
                            next.handle(delivery);
                          } finally {
                            MDC.remove("traceId");
                          }
                        }));
    Recorder handler =
        test.recorder(
            delivery -> {
              if (delivery.attempt() < 3) {
                throw new IOException("not yet");
              }
            });
    queue.consumer().retry(RetryPolicy.fixed(ofMillis(100))).start(handler);

    queue.schedule(
        Message.of("m").withKey("order-7").withHeader("traceparent", "00-def"), Duration.ZERO);

    handler.await(3);
    assertThat(lines)
        .singleElement()
        .asString()
        .contains("Attempt 1", "order-7", "00-def", "traceId=abc");
    release.countDown();
  }

  @Test
  void manyConsumersThatStopOneAfterAnotherParkNothing() throws Exception {
    DelayQueue queue = fill(26);
    List<Semaphore> gates = new ArrayList<>();
    List<ConsumerHandle> consumers = new ArrayList<>();
    Recorder started = test.recorder();
    for (int i = 0; i < 25; i++) {
      Semaphore gate = new Semaphore(0);
      gates.add(gate);
      consumers.add(
          queue
              .consumer()
              .prefetch(1)
              .start(
                  delivery -> {
                    started.handle(delivery);
                    gate.acquire();
                  }));
    }
    started.await(25);
    consumers.forEach(ConsumerHandle::pause);

    // Each last ack brings the message that is left, and each close requeues it.
    for (int i = 0; i < 25; i++) {
      gates.get(i).release();
      consumers.get(i).close();
    }

    assertThat(test.consume(queue).await("25").delivery().attempt()).isOne();
    assertThat(test.depth(test.name + ".parked")).isZero();
  }

  private DelayQueue fill(int messages) {
    DelayQueue queue = test.open();
    texts(messages).forEach(text -> queue.schedule(text, Duration.ZERO));
    return queue;
  }

  private static List<String> texts(int count) {
    return IntStream.range(0, count).mapToObj(Integer::toString).toList();
  }
}
