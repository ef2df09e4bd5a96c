package dev.delayq.jdbc;

import dev.delayq.devbroker.internal.server.Database;
import dev.delayq.devbroker.internal.server.MySql;
import dev.delayq.devbroker.internal.testing.TestDatabases;
import java.io.IOException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;

/** With the snapshot isolation that is the default from 11.6.2. */
@Tag("slow")
class MariaDbIT extends OutboxContract {
  @AutoClose private static Database server;

  @BeforeAll
  static void start() throws IOException {
    server = TestDatabases.start(MySql.mariadb("--innodb-snapshot-isolation=ON"));
  }

  @Override
  String url() {
    return server.url() + "&sslMode=disable";
  }

  @Override
  String schema() {
    return "delayq";
  }
}
