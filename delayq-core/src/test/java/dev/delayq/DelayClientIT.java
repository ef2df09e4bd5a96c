package dev.delayq;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.rabbitmq.client.AMQP.BasicProperties;
import dev.delayq.devbroker.LocalNode;
import dev.delayq.devbroker.TcpProxy;
import dev.delayq.internal.broker.Timeouts;
import dev.delayq.internal.client.DelayClientBuilder;
import dev.delayq.internal.support.Deadline;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadFactory;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Several queues on one client, each test in a virtual host of its own. */
class DelayClientIT {
  @RegisterExtension final Fixture test = new Fixture();
  private String shared;

  @BeforeEach
  void useOwnVirtualHost() {
    test.useOwnVirtualHost();
    shared = test.name + "/shared";
  }

  @Test
  void queuesShareConnectionsAndWaitQueuesAndGetTheirOwnMessages() throws Exception {
    DelayClient client = open(test.clientBuilder().listener(test.events));
    // One is called like the client.
    DelayQueue orders = client.queue(test.name);
    DelayQueue mails = client.queue("mails", DelayQueue.Builder::packing);
    Recorder ofOrders = test.consume(orders);
    Recorder ofMails = test.consume(mails);

    Scheduled order = orders.schedule(Message.of("order").withKey("k"), ofMillis(1_250));
    Scheduled mail = mails.schedule(Message.of("mail").withKey("k"), ofMillis(1_250));

    ofOrders.await("order").assertOnTime(order);
    ofMails.await("mail").assertOnTime(mail);
    assertThat(ofOrders.texts()).containsExactly("order");
    assertThat(test.events.starting("delivered")).hasSize(2);
    assertThat(test.exists(shared + ".wait.1s")).isTrue();
    assertThat(test.exists("mails.wait.1s")).isFalse();
    assertThat(test.threads()).filteredOn(thread -> thread.endsWith("reconnect")).hasSize(3);
    assertThat(client.queue("mails")).isSameAs(mails);
    assertThat(client.queues()).containsOnlyKeys(test.name, "mails");
    assertThat(client.health().problems()).isEmpty();
    assertThatIllegalStateException()
        .isThrownBy(() -> client.queue("mails", DelayQueue.Builder::packing))
        .withMessageContaining("open already");
  }

  @Test
  void aDeletedTargetHoldsUpNoOtherAndItsMessagesArrive() throws Exception {
    List<String> texts = IntStream.range(0, 1_000).mapToObj(Integer::toString).toList();
    try (DelayClient producer = test.clientBuilder().build()) {
      DelayQueue gone = producer.queue("gone");
      Eventually.all(
          texts.stream().map(text -> gone.scheduleAsync(Message.of(text), ofSeconds(5))).toList());
      producer.queue("kept").schedule("after them", ofSeconds(5));
    }
    test.channel().queueDelete("gone");

    // With no client running, the broker alone keeps the others moving.
    assertThat(test.take("kept").getBody()).asString().isEqualTo("after them");
    assertThat(test.depth(shared + ".strays")).isPositive();

    // A client that does not have the queue repairs its route too.
    DelayClient client = open(test.clientBuilder());
    client.queue("kept");
    Eventually.holds(
        () -> assertThat(test.exists("gone") ? test.depth("gone") : 0).isEqualTo(1_000));
    test.consume(client.queue("gone")).awaitAll(texts);
  }

  @Test
  void aMessageWhoseLaterHopIsMissingWaitsOutTheRestAndKeepsAllItHad() throws Exception {
    DelayQueue queue = open(test.clientBuilder()).queue("orders", DelayQueue.Builder::packing);
    queue.schedule("declares the hops", ofMillis(2_500));
    Recorder handler = test.recorder();
    queue.consumer().withoutEarlyGuard().start(handler);
    handler.await(1);
    test.channel().queueDelete(shared + ".wait.2s");
    BasicProperties properties = new BasicProperties.Builder().priority(7).build();
    Message message =
        Message.from(properties, "m".getBytes(UTF_8))
            .withKey("k")
            .withHeader("h", "v")
            .withRoutingKey("a.b");

    Scheduled scheduled = queue.schedule(message, ofMillis(2_500));
    List<String> packed = IntStream.range(0, 300).mapToObj(Integer::toString).toList();
    Eventually.all(
        packed.stream()
            .map(text -> queue.scheduleAsync(Message.of(text), ofMillis(2_500)))
            .toList());

    Recorder.Call call = handler.await("m");
    assertThat(call.at()).isAfterOrEqualTo(scheduled.dueAt());
    assertThat(call.delivery().key()).contains("k");
    assertThat(call.delivery().headers()).containsOnly(Map.entry("h", "v"));
    assertThat(call.delivery().routingKey()).isEqualTo("a.b");
    assertThat(call.delivery().properties().getPriority()).isEqualTo(7);
    handler.awaitAll(packed);
  }

  @Test
  void aDeletedJobQueueStopsNoWaitQueue() throws Exception {
    DelayClient client = open(test.clientBuilder());
    DelayQueue queue = client.queue("orders");
    String job = "orders.job/report";
    queue.recurring("report", Recurrence.every(ofHours(24)), delivery -> {}).close();
    for (int i = 0; i < 40; i++) {
      Map<String, Object> headers =
          Map.of("delayq-stamp", "1 orders", "delayq-after-1s", "q:" + job);
      queue.schedule("declares the hop", ofSeconds(3));
      test.publish(
          "", shared + ".wait.3s", new BasicProperties.Builder().headers(headers).build(), "timer");
    }
    test.channel().queueDelete(job);

    Scheduled behind = queue.schedule("behind them", ofSeconds(3));

    test.consume(queue).await("behind them").assertOnTime(behind);
    Eventually.holds(() -> assertThat(test.exists(job) ? test.depth(job) : 0).isPositive());
  }

  @Test
  void deletingAQueueDropsItsMessagesAsTheyFallDueAndNoOthers() throws Exception {
    DelayClient client = open(lookingUpEvery(ofMillis(300)));
    DelayQueue gone = client.queue("gone");
    DelayQueue kept = client.queue("kept");
    for (int i = 0; i < 40; i++) {
      gone.schedule("deleted", ofSeconds(8));
    }
    Scheduled behind = kept.schedule("behind them", ofSeconds(8));

    gone.admin().delete();
    Recorder handler = test.consume(kept);
    handler.await("behind them").assertOnTime(behind);

    Eventually.holds(() -> assertThat(Logs.mentioning("\"gone\" are dropped")).isNotEmpty());
    assertThat(test.exists("gone")).isFalse();
    assertThat(client.health().problems()).isEmpty();
  }

  @Test
  void whatAnotherInstanceSchedulesAfterADeleteIsNotDropped() {
    DelayQueue unaware = open(lookingUpEvery(ofSeconds(4))).queue("orders");
    unaware.schedule("declares the hop", ofMillis(200));
    DelayQueue deleting = open(lookingUpEvery(ofSeconds(4))).queue("orders");
    deleting.admin().delete();

    unaware.schedule("afterwards", ofMillis(200));

    Eventually.holds(() -> assertThat(test.exists("orders")).isTrue());
    test.consume(unaware).await("afterwards");
  }

  @Test
  void mixedPacksWhoseQueueIsMissingBringItBack() throws Exception {
    DelayQueue queue = open(test.clientBuilder()).queue("orders", DelayQueue.Builder::packing);
    List<String> texts = IntStream.range(0, 500).mapToObj(Integer::toString).toList();
    test.channel().queueDelete("orders.packs/all");

    Eventually.all(
        texts.stream()
            .map(
                text ->
                    queue.scheduleAsync(Message.of(text), ofMillis(1_000 + Long.parseLong(text))))
            .toList());

    Eventually.holds(
        () ->
            assertThat(test.exists("orders.packs/all") && test.depth("orders.packs/all") > 0)
                .isTrue());
    test.consume(queue).awaitAll(texts);
  }

  @Test
  void straysThatAreNotOursAreKeptAndHoldUpNoOtherAndNoQueuesHealth() throws Exception {
    DelayClient client = open(test.clientBuilder());
    DelayQueue queue = client.queue("orders");
    for (int i = 0; i < 800; i++) {
      test.channel().basicPublish(shared + ".strays", "", null, "foreign".getBytes(UTF_8));
    }
    Map<String, Object> headers = Map.of("delayq-stamp", "1 orders", "delayq-in", "q:orders");
    test.publish(
        shared + ".strays", "", new BasicProperties.Builder().headers(headers).build(), "ours");

    test.consume(queue).await("ours");

    assertThat(client.health().problems().toString()).contains(shared + ".strays");
    assertThat(queue.health().problems()).isEmpty();
    client.close();
    Eventually.holds(() -> assertThat(test.depth(shared + ".strays")).isGreaterThanOrEqualTo(800));
  }

  @Test
  void aTargetThatCanBeFullKeepsWaitQueuesOfItsOwn() throws Exception {
    DelayClient client = open(test.clientBuilder());
    String full =
        test.declareQueue("full", Map.of("x-max-length", 1, "x-overflow", "reject-publish"));
    String exchange = test.declareExchange("topic");
    DelayQueue named = client.queue("named", options -> options.targetQueue(full));
    client.queue("events", options -> options.targetExchange(exchange)).schedule("m", ofSeconds(1));
    client.queue("apart", DelayQueue.Builder::ownWaitQueues).schedule("m", ofSeconds(1));
    for (int i = 0; i < 40; i++) {
      named.schedule("m", ofSeconds(1));
    }
    for (String owner : List.of("named", "events", "apart")) {
      assertThat(test.exists(owner + ".wait.1s")).isTrue();
    }
    assertThat(test.exists(shared + ".strays")).isFalse();

    DelayQueue other = client.queue("other");
    Scheduled scheduled = other.schedule("other", ofSeconds(1));
    test.consume(other).await("other").assertOnTime(scheduled);
  }

  @Test
  void aQueueMovesOntoAClientAndBackWithMessagesWaiting() {
    DelayQueue alone = test.open();
    alone.schedule("from alone", ofSeconds(2));
    alone.schedule(Message.of("cancelled on the client").withKey("a"), ofSeconds(2));
    DelayClient client = open(test.clientBuilder());
    DelayQueue moved = client.queue(test.name);
    moved.cancel("a");
    moved.schedule(Message.of("cancelled alone").withKey("b"), ofSeconds(2));
    alone.cancel("b");
    moved.schedule("from the client", ofSeconds(3));
    Recorder onClient = test.consume(moved);
    onClient.await("from the client");
    assertThat(onClient.texts()).containsExactly("from alone", "from the client");

    moved.schedule("left behind", ofSeconds(2));
    client.close();

    assertThat(test.consume(alone).await(1))
        .map(call -> call.delivery().text())
        .containsExactly("left behind");
  }

  @Test
  void closingOneQueueLeavesTheOthersAndItComesBackAsItWas() {
    DelayClient client = open(test.clientBuilder());
    DelayQueue capped = client.queue("capped", options -> options.queueTtl(ofMillis(100)));
    DelayQueue other = client.queue("other");
    Recorder handler = test.consume(other);
    capped.schedule(Message.of("m").withKey("k"), ofHours(1));
    var unused = capped.find("k");

    capped.close();

    assertThatIllegalStateException().isThrownBy(() -> capped.schedule("m", ofHours(1)));
    assertThat(client.queues()).containsOnlyKeys("other");
    other.schedule(Message.of("m").withKey("k"), ofMillis(100));
    handler.await("m");
    assertThat(client.health().problems()).isEmpty();
    assertThat(client.queue("capped").schedule("m", ofHours(1)).cappedByQueueTtl()).isTrue();

    client.close();
    assertThat(other.health().problems())
        .map(Health.Problem::kind)
        .containsExactly(Health.Kind.CLOSED);
    assertThatIllegalStateException().isThrownBy(() -> client.queue("other"));
  }

  @Test
  void aHandlerThatIsRunningAsTheClientClosesCanStillUseAnotherQueue() throws Exception {
    DelayClient client = open(test.clientBuilder());
    client.queue("a");
    client.queue("z");
    Recorder handler =
        test.recorder(
            delivery -> {
              client.close();
              client.queue("a").schedule("from the handler", Duration.ZERO);
              client.queue("z").schedule("from the handler", Duration.ZERO);
            });
    client.queue("m").consume(handler);

    client.queue("m").schedule("m", Duration.ZERO);

    test.take("a");
    test.take("z");
  }

  @Test
  void oneQueuesHangingHandlersCallbacksAndListenerHoldUpNoOther() {
    CountDownLatch over = new CountDownLatch(1);
    Runnable hang = () -> Deadline.after(Eventually.TIMEOUT.multipliedBy(2)).await(over);
    DelayClient client = open(test.clientBuilder());
    test.closeAfter((AutoCloseable) over::countDown);
    DelayQueueListener hangs =
        new DelayQueueListener() {
          @Override
          public void onParked(Delivery delivery, String reason, Throwable failure) {
            hang.run();
          }

          @Override
          public void onScheduled(Scheduled scheduled) {
            hang.run();
          }
        };
    DelayQueue slow = client.queue("slow", options -> options.listener(hangs));
    Recorder stuck =
        test.recorder(
            delivery -> {
              if (delivery.text().equals("0")) {
                delivery.park("for the listener");
              } else {
                hang.run();
              }
            });
    slow.consumer().concurrency(20).start(stuck);
    for (int i = 0; i < 100; i++) {
      var unused = slow.scheduleAsync(Message.of("" + i), ofSeconds(1));
    }
    stuck.await(21);

    DelayQueue other = client.queue("other", options -> options.listener(test.events));
    other.consume(delivery -> delivery.park("heard"));
    Eventually.all(List.of(other.scheduleAsync(Message.of("m"), ofSeconds(1))));

    test.events.await("parked m");
    Fixture.awaitProblem(slow, Health.Kind.CALLBACKS_BLOCKED);
    assertThat(other.health().problems()).isEmpty();
  }

  @Test
  void aKeyStreamThatCannotBeReadCostsNoOtherQueueItsConnection() throws Exception {
    test.channel().queueDeclare("broken.keys", true, false, false, Map.of());
    DelayClient client =
        open(test.clientBuilder().listener(test.events).publishTimeout(ofSeconds(3)));
    DelayQueue other = client.queue("other");
    other.schedule(Message.of("m").withKey("k"), ofHours(1));

    assertThatThrownBy(() -> client.queue("broken").find("k"))
        .isInstanceOf(DelayQueueException.class);

    assertThat(other.find("k")).isPresent();
    assertThat(other.health().problems()).isEmpty();
    assertThat(test.events.starting("disconnected")).isEmpty();
  }

  @Test
  void aQueueThatIsRefusedLeavesTheClientWorking() throws Exception {
    test.use(Brokers.withoutNativeDelay().uri());
    String classic = test.declareQueue("classic", Map.of());
    DelayClient client = open(test.clientBuilder());

    assertThatThrownBy(() -> client.queue(test.name, DelayQueue.Builder::nativeDelay))
        .hasMessageContaining("4.4");
    assertThatThrownBy(() -> client.queue(classic, DelayQueue.Builder::ownWaitQueues))
        .hasMessageContaining("targetQueue");

    assertThat(client.health().problems()).isEmpty();
    DelayQueue queue = client.queue(test.name, DelayQueue.Builder::ownWaitQueues);
    queue.schedule("m", ofMillis(100));
    test.consume(queue).await("m");
  }

  @Test
  void handlersRunOnTheUsersThreadsWhichStartOnDemandAndEndWhenIdle() {
    List<Thread> made = new CopyOnWriteArrayList<>();
    ThreadFactory factory =
        work -> {
          Thread thread = new Thread(work, "the user's");
          made.add(thread);
          return thread;
        };
    DelayQueue queue = open(test.clientBuilder().handlerThreads(factory)).queue("orders");
    CompletableFuture<String> ranOn = new CompletableFuture<>();
    queue
        .consumer()
        .concurrency(50)
        .start(delivery -> ranOn.complete(Thread.currentThread().getName()));
    assertThat(made).isEmpty();

    queue.schedule("m", Duration.ZERO);

    assertThat(ranOn).succeedsWithin(Eventually.TIMEOUT).isEqualTo("the user's");
    assertThat(made).hasSize(1);
    Eventually.holds(() -> assertThat(made).noneMatch(Thread::isAlive));
  }

  @Test
  void anOutageIsToldOnceToTheClientsListenerAndToEachQueues() {
    TcpProxy proxy = test.proxy();
    DelayClient client =
        open(test.clientBuilder().addresses("127.0.0.1:" + proxy.port()).listener(test.events));
    Events ofQueue = new Events();
    DelayQueue queue = client.queue("a", options -> options.listener(ofQueue));
    client.queue("b");

    proxy.cut();

    test.events.await("recovered");
    ofQueue.await("recovered");
    assertThat(test.events.starting("disconnected"))
        .hasSameSizeAs(ofQueue.starting("disconnected"));
    queue.schedule("m", ofMillis(100));
    test.consume(queue).await("m");
  }

  @Test
  @Tag("slow")
  void aProvisionedClientKeepsAMissingQueuesMessagesUntilItIsBack(@TempDir Path directory)
      throws Exception {
    LocalNode node = Brokers.administered();
    node.ctl("add_user", test.name, "pw");
    Function<String, Definitions> of =
        queue ->
            DelayQueue.builder()
                .uri(test.uri())
                .name(queue)
                .sharedWaitQueues(test.name)
                .definitions(ofSeconds(5));
    Definitions all = of.apply(test.name + "-a").and(of.apply(test.name + "-b"));
    test.provision(all, directory);
    DelayClient client =
        open(
            test.clientBuilder()
                .uri("amqp://" + test.name + ":pw@127.0.0.1:" + node.port() + "/" + test.name)
                .provisionedUpTo(ofSeconds(5)));
    DelayQueue gone = client.queue(test.name + "-a");
    DelayQueue kept = client.queue(test.name + "-b");
    List<String> texts = IntStream.range(0, 1_000).mapToObj(Integer::toString).toList();
    Eventually.all(
        texts.stream()
            .map(text -> gone.scheduleAsync(Message.of(text).withKey(text), ofSeconds(5)))
            .toList());
    Scheduled behind = kept.schedule("behind them", ofSeconds(5));

    test.channel().queueDelete(test.name + "-a");

    test.consume(kept).await("behind them").assertOnTime(behind);
    Eventually.holds(
        () ->
            assertThat(gone.health().problems().toString())
                .contains("-a\" wait in " + shared + ".strays"));
    assertThat(kept.health().problems()).isEmpty();
    test.provision(all, directory);
    test.consume(gone).awaitAll(texts);
    assertThat(kept.stats().sharedWaitQueues()).containsKey(shared + ".wait.5s");
    Eventually.holds(() -> assertThat(client.health().problems()).isEmpty());
  }

  private DelayClient.Builder lookingUpEvery(Duration pause) {
    Timeouts usual = Timeouts.DEFAULT;
    return ((DelayClientBuilder) test.clientBuilder())
        .timeouts(
            new Timeouts(usual.request(), pause, usual.betweenBinds(), usual.betweenJobChecks()));
  }

  private DelayClient open(DelayClient.Builder builder) {
    return test.closeAfter(builder.build());
  }
}
