package dev.delayq.cli.command;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.delayq.DelayQueue;
import dev.delayq.DropReason;
import dev.delayq.ParkedMessage;
import dev.delayq.ParkedMessages;
import dev.delayq.cli.option.Confirmation;
import dev.delayq.cli.option.ParkedFilter;
import dev.delayq.cli.terminal.CliException;
import dev.delayq.cli.terminal.Json;
import dev.delayq.cli.terminal.Output;
import dev.delayq.inspect.ErrorGroups;
import dev.delayq.inspect.support.Text;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "parked",
    description = "List, replay, edit or discard the messages that were given up on.",
    subcommands = {
      ParkedCommand.ListCommand.class,
      ParkedCommand.ReplayCommand.class,
      EditParkedCommand.class,
      ParkedCommand.DiscardCommand.class
    })
final class ParkedCommand extends BaseCommand {
  @Command(name = "list", description = "Show the oldest parked messages, and leave them parked.")
  static final class ListCommand extends QueueCommand {
    private static final int MAX_LIMIT = 10_000;

    @Mixin final ParkedFilter filter = new ParkedFilter();

    @Option(
        names = "--limit",
        paramLabel = "N",
        description = "Show at most this many messages or groups, 1 to 10000 (default: 20).")
    int limit = 20;

    @Option(names = "--group-by-error", description = "Count all the messages by their error.")
    boolean groupByError;

    @Override
    public void run() {
      if (limit < 1 || limit > MAX_LIMIT) {
        throw CliException.usage("--limit is " + limit + "; it must be from 1 to " + MAX_LIMIT);
      }
      Predicate<ParkedMessage> chosen = filter.predicate();
      try (DelayQueue client = open()) {
        ParkedMessages parked = client.admin().parked();
        if (groupByError) {
          ErrorGroups groups = new ErrorGroups();
          readAll(
              output(),
              parked,
              chosen,
              each -> groups.add(each.id(), each.error(), each.parkedAt()));
          ErrorGroupsView view = new ErrorGroupsView(groups, limit);
          output().result(view.addTo(json()), view.lines());
        } else {
          show(output().withProgress("Searching", chosen, test -> parked.peek(test, limit)));
        }
      }
    }

    private void show(List<ParkedMessage> found) {
      ObjectNode json = json();
      ArrayNode messages = json.putArray("messages");
      List<String> lines = new ArrayList<>();
      for (ParkedMessage message : found) {
        ParkedView view = new ParkedView(message);
        if (output().isJson()) {
          messages.add(view.json());
        } else {
          lines.addAll(view.lines());
        }
      }
      lines.add(
          Text.count(found.size(), "parked message")
              + (found.size() == limit ? " shown; there may be more beyond --limit." : " found."));
      output().result(json, lines);
    }
  }

  @Command(name = "replay", description = "Send parked messages back to their queue.")
  static final class ReplayCommand extends QueueCommand {
    @Mixin final ParkedFilter filter = new ParkedFilter();

    @Option(names = "--all", description = "Replay every parked message.")
    boolean all;

    @Override
    boolean usesHistory() {
      return true;
    }

    @Override
    public void run() {
      Tally chosen = new Tally(filter.predicateOrAll(all));
      Map<DropReason, Long> leftParked = new EnumMap<>(DropReason.class);
      Predicate<ParkedMessage> counting =
          chosen.and(
              message -> {
                message.dropReason().ifPresent(reason -> leftParked.merge(reason, 1L, Long::sum));
                return true;
              });
      try (DelayQueue client = open()) {
        long count = output().withProgress("Replaying", counting, client.admin().parked()::replay);
        ObjectNode json = json().put("replayed", count);
        List<String> lines = new ArrayList<>();
        lines.add("Replayed " + Text.count(count, "message") + ".");
        for (DropReason reason :
            List.of(DropReason.CANCELLED, DropReason.REPLACED, DropReason.DUPLICATE)) {
          long left = leftParked.getOrDefault(reason, 0L);
          json.put(Json.name(reason), left);
          if (left > 0) {
            lines.add(
                "Left %s parked: %s, so a consumer would drop %s."
                    .formatted(
                        Text.count(left, "message"),
                        reason == DropReason.DUPLICATE
                            ? "handled already"
                            : Json.name(reason) + " by key",
                        left == 1 ? "it" : "them"));
          }
        }
        output().result(json, lines);
        chosen.noteIfNoneMatched(output());
      }
    }
  }

  @Command(name = "discard", description = "Delete parked messages. Asks first.")
  static final class DiscardCommand extends QueueCommand {
    /** A message id may be parked more than once. */
    private record Identity(String id, Instant parkedAt) {
      Identity(ParkedMessage message) {
        this(message.id(), message.parkedAt());
      }
    }

    @Mixin final ParkedFilter filter = new ParkedFilter();
    @Mixin final Confirmation confirmation = new Confirmation();

    @Option(names = "--all", description = "Discard every parked message.")
    boolean all;

    @Override
    boolean usesHistory() {
      return true;
    }

    @Override
    public void run() {
      Tally chosen = new Tally(filter.predicateOrAll(all));
      try (DelayQueue client = open()) {
        ParkedMessages parked = client.admin().parked();
        boolean asking = confirmation.willAsk(terminal());
        List<Identity> matches = new ArrayList<>();
        if (asking) {
          readAll(output(), parked, chosen, message -> matches.add(new Identity(message)));
        }
        long count = asking && matches.isEmpty() ? 0 : discard(parked, chosen, matches);
        String line = "Discarded " + Text.count(count, "message") + ".";
        output().result(json().put("discarded", count), line);
        chosen.noteIfNoneMatched(output());
      }
    }

    /** A message that is parked after the question has counted the matches must stay. */
    private long discard(ParkedMessages parked, Tally chosen, List<Identity> matches) {
      confirmation.require(
          terminal(),
          () ->
              "Discard "
                  + Text.count(matches.size(), "parked message")
                  + " of "
                  + describe()
                  + "?");
      Set<Identity> counted = new HashSet<>(matches);
      Predicate<ParkedMessage> agreed =
          chosen.and(message -> confirmation.yes || counted.contains(new Identity(message)));
      return output().withProgress("Discarding", agreed, parked::discard);
    }
  }

  /** A filter that remembers whether it let anything through. */
  private static final class Tally implements Predicate<ParkedMessage> {
    private final Predicate<ParkedMessage> filter;
    private long read;
    private boolean anyMatched;

    Tally(Predicate<ParkedMessage> filter) {
      this.filter = filter;
    }

    @Override
    public boolean test(ParkedMessage message) {
      boolean matches = filter.test(message);
      read++;
      anyMatched |= matches;
      return matches;
    }

    void noteIfNoneMatched(Output output) {
      if (read == 0) {
        output.note("No parked message was found.");
      } else if (!anyMatched) {
        output.note("The filter matched nothing among " + Text.count(read, "parked message") + ".");
      }
    }
  }

  private static void readAll(
      Output output,
      ParkedMessages parked,
      Predicate<ParkedMessage> chosen,
      Consumer<ParkedMessage> onMatch) {
    // Matching nothing makes peek read every message and keep none in memory.
    Predicate<ParkedMessage> visit =
        message -> {
          if (chosen.test(message)) {
            onMatch.accept(message);
          }
          return false;
        };
    output.withProgress("Counting", visit, test -> parked.peek(test, 1));
  }
}
