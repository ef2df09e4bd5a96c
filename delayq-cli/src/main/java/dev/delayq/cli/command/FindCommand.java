package dev.delayq.cli.command;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.delayq.Pending;
import dev.delayq.cli.option.MessageOptions;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "find", description = "Show the pending message of a key.")
final class FindCommand extends LookUpCommand {
  @Parameters(index = "1", paramLabel = "KEY", description = "The key. An unknown one is no error.")
  String key = "";

  @Override
  public void run() {
    MessageOptions.requireDecoded("KEY", key);
    Optional<Pending> found = lookUp(client -> client.find(key)).flatMap(same -> same);
    ObjectNode json = json().put("key", key);
    if (found.isEmpty()) {
      String line = "Nothing is pending with key \"%s\" on %s.".formatted(key, name);
      output().result(json.putNull("message"), line);
    } else {
      PendingView view = new PendingView(found.get());
      json.set("message", view.json());
      output().result(json, view.lines());
    }
  }
}
