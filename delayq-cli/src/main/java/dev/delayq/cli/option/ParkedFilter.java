package dev.delayq.cli.option;

import dev.delayq.ParkedMessage;
import dev.delayq.cli.terminal.CliException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Chooses parked messages. A message has to match every option given. */
public final class ParkedFilter {
  @Option(names = "--id", paramLabel = "ID", description = "Only with this id. Repeatable.")
  List<String> ids = new ArrayList<>();

  @Option(names = "--key", paramLabel = "KEY", description = "Only with this key. Repeatable.")
  List<String> keys = new ArrayList<>();

  @Option(
      names = "--error-contains",
      paramLabel = "TEXT",
      description = "Only if the error has this text.")
  @Nullable String error;

  @Option(
      names = "--older-than",
      paramLabel = "DELAY",
      parameterConsumer = DelayOption.class,
      description = "Only if parked longer ago than this.")
  @Nullable Duration olderThan;

  public Predicate<ParkedMessage> predicate() {
    // An unset shell variable must not widen a discard to everything.
    if (error != null && error.isEmpty()) {
      throw CliException.usage("--error-contains is empty, which would match every message");
    }
    Instant now = Instant.now();
    return message ->
        (ids.isEmpty() || ids.contains(message.id()))
            && (keys.isEmpty() || message.key().filter(keys::contains).isPresent())
            && (error == null || message.error().contains(error))
            && (olderThan == null || message.parkedAt().isBefore(now.minus(olderThan)));
  }

  /** Requires either a filter or --all, so that a forgotten filter cannot select every message. */
  public Predicate<ParkedMessage> predicateOrAll(boolean all) {
    boolean unfiltered = ids.isEmpty() && keys.isEmpty() && error == null && olderThan == null;
    if (all != unfiltered) {
      throw CliException.usage(
          "Choose the messages either with --id, --key, --error-contains or --older-than, or with"
              + " --all");
    }
    return predicate();
  }
}
