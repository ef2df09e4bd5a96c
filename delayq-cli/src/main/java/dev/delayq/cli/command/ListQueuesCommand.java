package dev.delayq.cli.command;

import dev.delayq.cli.option.ManagementOption;
import dev.delayq.cli.option.NameConverter;
import dev.delayq.cli.option.UriOption;
import dev.delayq.cli.terminal.CliException;
import dev.delayq.cli.terminal.ExitCode;
import dev.delayq.inspect.broker.BrokerAddress;
import dev.delayq.inspect.broker.Census;
import dev.delayq.inspect.broker.Listing;
import dev.delayq.inspect.broker.ManagementApi;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "list", description = "Show the delay queues in a virtual host.")
final class ListQueuesCommand extends BaseCommand {
  @Mixin final UriOption broker = new UriOption();
  @Mixin final ManagementOption management = new ManagementOption();

  @Option(
      names = "--client",
      paramLabel = "CLIENT",
      converter = NameConverter.class,
      description = "Only those that have shared this client's wait queues.")
  @Nullable String client;

  @Override
  public void run() {
    BrokerAddress address = new BrokerAddress(broker.uri(terminal()));
    address.warning().ifPresent(output()::note);
    ManagementApi api = new ManagementApi(address, management.uri(terminal()));
    Listing all = output().withProgress("Listing", () -> Listing.of(Census.read(api)));
    Listing shown = client == null ? all : all.onlyOf(client);
    if (client != null && shown.rows().isEmpty() && shown.clients().isEmpty()) {
      throw new CliException(
          ExitCode.NOT_FOUND,
          "Client \"%s\" was not found in virtual host \"%s\""
              .formatted(client, api.virtualHost()));
    }
    ListView view = new ListView(shown);
    output().result(view.json(), view.lines());
  }
}
