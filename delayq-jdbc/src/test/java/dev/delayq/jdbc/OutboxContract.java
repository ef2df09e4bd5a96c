package dev.delayq.jdbc;

import static dev.delayq.jdbc.Tables.TIMEOUT;
import static dev.delayq.jdbc.Tables.eventually;
import static java.sql.Connection.TRANSACTION_READ_UNCOMMITTED;
import static java.sql.Connection.TRANSACTION_REPEATABLE_READ;
import static java.sql.Connection.TRANSACTION_SERIALIZABLE;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import dev.delayq.DelayClient;
import dev.delayq.DelayQueue;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.DelayQueueListener;
import dev.delayq.Delivery;
import dev.delayq.Health;
import dev.delayq.Message;
import dev.delayq.PreparedCalls;
import dev.delayq.Scheduled;
import dev.delayq.testkit.InMemoryBroker;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the outbox does on every database. {@link RelayFaultsIT} has it with a real broker. */
abstract class OutboxContract {
  private final InMemoryBroker broker = new InMemoryBroker();
  final List<String> sent = new CopyOnWriteArrayList<>();
  private final List<Delivery> handled = new ArrayList<>();
  private final List<OutboxRelay> relays = new ArrayList<>();
  final ExecutorService threads = Executors.newCachedThreadPool();
  final String table = Tables.newName();
  final String calls = table + "_calls";
  private DelayQueue orders;
  HikariDataSource pool;
  Outbox outbox;

  abstract String url() throws Exception;

  /** Returns the schema that the connections use. */
  abstract String schema();

  /** Returns the weakest isolation level at which the server lets an application write. */
  int weakestLevel() {
    return TRANSACTION_READ_UNCOMMITTED;
  }

  @BeforeEach
  void createTables() throws Exception {
    DelayQueueListener noteSent =
        new DelayQueueListener() {
          @Override
          public void onScheduled(Scheduled scheduled) {
            sent.add(scheduled.id());
          }
        };
    orders =
        broker.connect(
            DelayQueue.builder()
                .name("orders")
                .listener(noteSent)
                .cronParser(hourly -> after -> after.truncatedTo(ChronoUnit.HOURS).plusHours(1)));
    orders.consume(handled::add);
    pool = Tables.pool(url());
    useAnOutboxOnThePool();
    outbox.createTables();
  }

  void useAnOutboxOnThePool() {
    outbox = Outbox.of(pool, Map.of("orders", orders)).withTable(table);
  }

  @AfterEach
  void close() {
    threads.shutdownNow();
    relays.forEach(OutboxRelay::close);
    if (pool != null) {
      pool.close();
    }
  }

  @Test
  void theQueuesOfAClientShareAnOutbox() throws Exception {
    DelayClient shop = broker.connect(DelayClient.builder().name("shop"));
    List<String> ran = new ArrayList<>();
    for (String name : List.of("mails", "reports")) {
      shop.queue(name).consume(delivery -> ran.add(name + " " + delivery.text()));
    }
    outbox = Outbox.of(pool, shop.queues()).withTable(table);
    try (Connection connection = pool.getConnection()) {
      outbox.schedule(connection, "mails", keyed("a", "k"), ofMinutes(1));
      outbox.schedule(connection, "reports", keyed("cancelled", "k"), ofMinutes(1));
      outbox.schedule(connection, "reports", Message.of("b"), ofMinutes(2));
      outbox.cancel(connection, "reports", "k");
    }

    startRelay().flush(TIMEOUT);
    broker.advance(ofDays(1));

    assertThat(ran).containsExactly("mails a", "reports b");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void rowsPassBetweenALoneQueueAndAClient(boolean clientWrites) throws Exception {
    DelayClient shop = broker.connect(DelayClient.builder().name("shop"));
    DelayQueue shared = shop.queue("orders");
    Outbox lone = outbox;
    Outbox ofClient = Outbox.of(pool, shop.queues()).withTable(table);
    outbox = clientWrites ? ofClient : lone;
    (clientWrites ? shared : orders).schedule(keyed("cancelled", "old"), ofMinutes(30));
    try (Connection connection = pool.getConnection()) {
      schedule(connection, keyed("keyed", "k"));
      outbox.cancel(connection, "orders", "old");
    }

    outbox = clientWrites ? lone : ofClient;

    assertThat(textsAfterRelaying(startRelay())).containsExactly("keyed");
    assertThat(Tables.count(pool, calls)).isZero();
  }

  @Test
  void aCallTakesEffectIfAndOnlyIfItsTransactionCommits() throws Exception {
    OutboxRelay relay = startRelay();
    orders.schedule(keyed("paid", "paid"), ofMinutes(30));
    orders.schedule(keyed("payment failed", "unpaid"), ofMinutes(30));
    try (Connection connection = Tables.begin(pool)) {
      schedule(connection, keyed("rolled back", "a"));
      outbox.cancel(connection, "orders", "unpaid");
      connection.rollback();
      schedule(connection, keyed("committed", "b"));
      schedule(connection, Message.of("no key"));
      outbox.cancel(connection, "orders", "paid");
      relay.flush(TIMEOUT);
      assertThat(broker.pending()).hasSize(2);
      connection.commit();
    }

    assertThat(textsAfterRelaying(relay)).containsExactly("payment failed", "committed", "no key");
    assertThat(Tables.count(pool, calls)).isZero();
    assertThat(relay.health().problems()).isEmpty();
  }

  @Test
  void aScheduleBeginsAndEndsWithItsTransactions() throws Exception {
    OutboxRelay relay = startRelay();
    try (Connection connection = Tables.begin(pool)) {
      outbox.repeat(connection, "orders", keyed("rolled back", "a"), "hourly", ZoneOffset.UTC);
      connection.rollback();
      outbox.repeat(connection, "orders", keyed("committed", "b"), "hourly", ZoneOffset.UTC);
      connection.commit();
      eventually(() -> assertThat(Tables.count(pool, calls)).isZero());
      broker.advance(Duration.ofHours(3));
      outbox.cancel(connection, "orders", "b");
      connection.commit();
    }

    assertThat(textsAfterRelaying(relay)).containsExactly("committed", "committed", "committed");
    assertThat(orders.find("b")).isEmpty();
  }

  @Test
  void aRowThatWasWrittenWithAnotherKeyHorizonIsSent() throws Exception {
    commit(keyed("old", "k"));
    Lane lane = Lane.of("orders", "orders 407D q:orders");
    Tables.execute(pool, "UPDATE " + calls + " SET lane = ?, route = ?", lane.id(), lane.route());

    assertThat(textsAfterRelaying(startRelay())).containsExactly("old");
  }

  @Test
  void theDelayCountsFromTheCallAndTheMessageArrivesWhole() throws Exception {
    byte[] body = new byte[1 << 20];
    new Random(1).nextBytes(body);
    String key = "'; DROP TABLE x; -- 🙂 ";
    Instant dueAt = broker.clock().instant().plus(ofMinutes(30));
    Scheduled receipt =
        commit(Message.of(body).withKey(key).withHeader("n", 7L).withRoutingKey("\0"));
    broker.advance(ofMinutes(20));

    startRelay().flush(TIMEOUT);
    broker.advance(ofMinutes(10).minusMillis(1));
    assertThat(handled).isEmpty();
    broker.advance(ofMinutes(1));

    Delivery delivery = handled.get(0);
    assertThat(delivery.dueAt()).isEqualTo(dueAt).isEqualTo(receipt.dueAt());
    assertThat(delivery.id()).isEqualTo(receipt.id());
    assertThat(delivery.body()).isEqualTo(body);
    assertThat(delivery.key()).contains(key);
    assertThat(delivery.headers()).isEqualTo(Map.of("n", 7L));
    assertThat(delivery.routingKey()).isEqualTo("\0");
  }

  @Test
  void keysAreComparedExactlyWhateverTheCollation() throws Exception {
    List<String> keys = List.of("a", "A", "a ", "á", "k".repeat(255));
    for (String key : keys) {
      commit(keyed(key, key));
    }

    assertThat(textsAfterRelaying(startRelay())).isEqualTo(keys);
  }

  @Test
  void aBadCallFailsAtOnceAndLeavesTheTransactionUsable() throws Exception {
    try (Connection connection = Tables.begin(pool)) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> outbox.schedule(connection, "orders", keyed("", "k"), ofDays(3_651)))
          .withMessageContaining("3650 days");
      assertThatIllegalArgumentException()
          .isThrownBy(() -> outbox.cancel(connection, "orders", "a\nb"))
          .withMessageContaining("control character");
      assertThatIllegalArgumentException()
          .isThrownBy(() -> outbox.cancel(connection, "oders", "k"))
          .withMessage("the outbox has no queue \"oders\"; it has [orders]");
      schedule(connection, Message.of("good"));
      connection.commit();
    }

    assertThat(textsAfterRelaying(startRelay())).containsExactly("good");
  }

  @Test
  void aMessageThatIsCancelledInTheTableNeverRunsHoweverLateTheRelayIs() throws Exception {
    commit(keyed("timeout", "k"));
    try (Connection connection = pool.getConnection()) {
      outbox.cancel(connection, "orders", "k");
    }
    broker.advance(ofDays(1));

    assertThat(textsAfterRelaying(startRelay())).isEmpty();
    assertThat(sent).isEmpty();
  }

  @Test
  void ofTransactionsThatRaceOnAKeyTheLastToCommitCounts() throws Exception {
    OutboxRelay relay = startRelay();
    startRelay();
    List<String> commits = new CopyOnWriteArrayList<>();
    List<Future<?>> writers = new ArrayList<>();
    for (int writer = 0; writer < 4; writer++) {
      String name = "writer " + writer;
      writers.add(threads.submit(() -> commitMany(name, commits)));
    }
    for (Future<?> writer : writers) {
      writer.get();
    }

    assertThat(textsAfterRelaying(relay)).containsExactly(commits.get(commits.size() - 1));
    assertThat(commits).containsSubsequence(sent);
    assertThat(sent).doesNotHaveDuplicates();
  }

  private Void commitMany(String writer, List<String> commits) throws SQLException {
    for (int i = 0; i < 50; i++) {
      try (Connection connection = Tables.begin(pool)) {
        String id = writer + "/" + i;
        schedule(connection, keyed(id, "k").withId(id));
        // In the order of the commits only if the call has locked the key.
        commits.add(id);
        connection.commit();
      }
    }
    return null;
  }

  @Test
  void aCallThatHasWaitedForARollbackHoldsUpNoOtherKey() throws Exception {
    try (Connection holder = Tables.begin(pool);
        Connection waiter = Tables.begin(pool)) {
      schedule(holder, keyed("undone", "k"));
      Future<?> waiting =
          threads.submit(
              () -> outbox.schedule(waiter, "orders", keyed("waited", "k"), ofMinutes(1)));
      assertThatThrownBy(() -> waiting.get(500, TimeUnit.MILLISECONDS))
          .isInstanceOf(TimeoutException.class);
      holder.rollback();
      waiting.get();

      commitMany(8, i -> keyed("other", "k" + i));
      waiter.commit();
    }

    assertThat(textsAfterRelaying(startRelay())).hasSize(9).doesNotContain("undone");
  }

  @Test
  void aReadWithNoQueryLeavesNoIsolationLevelBehind() throws Exception {
    try (Connection connection = pool.getConnection()) {
      connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
      new Pool(neverClosing(connection)).read(Sql::dialect);
      connection.setAutoCommit(false);
      Sql sql = new Sql(connection, Dialect.of(connection), 0);

      assertThat(sql.number("SELECT COUNT(*) FROM " + calls)).isZero();
      commit(Message.of("meanwhile"));
      assertThat(sql.number("SELECT COUNT(*) FROM " + calls)).isZero();
    }
  }

  @Test
  void anOpenTransactionHoldsUpNeitherTheEarlierRowsOfItsKeysNorAnyOther() throws Exception {
    int keys = 1_100;
    commitMany(keys, i -> keyed("first", "k" + i));
    OutboxRelay relay;
    try (Connection open = Tables.begin(pool)) {
      for (int i = 0; i < keys; i++) {
        outbox.cancel(open, "orders", "k" + i);
      }
      commit(keyed("other", "free"));
      relay = startRelay();
      relay.flush(TIMEOUT);
      assertThat(sent).hasSize(keys + 1);
      open.rollback();
    }

    assertThat(textsAfterRelaying(relay)).hasSize(keys + 1);
    assertThat(sent).hasSize(keys + 1);
  }

  @ParameterizedTest
  @ValueSource(ints = {TRANSACTION_REPEATABLE_READ, TRANSACTION_SERIALIZABLE})
  void theRelayFailsNoTransactionWhoseSnapshotHasARowThatItDeletes(int level) throws Exception {
    Tables.execute(pool, "CREATE TABLE " + table + "_orders (id INT PRIMARY KEY)");
    commit(keyed("timeout", "k"));
    OutboxRelay relay;
    try (Connection connection = pool.getConnection()) {
      connection.setAutoCommit(false);
      connection.setTransactionIsolation(level);
      Tables.ask(connection, "SELECT COUNT(*) FROM " + table + "_orders");
      relay = startRelay();
      relay.flush(TIMEOUT);
      outbox.cancel(connection, "orders", "k");
      connection.commit();
    }

    assertThat(textsAfterRelaying(relay)).isEmpty();
    assertThat(sent).hasSize(1);
  }

  @Test
  void serializableTransactionsOnDifferentKeysNeitherWaitNorFail() throws Exception {
    OutboxRelay relay = startRelay();
    for (int round = 0; round < 20; round++) {
      try (Connection one = Tables.begin(pool);
          Connection other = Tables.begin(pool)) {
        one.setTransactionIsolation(TRANSACTION_SERIALIZABLE);
        other.setTransactionIsolation(TRANSACTION_SERIALIZABLE);
        for (int i = 0; i < 2; i++) {
          schedule(one, keyed("one", "a" + i));
          schedule(other, keyed("other", "b" + i));
        }
        one.commit();
        other.commit();
      }
    }

    assertThat(textsAfterRelaying(relay)).containsExactlyInAnyOrder("one", "one", "other", "other");
  }

  @Test
  void theRelayLeavesAConnectionAsItFoundItAndReadsNothingUncommitted() throws Exception {
    try (Connection shared = DriverManager.getConnection(url());
        Connection open = Tables.begin(pool)) {
      shared.setTransactionIsolation(weakestLevel());
      int level = shared.getTransactionIsolation();
      shared.setAutoCommit(false);
      schedule(open, Message.of("rolled back"));
      commit(Message.of("committed"));

      try (OutboxRelay relay =
          Outbox.of(neverClosing(shared), Map.of("orders", orders)).withTable(table).startRelay()) {
        relay.flush(TIMEOUT);
      }

      assertThat(sent).hasSize(1);
      assertThat(shared.getAutoCommit()).isFalse();
      assertThat(shared.getNetworkTimeout()).isZero();
      assertThat(shared.getTransactionIsolation()).isEqualTo(level);
    }
  }

  /** A pool of one that resets nothing. */
  private static DataSource neverClosing(Connection connection) {
    Object unclosed =
        Proxy.newProxyInstance(
            Tables.class.getClassLoader(),
            new Class<?>[] {Connection.class},
            (proxy, method, arguments) -> {
              try {
                return method.getName().equals("close")
                    ? null
                    : method.invoke(connection, arguments);
              } catch (InvocationTargetException thrown) {
                throw thrown.getCause();
              }
            });
    return (DataSource)
        Proxy.newProxyInstance(
            Tables.class.getClassLoader(),
            new Class<?>[] {DataSource.class},
            (proxy, method, arguments) -> unclosed);
  }

  @Test
  void instancesCanStartTogetherAndBesideAnOpenTransaction() throws Exception {
    outbox = outbox.withTable(Tables.newName());
    Callable<Void> start =
        () -> {
          outbox.createTables();
          return null;
        };
    for (Future<Void> each : threads.invokeAll(Collections.nCopies(6, start))) {
      each.get();
    }

    try (Connection open = Tables.begin(pool)) {
      schedule(open, keyed("open", "a"));
      outbox.createTables();
      commit(keyed("other", "b"));
      open.commit();
    }
    assertThat(textsAfterRelaying(startRelay())).containsExactlyInAnyOrder("open", "other");
  }

  @Test
  void aRowWaitsForARelayThatHasItsQueueAsItsWriterHadIt() throws Exception {
    DelayQueue.Builder defaults = DelayQueue.builder().name("mails");
    List<String> built = new CopyOnWriteArrayList<>();
    OutboxRelay earlierRelease =
        Outbox.of(
                pool,
                name -> {
                  built.add(name);
                  return name.equals("orders") ? orders : broker.connect(defaults);
                },
                name ->
                    name.equals("orders")
                        ? orders.preparedCalls().route()
                        : defaults.preparedRoute())
            .withTable(table)
            .startRelay();
    relays.add(earlierRelease);
    DelayQueue mails = broker.connect(DelayQueue.builder().name("mails").targetQueue("work"));
    mails.consume(handled::add);
    Outbox laterRelease = Outbox.of(pool, Map.of("mails", mails)).withTable(table);
    try (Connection connection = pool.getConnection()) {
      laterRelease.schedule(connection, "mails", keyed("mail", "k"), ofMinutes(1));
    }
    Tables.execute(pool, "UPDATE " + calls + " SET written_at = written_at - 60000");
    commit(Message.of("order"));

    eventually(() -> assertThat(sent).hasSize(1));
    eventually(
        () ->
            assertThat(earlierRelease.health().problems())
                .singleElement()
                .asString()
                .contains("no relay", "mails 37D q:work"));
    assertThat(built).doesNotContain("mails");
    relays.add(laterRelease.startRelay());
    assertThat(textsAfterRelaying(earlierRelease)).containsExactly("mail", "order");
  }

  @Test
  void aConsumerDropsWhatARowInTheTableEndsAndRunsTheMessageOfThatRow() throws Exception {
    List.of("cancelled", "replaced", "untouched")
        .forEach(key -> orders.schedule(keyed(key, key), ofMinutes(1)));
    try (Connection connection = pool.getConnection()) {
      outbox.cancel(connection, "orders", "cancelled");
    }
    commit(keyed("replacement", "replaced"));
    // As if its relay had died before it could delete the row.
    PreparedCalls prepared = orders.preparedCalls();
    PreparedCalls.Schedule call = prepared.schedule(keyed("sent", "sent"), ofMinutes(2));
    try (Connection connection = pool.getConnection()) {
      outbox.write(connection, "orders", call);
    }
    long id = Tables.number(pool, "SELECT MAX(id) FROM " + calls);
    prepared.begin(call.toBytes(), TIMEOUT).join().send(id, null).join();
    giveTheLeaseToADeadRelay();
    startRelay();

    broker.advance(ofMinutes(5));

    assertThat(handled).map(Delivery::text).containsExactly("untouched", "sent");
    assertThat(Tables.count(pool, calls)).isEqualTo(3);
  }

  @Test
  void keyedMessagesWaitWhileTheTableCannotBeReadAndHealthSaysSo() throws Exception {
    outbox = outbox.withTable(Tables.newName());
    OutboxRelay relay = startRelay();
    orders.schedule(keyed("held", "k"), ofMinutes(1));
    Future<?> consuming = threads.submit(() -> broker.advance(ofMinutes(1)));

    eventually(
        () ->
            assertThat(relay.health().problems())
                .singleElement()
                .asString()
                .contains("keyed messages wait"));
    assertThat(consuming).isNotDone();
    outbox.createTables();

    consuming.get();
    assertThat(handled).map(Delivery::text).containsExactly("held");
  }

  @Test
  void aRowThatCannotBeSentIsSetAsideAndReportedUntilItsKeyGetsAnotherCall() throws Exception {
    commit(keyed("damaged", "bad"));
    Tables.execute(pool, "UPDATE " + calls + " SET call_bytes = ?", (Object) new byte[] {1, 2, 3});
    commit(keyed("fine", "good"));
    OutboxRelay relay = startRelay();

    assertThat(textsAfterRelaying(relay)).containsExactly("fine");
    eventually(() -> assertThat(relay.rowsSetAside()).isOne());
    assertThat(relay.health().problems())
        .singleElement()
        .satisfies(
            problem -> {
              assertThat(problem.kind()).isEqualTo(Health.Kind.OUTBOX_ROWS_SET_ASIDE);
              assertThat(problem.description()).contains("1 row aside", "damaged");
            });

    commit(keyed("mended", "bad"));
    assertThat(textsAfterRelaying(relay)).containsExactly("fine", "mended");
    eventually(() -> assertThat(relay.health().problems()).isEmpty());
  }

  @Test
  void aRowThatIsSetAsideStillEndsTheMessageThatItReplaces() throws Exception {
    orders.schedule(keyed("cancelled", "k"), ofMinutes(30));
    try (Connection connection = pool.getConnection()) {
      outbox.cancel(connection, "orders", "k");
    }
    commit(keyed("damaged", "k"));
    Tables.execute(pool, "UPDATE " + calls + " SET call_bytes = ?", (Object) new byte[] {1, 2, 3});

    assertThat(textsAfterRelaying(startRelay())).isEmpty();
  }

  @Test
  void aRowThatIsSetAsideEndsNoMessageThatIsScheduledAfterwards() throws Exception {
    commit(keyed("refused", "k"));
    Tables.execute(pool, "UPDATE " + calls + " SET call_bytes = ?", (Object) new byte[] {1, 2, 3});
    OutboxRelay relay = startRelay();
    relay.flush(TIMEOUT);

    orders.schedule(keyed("later", "k"), ofMinutes(30));
    String refusals = "SELECT refusals FROM " + calls;
    long before = Tables.number(pool, refusals);
    eventually(() -> assertThat(Tables.number(pool, refusals)).isGreaterThan(before));

    assertThat(textsAfterRelaying(relay)).containsExactly("later");
  }

  @Test
  void aRowIsTriedAgainAfterAnyFailure() throws Exception {
    broker.failNextSchedule(Reason.REFUSED);
    broker.failNextSchedule(Reason.NOT_SENT);
    commit(Message.of("refused once"));
    commit(Message.of("timed out once"));
    OutboxRelay relay = startRelay();

    eventually(() -> assertThat(Tables.count(pool, calls)).isZero());
    assertThat(textsAfterRelaying(relay))
        .containsExactlyInAnyOrder("refused once", "timed out once");
  }

  @Test
  void aStandbyReportsTheLagAndTakesOverWhenTheLeaseEnds() throws Exception {
    giveTheLeaseToADeadRelay();
    commit(Message.of("old"));
    Tables.execute(pool, "UPDATE " + calls + " SET written_at = written_at - 60000");
    OutboxRelay relay = startRelay();

    eventually(() -> assertThat(kinds(relay)).containsExactly(Health.Kind.OUTBOX_LAGGING));
    assertThat(relay.lag()).isGreaterThanOrEqualTo(ofMinutes(1));
    assertThat(sent).isEmpty();

    Tables.execute(pool, "UPDATE " + table + "_relays SET expires_at = 0");
    assertThat(textsAfterRelaying(relay)).containsExactly("old");
    relay.close();
    assertThat(Tables.count(pool, table + "_relays")).isZero();
    assertThat(kinds(relay)).containsExactly(Health.Kind.CLOSED);
  }

  @Test
  void aMissingTableShowsInHealthUntilItIsCreatedAlsoInASchema() throws Exception {
    String other = Tables.newName();
    outbox = outbox.withTable(schema() + "." + other);
    OutboxRelay relay = startRelay();
    eventually(() -> assertThat(kinds(relay)).containsExactly(Health.Kind.OUTBOX_UNREACHABLE));
    assertThat(relay.health().problems().get(0).description()).contains(other, "run the script");

    outbox.createTables();
    outbox.createTables();
    commit(Message.of("now"));

    assertThat(textsAfterRelaying(relay)).containsExactly("now");
    eventually(() -> assertThat(relay.health().problems()).isEmpty());
  }

  @Test
  void aBacklogIsSentOnceAndOldestFirstExceptForWhatALaterRowEnds() throws Exception {
    int rows = 3 * RowsInFlight.MAX_ROWS;
    commitMany(rows, i -> keyed("m", "k" + i).withId("" + i));
    try (Connection connection = pool.getConnection()) {
      outbox.cancel(connection, "orders", "k0");
    }

    assertThat(textsAfterRelaying(startRelay())).hasSize(rows - 1);
    assertThat(sent).isEqualTo(IntStream.range(1, rows).mapToObj(i -> "" + i).toList());
  }

  void commitMany(int rows, IntFunction<Message> message) throws SQLException {
    try (Connection connection = Tables.begin(pool)) {
      for (int i = 0; i < rows; i++) {
        schedule(connection, message.apply(i));
      }
      connection.commit();
    }
  }

  private void giveTheLeaseToADeadRelay() throws SQLException {
    Tables.execute(
        pool,
        "INSERT INTO " + table + "_relays VALUES (?, 'dead', ?)",
        Lane.of("orders", orders.preparedCalls().route()).id(),
        System.currentTimeMillis() + ofDays(1).toMillis());
  }

  static Message keyed(String text, String key) {
    return Message.of(text).withKey(key);
  }

  private static List<Health.Kind> kinds(OutboxRelay relay) {
    return relay.health().problems().stream().map(Health.Problem::kind).toList();
  }

  Scheduled schedule(Connection connection, Message message) throws SQLException {
    return outbox.schedule(connection, "orders", message, ofMinutes(30));
  }

  Scheduled commit(Message message) throws SQLException {
    try (Connection connection = pool.getConnection()) {
      return schedule(connection, message);
    }
  }

  OutboxRelay startRelay() {
    OutboxRelay relay = outbox.startRelay();
    relays.add(relay);
    return relay;
  }

  List<String> textsAfterRelaying(OutboxRelay relay) throws Exception {
    relay.flush(TIMEOUT);
    broker.advance(ofDays(1));
    return handled.stream().map(Delivery::text).toList();
  }
}
