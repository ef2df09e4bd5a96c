package dev.delayq.cli.command;

import dev.delayq.cli.option.ManagementOption;
import dev.delayq.cli.option.UriOption;
import dev.delayq.cli.terminal.CliException;
import dev.delayq.cli.terminal.ExitCode;
import dev.delayq.cli.terminal.Json;
import dev.delayq.console.Console;
import dev.delayq.console.ConsoleServer;
import dev.delayq.inspect.Fleet;
import dev.delayq.inspect.broker.BrokerAddress;
import dev.delayq.inspect.support.DelayText;
import dev.delayq.inspect.support.Pause;
import dev.delayq.inspect.support.Text;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "console", description = "Serve the web console on this machine, until Ctrl-C.")
final class ConsoleCommand extends BaseCommand {
  @Mixin final UriOption broker = new UriOption();
  @Mixin final ManagementOption management = new ManagementOption();

  @Option(
      names = "--port",
      paramLabel = "N",
      description = "The port on 127.0.0.1 (default: any that is free).")
  int port;

  @Option(names = "--read-only", description = "Refuse every action.")
  boolean readOnly;

  @Option(names = "--hide-bodies", description = "Show no message's body or headers.")
  boolean hideBodies;

  @Override
  public void run() {
    if (port < 0 || port > 65_535) {
      throw CliException.usage("--port is " + port + "; it must be from 1 to 65535");
    }
    String uri = broker.uri(terminal());
    BrokerAddress address = new BrokerAddress(uri);
    address.warning().ifPresent(output()::note);
    try (Fleet fleet = Fleet.ofVirtualHost(uri, management.uri(terminal()));
        Console console = consoleOf(fleet);
        ConsoleServer server = serve(console)) {
      // A wrong address or login is better told here than on a page.
      int queues = output().withProgress("Listing", fleet::queues).size();
      output()
          .note(
              "Serving virtual host \"%s\" at %s, with %s, until Ctrl-C. Keep the link secret."
                  .formatted(address.virtualHost(), address, Text.count(queues, "delay queue")));
      String link = server.link().toString();
      output().result(Json.object().put("link", link).put("port", server.port()), link);
      terminal().out().flush();
      var unused = Pause.of(DelayText.MAX_DELAY);
    }
  }

  private Console consoleOf(Fleet fleet) {
    Console.Builder builder = Console.of(fleet).actionLog(this::log);
    builder = readOnly ? builder.readOnly() : builder;
    return (hideBodies ? builder.hideBodies() : builder).build();
  }

  private void log(String action) {
    output().note(Instant.now().truncatedTo(ChronoUnit.SECONDS) + " " + action);
  }

  private ConsoleServer serve(Console console) {
    try {
      return ConsoleServer.start(console, port);
    } catch (UncheckedIOException taken) {
      throw new CliException(
          ExitCode.FAILED,
          taken.getMessage() + ". Give another --port, or none for any that is free.");
    }
  }
}
