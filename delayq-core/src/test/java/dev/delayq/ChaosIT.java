package dev.delayq;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Command;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.GetResponse;
import com.rabbitmq.client.TrafficListener;
import dev.delayq.devbroker.LocalCluster;
import dev.delayq.devbroker.LocalNode;
import dev.delayq.devbroker.TcpProxy;
import dev.delayq.internal.format.InboundMessage;
import dev.delayq.internal.format.MixedPack;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;

/**
 * Three nodes, three producers and three consumer processes, each a client with five queues, under
 * a seeded run of faults.
 */
@Tag("slow")
@Isolated
class ChaosIT {
  private static final boolean FULL = Boolean.getBoolean("chaos.full");
  private static final long SEED = Long.getLong("chaos.seed", 1);
  private static final int MESSAGES = Integer.getInteger("chaos.messages", FULL ? 102_000 : 6_000);
  private static final int KINDS = Integer.getInteger("chaos.queues", 5);
  private static final boolean AT_MOST_ONCE = Boolean.getBoolean("chaos.atMostOnce");
  private static final String LAYOUT =
      System.getProperty("chaos.layout", FULL ? "wait-queues" : "packing");

  /** How many messages a producer schedules at once. */
  private static final int BURST = LAYOUT.equals("packing") ? 200 : 1;

  private static final int FAULTS = Fault.values().length * (FULL ? 3 : 1);
  private static final int CLIENTS = 3;
  private static final int PER_SECOND = Integer.getInteger("chaos.perSecond", FULL ? 600 : 200);
  private static final Duration LONGEST_DELAY = ofSeconds(FULL ? 15 : 3);
  private static final Duration LONGEST_STANDSTILL = ofSeconds(60);

  private enum Fault {
    KILL_NODE,
    CUT_LINKS,
    ALARM,
    KILL_CONSUMER,
    LEADERLESS_QUEUE,
    KILL_NODE_IN_A_BURST,
    KILL_NODE_IN_A_PAUSE,
    KILL_NODE_IN_A_CLOSE
  }

  @RegisterExtension final Fixture test = new Fixture();

  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  Path directory;

  private final ChaosQueues queues = new ChaosQueues(test.name, KINDS);
  private final ChaosBooks books = new ChaosBooks();
  private final List<Process> consumers = new ArrayList<>();
  private final List<Path> logs = new ArrayList<>();
  private LocalCluster cluster;
  private List<TcpProxy> proxies;
  private List<List<DelayQueue>> producers;

  /** These use wait queues in every layout, since a natively held message cannot be taken out. */
  private List<List<DelayQueue>> producersOfLongDelays;

  private ChaosOperator operator;
  private int stranded;
  private final AtomicInteger nextExtraId = new AtomicInteger(MESSAGES);
  private final AtomicInteger inMixedPacks = new AtomicInteger();
  private final AtomicInteger newWaitQueues = new AtomicInteger();
  private final Set<String> longWaitQueues = ConcurrentHashMap.newKeySet();
  private final Collection<CompletableFuture<?>> calls = new ConcurrentLinkedQueue<>();

  @Test
  @Timeout(value = 30, unit = TimeUnit.MINUTES)
  void nothingIsLostOrEarly() throws Exception {
    cluster = test.closeAfter(Brokers.privateNode().startCluster(3));
    test.use(cluster.uri());
    proxies =
        cluster.nodes().stream().map(node -> test.closeAfter(TcpProxy.to(node.port()))).toList();
    if (AT_MOST_ONCE) {
      cluster
          .nodes()
          .get(0)
          .ctl(
              "set_policy",
              "lossy",
              "\\.wait\\.",
              "{\"overflow\":\"drop-head\"}",
              "--apply-to",
              "queues");
    }
    operator = new ChaosOperator(cluster);
    producers = IntStream.range(0, CLIENTS).mapToObj(i -> startProducer(i, LAYOUT)).toList();
    producersOfLongDelays =
        LAYOUT.equals("wait-queues")
            ? producers
            : IntStream.range(0, CLIENTS).mapToObj(i -> startProducer(i, "wait-queues")).toList();
    test.closeAfter(() -> consumers.forEach(Process::destroyForcibly));
    for (int i = 0; i < CLIENTS; i++) {
      consumers.add(startConsumer(i));
    }

    CompletableFuture<?> production =
        CompletableFuture.allOf(
            IntStream.range(0, CLIENTS)
                .mapToObj(
                    i ->
                        CompletableFuture.runAsync(
                            () -> produce(i), task -> new Thread(task).start()))
                .toArray(CompletableFuture<?>[]::new));
    Map<Fault, Integer> faults = causeFaults(production);
    production.join();
    operator.healLeaderlessQueues();
    calls.forEach(call -> call.handle((result, failure) -> true).join());
    ChaosBooks.Balance balance = drain(producers.get(0));

    long writes = proxies.stream().mapToLong(proxy -> proxy.seen(TcpProxy.Point.PUBLISH)).sum();

    System.out.println(
        "Chaos run, seed "
            + SEED
            + ", "
            + KINDS
            + " queues, "
            + LAYOUT
            + ", RabbitMQ "
            + cluster.nodes().get(0).version()
            + ": "
            + faults
            + ", "
            + newWaitQueues
            + " new wait queues, "
            + operator.remedies()
            + " remedies, "
            + writes
            + " publishes, "
            + inMixedPacks
            + " scheduled in mixed packs, "
            + stranded
            + " stranded, "
            + balance);
    assertThat(balance.lost()).as(() -> "lost, with the queues at\n" + queuesInUse()).isEmpty();
    assertThat(balance.inTheWrongQueue()).as("in the wrong queue").isEmpty();
    assertThat(stranded).as("stranded").isZero();
    assertThat(balance.early()).as("early").isZero();
    assertThat(balance.ranThoughCancelled()).as("ran though cancelled in time").isZero();
    assertThat(balance.parkedThoughHealthy()).as("parked though healthy").isZero();
    assertThat(writes < nextExtraId.get()).as("whether packs formed").isEqualTo(BURST > 1);
    assertThat(inMixedPacks.get() > MESSAGES / 10)
        .as("whether mixed packs formed")
        .isEqualTo(BURST > 1);
    assertThat(operator.remedies()).isPositive();
    assertThat(balance.confirmed()).isGreaterThan(MESSAGES * 99 / 100);
    assertThat(balance.cancelledInTime()).isPositive();
  }

  /** One message in ten has a key, and another producer cancels half of those. */
  private void produce(int index) {
    Random random = new Random(SEED * 31 + index);
    long start = System.nanoTime();
    Duration delay = Duration.ZERO;
    int spread = 0;
    for (int next = index; next < MESSAGES; next += CLIENTS) {
      int id = next;
      if (next / CLIENTS % BURST == 0) {
        LockSupport.parkNanos(start + SECONDS.toNanos(id) / PER_SECOND - System.nanoTime());
        long millis = random.nextLong(LONGEST_DELAY.toMillis());
        delay = random.nextBoolean() ? ofMillis(millis) : ofSeconds(millis / 1_000);
        // Two bursts in three have a delay for each message, which makes mixed packs.
        spread = BURST > 1 && random.nextInt(3) > 0 ? 2_000 : 0;
      }
      Message message = Message.of(new byte[id % 5_000 == 7 ? 8 << 20 : 256]);
      CompletableFuture<Void> call =
          schedule(
              producers.get(index),
              kindOf(id),
              id,
              id % 10 == 0 ? message.withKey(keyOf(id)) : message,
              spread == 0
                  ? delay
                  : ofMillis(
                      (delay.toMillis() + random.nextInt(spread)) % LONGEST_DELAY.toMillis()));
      calls.add(
          id % 20 == 0
              ? call.thenCompose(done -> cancel(producers.get((index + 1) % CLIENTS), id))
              : call);
      if (id % 3_001 == 0) {
        scheduleLong(nextLongDelay());
      }
    }
  }

  /** The turn starts at a random queue, so that each gets every sort of message. */
  private static int kindOf(int id) {
    return (id / 10 + new SplittableRandom(id / 10 / KINDS).nextInt(KINDS)) % KINDS;
  }

  /** Each queue has each key once, so a cancel or a replacement that crosses over is a loss. */
  private static String keyOf(int id) {
    return "key " + id / 10 / KINDS;
  }

  private CompletableFuture<Void> schedule(
      List<DelayQueue> producer, int kind, int id, Message message, Duration delay) {
    books.aboutToSchedule(id, kind, delay);
    return producer
        .get(kind)
        .scheduleAsync(message.withId(Integer.toString(id)), delay)
        .thenRun(() -> books.confirmed(id));
  }

  /** Returns a delay that takes one wait queue, which does not exist yet. */
  private Duration nextLongDelay() {
    int count = newWaitQueues.getAndIncrement();
    return count < 23
        ? ofHours(1 + count)
        : count < 52 ? ofDays(count - 22) : ofMinutes(111 - count);
  }

  /** These outlast the run, and are taken from their wait queue at its end. */
  private void scheduleLong(Duration delay) {
    longWaitQueues.add(queues.waitQueueOf(delay));
    for (List<DelayQueue> producer : producersOfLongDelays) {
      int id = nextExtraId.getAndIncrement();
      calls.add(schedule(producer, id % KINDS, id, Message.of("long"), delay));
    }
  }

  private CompletableFuture<Void> cancel(List<DelayQueue> canceller, int id) {
    books.aboutToCancel(id);
    return canceller.get(kindOf(id)).cancelAsync(keyOf(id)).thenRun(() -> books.cancelled(id));
  }

  private Map<Fault, Integer> causeFaults(CompletableFuture<?> production) throws Exception {
    Random random = new Random(SEED);
    Map<Fault, Integer> caused = new EnumMap<>(Fault.class);
    List<Fault> round = new ArrayList<>(List.of(Fault.values()));
    for (int count = 0; count < FAULTS || !production.isDone(); count++) {
      if (count % round.size() == 0) {
        Collections.shuffle(round, random);
      }
      Fault fault = round.get(count % round.size());
      cause(fault, random.nextInt(CLIENTS), random);
      caused.merge(fault, 1, Integer::sum);
      letRun(500 + random.nextInt(1_500));
      if ((count + 1) % round.size() == 0) {
        operator.healLeaderlessQueues();
      }
    }
    return caused;
  }

  private void cause(Fault fault, int victim, Random random) throws Exception {
    LocalNode node = cluster.nodes().get(victim);
    switch (fault) {
      case KILL_NODE -> {
        scheduleLong(nextLongDelay());
        letRun(random.nextInt(200));
        node.restart();
      }
      case LEADERLESS_QUEUE -> {
        Duration delay = nextLongDelay();
        String queue = queues.waitQueueOf(delay);
        LeaderlessQueues.create(node, "/", queue, queues.waitQueueArguments(delay));
        scheduleLong(delay);
      }
      case CUT_LINKS -> {
        proxies.forEach(random.nextBoolean() ? TcpProxy::swallowRequests : TcpProxy::holdReplies);
        letRun(300);
        proxies.forEach(TcpProxy::cut);
      }
      case ALARM -> {
        LocalNode.Alarm alarm =
            random.nextBoolean() ? node.raiseMemoryAlarm() : node.raiseDiskAlarm();
        letRun(500);
        alarm.close();
      }
      case KILL_CONSUMER -> replaceConsumer(victim);
      case KILL_NODE_IN_A_BURST -> killNodeUnderConsumer(victim, random.nextInt(KINDS), "go on");
      case KILL_NODE_IN_A_PAUSE -> killNodeUnderConsumer(victim, random.nextInt(KINDS), "pause");
      case KILL_NODE_IN_A_CLOSE -> killNodeUnderConsumer(victim, random.nextInt(KINDS), "close");
    }
  }

  private void replaceConsumer(int index) throws Exception {
    consumers.get(index).destroyForcibly().waitFor();
    consumers.set(index, startConsumer(index));
  }

  /**
   * A change of leader would free what is stranded. So the burst is for one queue, whose leader's
   * node is spared, and it must have run before the next fault.
   */
  private void killNodeUnderConsumer(int chosen, int kind, String action) throws Exception {
    boolean leads = cluster.leaderOf(queues.nameOf(kind)).equals(cluster.nodes().get(chosen));
    int victim = leads ? (chosen + 1) % CLIENTS : chosen;
    // A new process connects to the first of its addresses.
    replaceConsumer(victim);
    Path output = directory.resolve("output-" + logs.size());
    tell(victim, "stall");
    Eventually.holds(() -> assertThat(output).content().contains("did stall"));
    int first = nextExtraId.getAndAdd(1_000);
    List<Integer> burst = IntStream.range(first, first + 1_000).boxed().toList();
    for (int id : burst) {
      calls.add(schedule(producers.get(victim), kind, id, Message.of("burst"), Duration.ZERO));
    }
    letRun(500);
    tell(victim, action);
    Eventually.holds(() -> assertThat(output).content().contains("did " + action));
    letRun(200);
    cluster.nodes().get(victim).kill();
    tell(victim, "recover");
    cluster.nodes().get(victim).restart();
    stranded += leftOf(burst);
  }

  /** Waits until they have all run, or no more do, and counts the others. */
  private int leftOf(List<Integer> ids) throws IOException {
    int left = Integer.MAX_VALUE;
    for (Instant moved = Instant.now();
        left > 0 && Instant.now().isBefore(moved.plus(LONGEST_STANDSTILL));
        letRun(500)) {
      int now = books.notYetRun(ids, handlerCalls());
      moved = now < left ? Instant.now() : moved;
      left = now;
    }
    return left;
  }

  private void tell(int consumer, String command) throws IOException {
    consumers.get(consumer).outputWriter().append(command).append('\n').flush();
  }

  /** Waits until all is accounted for and the cancelled have passed too, or nothing moves. */
  private ChaosBooks.Balance drain(List<DelayQueue> client) throws Exception {
    takeLongDelays();
    letRun((int) LONGEST_DELAY.toMillis());
    ChaosBooks.Balance balance = balance(client);
    Instant moved = Instant.now();
    while ((!balance.lost().isEmpty() || !isEmpty(client))
        && Instant.now().isBefore(moved.plus(LONGEST_STANDSTILL))) {
      letRun(3_000);
      operator.healLeaderlessQueues();
      ChaosBooks.Balance next = balance(client);
      moved = next.equals(balance) ? moved : Instant.now();
      balance = next;
    }
    return balance(client);
  }

  private void takeLongDelays() throws Exception {
    for (String queue : longWaitQueues) {
      for (GetResponse waiting = test.channel().basicGet(queue, true);
          waiting != null;
          waiting = test.channel().basicGet(queue, true)) {
        books.stillWaiting(Integer.parseInt(waiting.getProps().getMessageId()));
      }
    }
  }

  /** Tells a message that is held up from one that is gone. */
  private String queuesInUse() {
    return cluster
        .nodes()
        .get(0)
        .ctl("list_queues", "-s", "name", "messages", "messages_ready", "messages_unacknowledged")
        .lines()
        .filter(line -> !line.endsWith("\t0\t0\t0"))
        .collect(Collectors.joining("\n"));
  }

  private boolean isEmpty(List<DelayQueue> client) throws Exception {
    return client.stream().map(DelayQueue::stats).allMatch(ChaosIT::isEmpty)
        && (!queues.isShared() || test.depth(queues.strays()) == 0);
  }

  private static boolean isEmpty(Stats stats) {
    return stats.ready() == 0
        && stats.waitingByQueue().values().stream().allMatch(count -> count == 0)
        && stats.sharedWaitQueues().values().stream().allMatch(count -> count == 0);
  }

  private List<String> handlerCalls() throws IOException {
    List<String> lines = new ArrayList<>();
    for (Path log : logs) {
      String text = Files.readString(log);
      lines.addAll(text.substring(0, text.lastIndexOf('\n') + 1).lines().toList());
    }
    return lines;
  }

  private ChaosBooks.Balance balance(List<DelayQueue> client) throws IOException {
    return books.balance(handlerCalls(), client.stream().map(ChaosIT::parkedIn).toList());
  }

  private static Set<Integer> parkedIn(DelayQueue queue) {
    return queue.admin().parked().peek(10_000).stream()
        .map(message -> Integer.valueOf(message.id()))
        .collect(Collectors.toSet());
  }

  private List<DelayQueue> startProducer(int index, String layout) {
    return queues.open(
        layout,
        addressesFrom(index),
        builder -> builder.connectionFactory(countingMixedPacks()).publishTimeout(ofMinutes(2)),
        test::closeAfter);
  }

  private ConnectionFactory countingMixedPacks() {
    ConnectionFactory factory = test.factory();
    factory.setTrafficListener(
        new TrafficListener() {
          @Override
          public void write(Command command) {
            if (command.getContentHeader() instanceof BasicProperties properties) {
              InboundMessage sent =
                  new InboundMessage("", properties, command.getContentBody(), false);
              inMixedPacks.addAndGet(MixedPack.entries(sent).size());
            }
          }

          @Override
          public void read(Command command) {}
        });
    return factory;
  }

  private Process startConsumer(int index) throws IOException {
    Path log = Files.createFile(directory.resolve("calls-" + logs.size()));
    logs.add(log);
    List<String> arguments =
        new ArrayList<>(List.of(test.name, Integer.toString(KINDS), log.toString(), LAYOUT));
    arguments.addAll(List.of(addressesFrom(index)));
    return ChildJvm.start(
        ChaosConsumer.class, directory.resolve("output-" + logs.size()), arguments);
  }

  private String[] addressesFrom(int first) {
    return IntStream.range(0, proxies.size())
        .mapToObj(i -> "127.0.0.1:" + proxies.get((first + i) % proxies.size()).port())
        .toArray(String[]::new);
  }

  private static void letRun(int millis) {
    Eventually.passes(Instant.now().plusMillis(millis));
  }
}
