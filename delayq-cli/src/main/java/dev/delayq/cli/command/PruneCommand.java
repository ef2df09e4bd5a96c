package dev.delayq.cli.command;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.delayq.cli.option.Confirmation;
import dev.delayq.cli.option.DelayOption;
import dev.delayq.cli.option.ManagementOption;
import dev.delayq.cli.option.NameConverter;
import dev.delayq.cli.option.UriOption;
import dev.delayq.cli.terminal.CliException;
import dev.delayq.cli.terminal.ExitCode;
import dev.delayq.cli.terminal.Json;
import dev.delayq.inspect.broker.BrokerAddress;
import dev.delayq.inspect.broker.Inventory;
import dev.delayq.inspect.broker.ManagementApi;
import dev.delayq.inspect.broker.Pruner;
import dev.delayq.inspect.support.DelayText;
import dev.delayq.inspect.support.Text;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "prune", description = "Remove old wait queues once they are empty. Asks first.")
final class PruneCommand extends BaseCommand {
  /** The statistics that show dead letters are up to about 10 s old. */
  private static final Duration SHORTEST_WATCH = Duration.ofSeconds(15);

  @Parameters(
      arity = "0..1",
      paramLabel = "NAME",
      converter = NameConverter.class,
      description = "A delay queue that has moved onto a client.")
  @Nullable String name;

  @Option(
      names = "--client",
      paramLabel = "CLIENT",
      converter = NameConverter.class,
      description = "In place of NAME, a client that all its queues have left.")
  @Nullable String client;

  @Option(
      names = "--observe",
      paramLabel = "DELAY",
      parameterConsumer = DelayOption.class,
      description = "How long they must stay empty, 15s or more (default: 20s).")
  Duration observe = Duration.ofSeconds(20);

  @Mixin final UriOption broker = new UriOption();
  @Mixin final ManagementOption management = new ManagementOption();
  @Mixin final Confirmation confirmation = new Confirmation();

  @Override
  public void run() {
    if ((name == null) == (client == null)) {
      throw CliException.usage(
          "Give either NAME, for a delay queue's own wait queues, or --client, for a client's");
    } else if (observe.compareTo(SHORTEST_WATCH) < 0) {
      throw CliException.usage(
          "--observe is " + DelayText.format(observe) + "; it must be 15s or more");
    }
    BrokerAddress address = new BrokerAddress(broker.uri(terminal()));
    address.warning().ifPresent(output()::note);
    ManagementApi api = new ManagementApi(address, management.uri(terminal()));
    String owner =
        "%s \"%s\" in virtual host \"%s\" at %s"
            .formatted(
                name == null ? "client" : "delay queue",
                name == null ? client : name,
                address.virtualHost(),
                address);
    Inventory inventory = Inventory.read(api);
    checkOwner(inventory, owner);
    try (Pruner pruner =
        name == null
            ? Pruner.ofClient(address, api, inventory, requireNonNull(client))
            : Pruner.ofQueue(address, api, inventory, name)) {
      List<String> queues = pruner.waitQueues();
      String count = Text.count(queues.size(), "wait queue");
      if (!queues.isEmpty()) {
        confirmation.require(terminal(), () -> "Remove " + count + " of " + owner + ", if empty?");
        output()
            .withProgress(
                "Pruning",
                () -> {
                  pruner.observe(queues, observe);
                  pruner.remove(queues, queue -> output().note("Removing " + queue));
                  return true;
                });
      }
      ObjectNode json = Json.object().put("name", name).put("client", client);
      output().result(json.set("removed", Json.of(queues)), "Removed " + count + ".");
    }
  }

  private void checkOwner(Inventory inventory, String owner) {
    if (name == null ? !inventory.clients().contains(client) : !inventory.names().contains(name)) {
      throw new CliException(ExitCode.NOT_FOUND, "The " + owner + " was not found");
    } else if (name != null && inventory.records(name).currentClients().isEmpty()) {
      throw new CliException(
          ExitCode.FAILED,
          "Nothing was removed, because the "
              + owner
              + " is on no client and needs its wait queues");
    }
  }
}
