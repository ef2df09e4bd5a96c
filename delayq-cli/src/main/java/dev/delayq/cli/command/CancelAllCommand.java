package dev.delayq.cli.command;

import dev.delayq.cli.option.Confirmation;
import dev.delayq.cli.option.MessageOptions;
import dev.delayq.cli.terminal.CliException;
import dev.delayq.inspect.support.Text;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "cancel-all", description = "Cancel every key with a prefix. Asks first.")
final class CancelAllCommand extends LookUpCommand {
  @Parameters(
      index = "1",
      paramLabel = "PREFIX",
      description = "What the keys start with. See them first with 'pending --prefix'.")
  String prefix = "";

  @Mixin final Confirmation confirmation = new Confirmation();

  @Override
  boolean usesHistory() {
    return true;
  }

  @Override
  public void run() {
    MessageOptions.requireDecoded("PREFIX", prefix);
    if (prefix.isEmpty()) {
      throw CliException.usage("PREFIX is empty; it must have 1 to 255 bytes");
    }
    confirmation.require(
        terminal(),
        () -> "Cancel every key of %s that starts with \"%s\"?".formatted(describe(), prefix));
    long count = lookUp(client -> client.admin().cancelAll(prefix)).orElse(0L);
    output()
        .result(
            json().put("prefix", prefix).put("cancelled", count),
            "Cancelled %s on %s.%s"
                .formatted(
                    Text.count(count, "key"),
                    name,
                    count == 0 && prefix.contains("*")
                        ? " A prefix is plain text, so leave the * out."
                        : ""));
  }
}
