package dev.delayq.compat;

import static dev.delayq.compat.BrokerFixture.await;
import static java.time.Duration.ZERO;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.delayq.DelayQueue;
import dev.delayq.Message;
import dev.delayq.compat.Program.OutboxClient;
import dev.delayq.compat.second.OutboxProgram;
import dev.delayq.devbroker.DevBroker;
import dev.delayq.devbroker.internal.server.Database;
import dev.delayq.devbroker.internal.server.MySql;
import dev.delayq.devbroker.internal.server.Postgres;
import dev.delayq.devbroker.internal.testing.TestBrokers;
import dev.delayq.devbroker.internal.testing.TestDatabases;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The rows that the second release stored are sent, also while its instances still run. */
@Tag("slow")
class OutboxRowsIT {
  @AutoClose private final DevBroker broker = TestBrokers.start();

  @Test
  void onPostgresql() throws Exception {
    try (Database database = TestDatabases.start(new Postgres())) {
      upgrade(database.url());
    }
  }

  @Test
  void onMariaDb() throws Exception {
    try (Database database = TestDatabases.start(MySql.mariadb())) {
      upgrade(database.url() + "&sslMode=disable");
    }
  }

  @Test
  void onH2() throws Exception {
    upgrade("jdbc:h2:mem:upgrade");
  }

  private void upgrade(String url) throws Exception {
    try (HikariDataSource pool = new HikariDataSource();
        BrokerFixture fixture = new BrokerFixture(broker);
        DelayQueue queue = DelayQueue.builder().uri(broker.uri()).name(fixture.name).build()) {
      pool.setJdbcUrl(url);
      Class<? extends OutboxClient> release =
          ProgramLoader.loadOnSecondRelease("OutboxProgram").asSubclass(OutboxClient.class);
      List<OutboxClient> instances = new ArrayList<>();
      try {
        for (var version : List.of(release, release, OutboxProgram.class)) {
          instances.add(
              version
                  .getConstructor(DataSource.class, String.class, String.class)
                  .newInstance(pool, broker.uri(), fixture.name));
        }
        upgrade(pool, queue, instances.get(0), instances.get(1), instances.get(2));
      } finally {
        instances.forEach(OutboxClient::close);
      }
    }
  }

  private static void upgrade(
      DataSource pool,
      DelayQueue queue,
      OutboxClient relaying,
      OutboxClient old,
      OutboxClient current)
      throws Exception {
    Map<String, Long> ranAt = new ConcurrentHashMap<>();
    List<String> expected = new ArrayList<>(List.of("old relay", "new relay", "keyed", "new wins"));
    queue
        .consumer()
        .withoutEarlyGuard()
        .start(
            delivery -> {
              assertThat(delivery.id()).isEqualTo("id of " + delivery.text());
              assertThat(delivery.headers()).containsEntry("text", delivery.text());
              ranAt.merge(delivery.text(), System.nanoTime(), (first, again) -> -1L);
            });

    relaying.startRelay();
    relaying.schedule(null, "old relay", ZERO);
    relaying.flush();
    current.startRelay();
    current.schedule(null, "new relay", ZERO);
    current.flush();
    relaying.close();
    // As if another old relay had been killed, so that rows gather until its lease has run out.
    execute(
        pool, "INSERT INTO delayq_outbox_lease VALUES (1, '', TIMESTAMP '2099-01-01 00:00:00')");

    queue.schedule(Message.of("on the broker").withKey("cancelled"), ofHours(1));
    old.cancel("cancelled");
    old.schedule("waits", "waits", ofHours(1));
    old.schedule("shared", "old loses", ZERO);
    long keyedAt = System.nanoTime();
    old.schedule("keyed", "keyed", ofSeconds(6));
    for (int i = 0; i < 250; i++) {
      old.schedule(null, "number " + i, ZERO);
      expected.add("number " + i);
    }
    current.schedule("shared", "new wins", ZERO);
    await()
        .until(
            () -> count(pool, "delayq_outbox_calls WHERE failure LIKE '%still has a row%'") == 1);
    assertThat(count(pool, "delayq_outbox")).isEqualTo(254);
    execute(pool, "UPDATE delayq_outbox_lease SET expires_at = TIMESTAMP '2001-01-01 00:00:00'");

    await().untilAsserted(() -> assertThat(ranAt).containsOnlyKeys(expected));
    assertThat(ranAt).as("-1 for what ran twice").doesNotContainValue(-1L);
    assertThat(ranAt.get("keyed") - keyedAt).isGreaterThanOrEqualTo(ofSeconds(6).toNanos());
    // A row that needs new wait queues can be sent after all the others have run.
    await().until(() -> count(pool, "delayq_outbox_calls") == 0);
    assertThat(queue.find("cancelled")).isEmpty();
    assertThat(queue.find("waits").orElseThrow().id()).contains("id of waits");
    assertThat(count(pool, "delayq_outbox")).isZero();

    execute(pool, "DROP TABLE delayq_outbox");
    execute(pool, "DROP TABLE delayq_outbox_lease");
    current.schedule("last", "after the drop", ZERO);
    await().until(() -> ranAt.containsKey("after the drop"));
  }

  private static void execute(DataSource pool, String sql) throws Exception {
    try (Connection connection = pool.getConnection();
        Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  private static long count(DataSource pool, String table) throws Exception {
    try (Connection connection = pool.getConnection();
        Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery("SELECT COUNT(*) FROM " + table)) {
      assertThat(rows.next()).isTrue();
      return rows.getLong(1);
    }
  }
}
