package dev.delayq.devbroker.internal.server;

import dev.delayq.devbroker.internal.os.FileOps;
import dev.delayq.devbroker.internal.os.Host;
import dev.delayq.devbroker.internal.os.Loopback;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A throwaway PostgreSQL. PostgreSQL refuses to run as root, so root runs it as {@code nobody}. */
public final class Postgres extends Database {
  private final List<String> options;
  private final @Nullable Postgres primary;
  private @Nullable Path program;

  /** Takes further server options, each as {@code --name=value}. */
  public Postgres(String... options) throws IOException {
    super("postgresql", "postgres");
    this.options = List.of(options);
    this.primary = null;
  }

  /** A streaming standby. It has its primary's options too, since some limits must not be lower. */
  Postgres(Postgres primary, String option) throws IOException {
    super(primary);
    this.options = Stream.concat(primary.options.stream(), Stream.of(option)).toList();
    this.primary = primary;
  }

  @Override
  public String start() throws IOException {
    Account account = Account.current();
    String data = directory.resolve("data").toString();
    Path postgres = primary == null ? initialize(account, data) : copy(primary, account, data);
    List<String> server =
        account.command(
            postgres,
            "-D",
            data,
            "--port=" + port,
            "--listen_addresses=" + Loopback.HOST,
            "--unix_socket_directories=",
            "--fsync=on",
            "--synchronous_commit=on",
            "--shared_buffers=256MB");
    launch(
        Stream.concat(server.stream(), options.stream()).toList(),
        "QUIT",
        "database system is ready to accept");
    program = postgres;
    return run(account.command(postgres, "--version")).replace("postgres (PostgreSQL) ", "");
  }

  /** Makes an empty data directory, and returns the program that can serve it. */
  private Path initialize(Account account, String data) throws IOException {
    Path passwordFile = Files.writeString(directory.resolve("password"), password);
    account.own(directory);
    Optional<Path> found =
        Host.current()
            .which("initdb")
            .flatMap(FileOps::realPath)
            .filter(path -> isUsable(path, account));
    // The user nobody cannot read root's cache, so root installs into the temporary directory.
    Path cache = account.root() ? directory : CACHE;
    Path initdb = found.isPresent() ? found.get() : install("postgresql", "initdb", cache);
    run(
        account.command(
            initdb,
            "--pgdata=" + data,
            "--username=" + USER,
            "--pwfile=" + passwordFile,
            "--auth=scram-sha-256",
            "--encoding=UTF8",
            "--no-locale",
            "--no-sync"));
    return initdb.resolveSibling("postgres");
  }

  /** Makes a standby's data directory, and returns the program that can serve it. */
  private Path copy(Postgres primary, Account account, String data) throws IOException {
    Path postgres = primary.program;
    if (postgres == null) {
      throw new IllegalStateException("The primary has not been started; start it first");
    }
    Path passwordFile = Files.writeString(directory.resolve("password"), "*:*:*:*:" + password);
    Files.setPosixFilePermissions(passwordFile, PosixFilePermissions.fromString("rw-------"));
    account.own(directory);
    run(
        account.command(
            postgres.resolveSibling("pg_basebackup"),
            "--pgdata=" + data,
            "--dbname=host=%s port=%s user=%s passfile='%s'"
                .formatted(Loopback.HOST, primary.port, USER, passwordFile),
            "--no-password",
            "--write-recovery-conf",
            "--checkpoint=fast",
            "--no-sync"));
    return postgres;
  }

  private static boolean isUsable(Path initdb, Account account) {
    try {
      run(account.command(initdb.resolveSibling("postgres"), "--version"));
      return true;
    } catch (IllegalStateException unusable) {
      System.err.println("passing over the PostgreSQL on the PATH: " + unusable.getMessage());
      return false;
    }
  }
}
