package dev.delayq.devbroker.internal.server;

import dev.delayq.devbroker.internal.os.Loopback;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * A throwaway Pgpool-II, which sends every read that it balances to a standby of its own. The
 * standby applies each commit 500 ms late. Must be installed.
 */
public final class Pgpool extends Database {
  private static final String CONFIG =
      """
      backend_clustering_mode = 'streaming_replication'
      load_balance_mode = on
      listen_addresses = '%1$s'
      port = %2$s
      backend_hostname0 = '%1$s'
      backend_port0 = %3$s
      backend_weight0 = 0
      backend_flag0 = 'DISALLOW_TO_FAILOVER'
      backend_hostname1 = '%1$s'
      backend_port1 = %4$s
      backend_weight1 = 1
      backend_flag1 = 'DISALLOW_TO_FAILOVER'
      sr_check_user = '%5$s'
      pcp_listen_addresses = ''
      socket_dir = '%6$s'
      pcp_socket_dir = '%6$s'
      wd_ipc_socket_dir = '%6$s'
      logdir = '%6$s'
      pid_file_name = '%6$s/pid'
      """;

  private final Postgres primary;
  private final Postgres standby;

  /** Takes a started server, which closing this leaves running. */
  public Pgpool(Postgres primary) throws IOException {
    super(primary);
    this.primary = primary;
    this.standby = new Postgres(primary, "--recovery_min_apply_delay=500ms");
  }

  @Override
  public String start() throws IOException {
    Path pgpool = installed("Pgpool-II", "pgpool");
    standby.start();
    Files.write(directory.resolve("pool_passwd"), List.of(USER + ":TEXT" + password));
    Path admins = Files.createFile(directory.resolve("pcp.conf"));
    Path config =
        Files.writeString(
            directory.resolve("pgpool.conf"),
            CONFIG.formatted(Loopback.HOST, port, primary.port, standby.port, USER, directory));
    Account account = Account.current();
    account.own(directory);
    // SIGTERM would wait for the clients, and SIGKILL would leak the shared memory.
    launch(
        account.command(pgpool, "--dont-detach", "--config-file=" + config, "--pcp-file=" + admins),
        "INT",
        "successfully started");
    // Pgpool-II prints its version to standard error.
    return run(List.of("/bin/sh", "-c", "\"$0\" --version 2>&1", pgpool.toString()))
        .replaceFirst("(?s).*? version (\\S+).*", "$1");
  }

  @Override
  public void close() throws IOException {
    try (standby) {
      super.close();
    }
  }
}
