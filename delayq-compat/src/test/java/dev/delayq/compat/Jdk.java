package dev.delayq.compat;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;

/** Runs the JDK's compiler and archiver in this JVM. */
final class Jdk {
  private Jdk() {}

  /** Compiles every source under a directory, with a {@code -cp} or {@code -p} option. */
  static void compile(Path sources, Path classes, String pathOption, List<Path> path)
      throws IOException {
    List<String> arguments =
        new ArrayList<>(List.of("--release", "17", "-encoding", "UTF-8", "-proc:none", "-g"));
    // Spring binds a record's properties by the names of its parameters.
    arguments.add("-parameters");
    arguments.addAll(List.of("-d", classes.toString(), pathOption, ClassPath.join(path)));
    try (Stream<Path> files = Files.walk(sources)) {
      files.map(Path::toString).filter(name -> name.endsWith(".java")).forEach(arguments::add);
    }
    run("javac", arguments.toArray(String[]::new));
  }

  static void jar(Path classes, Path jar, String version) throws IOException {
    Path manifest = jar.resolveSibling(jar.getFileName() + ".manifest");
    Files.writeString(manifest, "Implementation-Version: " + version + "\n");
    run(
        "jar",
        "-c",
        "-f",
        jar.toString(),
        "-m",
        manifest.toString(),
        "-C",
        classes.toString(),
        ".");
  }

  private static void run(String tool, String... arguments) {
    StringWriter output = new StringWriter();
    PrintWriter writer = new PrintWriter(output);
    if (ToolProvider.findFirst(tool).orElseThrow().run(writer, writer, arguments) != 0) {
      throw new IllegalStateException(tool + " failed:\n" + output);
    }
  }
}
