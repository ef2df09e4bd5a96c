package dev.delayq.cli.command;

import dev.delayq.DelayQueue;
import dev.delayq.Message;
import dev.delayq.ParkedMessage;
import dev.delayq.ParkedMessages;
import dev.delayq.cli.option.ContentOptions;
import dev.delayq.cli.option.MessageOptions;
import dev.delayq.cli.terminal.CliException;
import dev.delayq.cli.terminal.ExitCode;
import dev.delayq.cli.terminal.Json;
import dev.delayq.cli.terminal.TimeText;
import dev.delayq.inspect.support.Messages;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "edit", description = "Change one parked message, and replay it.")
final class EditParkedCommand extends QueueCommand {
  /** Enough to show that there are several, and when each was parked. */
  private static final int MATCHES_READ = 5;

  @Option(names = "--id", paramLabel = "ID", description = "The message's id.")
  @Nullable String id;

  @Option(names = "--key", paramLabel = "KEY", description = "In place of --id, its key.")
  @Nullable String key;

  @Option(
      names = "--parked-at",
      paramLabel = "TIME",
      description = "When it was parked, if several have that id or key.")
  @Nullable String parkedAt;

  @Option(names = "--remove-header", paramLabel = "NAME", description = "Repeatable.")
  List<String> removed = new ArrayList<>();

  @Mixin final ContentOptions content = new ContentOptions();

  @Override
  boolean usesHistory() {
    return true;
  }

  @Override
  public void run() {
    Predicate<ParkedMessage> chosen = chosen();
    if (content.isEmpty() && removed.isEmpty()) {
      throw CliException.usage(
          "Say what to change with --body, --body-file, --content-type, --header or"
              + " --remove-header. To change nothing, use 'delayq parked replay'");
    }
    UnaryOperator<Message> change = content.edit(terminal().in(), output()::note);
    try (DelayQueue client = open()) {
      ParkedMessages parked = client.admin().parked();
      ParkedMessage found = only(liveMatches(parked, chosen));
      Message edited = change.apply(withoutHeaders(found.toMessage()));
      AtomicBoolean taken = new AtomicBoolean();
      Predicate<ParkedMessage> once = each -> isSame(each, found) && !taken.getAndSet(true);
      if (output().withProgress("Replaying", once, test -> parked.replay(test, any -> edited))
          == 0) {
        throw unchanged(ExitCode.NOT_FOUND, "another call has just taken or cancelled the message");
      }
      output()
          .result(
              json().put("id", found.id()).put("key", found.key().orElse(null)).put("replayed", 1),
              "Edited and replayed " + found.id() + ".");
    }
  }

  private Predicate<ParkedMessage> chosen() {
    if (id == null && key == null) {
      throw CliException.usage("Choose the message with --id ID or --key KEY");
    }
    String wantedId = id == null ? null : MessageOptions.requireDecoded("--id", id);
    String wantedKey = key == null ? null : MessageOptions.requireDecoded("--key", key);
    Instant at = parkedAt == null ? null : TimeText.parse(parkedAt);
    return each ->
        (wantedId == null || wantedId.equals(each.id()))
            && (wantedKey == null || wantedKey.equals(each.key().orElse(null)))
            // 'parked list' shows whole seconds.
            && (at == null
                || at.equals(each.parkedAt())
                || at.equals(each.parkedAt().truncatedTo(ChronoUnit.SECONDS)));
  }

  /** A message that was cancelled or replaced is no rival, since a replay would leave it. */
  private List<ParkedMessage> liveMatches(ParkedMessages parked, Predicate<ParkedMessage> chosen) {
    AtomicReference<@Nullable String> dropped = new AtomicReference<>();
    Predicate<ParkedMessage> live =
        chosen.and(
            each -> {
              each.dropReason().ifPresent(reason -> dropped.set(Json.name(reason)));
              return each.dropReason().isEmpty();
            });
    List<ParkedMessage> matches =
        output().withProgress("Searching", live, test -> parked.peek(test, MATCHES_READ));
    if (matches.isEmpty() && dropped.get() != null) {
      throw unchanged(ExitCode.FAILED, "a consumer would drop the message as " + dropped.get());
    }
    return matches;
  }

  private ParkedMessage only(List<ParkedMessage> matches) {
    if (matches.isEmpty()) {
      throw unchanged(ExitCode.NOT_FOUND, "no such message is parked; see 'delayq parked list'");
    }
    ParkedMessage first = matches.get(0);
    if (matches.size() == MATCHES_READ || !matches.stream().allMatch(each -> isSame(each, first))) {
      throw unchanged(
          ExitCode.USAGE,
          "several parked messages match; add --parked-at with a time such as "
              + String.join(
                  " or ", matches.stream().map(each -> each.parkedAt().toString()).toList()));
    }
    return first;
  }

  private Message withoutHeaders(Message original) {
    Message message = original;
    for (String header : removed) {
      if (!original.headers().containsKey(header)) {
        throw unchanged(ExitCode.USAGE, "the message has no header \"" + header + "\" to remove");
      }
      message = Messages.withoutHeader(message, header);
    }
    return message;
  }

  private static boolean isSame(ParkedMessage one, ParkedMessage other) {
    return one.id().equals(other.id())
        && one.key().equals(other.key())
        && one.parkedAt().equals(other.parkedAt())
        && one.dropReason().equals(other.dropReason())
        && Arrays.equals(one.body(), other.body());
  }

  private static CliException unchanged(ExitCode code, String why) {
    return new CliException(code, "Nothing was changed, because " + why);
  }
}
