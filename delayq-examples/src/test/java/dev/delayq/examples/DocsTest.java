package dev.delayq.examples;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** These snippets are code that the build runs. The module delayq-docs compiles all of them. */
class DocsTest {
  private static final String PACKAGE = "java/dev/delayq/examples/";

  @Test
  void theReadmeShowsTheQuickStart() throws IOException {
    assertThat(read("src/main/" + PACKAGE + "QuickStart.java"))
        .endsWith(between(read("../README.md"), "```java", "```"));
  }

  @Test
  void thePluginGuideShowsTheExample() throws IOException {
    String source = read("src/main/" + PACKAGE + "AfterThePlugin.java");
    String shown = between(source, "// The guide shows from here", "// to here.");

    assertThat(javaBlock("moving-from-the-plugin.md", "## In plain Java")).isEqualTo(shown);
  }

  @Test
  void theSpringPageShowsTheSpringExample() throws IOException {
    String source = read("../delayq-spring-example/src/main/java/dev/delayq/shop/Orders.java");
    String shown = between(source, "// The guide shows from here", "// to here.");

    assertThat(javaBlock("spring-boot.md", "## Scheduling and listening")).isEqualTo(shown);
  }

  private static String javaBlock(String page, String heading) throws IOException {
    return between(between(read("../docs/" + page), heading + "\n", "\n## "), "```java", "```");
  }

  private static String between(String text, String start, String end) {
    assertThat(text).containsSubsequence(start, end);
    int from = text.indexOf(start) + start.length();
    return text.substring(from, text.indexOf(end, from)).strip();
  }

  /** Leaves out the indentation, which depends on where the code stands. */
  private static String read(String file) throws IOException {
    return Files.readAllLines(Path.of(file)).stream()
        .map(String::strip)
        .collect(Collectors.joining("\n"));
  }
}
