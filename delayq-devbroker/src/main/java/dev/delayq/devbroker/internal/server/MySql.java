package dev.delayq.devbroker.internal.server;

import dev.delayq.devbroker.internal.os.Loopback;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A throwaway MySQL or MariaDB. The options given to it override the server's usual ones. */
public final class MySql extends Database {
  private final boolean isMariaDb;
  private final List<String> options;

  private MySql(boolean isMariaDb, String... options) throws IOException {
    super(isMariaDb ? "mariadb" : "mysql", "delayq");
    this.isMariaDb = isMariaDb;
    this.options = List.of(options);
  }

  /** Always from conda-forge, because a {@code mysqld} on the PATH may be MariaDB's. */
  public static MySql mysql(String... options) throws IOException {
    return new MySql(false, options);
  }

  /** Must be installed, because conda-forge has no MariaDB server. */
  public static MySql mariadb(String... options) throws IOException {
    return new MySql(true, options);
  }

  @Override
  public String start() throws IOException {
    Path server =
        isMariaDb ? installed("MariaDB", "mariadbd") : install("mysql-server", "mysqld", CACHE);
    run(
        isMariaDb
            ? command(installed("MariaDB", "mariadb-install-db"), "--skip-test-db")
            : command(server, "--initialize-insecure"));
    Path setUp =
        Files.write(
            directory.resolve("init.sql"),
            List.of(
                "CREATE DATABASE delayq;",
                "CREATE USER '%s'@'%%' IDENTIFIED BY '%s';".formatted(USER, password),
                "GRANT ALL ON *.* TO '%s'@'%%';".formatted(USER),
                "ALTER USER 'root'@'localhost' ACCOUNT LOCK;"));
    List<String> usual =
        command(
            server,
            "--port=" + port,
            "--bind-address=" + Loopback.HOST,
            "--socket=" + directory.resolve("socket"),
            "--loose-mysqlx=OFF",
            "--skip-log-bin",
            "--init-file=" + setUp);
    launch(
        Stream.concat(usual.stream(), options.stream()).toList(), "KILL", "ready for connections");
    return run(List.of(server.toString(), "--version")).replaceFirst("(?s).*? Ver (\\S+).*", "$1");
  }

  private List<String> command(Path program, String... arguments) {
    Stream<String> common =
        Stream.of(
            program.toString(),
            "--no-defaults",
            "--datadir=" + directory.resolve("data"),
            "--user=" + run(List.of("id", "-un")));
    return Stream.concat(common, Stream.of(arguments)).toList();
  }
}
