package dev.delayq.cli.command;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.delayq.cli.option.MessageOptions;
import dev.delayq.cli.terminal.CliException;
import dev.delayq.inspect.support.Text;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "pending", description = "List the pending keys, the soonest first.")
final class PendingCommand extends LookUpCommand {
  private static final int MAX_LIMIT = 10_000;

  @Option(
      names = "--prefix",
      paramLabel = "PREFIX",
      description = "Show only the keys that start with this.")
  String prefix = "";

  @Option(
      names = "--limit",
      paramLabel = "N",
      description = "Show at most this many keys, 1 to 10000 (default: 20).")
  int limit = 20;

  @Option(names = "--repeating", description = "Show only the schedules and the recurring jobs.")
  boolean repeating;

  @Override
  public void run() {
    if (limit < 1 || limit > MAX_LIMIT) {
      throw CliException.usage("--limit is " + limit + "; it must be from 1 to " + MAX_LIMIT);
    }
    MessageOptions.requireDecoded("--prefix", prefix);
    List<PendingView> found =
        lookUp(
                client ->
                    repeating
                        ? client.admin().repeating(prefix, limit)
                        : client.admin().pending(prefix, limit))
            .orElse(List.of())
            .stream()
            .map(PendingView::new)
            .toList();
    ObjectNode json = json();
    ArrayNode messages = json.putArray("messages");
    found.forEach(view -> messages.add(view.json()));
    List<String> lines = new ArrayList<>();
    if (!found.isEmpty()) {
      lines.addAll(PendingView.table(found));
      lines.add("");
    }
    lines.add(
        Text.count(found.size(), "pending key")
            + (found.size() == limit ? " shown; there may be more beyond --limit." : " found."));
    output().result(json, lines);
  }
}
