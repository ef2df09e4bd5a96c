package dev.delayq.cli.command;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.delayq.DelayQueue;
import dev.delayq.History;
import dev.delayq.Message;
import dev.delayq.Pending;
import dev.delayq.cli.option.MessageOptions;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "show", description = "Like find, with the headers and the body. Needs history.")
final class ShowCommand extends LookUpCommand {
  @Parameters(index = "1", paramLabel = "KEY", description = "The key. An unknown one is no error.")
  String key = "";

  @Override
  boolean usesHistory() {
    return true;
  }

  @Override
  public void run() {
    MessageOptions.requireDecoded("KEY", key);
    try (DelayQueue client = open()) {
      History history = historyOf(client, "Without it, 'delayq find' shows all but the content.");
      Optional<Pending> found = output().withProgress("Reading the keys", () -> client.find(key));
      ObjectNode json = json().put("key", key).putNull("message").putNull("content");
      if (found.isEmpty()) {
        output().result(json, "Nothing is pending with key \"%s\" on %s.".formatted(key, name));
      } else {
        show(json, found.get(), output().withProgress("Searching", () -> history.message(key)));
      }
    }
  }

  private void show(ObjectNode json, Pending pending, Optional<Message> content) {
    PendingView view = new PendingView(pending);
    json.set("message", view.json());
    List<String> lines = new ArrayList<>(view.lines());
    content.ifPresent(
        message -> {
          json.set("content", ContentView.jsonOf(message));
          message.contentType().ifPresent(type -> lines.add("  type     " + type));
          lines.addAll(new ContentView(message).lines());
        });
    output().result(json, lines);
    if (content.isEmpty()) {
      output()
          .note(
              key.startsWith(TriggerCommand.JOB_KEY)
                  ? "A recurring job has no body."
                  : "The history does not have its content. It is older than the retention, has"
                      + " more than 1 MiB, or was scheduled by a client without history.");
    }
  }
}
