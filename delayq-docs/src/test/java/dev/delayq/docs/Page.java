package dev.delayq.docs;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.commonmark.ext.heading.anchor.IdGenerator;
import org.commonmark.node.FencedCodeBlock;
import org.commonmark.node.Heading;
import org.commonmark.node.Image;
import org.commonmark.node.Link;
import org.commonmark.node.Node;
import org.commonmark.parser.Parser;
import org.commonmark.renderer.text.TextContentRenderer;

/** A Markdown file of the project. */
record Page(Path file) {
  static final Path ROOT = Path.of("..").toAbsolutePath().normalize();

  /** Those at the top, in the manual, and at the top of each module. */
  static List<Page> all() throws IOException {
    try (Stream<Path> files = Files.walk(ROOT, 2)) {
      return files.filter(file -> file.toString().endsWith(".md")).sorted().map(Page::new).toList();
    }
  }

  static Page at(String path) {
    return new Page(ROOT.resolve(path));
  }

  String text() {
    try {
      return Files.readString(file);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  List<String> code(String language) {
    return nodes(FencedCodeBlock.class)
        .filter(block -> block.getInfo().equals(language))
        .map(FencedCodeBlock::getLiteral)
        .toList();
  }

  List<String> links() {
    return Stream.concat(
            nodes(Link.class).map(Link::getDestination),
            nodes(Image.class).map(Image::getDestination))
        .toList();
  }

  List<String> anchors() {
    IdGenerator ids = IdGenerator.builder().build();
    TextContentRenderer plain = TextContentRenderer.builder().build();
    return nodes(Heading.class)
        .map(heading -> children(heading).map(plain::render).collect(Collectors.joining()))
        .map(ids::generateId)
        .toList();
  }

  private <T> Stream<T> nodes(Class<T> kind) {
    return withDescendants(Parser.builder().build().parse(text()))
        .filter(kind::isInstance)
        .map(kind::cast);
  }

  private static Stream<Node> withDescendants(Node node) {
    return Stream.concat(Stream.of(node), children(node).flatMap(Page::withDescendants));
  }

  private static Stream<Node> children(Node node) {
    return Stream.iterate(node.getFirstChild(), Objects::nonNull, Node::getNext);
  }

  @Override
  public String toString() {
    return ROOT.relativize(file).toString();
  }
}
