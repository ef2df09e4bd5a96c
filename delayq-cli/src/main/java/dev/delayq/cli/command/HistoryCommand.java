package dev.delayq.cli.command;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.delayq.DelayQueue;
import dev.delayq.History;
import dev.delayq.cli.option.DelayOption;
import dev.delayq.cli.option.MessageOptions;
import dev.delayq.cli.terminal.CliException;
import dev.delayq.cli.terminal.TimeText;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "history", description = "List what happened to a key or an id. Needs history.")
final class HistoryCommand extends QueueCommand {
  private static final Duration USUAL_RANGE = Duration.ofDays(7);

  @Option(names = "--key", paramLabel = "KEY", description = "The key, or delayq-job:JOB.")
  @Nullable String key;

  @Option(names = "--id", paramLabel = "ID", description = "In place of --key, a message id.")
  @Nullable String id;

  @Option(
      names = "--last",
      paramLabel = "DELAY",
      parameterConsumer = DelayOption.class,
      description = "How far back from --until to search (default: 7d).")
  @Nullable Duration last;

  @Option(
      names = "--from",
      paramLabel = "TIME",
      description = "In place of --last, a time such as 2030-01-31T09:00Z.")
  @Nullable String from;

  @Option(names = "--until", paramLabel = "TIME", description = "Where to stop (default: now).")
  @Nullable String until;

  @Override
  boolean usesHistory() {
    return true;
  }

  @Override
  public void run() {
    if ((key == null) == (id == null)) {
      throw CliException.usage("Give either --key KEY or --id ID");
    } else if (last != null && from != null) {
      throw CliException.usage("Give either --last DELAY or --from TIME, not both");
    }
    String wanted =
        MessageOptions.requireDecoded(
            key == null ? "--id" : "--key", key == null ? requireNonNull(id) : key);
    Instant end =
        until == null ? Instant.now().truncatedTo(ChronoUnit.MILLIS) : TimeText.parse(until);
    Instant start =
        from == null ? end.minus(requireNonNullElse(last, USUAL_RANGE)) : TimeText.parse(from);
    if (start.isAfter(end)) {
      throw CliException.usage("--from is " + start + ", which is after the end, " + end);
    }
    try (DelayQueue client = open()) {
      History.Search range =
          historyOf(client, "Without it, 'delayq find' and 'delayq parked list' show the present.")
              .between(start, end);
      History.Timeline timeline =
          output()
              .withShareDone(
                  "Searching",
                  share ->
                      key == null
                          ? range.onProgress(share).ofId(wanted)
                          : range.onProgress(share).ofKey(wanted));
      TimelineView view = new TimelineView(timeline, start, end);
      ObjectNode json = json().put("key", key).put("id", id);
      output().result(output().isJson() ? view.addTo(json) : json, view.lines());
    }
  }
}
