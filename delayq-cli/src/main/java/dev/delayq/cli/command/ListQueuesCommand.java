package dev.delayq.cli.command;

import com.fasterxml.jackson.databind.JsonNode;
import dev.delayq.cli.broker.BrokerAddress;
import dev.delayq.cli.broker.BrokerVersion;
import dev.delayq.cli.broker.Inventory;
import dev.delayq.cli.broker.ManagementApi;
import dev.delayq.cli.console.CliException;
import dev.delayq.cli.console.ExitCode;
import dev.delayq.cli.option.ManagementOption;
import dev.delayq.cli.option.NameConverter;
import dev.delayq.cli.option.UriOption;
import java.util.Map;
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
    ListView all = output().withProgress("Listing", () -> read(api));
    ListView view = client == null ? all : all.onlyOf(client);
    if (client != null && view.rows().isEmpty() && view.clients().isEmpty()) {
      throw new CliException(
          ExitCode.NOT_FOUND,
          "Client \"%s\" was not found in virtual host \"%s\""
              .formatted(client, api.virtualHost()));
    }
    output().result(view.json(), view.lines());
  }

  private static ListView read(ManagementApi api) {
    Inventory inventory = Inventory.read(api);
    Map<String, JsonNode> statistics = api.queueStatistics();
    boolean hasNativeDelay = BrokerVersion.hasNativeDelay(api.version());
    return ListView.of(api.virtualHost(), inventory, statistics, hasNativeDelay);
  }
}
