package dev.delayq;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import dev.delayq.devbroker.LocalCluster;
import dev.delayq.devbroker.LocalNode;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Three nodes. */
@Tag("slow")
@Execution(ExecutionMode.SAME_THREAD)
class ClusterIT {
  private static LocalCluster cluster;

  @RegisterExtension final Fixture test = new Fixture();

  @BeforeAll
  static void startCluster() {
    cluster = Brokers.privateNode().startCluster(3);
  }

  @AfterAll
  static void stopCluster() {
    if (cluster != null) {
      cluster.close();
    }
  }

  @BeforeEach
  void useCluster() {
    test.use(cluster.uri());
  }

  @Test
  void theFirstUseOfAHundredRoutesWorksThroughEachNode() {
    List<DelayQueue> clients =
        cluster.addresses().stream()
            .map(address -> test.open(test.builder().addresses(address)))
            .toList();
    for (int route = 0; route < 100; route++) {
      Duration delay =
          route < 50
              ? ofMinutes(10 + route)
              : route < 73 ? ofHours(route - 49) : ofDays(route - 72);
      clients.get(route % 3).schedule("m", delay);
    }

    assertThat(clients.get(0).stats().waitingByQueue())
        .hasSize(100)
        .allSatisfy((queue, count) -> assertThat(count).isOne());
    clients.subList(1, 3).forEach(DelayQueue::close);
    clients.get(0).admin().delete();
  }

  @Test
  void aConsumerOnANodeWithoutAReplicaOfTheKeyStreamReadsItElsewhere() {
    DelayQueue queue =
        test.open(test.builder().addresses(cluster.addresses().toArray(String[]::new)));
    DelayQueue producer = test.open(test.builder().addresses(cluster.addresses().get(1)));
    producer.schedule(Message.of("m").withKey("k"), Duration.ZERO);
    LocalNode first = cluster.nodes().get(0);
    first.ctl(
        "eval",
        "rabbit_stream_queue:delete_replica(<<\"/\">>, <<\"" + test.name + ".keys\">>, node()).");

    assertThat(test.consume(queue).await("m").delivery().key()).contains("k");
    assertThat(Logs.mentioning(test.name)).anyMatch(line -> line.contains("replica"));
  }

  @Test
  void aWaitQueueThatHasLostItsQuorumFailsNoCallOnAnotherRouteAndKeepsItsMessages()
      throws Exception {
    String stuck = test.name + ".wait.1h";
    Traffic traffic = new Traffic();
    DelayQueue queue =
        test.open(traffic.builder(test, test.factory()).publishTimeout(ofSeconds(10)));
    queue.schedule("kept", ofHours(1));
    onFollowers(stuck, "stop_server");

    List<CompletableFuture<Scheduled>> failing = new ArrayList<>();
    Instant start = Instant.now();
    // Spread over more than the confirm timeout.
    for (int i = 1; i <= 20; i++) {
      failing.add(queue.scheduleAsync(Message.of("m"), ofHours(1)));
      queue.schedule("m", ofHours(2));
      queue.schedule(Message.of("m").withKey("k" + i), ofHours(3));
      Eventually.passes(start.plusMillis(750L * i));
    }
    OtherWork.goesOn(test, queue);

    assertThat(Eventually.failure(failing.get(0))).hasMessageContaining(stuck);
    assertThat(Fixture.awaitProblem(queue, Health.Kind.ROUTE_FAILING)).contains(stuck);
    assertThat(test.events.starting("disconnected")).isEmpty();
    onFollowers(stuck, "restart_server");
    Eventually.holds(
        () -> assertThatNoException().isThrownBy(() -> queue.schedule("healed", ofHours(1))));
    Eventually.holds(() -> assertThat(queue.health().problems()).isEmpty());
    assertThat(test.take(stuck).getBody()).asString().isEqualTo("kept");
    assertThat(traffic.deletedQueues()).isSubsetOf(traffic.flushQueues());
  }

  @Test
  void withANodeDownNoCallWaitsForTheDeleteOfAFlushQueue() throws Exception {
    try (DelayQueue first = test.open()) {
      first.schedule(Message.of("m").withKey("k"), ofHours(1));
    }
    LocalNode down = cluster.nodes().get(2);
    down.kill();
    test.closeAfter(down::restart);
    Traffic traffic = new Traffic();

    DelayQueue queue = test.open(traffic.builder(test, test.factory()));
    queue.schedule("m", ofHours(1));
    queue.schedule(Message.of("m").withKey("k"), ofHours(1));
    assertThat(traffic.deletedQueues()).as("deletes, each of which would take 5 s").isEmpty();

    List<Integer> undeleted = new ArrayList<>();
    for (int minutes = 1; minutes <= 8; minutes++) {
      queue.schedule("on a new route", ofMinutes(minutes));
      undeleted.add(traffic.undeletedFlushQueues());
    }
    assertThat(Collections.max(undeleted)).as("flush queues left as a call ended").isBetween(1, 4);
  }

  enum Moment {
    BURST,
    PAUSE,
    CLOSE
  }

  /** The queue's leader is on the first node and lives on, so no election frees a message. */
  @ParameterizedTest
  @EnumSource
  void nothingStaysUnacknowledgedWhenAConsumersNodeDies(Moment moment) {
    List<String> addresses = cluster.addresses();
    DelayQueue producer = test.open(test.builder().addresses(addresses.get(0)).packing());
    DelayQueue queue =
        test.open(test.builder().addresses(addresses.get(1), addresses.get(2)).packing());
    Semaphore gate = new Semaphore(150);
    Recorder handler =
        test.recorder(
            delivery -> {
              gate.acquire();
              Thread.sleep(5);
            });
    ConsumerBuilder builder = queue.consumer().concurrency(4);
    ConsumerHandle consumer = builder.start(handler);
    List<String> texts = IntStream.range(0, 1_060).mapToObj(Integer::toString).toList();
    texts.subList(0, 60).forEach(text -> producer.schedule(text, Duration.ZERO));
    Instant burst = Instant.now().plusSeconds(2);
    Eventually.all(
        texts.subList(60, 1_060).stream()
            .map(text -> producer.scheduleAsync(Message.of(text), burst))
            .toList());
    handler.await(154);

    if (moment != Moment.BURST) {
      new Thread(moment == Moment.PAUSE ? consumer::pause : consumer::close).start();
      Eventually.holds(
          () -> assertThat(consumer.state()).isNotEqualTo(ConsumerHandle.State.RUNNING));
      // Time for the broker to hear whatever the consumer tells it.
      Eventually.passes(Instant.now().plusMillis(300));
    }
    LocalNode node = cluster.nodes().get(1);
    node.kill();
    test.closeAfter(node::restart);
    gate.release(100_000);
    if (moment != Moment.BURST) {
      builder.start(handler);
    }

    handler.awaitAll(texts);
    Eventually.holds(
        () ->
            assertThat(cluster.nodes().get(0).ctl("list_queues", "-s", "name", "messages").lines())
                .contains(test.name + "\t0"));
  }

  /** Calls a function of Ra on each replica but the leader's, which is on the first node. */
  private static void onFollowers(String queue, String function) {
    cluster
        .nodes()
        .get(0)
        .ctl(
            "eval",
            "[ok, ok] = [ra:%s(quorum_queues, {'%%2F_%s', N}) || N <- rabbit_nodes:list_running() -- [node()]]."
                .formatted(function, queue));
  }

  @Test
  void everyMessageArrivesThoughLeadersAreKilled() {
    DelayQueue queue =
        test.open(
            test.builder()
                .addresses(cluster.addresses().toArray(String[]::new))
                .publishTimeout(ofMinutes(2)));
    Recorder handler = test.recorder();
    queue.consumer().concurrency(4).start(handler);
    List<String> texts = IntStream.range(0, 10_000).mapToObj(Integer::toString).toList();
    // Half fall due around each kill.
    Eventually.all(
        texts.stream()
            .map(
                text ->
                    queue.scheduleAsync(
                        Message.of(text), ofSeconds(Integer.parseInt(text) < 5_000 ? 10 : 40)))
            .toList());

    LocalNode targetLeader = cluster.leaderOf(test.name);
    handler.await(200);
    targetLeader.kill();
    targetLeader.restart();
    LocalNode waitLeader = cluster.leaderOf(test.name + ".wait.40s");
    Eventually.holds(
        () -> assertThat(handler.texts()).anyMatch(text -> Integer.parseInt(text) >= 5_000));
    waitLeader.kill();

    handler.awaitAll(texts);
    waitLeader.restart();
  }
}
