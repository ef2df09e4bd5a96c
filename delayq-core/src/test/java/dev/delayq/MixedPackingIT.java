package dev.delayq;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.GetResponse;
import dev.delayq.devbroker.TcpProxy;
import dev.delayq.internal.client.DelayQueueBuilder;
import dev.delayq.internal.client.WholePacks;
import dev.delayq.internal.format.InboundMessage;
import dev.delayq.internal.format.MixedPack;
import dev.delayq.internal.format.Pack;
import dev.delayq.internal.format.UserMessage;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.assertj.core.api.InstanceOfAssertFactories;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Packs of mixed delays on a real broker. The fixture checks that nothing runs early. */
class MixedPackingIT {
  @RegisterExtension final Fixture test = new Fixture();

  private final String packs = test.name + ".packs/all";

  @Test
  void delaysAndInstantsSharePacksAndArriveWholeAndOnTime() {
    TcpProxy proxy = test.proxy();
    DelayQueue queue = test.open(test.builderThrough(proxy).packing());
    Recorder handler = test.recorder();
    queue.consumer().prefetch(1_000).withoutEarlyGuard().start(handler);
    Random random = new Random(26);
    List<CompletableFuture<Scheduled>> calls = new ArrayList<>();
    List<Instant> notBefore = new ArrayList<>();
    for (Message message : numbered(5_000)) {
      Duration delay = ofMillis(random.nextInt(4_000));
      Instant dueAt = Instant.now().truncatedTo(ChronoUnit.MILLIS).plus(delay);
      Message whole =
          message.withHeader("n", message.text()).withRoutingKey("to " + message.text());
      notBefore.add(dueAt);
      calls.add(
          random.nextBoolean()
              ? queue.scheduleAsync(whole, delay)
              : queue.scheduleAsync(whole, dueAt));
    }
    List<Scheduled> receipts = Eventually.all(calls);

    for (Recorder.Call call : handler.await(5_000)) {
      Delivery delivery = call.delivery();
      int number = Integer.parseInt(delivery.text());
      assertThat(call.at()).isAfterOrEqualTo(notBefore.get(number));
      assertThat(delivery.dueAt()).isEqualTo(receipts.get(number).dueAt());
      assertThat(delivery.id()).isEqualTo(receipts.get(number).id());
      assertThat(delivery.headers()).isEqualTo(Map.of("n", delivery.text()));
      assertThat(delivery.routingKey()).isEqualTo("to " + number);
    }
    assertThat(handler.texts()).doesNotHaveDuplicates();
    assertThat(proxy.seen(TcpProxy.Point.PUBLISH)).isLessThan(2_500);
    assertThat(queue.stats().countsPacks()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(ints = {-3_600, 3_600})
  void aWrongClockMakesNothingEarly(int seconds) {
    DelayQueue.Builder wrong =
        ((DelayQueueBuilder) test.builder().packing())
            .clock(Clock.offset(Clock.systemUTC(), ofSeconds(seconds)));
    Recorder handler = test.recorder();
    test.open(wrong).consumer().withoutEarlyGuard().start(handler);

    schedule(10, i -> ofMillis(1_000 + 100 * i));

    assertThat(handler.await(10)).hasSize(10);
  }

  /** With a rest of 50 minutes, only the time that has passed since the step can bring them. */
  @Test
  void whatFellDueWhileNoClientRanArrivesWithTheNextOneAndTheRestWaitsOn() throws Exception {
    test.open(test.builder().packing()).close();
    long ended = System.currentTimeMillis() - 3_600_000;
    storeAsIfItsStepHadEnded(ended, 3_000_000, 3_000_000, 7_300_000, 7_400_000);

    DelayQueue queue = test.open(test.builder().packing());
    Recorder handler = test.consume(queue);

    handler.awaitAll(List.of("0", "1"));
    Eventually.holds(
        () -> assertThat(queue.stats().waitingByQueue()).containsEntry(test.name + ".wait.1h", 1L));
    assertThat(handler.texts()).hasSize(2);
  }

  @Test
  void packsThatWaitAreMovedOnAfterPackingIsTurnedOff() throws Exception {
    DelayQueue producer =
        test.open(Fixture.watchful(test.builder().packing().lateAfter(ofMillis(1))));
    schedule(10, i -> ofMillis(1_000 + 100 * i));
    assertThat(Fixture.awaitProblem(producer, Health.Kind.NO_CONSUMER))
        .contains(packs, "it has 1;");
    assertThat(producer.admin().purgeReady()).isZero();
    Recorder handler = test.recorder();

    ConsumerHandle consumer = test.open().consume(handler);

    assertThat(handler.await(10)).hasSize(10);
    consumer.close();
    Eventually.holds(() -> assertThat(test.channel().consumerCount(packs)).isZero());
  }

  @Test
  void noMixedPackIsMadeForAConsumerThatWouldNotMoveItOn() throws Exception {
    test.consume(test.open());
    DelayQueue producer = test.open(test.builder().packing());

    Eventually.all(
        IntStream.range(0, 300)
            .mapToObj(
                i -> producer.scheduleAsync(Message.of("m"), ofMinutes(i % 2 + 1).plusHours(1)))
            .toList());

    assertThat(producer.stats().waitingByQueue().get(test.name + ".wait.1h")).isZero();
  }

  @Test
  void aConsumerThatMeetsAPackBeginsToMoveMixedOnesOn() throws Exception {
    Recorder handler = test.consume(test.open());
    schedule(10, i -> ofMillis(1_000 + 100 * i));

    schedule(2, i -> Duration.ZERO);

    assertThat(handler.await(12)).hasSize(12);
  }

  @Test
  void membersKeepThePrecisionOfTheirProducer() {
    Recorder handler = test.consume(test.open(test.builder().packing().precision(ofMinutes(1))));

    schedule(4, i -> ofMillis(i < 2 ? 1_300 : 1_700));

    handler.await(4);
    assertThat(test.open().stats().waitingByQueue()).doesNotContainKey(test.name + ".wait.1m");
  }

  @Test
  void aWaitQueueThatCannotBeUsedHoldsUpOnlyItsOwnMembers() throws Exception {
    String broken = test.name + ".wait.700ms";
    test.channel().queueDeclare(broken, true, false, false, Map.of());
    schedule(4, i -> ofMillis(i < 2 ? 1_700 : 1_000));
    Recorder handler = test.consume(test.open(test.builder().packing()));

    handler.awaitAll(List.of("2", "3"));
    // Their time runs out at the back of the queue, and then they need no wait queue.
    handler.awaitAll(List.of("0", "1"));

    assertThat(handler.texts()).doesNotHaveDuplicates();
  }

  @Test
  void theTimeThatAPackHasStayedComesOffWhatItsMembersHaveLeft() throws Exception {

    test.open(test.builder().packing()).close();
    Instant sent = Instant.now();
    publishThroughAWaitQueue(sent.toEpochMilli(), 3_700_000, 3_700_500);
    Eventually.holds(() -> assertThat(test.depth(packs)).isOne());
    Eventually.passes(Instant.now().plusSeconds(4));

    DelayQueue queue = test.open(test.builder().packing());
    test.consume(queue);

    Eventually.holds(
        () -> assertThat(queue.stats().waitingByQueue()).containsEntry(test.name + ".wait.1h", 1L));
    long stayed = Duration.between(sent, Instant.now()).toMillis();
    GetResponse next = test.take(test.name + ".wait.1h");
    assertThat(MixedPack.entries(new InboundMessage("", next.getProps(), next.getBody(), false)))
        .map(MixedPack.Entry::restMillis)
        .first(InstanceOfAssertFactories.LONG)
        .isBetween(100_000 - stayed, 100_000L - 2_000);
  }

  @Test
  void aPausedConsumerDoesNotHoldUpThePackingOfWhatIsNotYetDue() throws Exception {
    DelayQueue queue = test.open(test.builder().packing());
    queue.admin().pause();
    Recorder handler = test.consume(queue);

    schedule(10, i -> ofMillis(i < 5 ? 1_300 : 1_700));

    Eventually.holds(() -> assertThat(test.depth(test.name)).isEqualTo(2));
    assertThat(stampOf(test.take(test.name))).startsWith("2 ");
    assertThat(handler.calls()).isEmpty();
  }

  @Test
  void retriesAndSnoozesSharePacks() {
    WholePacks.schedule(test.factory(), test.name, numbered(1_000), Duration.ZERO);
    TcpProxy proxy = test.proxy();
    Set<String> seen = ConcurrentHashMap.newKeySet();
    Recorder handler =
        test.recorder(
            delivery -> {
              int number = Integer.parseInt(delivery.text());
              if (seen.add(delivery.text())) {
                Duration delay = ofMillis(1_000 + number % 900);
                if (number % 2 == 0) {
                  delivery.retryIn(delay);
                } else {
                  delivery.snooze(delay);
                }
              }
            });

    test.open(test.builderThrough(proxy).packing()).consumer().prefetch(1_000).start(handler);

    assertThat(handler.await(2_000).stream().filter(call -> call.delivery().attempt() == 2))
        .hasSize(500);
    assertThat(proxy.seen(TcpProxy.Point.PUBLISH)).isLessThan(500);
  }

  @Test
  void membersThatAPolicyReleasesEarlyGoBackToWait() throws Exception {
    test.expectEarlyArrivals();
    schedule(3, i -> ofHours(1).plusMillis(i == 0 ? 0 : 300));
    GetResponse waiting = test.channel().basicGet(test.name + ".wait.1h", false);
    test.channel().basicReject(waiting.getEnvelope().getDeliveryTag(), false);
    Recorder handler = test.recorder();

    test.open(test.builder().packing()).consume(handler);

    Eventually.holds(
        () ->
            assertThat(Logs.mentioning(test.name))
                .anyMatch(line -> line.contains("goes back to wait")));
    DelayQueue counter = test.open();
    Eventually.holds(() -> assertThat(counter.stats().waiting()).isEqualTo(3));
    assertThat(handler.calls()).isEmpty();
  }

  @Test
  void aDamagedPackIsParkedWhole() throws Exception {
    schedule(10, i -> ofMillis(1_000 + 100 * i));
    GetResponse pack = test.take(packs);
    byte[] damaged = pack.getBody();
    damaged[damaged.length / 2] ^= 1;
    test.channel().basicPublish("", packs, pack.getProps(), damaged);

    Recorder handler = test.consume(test.open(test.builder().packing()));

    GetResponse kept = test.take(test.name + ".parked");
    assertThat(kept.getBody()).isEqualTo(damaged);
    assertThat(stampOf(kept)).startsWith("3 " + test.name + " ");
    assertThat(kept.getProps().getHeaders().get("delayq-error")).asString().contains("damaged");
    assertThat(handler.calls()).isEmpty();
  }

  @Test
  void purgeAndDeleteTakeThePacksBetweenTheirSteps() throws Exception {
    schedule(10, i -> ofMillis(1_000 + 100 * i));
    DelayQueue queue = test.open();
    Eventually.holds(() -> assertThat(test.depth(packs)).isOne());

    assertThat(queue.admin().purge()).isOne();
    queue.admin().delete();

    assertThat(test.exists(packs)).isFalse();
  }

  private void schedule(int count, IntFunction<Duration> delays) {
    WholePacks.schedule(
        test.factory(),
        test.name,
        numbered(count),
        each -> delays.apply(Integer.parseInt(each.text())));
  }

  /** Stores it as it is after going round once. */
  private void storeAsIfItsStepHadEnded(long ended, long... rests) throws Exception {
    publish(ended, Map.of("delayq-step-ended", ended), rests);
  }

  private void publishThroughAWaitQueue(long due, long... rests) throws Exception {
    publish(due, Map.of(), rests);
  }

  /** As a producer in another language would, by docs/stored-format.md. */
  private void publish(long due, Map<String, Object> more, long... rests) throws Exception {
    String waitQueue =
        test.declareQueue(
            "step",
            Map.of(
                "x-message-ttl",
                1,
                "x-dead-letter-exchange",
                "",
                "x-dead-letter-routing-key",
                packs));
    List<MixedPack.Entry> entries = new ArrayList<>();
    for (long rest : rests) {
      String stamp = "1 %s %s %s".formatted(test.name, due + rest, rest + 1);
      BasicProperties member =
          new BasicProperties.Builder()
              .messageId("id" + entries.size())
              .headers(Map.of("delayq-stamp", stamp))
              .build();
      byte[] body = Integer.toString(entries.size()).getBytes(UTF_8);
      entries.add(new MixedPack.Entry(rest, Pack.encode(new UserMessage(member, body, ""))));
    }
    UserMessage pack = MixedPack.of("pack", entries);
    Map<String, Object> headers = new HashMap<>(more);
    headers.put("delayq-stamp", "3 %s %s 1".formatted(test.name, due));
    test.channel()
        .basicPublish(
            "", waitQueue, pack.properties().builder().headers(headers).build(), pack.body());
    test.channel().waitForConfirmsOrDie(Eventually.TIMEOUT.toMillis());
  }

  private static List<Message> numbered(int count) {
    return IntStream.range(0, count).mapToObj(i -> Message.of(Integer.toString(i))).toList();
  }

  private static String stampOf(GetResponse stored) {
    return stored.getProps().getHeaders().get("delayq-stamp").toString();
  }
}
