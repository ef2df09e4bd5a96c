package dev.delayq.jdbc;

import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.delayq.DelayQueue;
import dev.delayq.DelayQueueListener;
import dev.delayq.Message;
import dev.delayq.Scheduled;
import dev.delayq.devbroker.internal.server.Database;
import dev.delayq.devbroker.internal.server.PgBouncer;
import dev.delayq.devbroker.internal.server.Pgpool;
import dev.delayq.devbroker.internal.server.Postgres;
import dev.delayq.devbroker.internal.testing.TestDatabases;
import dev.delayq.testkit.InMemoryBroker;
import java.sql.Connection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The outbox behind what stands in front of PostgreSQL in production. */
@Tag("slow")
class PoolersIT {
  private static final int TRANSACTIONS = 300;
  private static final String SETTINGS =
      "SELECT string_agg(name || '=' || setting, ' ' ORDER BY name) FROM pg_settings"
          + " WHERE name ~ 'isolation|timeout|^enable_|^jit$|plan_cache'";

  private final List<String> sent = new CopyOnWriteArrayList<>();

  @Test
  void behindPgBouncerNoSettingOfTheRelayReachesTheApplication() throws Exception {
    Postgres postgres = new Postgres("--default_transaction_isolation=serializable");
    try (Database server = TestDatabases.start(postgres);
        Database pooler = TestDatabases.start(new PgBouncer(postgres));
        HikariDataSource direct = Tables.pool(server.url());
        Connection untouched = direct.getConnection()) {
      assertThat(settingsSeenBesideARelay(pooler))
          .containsExactly(Tables.ask(untouched, SETTINGS))
          .allMatch(settings -> settings.contains(" transaction_isolation=serializable"));
    }
    assertThat(sent).hasSize(TRANSACTIONS);
  }

  @Test
  @SuppressWarnings("try")
  void behindPgpoolWithALaggingStandbyEachRowIsSentOnce() throws Exception {
    Postgres postgres = new Postgres();
    try (Database server = TestDatabases.start(postgres);
        Database pooler = TestDatabases.start(new Pgpool(postgres))) {
      settingsSeenBesideARelay(pooler);
    }
    assertThat(sent).hasSize(TRANSACTIONS).doesNotHaveDuplicates();
  }

  private Set<String> settingsSeenBesideARelay(Database pooler) throws Exception {
    DelayQueueListener noteSent =
        new DelayQueueListener() {
          @Override
          public void onScheduled(Scheduled scheduled) {
            sent.add(scheduled.id());
          }
        };
    DelayQueue orders =
        new InMemoryBroker().connect(DelayQueue.builder().name("orders").listener(noteSent));
    Set<String> seen = new HashSet<>();
    try (HikariDataSource pool = Tables.pool(pooler.url())) {
      Outbox outbox = Outbox.of(pool, Map.of("orders", orders));
      outbox.createTables();
      try (OutboxRelay relay = outbox.startRelay()) {
        for (int i = 0; i < TRANSACTIONS; i++) {
          try (Connection connection = Tables.begin(pool)) {
            seen.add(Tables.ask(connection, SETTINGS));
            Message message = i % 2 == 0 ? Message.of("") : Message.of("").withKey("k" + i);
            outbox.schedule(connection, "orders", message, ofHours(1));
            connection.commit();
          }
        }
        relay.flush(Tables.TIMEOUT);
        assertThat(relay.health().problems()).isEmpty();
      }
    }
    return seen;
  }
}
