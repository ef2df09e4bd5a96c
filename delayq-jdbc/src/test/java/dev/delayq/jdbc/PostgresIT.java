package dev.delayq.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.delayq.Message;
import dev.delayq.devbroker.internal.server.Database;
import dev.delayq.devbroker.internal.server.Postgres;
import dev.delayq.devbroker.internal.testing.TestDatabases;
import java.io.IOException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PostgresIT extends OutboxContract {
  @AutoClose private static Database server;

  @BeforeAll
  static void start() throws IOException {
    server = TestDatabases.start(new Postgres());
  }

  @Override
  String url() {
    return server.url();
  }

  @Override
  String schema() {
    return "public";
  }

  @Test
  void aUserWhoOwnsNoTableCanStartWriteAndRelay() throws Exception {
    Tables.execute(pool, "CREATE USER " + table + " PASSWORD 'p'");
    Tables.execute(
        pool,
        "GRANT SELECT, INSERT, UPDATE, DELETE ON %s, %s_relays TO %s"
            .formatted(calls, table, table));
    pool.close();
    pool = Tables.pool(url().replaceFirst("user=.*", "user=" + table + "&password=p"));
    useAnOutboxOnThePool();

    outbox.createTables();
    commit(keyed("sent", "k"));

    assertThat(textsAfterRelaying(startRelay())).containsExactly("sent");
  }

  /**
   * With VACUUM the statistics have no pages, and without it pages but no rows. A planner that
   * expects no rows prefers the shallowest index, which after some use is not the primary key's.
   */
  @ParameterizedTest
  @CsvSource({"VACUUM ANALYZE, true", "ANALYZE, true", "ANALYZE, false"})
  void aBacklogAfterAQuietPeriodCostsAFewPagesForEachRow(String analyze, boolean hasKeys)
      throws Exception {
    Tables.execute(pool, "ALTER INDEX " + calls + "_pkey SET (fillfactor = 10)");
    Tables.execute(pool, "ALTER TABLE " + calls + " SET (autovacuum_enabled = off)");
    OutboxRelay relay = startRelay();
    int trickle = 24;
    for (int i = 0; i < trickle; i++) {
      commit(keyed("trickle", "t" + i));
      relay.flush(Tables.TIMEOUT);
      if (i == trickle / 2) {
        Tables.execute(pool, analyze + " " + calls);
      }
    }
    int rows = 20_000;

    commitMany(rows, i -> hasKeys ? keyed("burst", "k" + i) : Message.of("burst"));
    relay.flush(Tables.TIMEOUT);

    relay.close();
    // A session reports its statistics when it ends.
    pool.close();
    pool = Tables.pool(url());
    String ofTable = " WHERE relname = '" + calls + "'";
    Tables.eventually(
        () ->
            assertThat(Tables.number(pool, "SELECT n_tup_del FROM pg_stat_user_tables" + ofTable))
                .isEqualTo(trickle + rows));
    String pages = "SELECT heap_blks_hit + idx_blks_hit FROM pg_statio_user_tables";
    assertThat(Tables.number(pool, pages + ofTable) / rows).isLessThan(60);
    String scanned = "SELECT seq_tup_read FROM pg_stat_user_tables";
    assertThat(Tables.number(pool, scanned + ofTable)).isZero();
  }
}
