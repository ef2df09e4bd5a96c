package dev.delayq;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.delayq.devbroker.TcpProxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Messages that come back without an outcome, through their own fault or not. */
@Tag("slow")
class PoisonIT {
  @RegisterExtension final Fixture test = new Fixture();
  private final List<String> texts = IntStream.range(0, 10).mapToObj(Integer::toString).toList();

  @ParameterizedTest
  @ValueSource(ints = {1, 4})
  void aMessageThatKillsItsConsumerIsParkedAndItsNeighboursAreNot(int concurrency) {
    TcpProxy proxy = test.proxy();
    DelayQueue direct = test.open();
    direct.schedule("poison", Duration.ZERO);
    texts.forEach(text -> direct.schedule(text, Duration.ZERO));
    Recorder survivors = test.recorder();

    // To the broker, a link that is cut for good is a process that died.
    for (int life = 0; test.events.starting("parked").isEmpty(); life++) {
      assertThat(life).as("lives").isLessThan(10);
      CountDownLatch died = new CountDownLatch(1);
      proxy.accept();
      DelayQueue doomed = test.builderThrough(proxy).build();
      Handler handler =
          delivery -> {
            if (delivery.text().equals("poison")) {
              died.countDown();
              proxy.refuse();
              new CountDownLatch(1).await();
            }
            survivors.handle(delivery);
          };
      Throwable failure =
          catchThrowable(() -> doomed.consumer().concurrency(concurrency).start(handler));
      assertThat(failure == null || died.getCount() == 0).as("started, or died first").isTrue();
      Eventually.holds(
          () ->
              assertThat(died.getCount() == 0 || !test.events.starting("parked").isEmpty())
                  .isTrue());
      doomed.close(died.getCount() == 0 ? Duration.ZERO : ofSeconds(30));
    }

    direct.consume(survivors);
    survivors.awaitAll(texts);
    assertThat(direct.admin().parked().peek(20))
        .singleElement()
        .satisfies(
            parked -> {
              assertThat(parked.text()).isEqualTo("poison");
              assertThat(parked.error()).contains("kills its consumer");
            });
  }

  @Test
  void droppedConnectionsParkOnlyAMessageThatWasRunningAtFourOfThem() {
    TcpProxy proxy = test.proxy();
    DelayQueue direct = test.open();
    texts.forEach(text -> direct.schedule(text, Duration.ZERO));
    List<String> runningAtADrop = new ArrayList<>();
    for (int drop = 0; drop < 25; drop++) {
      proxy.accept();
      DelayQueue doomed = test.builderThrough(proxy).build();
      Recorder stuck = new Recorder(delivery -> new CountDownLatch(1).await());
      doomed.consumer().prefetch(10).start(stuck);
      runningAtADrop.add(stuck.await(1).get(0).delivery().text());
      proxy.refuse();
      doomed.close(Duration.ZERO);
    }

    Recorder handler = test.consume(direct);
    Eventually.holds(
        () -> {
          Set<String> accounted = new HashSet<>(handler.texts());
          direct.admin().parked().peek(100).forEach(parked -> accounted.add(parked.text()));
          assertThat(accounted).containsAll(texts);
        });
    assertThat(direct.admin().parked().peek(100))
        .as("parked, when these were running: " + runningAtADrop)
        .isNotEmpty()
        .allMatch(parked -> Collections.frequency(runningAtADrop, parked.text()) >= 4);
  }

  @Test
  void afterThreeCutConnectionsEveryThreadIsBusyAgain() {
    TcpProxy proxy = test.proxy();
    DelayQueue queue = test.open(test.builderThrough(proxy));
    List<String> many = fill(queue, 1_000);
    AtomicInteger running = new AtomicInteger();
    List<Integer> runningAtStart = new CopyOnWriteArrayList<>();
    Recorder handler =
        test.recorder(
            delivery -> {
              runningAtStart.add(running.incrementAndGet());
              Thread.sleep(500);
              running.decrementAndGet();
            });
    queue.consumer().concurrency(32).start(handler);

    for (int cut = 1; cut <= 3; cut++) {
      handler.await(handler.calls().size() + 64);
      proxy.cut();
      test.events.await("recovered", cut);
    }
    runningAtStart.clear();

    handler.awaitAll(many);
    assertThat(runningAtStart)
        .filteredOn(count -> count > 16)
        .hasSizeGreaterThan(runningAtStart.size() / 2);
    assertThat(test.events.starting("parked")).isEmpty();
  }

  @Test
  void connectionsThatAreCutUnderALivingProcessParkNothing() {
    TcpProxy proxy = test.proxy();
    DelayQueue queue = test.open(test.builderThrough(proxy));
    texts.forEach(text -> queue.schedule(text, Duration.ZERO));
    Semaphore gate = new Semaphore(0);
    Recorder handler = test.recorder(delivery -> gate.acquire(delivery.text().equals("0") ? 1 : 0));
    queue.consumer().concurrency(2).start(handler);
    DelayQueue observer = test.open(DelayQueue.builder().uri(test.uri()).name(test.name));

    // More often than the broker's own delivery limit allows.
    for (int cut = 1; cut <= 22; cut++) {
      Eventually.holds(
          () -> {
            Stats stats = observer.stats();
            // A cut between a copy and its ack doubles the message, and many take a second channel.
            assertThat(stats.consumers()).isPositive();
            assertThat(stats.ready()).isZero();
          });
      proxy.cut();
      test.events.await("recovered", cut);
    }
    gate.release(1_000);

    handler.awaitAll(texts);
    assertThat(observer.stats().parked()).isZero();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void consumersThatEndForReasonsOfTheirOwnParkNothing(boolean byCrashing) {
    TcpProxy proxy = test.proxy();
    DelayQueue direct = test.open();
    List<String> many = fill(direct, 100);
    Recorder finished = test.recorder();

    // A consumer that is stopped may get nothing done. One that crashes handles a few first.
    for (int life = 0; life < 20; life++) {
      proxy.accept();
      DelayQueue doomed = test.builderThrough(proxy).build();
      Semaphore work = new Semaphore(byCrashing ? 4 : 0);
      CountDownLatch busy = new CountDownLatch(1);
      doomed
          .consumer()
          .concurrency(4)
          .start(
              delivery -> {
                if (!work.tryAcquire()) {
                  busy.countDown();
                  new CountDownLatch(1).await();
                }
                finished.handle(delivery);
              });
      Eventually.holds(() -> assertThat(busy.getCount()).isZero());
      if (byCrashing) {
        proxy.refuse();
      }
      doomed.close(Duration.ZERO);
    }
    direct.consumer().concurrency(4).start(finished);

    Eventually.holds(
        () ->
            assertThat(new HashSet<>(finished.texts()).size() + direct.stats().parked())
                .isGreaterThanOrEqualTo(many.size()));
    assertThat(direct.admin().parked().peek(100)).map(ParkedMessage::error).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void handingBackThirtyTimesParksNothing(boolean byRedeploying) {
    DelayQueue queue = test.open();
    Semaphore gate = new Semaphore(0);
    // Each round handles one, and hands all the others back.
    Recorder handler = test.recorder(delivery -> gate.acquire());
    List<String> many = fill(queue, 32);
    ConsumerBuilder builder = queue.consumer().prefetch(100);
    ConsumerHandle consumer = builder.start(handler);

    for (int round = 1; round <= 30; round++) {
      handler.await(round);
      Eventually.holds(() -> assertThat(test.depth(test.name)).isZero());
      consumer.pause();
      gate.release();
      int left = many.size() - round;
      Eventually.holds(() -> assertThat(test.depth(test.name)).isEqualTo(left));
      if (byRedeploying) {
        consumer.close();
        consumer = builder.start(handler);
      } else {
        consumer.resume();
      }
    }

    gate.release(100);
    handler.awaitAll(many);
    assertThat(handler.calls()).hasSize(32).allMatch(call -> call.delivery().attempt() == 1);
    assertThat(test.events.starting("parked")).isEmpty();
  }

  private static List<String> fill(DelayQueue queue, int count) {
    List<String> many = IntStream.range(0, count).mapToObj(Integer::toString).toList();
    Eventually.all(
        many.stream().map(text -> queue.scheduleAsync(Message.of(text), Duration.ZERO)).toList());
    return many;
  }
}
