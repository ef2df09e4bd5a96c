package dev.delayq.jdbc;

import dev.delayq.devbroker.internal.server.Database;
import dev.delayq.devbroker.internal.server.MySql;
import dev.delayq.devbroker.internal.testing.TestDatabases;
import java.io.IOException;
import java.sql.Connection;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;

/** With the binary log format that refuses any write at READ COMMITTED. */
@Tag("slow")
class MySqlIT extends OutboxContract {
  @AutoClose private static Database server;

  @BeforeAll
  static void start() throws IOException {
    server = TestDatabases.start(MySql.mysql("--log-bin=binlog", "--binlog-format=STATEMENT"));
  }

  @Override
  String url() {
    return server.url();
  }

  @Override
  int weakestLevel() {
    return Connection.TRANSACTION_REPEATABLE_READ;
  }

  @Override
  String schema() {
    return "delayq";
  }
}
