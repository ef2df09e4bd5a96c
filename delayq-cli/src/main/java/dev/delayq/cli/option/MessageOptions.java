package dev.delayq.cli.option;

import dev.delayq.Message;
import dev.delayq.cli.terminal.CliException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Describes the message to schedule. */
public final class MessageOptions {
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
      names = "--id",
      paramLabel = "ID",
      description = "The message id (default: a random UUID).")
  @Nullable String id;

  @Option(
      names = "--key",
      paramLabel = "KEY",
      description = "The key by which to cancel or replace it.")
  @Nullable String key;

  @Option(
      names = "--group",
      paramLabel = "GROUP",
      description = "The group, such as a tenant, to which a consumer's group limits apply.")
  @Nullable String group;

  @Option(
      names = "--routing-key",
      paramLabel = "KEY",
      description = "The routing key, for a target exchange.")
  @Nullable String routingKey;

  @Option(
      names = "--content-type",
      paramLabel = "TYPE",
      description = "The content type (default: text/plain with --body).")
  @Nullable String contentType;

  @Option(
      names = {"-H", "--header"},
      paramLabel = "NAME=VALUE",
      description = "A header with a string value; 'NAME: VALUE' will do too. Repeatable.")
  List<String> headers = new ArrayList<>();

  /** Tells {@code notes} how it read what could be meant in two ways. */
  public Message message(InputStream standardInput, Consumer<String> notes) {
    Message message;
    if (body != null && bodyFile == null) {
      message = Message.of(requireDecoded("--body", body));
    } else if (bodyFile != null && body == null) {
      message = Message.of(read(bodyFile, standardInput));
    } else {
      throw CliException.usage("Give the body with either --body TEXT or --body-file FILE");
    }
    message = id == null ? message : message.withId(requireDecoded("--id", id));
    message = key == null ? message : message.withKey(requireDecoded("--key", key));
    message = group == null ? message : message.withGroup(requireDecoded("--group", group));
    message =
        routingKey == null
            ? message
            : message.withRoutingKey(requireDecoded("--routing-key", routingKey));
    message = contentType == null ? message : message.withContentType(contentType);
    return withHeaders(message, notes);
  }

  private Message withHeaders(Message plain, Consumer<String> notes) {
    Message message = plain;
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

  /** The JVM puts U+FFFD for each byte of an argument that the locale cannot decode. */
  public static String requireDecoded(String what, String argument) {
    if (argument.indexOf(0xFFFD) >= 0) {
      throw CliException.usage(
          what + " has characters that this locale cannot read; set LC_ALL=C.UTF-8");
    }
    return argument;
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
