package dev.delayq;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assumptions.assumeThat;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import dev.delayq.devbroker.LocalNode;
import dev.delayq.internal.format.ResourceNames;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Declares that hang, and when flush queues are made. */
@Tag("slow")
class DeclaringIT {
  @RegisterExtension final Fixture test = new Fixture();
  private final Traffic traffic = new Traffic();

  @Test
  void aDeclareThatHangsHoldsUpNothingElseAndIsNamed() throws Exception {
    String hanging = hangingWaitQueue();
    DelayQueue queue =
        test.open(traffic.builder(test, test.factory()).publishTimeout(ofMinutes(4)));
    queue.schedule("known", ofMillis(100));
    CompletableFuture<Scheduled> call = queue.scheduleAsync(Message.of("held"), ofSeconds(2));
    Eventually.holds(() -> assertThat(traffic.lookUpsOf(hanging)).isOne());

    Recorder handler = test.recorder();
    ConsumerHandle consumer = queue.consume(handler);
    queue.schedule("new route", ofMillis(500));

    assertThat(traffic.lookUpsOf(hanging)).as("the first look-up is still unanswered").isOne();
    handler.awaitAll(List.of("known", "new route"));
    consumer.close();
    OtherWork.goesOn(test, queue);
    assertThat(Fixture.awaitProblem(queue, Health.Kind.ROUTE_FAILING)).contains(hanging);
    assertThat(call).isNotDone();

    removeHanging(hanging);
    test.events.await("delivered held");
    Eventually.holds(() -> assertThat(queue.health().problems()).isEmpty());
  }

  /** Before RabbitMQ 4.1, a message that enters a queue as it is created can miss its TTL. */
  @Test
  void waitQueuesThatClientsCreateTogetherAllExpireTheirMessages() {
    List<DelayQueue> clients =
        Stream.generate(() -> test.open(test.builder().precision(ofMillis(10)))).limit(8).toList();
    Recorder handler = test.consume(clients.get(0));
    Random random = new Random(1);
    List<String> texts = new ArrayList<>();
    for (int step : new int[] {10, 100, 1_000}) {
      for (int count = 1; count <= (step == 1_000 ? 3 : 9); count++) {
        Duration delay = ofMillis((long) step * count);
        List<CompletableFuture<Scheduled>> calls = new ArrayList<>();
        for (DelayQueue client : clients) {
          String text = "m" + texts.size();
          texts.add(text);
          calls.add(
              CompletableFuture.supplyAsync(
                      () -> Message.of(text),
                      CompletableFuture.delayedExecutor(random.nextInt(12), MILLISECONDS))
                  .thenCompose(message -> client.scheduleAsync(message, delay)));
        }
        Eventually.all(calls);
      }
    }

    handler.awaitAll(texts);
  }

  @Test
  void before41AWaitQueueIsDeclaredOnlyUnderItsLock() throws Exception {
    String lock = new ResourceNames(test.name).creationLock(test.name + ".wait.1h");
    Map<String, Object> classic = Map.of("x-queue-type", "classic");
    try (Connection other = test.factory().newConnection()) {
      assumeThat(other.getServerProperties().get("version")).asString().matches("(3|4\\.0)\\..*");
      Channel channel = other.createChannel();
      channel.queueDeclare(lock, false, true, false, classic);
      DelayQueue queue = test.open(traffic.builder(test, test.factory()));

      CompletableFuture<Scheduled> call = queue.scheduleAsync(Message.of("m"), Duration.ofHours(1));
      Eventually.holds(
          () ->
              assertThat(traffic.sent(AMQP.Queue.Declare.class))
                  .filteredOn(declare -> declare.getQueue().equals(lock))
                  .hasSizeGreaterThan(2));
      assertThat(call).isNotDone();
      assertThat(traffic.sent(AMQP.Queue.Declare.class))
          .noneMatch(each -> !each.getPassive() && each.getQueue().equals(test.name + ".wait.1h"));
      channel.queueDelete(lock);
      Eventually.all(List.of(call));

      assertThat(channel.queueDeclare(lock, false, true, false, classic).getQueue())
          .as("the lock is free again")
          .isEqualTo(lock);
    }
  }

  @Test
  void aLockThatIsNeverReleasedFailsNoCall() throws Exception {
    String lock = new ResourceNames(test.name).creationLock(test.name + ".wait.1s");
    try (Connection other = test.factory().newConnection()) {
      other
          .createChannel()
          .queueDeclare(lock, false, true, false, Map.of("x-queue-type", "classic"));
      DelayQueue queue = test.open(test.builder().publishTimeout(ofMinutes(1)));
      Recorder handler = test.consume(queue);

      queue.schedule("m", ofSeconds(1));

      handler.awaitAll(List.of("m"));
    }
  }

  @Test
  void aClientThatFindsEveryQueueThereMakesNoFlushQueue() {
    useRoutesAndKeys(test.open());

    useRoutesAndKeys(test.open(traffic.builder(test, test.factory())));

    assertThat(traffic.flushQueues()).isEmpty();
    assertThat(traffic.deletedQueues()).isEmpty();
  }

  @Test
  void aConsumerWhoseQueueIsDeletedBacksOffAndMakesNoFlushQueue() throws Exception {
    String named = test.declareQueue("named", Map.of());
    DelayQueue queue = test.open(traffic.builder(test, test.factory()));
    Recorder handler = test.recorder();
    queue.consumer().queue(named).start(handler);
    int flushes = traffic.flushQueues().size();
    long lookUps = traffic.lookUpsOf(named);
    Instant start = Instant.now();

    test.channel().queueDelete(named);
    Eventually.holds(() -> assertThat(traffic.lookUpsOf(named)).isGreaterThan(lookUps + 5));

    assertThat(Duration.between(start, Instant.now())).isGreaterThan(ofSeconds(3));
    assertThat(traffic.flushQueues()).hasSize(flushes);
    assertThat(Fixture.awaitProblem(queue, Health.Kind.CONSUMER_UNSUBSCRIBED)).contains(named);
    test.declareQueue("named", Map.of());
    test.publish("", named, null, "back");
    handler.await("back");
  }

  @Test
  void flushQueuesKeepToTheSameNamesAndNoneIsLeft() throws Exception {
    for (int client = 0; client < 2; client++) {
      DelayQueue queue = test.open(traffic.builder(test, test.factory()));
      IntStream.range(1, 41).forEach(minutes -> queue.schedule("m", ofMinutes(minutes)));
      queue.admin().delete();
      queue.close();
    }

    Set<String> names = Set.copyOf(traffic.flushQueues());
    assertThat(traffic.flushQueues()).hasSizeGreaterThan(64);
    assertThat(names).hasSizeLessThanOrEqualTo(64);
    for (String name : names) {
      Eventually.holds(() -> assertThat(test.exists(name)).isFalse());
    }
  }

  private static void useRoutesAndKeys(DelayQueue queue) {
    queue.schedule("m", ofSeconds(90));
    queue.schedule(Message.of("m").withKey("k"), ofMinutes(5));
    queue.consume(delivery -> {}).close();
  }

  /** The broker waits without end for a classic queue's process when it is looked up. */
  private String hangingWaitQueue() throws Exception {
    test.use(Brokers.administered().uri());
    String queue = test.name + ".wait.2s";
    test.channel().queueDeclare(queue, true, false, false, Map.of("x-queue-type", "classic"));
    onQueue(queue, "sys:suspend(Pid)");
    test.closeAfter(() -> onQueue(queue, "catch sys:resume(Pid)"));
    return queue;
  }

  /** Removes it unwoken, as a look-up that found a classic queue would end in a conflict. */
  private void removeHanging(String queue) {
    onQueue(queue, "rabbit_amqqueue:internal_delete(Q, <<\"guest\">>), sys:terminate(Pid, normal)");
  }

  private static void onQueue(String queue, String erlang) {
    LocalNode node = Brokers.administered();
    node.ctl(
        "eval",
        """
        case rabbit_amqqueue:lookup(rabbit_misc:r(<<"/">>, queue, <<"%s">>)) of
          {ok, Q} -> Pid = amqqueue:get_pid(Q), %s;
          _ -> absent
        end.
        """
            .formatted(queue, erlang));
  }
}
