package dev.delayq.cli.option;

import dev.delayq.Message;
import dev.delayq.cli.terminal.CliException;
import java.io.InputStream;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Describes the message to schedule. */
public final class MessageOptions {
  @Mixin final ContentOptions content = new ContentOptions();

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

  /** Tells {@code notes} how it read what could be meant in two ways. */
  public Message message(InputStream standardInput, Consumer<String> notes) {
    Message message = content.message(standardInput, notes);
    message = id == null ? message : message.withId(requireDecoded("--id", id));
    message = key == null ? message : message.withKey(requireDecoded("--key", key));
    message = group == null ? message : message.withGroup(requireDecoded("--group", group));
    message =
        routingKey == null
            ? message
            : message.withRoutingKey(requireDecoded("--routing-key", routingKey));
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
}
