package dev.delayq.bench.workload;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import dev.delayq.ConsumerHandle;
import dev.delayq.DelayClient;
import dev.delayq.DelayQueue;
import dev.delayq.Message;
import dev.delayq.bench.measure.DelayPlan;
import dev.delayq.bench.measure.DeliveryRecorder;
import dev.delayq.bench.measure.Pacer;
import dev.delayq.bench.measure.PendingConfirms;
import dev.delayq.bench.measure.TestMessage;
import dev.delayq.bench.measure.Timeouts;
import dev.delayq.bench.peer.Peer;
import dev.delayq.bench.report.Metric;
import dev.delayq.bench.server.RabbitMq;
import dev.delayq.devbroker.LocalNode;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;

/** Measures the lateness of fourteen kinds of one client, while a fifteenth is in trouble. */
final class KindsIsolation {
  private static final Peer PEER = Peer.DELAYQ;
  private static final int OTHERS = 14;
  private static final int PER_SECOND = 200;
  private static final int HANGING_HANDLERS = 20;
  private static final double FLAT_OUT = Double.POSITIVE_INFINITY;

  /** A queue with no spare capacity never catches up after a hiccup. */
  private static final double SHARE_OF_FLAT_OUT = 0.5;

  private static final DelayPlan SHORT = between(100, 2_000);

  /** Leaves time to delete a target while all its messages are on their way. */
  private static final DelayPlan LONG = between(5_000, 6_000);

  private final Runner runner;
  private final DelayClient client;
  private final Connection operator;
  private final ExecutorService background;
  private final List<DelayQueue> others;
  private volatile DeliveryRecorder ofOthers = new DeliveryRecorder(0);

  private KindsIsolation(
      Runner runner, DelayClient client, Connection operator, ExecutorService background) {
    this.runner = runner;
    this.client = client;
    this.operator = operator;
    this.background = background;
    this.others = IntStream.range(0, OTHERS).mapToObj(i -> client.queue("kind-" + i)).toList();
  }

  static void run(Runner runner, LocalNode node) throws Exception {
    ExecutorService background = Executors.newSingleThreadExecutor();
    try (Connection operator = new RabbitMq(node.uri()).connect();
        DelayClient client =
            DelayClient.builder()
                .uri(node.uri())
                .name("shop")
                .publishTimeout(Timeouts.LIMIT)
                .build()) {
      new KindsIsolation(runner, client, operator, background).measure();
    } finally {
      Timeouts.stop(background);
    }
  }

  private void measure() throws Exception {
    others.forEach(this::consumeOther);
    // Declares every wait queue, and warms up the JVM and the broker.
    loadOthers(between(100, 6_000), runner.scaled(5_000), 1_000);
    while (!runner.hasThirdsOfRounds(2, Metric.OTHERS_QUIET, PEER)) {
      recordP99(Metric.OTHERS_QUIET, loadOthers(SHORT));
      deleteATarget();
      hang();
      flood();
    }
  }

  /** A message that reaches the wrong kind is not recorded, and so fails the run as lost. */
  private void consumeOther(DelayQueue kind) {
    int index = others.indexOf(kind);
    var unused =
        kind.consumer()
            .withoutEarlyGuard()
            .start(
                delivery -> {
                  if (TestMessage.read(delivery.body()).index() % OTHERS == index) {
                    ofOthers.handle(delivery.body());
                  }
                });
  }

  private void deleteATarget() throws Exception {
    int messages = runner.scaled(1_000);
    DeliveryRecorder recorder = new DeliveryRecorder(messages);
    DelayQueue kind = client.queue("deleted");
    DeliveryRecorder beside =
        besideOthers(
            LONG,
            () -> {
              long firstDue = System.nanoTime() + Duration.ofSeconds(5).toNanos();
              // An open queue would declare its target again before any message missed it.
              try (kind) {
                send(List.of(kind), recorder, LONG, messages, FLAT_OUT);
              }
              try (Channel channel = operator.createChannel()) {
                channel.queueDelete("deleted");
              }
              if (System.nanoTime() - firstDue > 0) {
                throw new TimeoutException("the target was not deleted before its first message");
              }
              Timeouts.await("the deleted target", Timeouts.LIMIT).until(() -> exists("deleted"));
              ConsumerHandle consumer = consume(client.queue("deleted"), recorder);
              try (consumer) {
                recorder.awaitAll(Timeouts.LIMIT);
              }
            });
    recordP99(Metric.OTHERS_DELETED, beside);
    record(Metric.DELETED_ARRIVED, recorder, (double) recorder.lateness().getTotalCount());
    record(Metric.DELETED_P50, recorder, recorder.lateness().getValueAtPercentile(50) / 1e3);
    record(Metric.DELETED_LATEST, recorder, recorder.lateness().getMaxValue() / 1e3);
  }

  private void hang() throws Exception {
    int messages = Math.max(HANGING_HANDLERS, runner.scaled(10 * PER_SECOND));
    DeliveryRecorder recorder = new DeliveryRecorder(messages);
    CountDownLatch notYetHanging = new CountDownLatch(HANGING_HANDLERS);
    CountDownLatch over = new CountDownLatch(1);
    DelayQueue kind = client.queue("hanging");
    ConsumerHandle consumer =
        kind.consumer()
            .concurrency(HANGING_HANDLERS)
            .start(
                delivery -> {
                  notYetHanging.countDown();
                  over.await();
                  recorder.handle(delivery.body());
                });
    try (consumer) {
      try {
        recordP99(
            Metric.OTHERS_HANGING,
            besideOthers(SHORT, () -> send(List.of(kind), recorder, SHORT, messages, PER_SECOND)));
        Timeouts.await("all handlers to hang", Timeouts.LIMIT)
            .until(() -> notYetHanging.getCount() == 0);
      } finally {
        over.countDown();
      }
      recorder.awaitAll(Timeouts.LIMIT);
    }
  }

  /** The flood that is flat out shows how much the broker can keep up with. */
  private void flood() throws Exception {
    DeliveryRecorder flatOut = flood(Metric.OTHERS_FLAT_OUT, runner.scaled(30_000), FLAT_OUT);
    record(Metric.FLAT_OUT_RATE, flatOut, flatOut.perSecond());
    recordP99(Metric.FLAT_OUT_P99, flatOut);
    double rate = SHARE_OF_FLAT_OUT * flatOut.perSecond();
    DeliveryRecorder paced = flood(Metric.OTHERS_FLOOD, runner.scaled((int) (10 * rate)), rate);
    record(Metric.FLOOD_RATE, paced, rate);
    recordP99(Metric.FLOOD_P99, paced);
  }

  private DeliveryRecorder flood(Metric ofTheOthers, int messages, double perSecond)
      throws Exception {
    DeliveryRecorder recorder = new DeliveryRecorder(messages);
    DelayQueue kind = client.queue("flooding");
    ConsumerHandle consumer = consume(kind, recorder);
    try (consumer) {
      recordP99(
          ofTheOthers,
          besideOthers(SHORT, () -> send(List.of(kind), recorder, SHORT, messages, perSecond)));
      recorder.awaitAll(Timeouts.LIMIT);
    }
    return recorder;
  }

  private DeliveryRecorder besideOthers(DelayPlan plan, Runner.Step trouble) throws Exception {
    Callable<DeliveryRecorder> load = () -> loadOthers(plan);
    Future<DeliveryRecorder> recorder = background.submit(load);
    trouble.run();
    return recorder.get();
  }

  private DeliveryRecorder loadOthers(DelayPlan plan) throws Exception {
    return loadOthers(plan, runner.scaled(10 * PER_SECOND), PER_SECOND);
  }

  private DeliveryRecorder loadOthers(DelayPlan plan, int messages, int perSecond)
      throws Exception {
    DeliveryRecorder recorder = new DeliveryRecorder(messages);
    ofOthers = recorder;
    send(others, recorder, plan, messages, perSecond);
    recorder.awaitAll(Timeouts.LIMIT);
    return recorder;
  }

  /** A delay counts from when the call should have begun, so a wait to publish is lateness. */
  private static void send(
      List<DelayQueue> kinds,
      DeliveryRecorder recorder,
      DelayPlan plan,
      int messages,
      double perSecond)
      throws Exception {
    Pacer pacer = new Pacer(perSecond);
    PendingConfirms confirms = new PendingConfirms();
    for (int i = 0; i < messages; i++) {
      Duration delay = Duration.ofMillis(plan.delay(i));
      long called = perSecond == FLAT_OUT ? System.nanoTime() : pacer.awaitTurn(i);
      TestMessage message = recorder.expect(i, called + delay.toNanos());
      confirms.add(kinds.get(i % kinds.size()).scheduleAsync(Message.of(message.body()), delay));
    }
    confirms.await();
  }

  private static ConsumerHandle consume(DelayQueue kind, DeliveryRecorder recorder) {
    return kind.consumer()
        .prefetch(500)
        .withoutEarlyGuard()
        .start(delivery -> recorder.handle(delivery.body()));
  }

  private boolean exists(String queue) throws IOException {
    Channel channel = operator.createChannel();
    try {
      channel.queueDeclarePassive(queue);
      return true;
    } catch (IOException notFound) {
      return false;
    } finally {
      channel.abort();
    }
  }

  private void recordP99(Metric metric, DeliveryRecorder recorder) {
    record(metric, recorder, recorder.lateness().getValueAtPercentile(99) / 1e3);
  }

  private void record(Metric metric, DeliveryRecorder recorder, double value) {
    runner.record(metric, PEER, recorder.sample(value));
  }

  private static DelayPlan between(long shortestMillis, long longestMillis) {
    return DelayPlan.inRealTime(DelayPlan.random(5_000, shortestMillis, longestMillis));
  }
}
