package dev.delayq.jdbc;

import static dev.delayq.jdbc.Tables.eventually;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.delayq.DelayQueue;
import dev.delayq.DelayQueueListener;
import dev.delayq.Delivery;
import dev.delayq.DropReason;
import dev.delayq.Health;
import dev.delayq.Message;
import dev.delayq.Scheduled;
import dev.delayq.devbroker.LocalNode;
import dev.delayq.devbroker.TcpProxy;
import dev.delayq.devbroker.internal.server.Database;
import dev.delayq.devbroker.internal.server.Postgres;
import dev.delayq.devbroker.internal.testing.TestBrokers;
import dev.delayq.devbroker.internal.testing.TestDatabases;
import dev.delayq.testkit.InMemoryBroker;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The relay between a real PostgreSQL and a real broker, while things go wrong. */
@Tag("slow")
class RelayFaultsIT {
  @AutoClose private static LocalNode node;
  @AutoClose private static Database database;
  @AutoClose private static HikariDataSource pool;

  private final String name = Tables.newName();
  private final String calls = name + "_calls";
  private final List<AutoCloseable> resources = new ArrayList<>();
  private final Set<String> handled = ConcurrentHashMap.newKeySet();
  private final Set<String> early = ConcurrentHashMap.newKeySet();
  private final AtomicInteger duplicates = new AtomicInteger();
  @TempDir Path directory;

  @BeforeAll
  static void start() throws Exception {
    node = TestBrokers.privateNode().config("max_message_size", "1000000").start();
    database = TestDatabases.start(new Postgres());
    pool = Tables.pool(database.url());
  }

  @AfterEach
  void close() throws Exception {
    for (AutoCloseable resource : resources) {
      resource.close();
    }
  }

  @Test
  void everyCommittedTimeoutRunsAndNoOtherWhileRelaysAndTheBrokerAreKilled() throws Exception {
    DelayQueue orders = consume(builder());
    Outbox outbox = outboxOf(orders);
    // A node that is killed as it creates a queue can leave it with no leader, which is another
    // test's subject. So the queues for all that can be left of the delay are made first.
    for (long millis = 100; millis <= 1_000; millis += 100) {
      orders.schedule(Message.of("warm-up").withKey("warm-up"), ofMillis(millis));
    }
    List<Process> relays = new ArrayList<>(List.of(startRelayProcess(), startRelayProcess()));
    Random random = new Random(1);
    Set<String> committed = new HashSet<>();
    Duration longest = Duration.ZERO;
    for (int i = 1; i <= 10_000; i++) {
      long start = System.nanoTime();
      try (Connection connection = Tables.begin(pool)) {
        String order = "order-" + i;
        outbox.schedule(connection, "orders", Message.of(order).withKey(order), ofSeconds(1));
        if (random.nextInt(3) == 0) {
          // The cancel of an earlier order rolls back with it.
          outbox.cancel(connection, "orders", "order-" + (i - 1));
          connection.rollback();
        } else {
          connection.commit();
          committed.add(order);
        }
      }
      Duration took = Duration.ofNanos(System.nanoTime() - start);
      longest = took.compareTo(longest) > 0 ? took : longest;
      switch (i) {
        case 2_000, 7_500 -> {
          awaitRelaying();
          for (int each = 0; each < relays.size(); each++) {
            relays.get(each).destroyForcibly().waitFor();
            relays.set(each, startRelayProcess());
          }
        }
        case 4_000, 9_000 -> {
          awaitRelaying();
          node.kill();
        }
        // That these are reached shows that no transaction waited for the broker.
        case 6_000, 10_000 -> node.restart();
        default -> {}
      }
    }

    Awaitility.await().atMost(ofMinutes(6)).until(() -> handled.containsAll(committed));
    eventually(() -> assertThat(Tables.count(pool, calls)).isZero());
    eventually(() -> assertThat(orders.admin().pending("", 10)).isEmpty());
    handled.remove("warm-up");
    assertThat(handled).isEqualTo(committed);
    assertThat(early).isEmpty();
    System.out.printf(
        "Outbox: %d of 10000 committed and ran, %d duplicates, longest transaction %d ms%n",
        committed.size(), duplicates.get(), longest.toMillis());
  }

  @Test
  void aMessageThatTheBrokerRefusesIsSetAsideAndTheOthersGoOn() throws Exception {
    Outbox outbox = outboxOf(consume(builder()));
    commit(outbox, Message.of("before").withKey("a"));
    commit(outbox, Message.of(new byte[2_000_000]).withKey("too large"));
    commit(outbox, Message.of("after").withKey("b"));
    OutboxRelay relay = closeAfter(outbox.startRelay());

    eventually(() -> assertThat(handled).containsExactlyInAnyOrder("before", "after"));
    eventually(() -> assertThat(Tables.count(pool, calls)).isOne());
    eventually(() -> assertThat(relay.rowsSetAside()).isOne());
    assertThat(relay.health().problems()).singleElement().asString().contains("max size");
  }

  @Test
  void aRelayThatCannotReachTheBrokerReportsItsLagAndHandsOverToOneThatCan() throws Exception {
    TcpProxy proxy = closeAfter(TcpProxy.to(node.port()));
    proxy.refuse();
    Outbox cutOff = outboxOf(closeAfter(through(proxy).connectLazily().build()));
    OutboxRelay first = closeAfter(cutOff.startRelay());
    commit(cutOff, Message.of("waiting"));
    eventually(
        () ->
            assertThat(first.health().problems())
                .map(Health.Problem::kind)
                .containsExactly(Health.Kind.OUTBOX_LAGGING));

    closeAfter(outboxOf(consume(builder())).startRelay());

    eventually(() -> assertThat(handled).containsExactly("waiting"));
    eventually(() -> assertThat(first.health().problems()).isEmpty());
  }

  @Test
  void aQueueThatDoesNotAnswerHoldsUpNoOther() throws Exception {
    TcpProxy proxy = closeAfter(TcpProxy.to(node.port()));
    DelayQueue silent = closeAfter(through(proxy).build());
    proxy.swallowRequests();
    Outbox outbox =
        Outbox.of(pool, Map.of("silent", silent, "orders", consume(builder()))).withTable(name);
    outbox.createTables();
    try (Connection connection = Tables.begin(pool)) {
      for (int i = 0; i < 10 * RowsInFlight.MAX_ROWS; i++) {
        outbox.schedule(connection, "silent", Message.of("ahead"), ofHours(1));
      }
      connection.commit();
    }
    commit(outbox, Message.of("behind"));

    closeAfter(outbox.startRelay());

    eventually(() -> assertThat(handled).containsExactly("behind"));
    assertThat(Tables.count(pool, calls + " WHERE retry_at = 0"))
        .as("the rows ahead of it that have not timed out")
        .isGreaterThan(RowsInFlight.MAX_ROWS);
    proxy.cut();
  }

  @Test
  void aCancelThatIsCommittedDuringAnOutageOverTheDueTimeHolds() throws Exception {
    TcpProxy proxy = closeAfter(TcpProxy.to(node.port()));
    List<DropReason> drops = new CopyOnWriteArrayList<>();
    DelayQueueListener listener =
        new DelayQueueListener() {
          @Override
          public void onDropped(Delivery delivery, DropReason reason) {
            drops.add(reason);
          }
        };
    DelayQueue direct = closeAfter(builder().build());
    DelayQueue orders = closeAfter(through(proxy).listener(listener).build());
    Outbox outbox = outboxOf(orders);
    closeAfter(outbox.startRelay());
    consume(orders);
    proxy.refuse();
    List<String> keys = IntStream.range(0, 50).mapToObj(i -> "k" + i).toList();
    keys.forEach(key -> direct.schedule(Message.of(key).withKey(key), ofSeconds(2)));
    direct.schedule(Message.of("kept").withKey("kept"), ofSeconds(2));
    try (Connection connection = Tables.begin(pool)) {
      // The cancels are behind a backlog, so that the consumer is sure to win the race.
      for (int i = 0; i < 5_000; i++) {
        outbox.schedule(connection, "orders", Message.of("backlog"), ofHours(1));
      }
      for (String key : keys) {
        outbox.cancel(connection, "orders", key);
      }
      connection.commit();
    }
    eventually(() -> assertThat(direct.stats().ready()).isEqualTo(keys.size() + 1));

    proxy.accept();

    eventually(() -> assertThat(handled).contains("kept"));
    eventually(() -> assertThat(drops).hasSameSizeAs(keys).containsOnly(DropReason.CANCELLED));
    assertThat(handled).containsExactly("kept");
  }

  @Test
  void aCancelThatArrivesLateEndsNoMessageThatWasCommittedAfterIt() throws Exception {
    TcpProxy toBroker = closeAfter(TcpProxy.to(node.port()));
    TcpProxy toDatabase = closeAfter(TcpProxy.to(database.port()));
    DelayQueue orders = closeAfter(builder().build());
    Outbox outbox = outboxOf(orders);
    OutboxRelay stale =
        closeAfter(
            Outbox.of(
                    closeAfter(Tables.pool(database.urlThrough(toDatabase.port()))),
                    Map.of("orders", closeAfter(through(toBroker).build())))
                .withTable(name)
                .startRelay());
    commit(outbox, Message.of("cancelled").withKey("k"));
    stale.flush(Tables.TIMEOUT);
    long published = toBroker.seen(TcpProxy.Point.PUBLISH);
    toBroker.holdRequests();
    try (Connection connection = pool.getConnection()) {
      outbox.cancel(connection, "orders", "k");
    }
    eventually(() -> assertThat(toBroker.seen(TcpProxy.Point.PUBLISH)).isGreaterThan(published));
    toDatabase.holdRequests();
    OutboxRelay next = closeAfter(outbox.startRelay());
    next.flush(Tables.TIMEOUT);
    commit(outbox, Message.of("later").withKey("k"));
    next.flush(Tables.TIMEOUT);

    long confirmed = toBroker.seen(TcpProxy.Point.CONFIRM);
    toBroker.releaseRequests();
    toDatabase.releaseRequests();
    eventually(() -> assertThat(toBroker.seen(TcpProxy.Point.CONFIRM)).isGreaterThan(confirmed));
    stale.close();

    consume(orders);
    eventually(() -> assertThat(handled).containsExactly("later"));
  }

  @Test
  void aRelayWhoseLinkGoesSilentInItsTransactionHoldsNoLockForLong() throws Exception {
    TcpProxy toDatabase = closeAfter(TcpProxy.to(database.port()));
    DelayQueue orders = consume(builder());
    Outbox outbox = outboxOf(orders);
    commit(outbox, Message.of("locked").withKey("k"));
    OutboxRelay silenced;
    try (Connection blocker = Tables.begin(pool)) {
      // Stops the relay's delete, so that the link can be cut while its transaction is open.
      Tables.ask(blocker, "SELECT id FROM " + calls + " FOR UPDATE");
      // On a client of its own, or the consumer would ask through the silent link too.
      silenced =
          closeAfter(
              Outbox.of(
                      closeAfter(Tables.pool(database.urlThrough(toDatabase.port()))),
                      Map.of("orders", closeAfter(builder().build())))
                  .withTable(name)
                  .startRelay());
      eventually(() -> assertThat(Tables.count(pool, "pg_locks WHERE NOT granted")).isOne());
      toDatabase.goSilent();
    }

    commit(outbox, Message.of("next").withKey("k"));
    closeAfter(outbox.startRelay());

    eventually(() -> assertThat(handled).contains("next"));
    eventually(() -> assertThat(Tables.count(pool, calls)).isZero());
    toDatabase.cut();
    eventually(() -> assertThat(silenced.health().problems()).isEmpty());
  }

  @ParameterizedTest
  @ValueSource(ints = {-15, 15})
  void aDelayIsMeasuredByTheDatabaseWhateverTheClocksOfCallerAndRelay(int skew) throws Exception {
    Map<String, Long> ranAt = new ConcurrentHashMap<>();
    DelayQueue orders = closeAfter(builder().build());
    orders.consumer().withoutEarlyGuard().start(each -> ranAt.put(each.text(), System.nanoTime()));
    InMemoryBroker skewed = new InMemoryBroker(Instant.now().plusSeconds(skew));
    Outbox caller = outboxOf(skewed.connect(DelayQueue.builder().name(name)));
    long start = System.nanoTime();
    try (Connection connection = pool.getConnection()) {
      caller.schedule(connection, "orders", Message.of("after").withKey("k"), ofSeconds(2));
      caller.scheduleAt(
          connection, "orders", Message.of("at"), skewed.clock().instant().plusSeconds(2));
    }

    closeAfter(outboxOf(orders).startRelay());

    eventually(() -> assertThat(ranAt).hasSize(2));
    assertThat(ranAt.values())
        .allSatisfy(at -> assertThat(Duration.ofNanos(at - start)).isGreaterThan(ofSeconds(2)));
  }

  @Test
  void aPromptRowKeepsItsRoundDelayAndALateOneLosesWhatItHasWaited() throws Exception {
    Map<String, Duration> delays = new ConcurrentHashMap<>();
    DelayQueueListener listener =
        new DelayQueueListener() {
          @Override
          public void onScheduled(Scheduled scheduled) {
            delays.put(scheduled.id(), scheduled.delay());
          }
        };
    // A coarse precision, so that "prompt" does not depend on the speed of the machine.
    DelayQueue orders =
        closeAfter(builder().precision(ofMinutes(1)).packing().listener(listener).build());
    Outbox outbox = outboxOf(orders);
    try (Connection connection = Tables.begin(pool)) {
      outbox.schedule(connection, "orders", Message.of("").withId("late"), ofMinutes(30));
      connection.commit();
      Tables.execute(pool, "UPDATE " + calls + " SET written_at = written_at - 600000");
      for (int i = 0; i < 300; i++) {
        outbox.schedule(connection, "orders", Message.of("").withId("prompt"), ofMinutes(30));
      }
      connection.commit();
    }

    closeAfter(outbox.startRelay()).flush(Tables.TIMEOUT);

    assertThat(delays).isEqualTo(Map.of("prompt", ofMinutes(30), "late", ofMinutes(20)));
    assertThat(orders.stats().waiting()).as("packs").isLessThan(150);
  }

  @Test
  void aKillInABacklogRepeatsFewRowsAndTheOldestGoFirst() throws Exception {
    List<Integer> arrivals = Collections.synchronizedList(new ArrayList<>());
    DelayQueue orders = closeAfter(builder().build());
    orders.consume(each -> arrivals.add(Integer.valueOf(each.text())));
    Outbox outbox = outboxOf(orders);
    int rows = 20_000;
    try (Connection connection = Tables.begin(pool)) {
      for (int i = 0; i < rows; i++) {
        outbox.schedule(connection, "orders", Message.of("" + i), Duration.ZERO);
      }
      connection.commit();
    }
    // An outage in which the first rows get no answer.
    TcpProxy proxy = closeAfter(TcpProxy.to(node.port()));
    Outbox cutOff = outboxOf(closeAfter(through(proxy).publishTimeout(ofSeconds(1)).build()));
    proxy.swallowRequests();
    try (OutboxRelay relay = cutOff.startRelay()) {
      eventually(() -> assertThat(Tables.count(pool, calls + " WHERE failures > 0")).isPositive());
      proxy.refuse();
      eventually(() -> assertThat(relay.lag()).isPositive());
    }

    Process killed = startRelayProcess();
    Awaitility.await().atMost(Tables.TIMEOUT).until(() -> arrivals.size() > 1_000);
    killed.destroyForcibly().waitFor();
    assertThat(Tables.count(pool, calls)).isPositive();
    closeAfter(outbox.startRelay()).flush(Tables.TIMEOUT);

    eventually(() -> assertThat(new HashSet<>(List.copyOf(arrivals))).hasSize(rows));
    eventually(() -> assertThat(orders.stats().ready()).isZero());
    System.out.printf(
        "Outbox: the oldest row ran as number %d, and a kill repeated %d%n",
        arrivals.indexOf(0) + 1, arrivals.size() - rows);
    assertThat(arrivals.size() - rows).isLessThanOrEqualTo(RowsInFlight.MAX_ROWS);
    assertThat(arrivals.indexOf(0)).isLessThan(rows / 4);
  }

  private DelayQueue.Builder through(TcpProxy proxy) {
    return builder().addresses("127.0.0.1:" + proxy.port());
  }

  private DelayQueue.Builder builder() {
    return DelayQueue.builder().uri(node.uri()).name(name);
  }

  private DelayQueue consume(DelayQueue.Builder builder) {
    return consume(closeAfter(builder.build()));
  }

  private DelayQueue consume(DelayQueue queue) {
    queue
        .consumer()
        .withoutEarlyGuard()
        .concurrency(4)
        .start(
            delivery -> {
              if (Instant.now().isBefore(delivery.dueAt())) {
                early.add(delivery.text());
              }
              if (!handled.add(delivery.text()) && !delivery.text().equals("warm-up")) {
                duplicates.incrementAndGet();
              }
            });
    return queue;
  }

  private Outbox outboxOf(DelayQueue queue) throws SQLException {
    Outbox outbox = Outbox.of(pool, Map.of("orders", queue)).withTable(name);
    outbox.createTables();
    return outbox;
  }

  private static void commit(Outbox outbox, Message message) throws SQLException {
    try (Connection connection = pool.getConnection()) {
      outbox.schedule(connection, "orders", message, ofMillis(100));
    }
  }

  private Process startRelayProcess() throws Exception {
    Process relay = RelayProcess.start(node.uri(), database.url(), name, directory.resolve("log"));
    resources.add(0, () -> relay.destroyForcibly().waitFor());
    return relay;
  }

  /** So that a kill comes while a relay is at work. */
  private void awaitRelaying() throws SQLException {
    long rows = Tables.count(pool, calls);
    eventually(() -> assertThat(Tables.count(pool, calls)).isLessThan(Math.max(1, rows)));
  }

  private <T extends AutoCloseable> T closeAfter(T resource) {
    resources.add(0, resource);
    return resource;
  }
}
