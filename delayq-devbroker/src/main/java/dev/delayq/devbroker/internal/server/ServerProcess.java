package dev.delayq.devbroker.internal.server;

import dev.delayq.devbroker.internal.install.CondaCache;
import dev.delayq.devbroker.internal.os.FileOps;
import dev.delayq.devbroker.internal.os.Host;
import dev.delayq.devbroker.internal.os.Poll;
import dev.delayq.devbroker.internal.os.Workspace;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A throwaway server process, with its temporary directory, loopback port and password. */
public abstract class ServerProcess implements Closeable {
  protected static final Path CACHE = Host.current().cacheDirectory().resolve("servers");

  private static final Duration COMMAND_TIMEOUT = Duration.ofMinutes(10);
  private static final Duration TIME_TO_START_OR_STOP = Duration.ofMinutes(2);

  // The shell's input ends when the JVM does, however that happens. It then signals the server and
  // deletes the directory. Not a Workspace, whose SIGKILL would leak PostgreSQL's shared memory.
  private static final String SUPERVISOR =
      """
      directory=$1 signal=$2
      shift 2
      "$@" &
      trap '' HUP INT QUIT TERM
      read -r line
      kill -s "$signal" $!
      wait
      rm -rf -- "$directory"
      """;

  /** The server's program is neither on this machine nor to be had. */
  public static final class NotInstalledException extends IOException {
    private static final long serialVersionUID = 1;

    NotInstalledException(String remedy) {
      super(remedy);
    }
  }

  protected final Path directory;
  protected final int port;
  protected final String password;
  private @Nullable Process supervisor;

  protected ServerProcess() throws IOException {
    this(UUID.randomUUID().toString());
  }

  ServerProcess(String password) throws IOException {
    this.password = password;
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = free.getLocalPort();
    }
    directory = Files.createTempDirectory("delayq-server-").toAbsolutePath();
  }

  /** Returns a program from conda-forge, installing its package under {@code cache} once. */
  protected static Path install(String condaPackage, String program, Path cache)
      throws IOException {
    String missing =
        "put %s on the PATH, or micromamba, mamba or conda to install it".formatted(condaPackage);
    return new CondaCache(Host.current(), cache)
        .obtain(
            condaPackage,
            condaPackage,
            prefix -> Optional.of(prefix.resolve("bin/" + program)).filter(Host::isProgram))
        .orElseThrow(() -> new NotInstalledException(missing));
  }

  /** Debian keeps servers in /usr/sbin, which is on root's PATH alone. */
  static Path installed(String product, String program) throws NotInstalledException {
    return Host.current()
        .which(program)
        .or(() -> Optional.of(Path.of("/usr/sbin", program)).filter(Host::isProgram))
        .orElseThrow(
            () -> new NotInstalledException("put %s's %s on the PATH".formatted(product, program)));
  }

  /** Runs a command and returns its output. Starts in "/", which every user can enter. */
  protected static String run(List<String> command) {
    return Workspace.runOnce(new ProcessBuilder(command).directory(new File("/")), COMMAND_TIMEOUT)
        .strip();
  }

  /** Starts the server, and returns its version once it accepts connections. */
  public abstract String start() throws IOException;

  /** Returns once the server has logged {@code readyLine}. */
  protected void launch(List<String> command, String stopSignal, String readyLine)
      throws IOException {
    Path log = directory.resolve("server.log");
    List<String> supervised =
        new ArrayList<>(
            List.of(
                "/bin/sh", "-c", SUPERVISOR, "delayq-server", directory.toString(), stopSignal));
    supervised.addAll(command);
    supervisor =
        new ProcessBuilder(supervised)
            .directory(directory.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    if (!Poll.until(
        TIME_TO_START_OR_STOP,
        () -> FileOps.readLines(log).stream().anyMatch(line -> line.contains(readyLine)))) {
      throw new IOException("The server did not start. Its log ends:\n" + FileOps.tail(log, 20));
    }
  }

  @Override
  public void close() throws IOException {
    try {
      if (supervisor == null) {
        FileOps.delete(directory);
        return;
      }
      supervisor.getOutputStream().close();
      if (!supervisor.waitFor(TIME_TO_START_OR_STOP.toSeconds(), TimeUnit.SECONDS)) {
        supervisor.descendants().forEach(ProcessHandle::destroyForcibly);
      }
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
