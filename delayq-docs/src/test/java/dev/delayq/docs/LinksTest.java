package dev.delayq.docs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** A link to another site is checked only for its form, so that the build needs no network. */
class LinksTest {
  private static final Page README = Page.at("README.md");

  @ParameterizedTest
  @MethodSource("dev.delayq.docs.Page#all")
  void everyLinkLeadsSomewhere(Page page) {
    assertThat(page.links().stream().filter(link -> !leadsSomewhere(page, link)))
        .as("broken links in %s", page)
        .isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"docs/none.md", "docs/keys.md#none", "'#none'", "http://example.com", "https:none"})
  void aBrokenLinkIsFound(String link) {
    assertThat(leadsSomewhere(README, link)).isFalse();
  }

  @Test
  void theReadmeListsEveryPageOfTheManual() throws IOException {
    assertThat(README.links())
        .containsAll(
            Page.all().stream()
                .filter(page -> page.file().startsWith(Page.ROOT.resolve("docs")))
                .map(page -> "docs/" + page.file().getFileName())
                .toList());
  }

  @Test
  void thePagesThatErrorsAndCommentsNameExist() throws IOException {
    Pattern mention = Pattern.compile("docs/[a-z-]+\\.md(#[\\w-]+)?");
    List<String> mentions;
    try (Stream<Path> modules = Files.list(Page.ROOT)) {
      mentions =
          modules
              .map(module -> module.resolve("src/main"))
              .filter(Files::isDirectory)
              .flatMap(LinksTest::sources)
              .flatMap(source -> mention.matcher(source.text()).results())
              .map(MatchResult::group)
              .toList();
    }

    assertThat(mentions).isNotEmpty().allMatch(link -> leadsSomewhere(README, link));
  }

  private static Stream<Page> sources(Path directory) {
    try (Stream<Path> files = Files.walk(directory)) {
      return files
          .filter(file -> file.toString().matches(".*\\.(java|sql|jte)"))
          .map(Page::new)
          .toList()
          .stream();
    } catch (IOException failure) {
      throw new AssertionError(failure);
    }
  }

  private static boolean leadsSomewhere(Page from, String link) {
    URI uri = URI.create(link);
    if (uri.isAbsolute()) {
      return uri.getScheme().equals("https") && uri.getHost() != null;
    }
    Path file = uri.getPath().isEmpty() ? from.file() : from.file().resolveSibling(uri.getPath());
    return Files.exists(file)
        && (uri.getFragment() == null || new Page(file).anchors().contains(uri.getFragment()));
  }
}
