package dev.delayq;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.rabbitmq.client.Command;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.TrafficListener;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.devbroker.TcpProxy;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Looking keys up, and scheduling them only if they are absent, through races and faults. */
class FindingIT {
  @RegisterExtension final Fixture test = new Fixture();

  @Test
  void ofFourClientsThatRaceOneSchedules() throws Exception {
    race(4, 1, 20);
  }

  @Test
  @Tag("slow")
  void ofSixteenClientsThatRaceOneSchedulesEachOfAThousandKeys() throws Exception {
    race(16, 10, 100);
  }

  @Test
  void aRivalThatCrashedBeforeItsCommitHoldsTheKeyUpOnlyForAWhile() throws Exception {
    DelayQueue queue = test.open(test.builder().publishTimeout(ofSeconds(15)));
    queue.cancel("declares the stream");
    appendRecords("1 open 37 k");

    assertThat(queue.find("k")).isEmpty();
    assertThat(queue.scheduleIfAbsent(keyed("k"), Duration.ZERO)).isPresent();

    test.consume(queue).await("k");
  }

  @Test
  void aKeyWhoseMessageVanishedCountsAsAbsentOnceTheTargetIsEmpty() throws Exception {
    DelayQueue queue = test.open();
    queue.schedule(keyed("backlog"), Duration.ZERO);
    long longAgo = Instant.now().minus(ofHours(2)).toEpochMilli();
    appendRecords("1 open 37 k", "2 scheduled other:1 " + longAgo + " 1 id", "3 commit other:1");

    assertThat(queue.scheduleIfAbsent(keyed("k"), ofHours(1))).isEmpty();
    test.channel().queuePurge(test.name);

    assertThat(queue.scheduleIfAbsent(keyed("k"), ofHours(1))).isPresent();
    assertThat(Logs.mentioning(test.name)).anyMatch(line -> line.contains("counts as absent"));
  }

  @Test
  void aConsumerThatDiesBeforeItRecordsTheEndLeavesTheMessageInTheQueue() throws Exception {
    TcpProxy toKeys = test.proxy();
    TcpProxy toQueue = test.proxy();
    DelayQueue other = test.open();
    DelayQueue dying =
        test.open(
            DelayQueue.builder()
                .name(test.name)
                .connectionFactory(test.factoryDiverting("keys", toKeys))
                .addresses("127.0.0.1:" + toQueue.port()));
    CountDownLatch ran = new CountDownLatch(1);
    dying.consume(
        delivery -> {
          toKeys.swallowRequests();
          ran.countDown();
        });
    other.schedule(keyed("k"), Duration.ZERO);
    Eventually.opens(ran);
    // Time enough for an acknowledgement that did not wait.
    Eventually.passes(Instant.now().plusMillis(300));
    for (TcpProxy proxy : List.of(toQueue, toKeys)) {
      proxy.refuse();
      proxy.cut();
    }

    assertThat(other.scheduleIfAbsent(keyed("k"), Duration.ZERO)).isEmpty();
    test.consume(other).await("k");
    Eventually.holds(() -> assertThat(other.find("k")).isEmpty());
  }

  @Test
  void lookUpsGoOnAfterAnOutageAndAfterTheStreamIsDeleted() throws Exception {
    TcpProxy proxy = test.proxy();
    DelayQueue finder = test.open(test.builderThrough(proxy).publishTimeout(ofSeconds(5)));
    DelayQueue other = test.open();
    other.schedule(keyed("before"), ofHours(1));
    assertThat(finder.find("before")).isPresent();

    proxy.refuse();
    proxy.cut();
    other.schedule(keyed("during"), ofHours(1));
    DelayQueueException failure =
        catchThrowableOfType(
            DelayQueueException.class, () -> finder.scheduleIfAbsent(keyed("k"), ofHours(1)));
    assertThat(failure.reason()).isEqualTo(Reason.NOT_SENT);
    assertThat(failure.mayHaveBeenStored()).isFalse();
    proxy.accept();
    awaitKeys(finder, "before", "during");

    test.channel().queueDelete(test.name + ".keys");
    other.schedule(keyed("after"), ofHours(1));
    awaitKeys(finder, "after");
  }

  @Test
  void aClientThatOnlySchedulesAndCancelsReadsNothing() {
    List<String> sent = new CopyOnWriteArrayList<>();
    ConnectionFactory factory = test.factory();
    factory.setTrafficListener(
        new TrafficListener() {
          @Override
          public void write(Command command) {
            sent.add(command.getMethod().protocolMethodName());
          }

          @Override
          public void read(Command command) {}
        });
    DelayQueue queue = test.open(DelayQueue.builder().name(test.name).connectionFactory(factory));
    queue.schedule(keyed("k"), Duration.ZERO);
    queue.cancel("k");
    assertThat(sent).doesNotContain("basic.consume");

    var unused = queue.find("k");

    assertThat(sent).contains("basic.consume");
  }

  /** In each lane, all the clients try the same key at the same moment. */
  private void race(int clients, int lanes, int keysPerLane) throws Exception {
    List<DelayQueue> queues =
        IntStream.range(0, clients)
            .mapToObj(i -> test.open(test.builder().publishTimeout(ofSeconds(90))))
            .toList();
    queues.forEach(queue -> queue.find("connects"));
    List<Callable<Integer>> racers = new ArrayList<>();
    List<String> keys = new ArrayList<>();
    for (int lane = 0; lane < lanes; lane++) {
      CyclicBarrier together = new CyclicBarrier(clients);
      String prefix = lane + "-";
      List<String> own = IntStream.range(0, keysPerLane).mapToObj(i -> prefix + i).toList();
      keys.addAll(own);
      queues.forEach(queue -> racers.add(() -> scheduleEach(queue, own, together)));
    }
    ExecutorService threads = Executors.newCachedThreadPool();
    test.closeAfter(threads::shutdownNow);

    int scheduled = 0;
    for (Future<Integer> racer : threads.invokeAll(racers)) {
      scheduled += racer.get();
    }

    assertThat(scheduled).isEqualTo(keys.size());
    assertThat(test.depth(test.name)).isEqualTo(keys.size());
    Recorder handler = test.consume(queues.get(0));
    handler.awaitAll(keys);
    assertThat(handler.calls()).hasSameSizeAs(keys);
  }

  private static int scheduleEach(DelayQueue queue, List<String> keys, CyclicBarrier together)
      throws Exception {
    int scheduled = 0;
    for (String key : keys) {
      together.await(Eventually.TIMEOUT.toSeconds(), TimeUnit.SECONDS);
      scheduled += queue.scheduleIfAbsent(keyed(key), Duration.ZERO).isPresent() ? 1 : 0;
    }
    return scheduled;
  }

  private static void awaitKeys(DelayQueue queue, String... keys) {
    Eventually.holds(
        () -> {
          List<Pending> found = new ArrayList<>();
          assertThat(
                  catchThrowableOfType(
                      DelayQueueException.class, () -> found.addAll(queue.admin().pending("", 9))))
              .isNull();
          assertThat(found).extracting(Pending::key).containsExactly(keys);
        });
  }

  private void appendRecords(String... lines) throws Exception {
    test.publish(
        "", test.name + ".keys", null, "delayq-keys 1 other\n" + String.join("\n", lines) + "\n");
  }

  private static Message keyed(String key) {
    return Message.of(key).withKey(key);
  }
}
