package dev.delayq.devbroker.internal.server;

import dev.delayq.devbroker.internal.os.FileOps;
import dev.delayq.devbroker.internal.os.Host;
import dev.delayq.devbroker.internal.os.Loopback;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A throwaway PostgreSQL. PostgreSQL refuses to run as root, so root runs it as {@code nobody}. */
public final class Postgres extends Database {
  private static final String NOBODY = "65534";

  private final List<String> options;

  /** Takes further server options, each as {@code --name=value}. */
  public Postgres(String... options) throws IOException {
    super("postgresql", "postgres");
    this.options = List.of(options);
  }

  @Override
  public String start() throws IOException {
    boolean root = run(List.of("id", "-u")).equals("0");
    List<String> user =
        root
            ? List.of("setpriv", "--reuid", NOBODY, "--regid", NOBODY, "--clear-groups")
            : List.of();
    Path passwordFile = Files.writeString(directory.resolve("password"), password);
    if (root) {
      run(List.of("chown", "-R", NOBODY, directory.toString()));
    }
    Optional<Path> found =
        Host.current()
            .which("initdb")
            .flatMap(FileOps::realPath)
            .filter(path -> isUsable(path, user));
    // The user nobody cannot read root's cache, so root installs into the temporary directory.
    Path initdb =
        found.isPresent() ? found.get() : install("postgresql", "initdb", root ? directory : CACHE);
    Path postgres = initdb.resolveSibling("postgres");
    String data = directory.resolve("data").toString();
    run(
        command(
            user,
            initdb,
            "--pgdata=" + data,
            "--username=" + USER,
            "--pwfile=" + passwordFile,
            "--auth=scram-sha-256",
            "--encoding=UTF8",
            "--no-locale",
            "--no-sync"));
    List<String> server =
        command(
            user,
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
        "ready to accept connections");
    return run(command(user, postgres, "--version")).replace("postgres (PostgreSQL) ", "");
  }

  private static boolean isUsable(Path initdb, List<String> user) {
    try {
      run(command(user, initdb.resolveSibling("postgres"), "--version"));
      return true;
    } catch (IllegalStateException unusable) {
      System.err.println("passing over the PostgreSQL on the PATH: " + unusable.getMessage());
      return false;
    }
  }

  private static List<String> command(List<String> user, Path program, String... arguments) {
    return Stream.of(user, List.of(program.toString()), List.of(arguments))
        .flatMap(List::stream)
        .toList();
  }
}
