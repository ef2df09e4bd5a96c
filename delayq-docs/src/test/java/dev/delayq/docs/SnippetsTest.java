package dev.delayq.docs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import java.io.IOException;
import java.io.StringWriter;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.JavaCompiler;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;

/**
 * A snippet is a whole file if it starts with a package or an import, methods if it starts with an
 * annotation, and otherwise statements. The last two may use what is in {@link Given}.
 */
class SnippetsTest {
  private static final String HEAD =
      """
      package dev.delayq.docs;
      import static org.assertj.core.api.Assertions.*;
      import com.rabbitmq.client.AMQP;
      import dev.delayq.*;
      import dev.delayq.console.*;
      import dev.delayq.devbroker.*;
      import dev.delayq.jdbc.*;
      import dev.delayq.spring.*;
      import dev.delayq.testkit.*;
      import java.io.IOException;
      import java.sql.Connection;
      import java.time.*;
      import java.util.*;
      import java.util.concurrent.CompletableFuture;
      import org.junit.jupiter.api.Test;
      import org.springframework.context.annotation.Bean;
      import org.springframework.scheduling.support.CronExpression;
      import org.springframework.transaction.annotation.Transactional;
      """;

  @TempDir Path directory;

  static Stream<Page> pagesWithJava() throws IOException {
    return Page.all().stream().filter(page -> !page.code("java").isEmpty());
  }

  @ParameterizedTest
  @MethodSource("pagesWithJava")
  void everySnippetCompiles(Page page) throws IOException {
    assertThat(errorsOf(page.code("java"))).as("the Java in %s", page).isEmpty();
  }

  @Test
  void aSnippetThatIsWrongIsFound() throws IOException {
    assertThat(errorsOf(List.of("orders.postpone(id);"))).contains("postpone");
  }

  @ParameterizedTest
  @CsvSource({
    "docs/tutorial.md, shop.OrdersTest",
    "docs/tutorial.md, store.OrdersTest",
    "docs/testing.md, dev.delayq.docs.Snippet1",
    "docs/testing.md, dev.delayq.docs.Snippet2"
  })
  void theTestsThatTheManualShowsPass(String path, String test) throws Exception {
    Page page = Page.at(path);
    assertThat(errorsOf(page.code("java"))).isEmpty();
    Files.write(directory.resolve("application.properties"), page.code("properties"));
    SummaryGeneratingListener results = new SummaryGeneratingListener();
    ClassLoader before = Thread.currentThread().getContextClassLoader();

    try (URLClassLoader loader =
        new URLClassLoader(new URL[] {directory.toUri().toURL()}, before)) {
      // Spring looks for the application there.
      Thread.currentThread().setContextClassLoader(loader);
      LauncherFactory.create()
          .execute(
              LauncherDiscoveryRequestBuilder.request()
                  .selectors(selectClass(loader.loadClass(test)))
                  .build(),
              results);
    } finally {
      Thread.currentThread().setContextClassLoader(before);
    }

    assertThat(results.getSummary().getFailures()).extracting("exception").isEmpty();
    assertThat(results.getSummary().getTestsSucceededCount()).isOne();
  }

  @Test
  void theTutorialHasTheVersionsThatTheBuildUses() {
    List<String> versions =
        Pattern.compile("<version>(\\d+\\.[^<]+)</version>")
            .matcher(String.join("", Page.at("docs/tutorial.md").code("xml")))
            .results()
            .map(version -> ">" + version.group(1) + "<")
            .toList();

    assertThat(Page.at("pom.xml").text()).contains(versions);
  }

  private String errorsOf(List<String> snippets) throws IOException {
    List<Path> sources = new ArrayList<>();
    for (String snippet : snippets) {
      String source = asFile(snippet, "Snippet" + (sources.size() + 1));
      Matcher type = Pattern.compile("(?m)^(?:public )?class (\\w+)").matcher(source);
      assertThat(type.find()).as("a class in %s", source).isTrue();
      Path own = Files.createTempDirectory(directory, "source");
      sources.add(Files.writeString(own.resolve(type.group(1) + ".java"), source));
    }
    JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
    StringWriter errors = new StringWriter();
    try (StandardJavaFileManager files =
        javac.getStandardFileManager(null, null, StandardCharsets.UTF_8)) {
      List<String> options = List.of("-proc:none", "-nowarn", "-d", directory.toString());
      javac
          .getTask(errors, files, null, options, null, files.getJavaFileObjectsFromPaths(sources))
          .call();
    }
    return errors.toString();
  }

  private static String asFile(String snippet, String name) {
    if (snippet.startsWith("package ") || snippet.startsWith("import ")) {
      return snippet;
    }
    String members =
        snippet.startsWith("@") ? snippet : "void run() throws Exception {\n" + snippet + "\n}";
    return HEAD + "class " + name + " extends Given {\n" + members + "\n}";
  }
}
