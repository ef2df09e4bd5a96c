package dev.delayq.devbroker.internal.server;

import dev.delayq.devbroker.internal.os.Loopback;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A throwaway PgBouncer in transaction mode, with two server connections. Must be installed. */
public final class PgBouncer extends Database {
  // Round robin moves even a lone client between the server connections, as a busy pool would.
  private static final String CONFIG =
      """
      [databases]
      postgres = host=%1$s port=%2$s
      [pgbouncer]
      listen_addr = %1$s
      listen_port = %3$s
      unix_socket_dir =
      auth_type = scram-sha-256
      auth_file = users
      pool_mode = transaction
      default_pool_size = 2
      min_pool_size = 2
      server_round_robin = 1
      ignore_startup_parameters = extra_float_digits
      """;

  private final Postgres server;

  /** Takes a started server, which closing this leaves running. */
  public PgBouncer(Postgres server) throws IOException {
    super(server);
    this.server = server;
  }

  /** Turns off named statements, which stay behind on the server connection that prepared them. */
  @Override
  public String urlThrough(int port) {
    return super.urlThrough(port) + "&prepareThreshold=0";
  }

  @Override
  public String start() throws IOException {
    Path pgbouncer = installed("PgBouncer", "pgbouncer");
    Files.write(directory.resolve("users"), List.of("\"%s\" \"%s\"".formatted(USER, password)));
    Path config =
        Files.writeString(
            directory.resolve("pgbouncer.ini"), CONFIG.formatted(Loopback.HOST, server.port, port));
    Account account = Account.current();
    account.own(directory);
    launch(account.command(pgbouncer, config.toString()), "KILL", "process up");
    return run(account.command(pgbouncer, "--version"))
        .replaceFirst("(?s)PgBouncer (\\S+).*", "$1");
  }
}
