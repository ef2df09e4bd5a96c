package dev.delayq.compat;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Pins where the API check draws the line, so that it cannot go blind unnoticed. */
class ApiComparisonTest {
  @TempDir Path directory;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          interface Q {}                            | interface R {}
          interface Q { void a(); }                 | interface Q {}
          interface QListener {} | interface QListener { void a(); }
          interface QListener {} | interface QListener extends Runnable {}
          interface QListener {} | interface QListener extends R {} interface R { void a(); }
          interface Q extends Runnable {}           | interface Q {}
          interface QListener { default void a() {} } | interface QListener { void a(); }
          interface Q { void a(); }                 | interface Q { void a() throws Exception; }
          interface Q { Comparable<Long> a(); }     | interface Q { Comparable<Byte> a(); }
          interface Q { void a(Iterable<Long> b); } | interface Q { void a(Iterable<Byte> b); }
          interface Q { Object a(); }               | interface Q { String a(); }
          interface Q {}                            | sealed interface Q {} record R() implements Q {}
          interface Q { void a(); }          | interface Q {}
          class Q {}                                | final class Q {}
          class Q {}                                | class Q { private Q() {} }
          enum Q { A, B }                           | enum Q { A }
          """)
  void refuses(String before, String after) throws IOException {
    assertThat(breaks(before, after)).isNotEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          interface Q {}            | interface Q { default void a() {} static void b() {} }
          interface Q { void a(); } | interface Q { default void a() {} }
          interface Q {}            | interface Q {} interface R { void a(); }
          interface Q {}     | interface Q { void a(); }
          interface Q {}     | interface Q extends Runnable {}
          class Q { void a() {} }   | class Q { public void b() {} }
          enum Q { A }              | enum Q { A, B }
          """)
  void allows(String before, String after) throws IOException {
    assertThat(breaks(before, after)).isEmpty();
  }

  private Set<String> breaks(String before, String after) throws IOException {
    List<Path> oldJar = List.of(jar("old", before));
    List<Path> newJar = List.of(jar("new", after));
    return new ApiComparison(oldJar.get(0), oldJar, newJar.get(0), newJar).breaks();
  }

  /** The members of an interface are public, which keeps the cases short. */
  private Path jar(String name, String types) throws IOException {
    Path sources = Files.createDirectory(directory.resolve(name));
    Path classes = directory.resolve(name + "-classes");
    Path jar = directory.resolve(name + ".jar");
    Files.writeString(sources.resolve("Api.java"), "public interface Api {" + types + "}");
    Jdk.compile(sources, classes, "-cp", List.of(sources));
    Jdk.jar(classes, jar, name);
    return jar;
  }
}
