package dev.delayq.cli.option;

import static dev.delayq.cli.option.MessageOptions.requireDecoded;

import dev.delayq.Message;
import dev.delayq.cli.terminal.CliException;
import dev.delayq.inspect.support.Messages;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Gives a message its body, its content type and its headers. */
public final class ContentOptions {
  private static final int MAX_BODY_BYTES = 16 << 20;

  @Option(
      names = "--body",
      paramLabel = "TEXT",
      description = "The body, as text: UTF-8, unless the content type has a charset.")
  @Nullable String body;

  @Option(
      names = "--body-file",
      paramLabel = "FILE",
      description = "Send this file's bytes unchanged; - is standard input.")
  @Nullable String bodyFile;

  @Option(
      names = "--content-type",
      paramLabel = "TYPE",
      description = "The content type (default for a new message: text/plain with --body).")
  @Nullable String contentType;

  @Option(
      names = {"-H", "--header"},
      paramLabel = "NAME=VALUE",
      description = "A header with a string value; 'NAME: VALUE' will do too. Repeatable.")
  List<String> headers = new ArrayList<>();

  public boolean isEmpty() {
    return body == null && bodyFile == null && contentType == null && headers.isEmpty();
  }

  /** Reads the body now. What is not given stays as it is in the message. */
  public UnaryOperator<Message> edit(InputStream standardInput, Consumer<String> notes) {
    if (body != null && bodyFile != null) {
      throw noSingleBody();
    }
    String text = body == null ? null : requireDecoded("--body", body);
    byte[] bytes = bodyFile == null ? null : read(bodyFile, standardInput);
    return original -> {
      Optional<String> compression = Messages.compression(original);
      if (text != null && compression.isPresent()) {
        throw CliException.usage(
            "The body is encoded as "
                + compression.get()
                + "; give one that is too, with --body-file");
      }
      // The content type comes first, since it names the charset of the text.
      Message message = withHeaders(original, notes);
      return text != null
          ? message.withBody(text)
          : bytes != null ? message.withBody(bytes) : message;
    };
  }

  Message message(InputStream standardInput, Consumer<String> notes) {
    if (body != null && bodyFile == null) {
      return withHeaders(Message.of(requireDecoded("--body", body)), notes);
    } else if (bodyFile != null && body == null) {
      return withHeaders(Message.of(read(bodyFile, standardInput)), notes);
    }
    throw noSingleBody();
  }

  private static CliException noSingleBody() {
    return CliException.usage("Give the body with either --body TEXT or --body-file FILE");
  }

  private Message withHeaders(Message plain, Consumer<String> notes) {
    Message message = contentType == null ? plain : plain.withContentType(contentType);
    Set<String> names = new HashSet<>();
    for (String typed : headers) {
      HeaderText header = HeaderText.parse(requireDecoded("--header", typed), notes);
      if (!names.add(header.name())) {
        notes.accept("The header \"" + header.name() + "\" is given again; the last value counts.");
      }
      if (!header.isContentType()) {
        message = message.withHeader(header.name(), header.value());
      } else if (contentType == null) {
        message = message.withContentType(header.value());
      } else {
        throw CliException.usage("Give either --content-type or a Content-Type header, not both");
      }
    }
    return message;
  }

  private static byte[] read(String file, InputStream standardInput) {
    try (InputStream in = file.equals("-") ? standardInput : Files.newInputStream(Path.of(file))) {
      byte[] bytes = in.readNBytes(MAX_BODY_BYTES + 1);
      if (bytes.length > MAX_BODY_BYTES) {
        throw CliException.usage(
            "--body-file \"" + file + "\" is too large; a body may have 16 MiB");
      }
      return bytes;
    } catch (NoSuchFileException absent) {
      throw CliException.usage("--body-file \"" + file + "\" does not exist");
    } catch (IOException failure) {
      throw CliException.usage("--body-file \"" + file + "\" cannot be read: " + failure);
    }
  }
}
