package dev.delayq.cli.command;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.delayq.Route;
import dev.delayq.cli.option.LayoutOptions;
import dev.delayq.cli.option.NameConverter;
import dev.delayq.cli.terminal.Json;
import dev.delayq.inspect.support.DelayText;
import dev.delayq.inspect.support.Text;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "explain", description = "Show the route that a delay takes. Needs no broker.")
final class ExplainCommand extends BaseCommand {
  @Parameters(
      arity = "1..*",
      paramLabel = "DELAY",
      description = "Such as 30m, 1h30m, 1.5h, 2 days or PT30M.")
  List<String> words = new ArrayList<>();

  @Option(
      names = "--name",
      paramLabel = "NAME",
      converter = NameConverter.class,
      description = "The delay queue's name (default: NAME).")
  String name = "NAME";

  @Mixin final LayoutOptions layout = new LayoutOptions();

  @Override
  public void run() {
    Duration asked = DelayText.parse(String.join(" ", words));
    Route route = layout.builder(name).explain(asked);
    boolean capped = route.delay().compareTo(asked) < 0;
    ObjectNode json =
        Json.object().put("delayMillis", route.delay().toMillis()).put("cappedByQueueTtl", capped);
    ArrayNode hops = json.putArray("hops");
    List<String> lines = new ArrayList<>();
    String delay = DelayText.format(route.delay()) + (capped ? " (capped by --queue-ttl)" : "");
    String holder = null;
    String arrival = "arrives";
    if (!layout.nativeDelay || route.delay().isZero()) {
      lines.add(delay + " passes through " + Text.count(route.hops().size(), "wait queue") + ":");
    } else if (route.hops().isEmpty()) {
      holder = route.target();
      lines.add(delay + " is held in the target queue itself, by the broker's native delay:");
      arrival = "stays " + DelayText.format(route.delay()) + ", hidden from consumers";
    } else {
      holder = route.hops().get(0).queue();
      lines.add(delay + " is held in the holding queue, by the broker's native delay:");
    }
    if (layout.nativeDelay) {
      json.put("heldIn", holder);
    }
    int width = route.hops().stream().mapToInt(hop -> hop.queue().length()).max().orElse(1);
    String row = "  %-" + width + "s  %s";
    for (Route.Hop hop : route.hops()) {
      hops.addObject().put("queue", hop.queue()).put("stayMillis", hop.stay().toMillis());
      lines.add(row.formatted(hop.queue(), "stays " + DelayText.format(hop.stay())));
    }
    lines.add(row.formatted(route.target(), arrival));
    output().result(json.put("target", route.target()), lines);
  }
}
