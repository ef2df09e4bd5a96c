package dev.delayq.compat;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Compiles the {@code program} package against a release, and runs it on any version. */
final class ProgramLoader {
  private static final Path SOURCES = Path.of("src/test/java/dev/delayq/compat/program");
  private static final String MAIN_CLASS = "dev.delayq.compat.program.DelayqProgram";

  /** The starter needs these to compile, and Boot 3 must not find them. */
  private static final Pattern FOR_BOOT_4 =
      Pattern.compile("(spring-boot-health|jackson-(core|databind)-3\\.).*");

  private static final Map<Release, Path> COMPILED = new HashMap<>();
  private static final Map<List<?>, Program> LOADED = new HashMap<>();

  private ProgramLoader() {}

  static synchronized Program load(Release compiledAgainst, Build runOn) {
    return LOADED.computeIfAbsent(
        List.of(compiledAgainst, runOn),
        unused -> link(COMPILED.computeIfAbsent(compiledAgainst, ProgramLoader::compile), runOn));
  }

  /** Compiles the {@code second} package against that release, and loads a class with it. */
  static Class<?> loadOnSecondRelease(String className) throws Exception {
    Release release = Release.SECOND;
    Path classes = Files.createTempDirectory(Path.of("target").toAbsolutePath(), "second");
    List<Path> path = new ArrayList<>(ReleaseCompiler.outbox(release));
    path.add(classes);
    List<URL> urls = new ArrayList<>();
    for (Path entry : path) {
      urls.add(entry.toUri().toURL());
    }
    path.add(ClassPath.locationOf(Program.class));
    Jdk.compile(SOURCES.resolveSibling("second"), classes, "-cp", ClassPath.withLibraries(path));
    return new URLClassLoader(release.version(), urls.toArray(URL[]::new), new WithoutDelayq())
        .loadClass("dev.delayq.compat.second." + className);
  }

  static Path compileSpringApplication(List<Path> delayq) throws IOException {
    Path classes = Files.createTempDirectory(Path.of("target").toAbsolutePath(), "spring");
    List<Path> path = new ArrayList<>(delayq);
    path.add(ClassPath.locationOf(Program.class));
    Jdk.compile(SOURCES.resolveSibling("spring"), classes, "-cp", ClassPath.withLibraries(path));
    return classes;
  }

  /** It gets a Spring of its own, since Spring acts on all that its class path has. */
  static Program.SpringApplication startSpringApplication(
      Path classes, List<Path> delayq, List<String> properties) throws Exception {
    List<URL> urls = new ArrayList<>(List.of(classes.toUri().toURL()));
    for (Path entry : ClassPath.withLibraries(delayq)) {
      if (!FOR_BOOT_4.matcher(entry.getFileName().toString()).matches()) {
        urls.add(entry.toUri().toURL());
      }
    }
    ClassLoader loader = new URLClassLoader(urls.toArray(URL[]::new), new OnlyProgramAndH2());
    // Drivers are looked for once in a JVM, and the other tests could not use this loader's.
    var unused = DriverManager.getDrivers();
    ClassLoader before = Thread.currentThread().getContextClassLoader();
    Thread.currentThread().setContextClassLoader(loader);
    try {
      return loader
          .loadClass("dev.delayq.compat.spring.Shop")
          .asSubclass(Program.SpringApplication.class)
          .getConstructor(List.class)
          .newInstance(properties);
    } finally {
      Thread.currentThread().setContextClassLoader(before);
    }
  }

  private static Path compile(Release release) {
    Path classes = Path.of("target", "programs", release.commit()).toAbsolutePath();
    List<Path> classPath = List.of(release.build().core(), ClassPath.locationOf(Program.class));
    try {
      Jdk.compile(SOURCES, classes, "-cp", ClassPath.withLibraries(classPath));
    } catch (IOException e) {
      throw new IllegalStateException("Cannot compile the program against " + release, e);
    }
    return classes;
  }

  private static Program link(Path classes, Build build) {
    try {
      URL[] urls = {classes.toUri().toURL(), build.core().toUri().toURL()};
      ClassLoader loader = new URLClassLoader(build.version(), urls, new WithoutDelayq());
      Program program =
          loader.loadClass(MAIN_CLASS).asSubclass(Program.class).getConstructor().newInstance();
      assertThat(ClassPath.locationOf(program.getClass())).as("the program").isEqualTo(classes);
      assertThat(ClassPath.locationOf(program.library()))
          .as("the library that the program runs on")
          .isEqualTo(build.core())
          .hasFileName("delayq-core-" + build.version() + ".jar");
      return program;
    } catch (IOException | ReflectiveOperationException e) {
      throw new IllegalStateException("Cannot load the program on " + build, e);
    }
  }

  /** Shares the JDK, {@link Program} and the databases in memory with the tests. */
  private static final class OnlyProgramAndH2 extends ClassLoader {
    OnlyProgramAndH2() {
      super(getPlatformClassLoader());
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
      return name.startsWith(Program.class.getName()) || name.startsWith("org.h2.")
          ? Program.class.getClassLoader().loadClass(name)
          : super.findClass(name);
    }
  }

  /** Shares the libraries and {@link Program} with the tests, and hides the rest of delayq. */
  private static final class WithoutDelayq extends ClassLoader {
    WithoutDelayq() {
      super(Program.class.getClassLoader());
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
      if (name.startsWith("dev.delayq.") && !name.startsWith(Program.class.getName())) {
        throw new ClassNotFoundException(name);
      }
      return super.loadClass(name, resolve);
    }

    @Override
    public URL getResource(String name) {
      return name.startsWith("dev/delayq/") ? null : super.getResource(name);
    }
  }
}
