package dev.delayq.compat;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Compiles a release into {@code target/releases/COMMIT}, once. */
final class ReleaseCompiler {
  private static final Path CACHE = Path.of("target", "releases").toAbsolutePath();

  /** Each comes after those that it uses. */
  private static final List<String> MODULES =
      List.of("core", "testkit", "devbroker", "cli", "jdbc");

  /** What the releases' module descriptors require. */
  private static final List<Path> REQUIRED_MODULES =
      Stream.of(
              com.rabbitmq.client.Connection.class,
              org.slf4j.Logger.class,
              org.jspecify.annotations.NullMarked.class)
          .map(ClassPath::locationOf)
          .toList();

  private ReleaseCompiler() {}

  static synchronized Build build(Release release) {
    Path home = CACHE.resolve(release.commit());
    try {
      if (!Files.exists(home)) {
        // Moved into place when complete, so that an interrupted build is never reused.
        Path unfinished = Files.createTempDirectory(Files.createDirectories(CACHE), "unfinished");
        GitHistory.export(release, unfinished);
        compile(release, unfinished);
        Files.move(unfinished, home);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    assertThat(home.resolve("pom.xml"))
        .content()
        .as("the POM of commit %s", release.commit())
        .containsPattern("delayq-parent</artifactId>\\s*<version>\\Q" + release.version() + "\\E<");
    Path core = jar(home, "core", release);
    return new Build(
        release.version(),
        core,
        jar(home, "testkit", release),
        jar(home, "devbroker", release),
        ClassPath.withLibraries(List.of(jar(home, "cli", release), core)));
  }

  /** Returns what a program that uses a release's outbox runs on. */
  static List<Path> outbox(Release release) {
    Path core = build(release).core();
    Path home = core.getParent();
    return List.of(
        core, jar(home, "jdbc", release), home.resolve("delayq-jdbc/src/main/resources"));
  }

  /** Returns what an application on a release's starter runs on. One test needs it, so no cache. */
  static List<Path> starter(Release release) throws IOException {
    Build build = build(release);
    Path main = build.core().resolveSibling("delayq-spring-boot-starter/src/main");
    Path classes = Files.createTempDirectory(CACHE.getParent(), "starter");
    List<Path> path = new ArrayList<>(outbox(release));
    path.addAll(List.of(build.testkit(), classes, main.resolve("resources")));
    Jdk.compile(main.resolve("java"), classes, "-cp", ClassPath.withLibraries(path));
    return path;
  }

  private static void compile(Release release, Path home) throws IOException {
    List<Path> jars = new ArrayList<>();
    for (String module : MODULES) {
      Path sources = home.resolve("delayq-" + module + "/src/main/java");
      Path classes = home.resolve("delayq-" + module + "/classes");
      if (!Files.exists(sources)) {
        continue;
      } else if (Files.exists(sources.resolve("module-info.java"))) {
        List<Path> modulePath = Stream.concat(jars.stream(), REQUIRED_MODULES.stream()).toList();
        Jdk.compile(sources, classes, "-p", modulePath);
      } else {
        Jdk.compile(sources, classes, "-cp", ClassPath.withLibraries(jars));
      }
      Path jar = jar(home, module, release);
      Jdk.jar(classes, jar, release.version());
      jars.add(jar);
    }
  }

  /** Named as Maven would, since a jar with no descriptor takes its module name from the file. */
  private static Path jar(Path home, String module, Release release) {
    return home.resolve("delayq-" + module + "-" + release.version() + ".jar");
  }
}
