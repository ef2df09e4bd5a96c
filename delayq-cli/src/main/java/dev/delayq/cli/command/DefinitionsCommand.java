package dev.delayq.cli.command;

import static java.util.Objects.requireNonNullElse;

import dev.delayq.Definitions;
import dev.delayq.cli.broker.ExpectedTopology;
import dev.delayq.cli.console.CliException;
import dev.delayq.cli.console.ExitCode;
import dev.delayq.cli.option.DelayOption;
import dev.delayq.cli.option.LayoutOptions;
import dev.delayq.cli.option.NameConverter;
import dev.delayq.cli.option.UriOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "definitions",
    description = "Print JSON for rabbitmqctl import_definitions. Needs no broker.")
final class DefinitionsCommand extends BaseCommand {
  @Parameters(
      index = "0",
      paramLabel = "NAME",
      converter = NameConverter.class,
      description = "The delay queue.")
  String name = "";

  @Mixin final UriOption broker = new UriOption();
  @Mixin final LayoutOptions layout = new LayoutOptions();

  @Option(
      names = "--up-to",
      paramLabel = "DELAY",
      parameterConsumer = DelayOption.class,
      description = "The longest delay, retries included. Required, except with --shields-only.")
  @Nullable Duration upTo;

  @Option(
      names = "--vhost",
      paramLabel = "VHOST",
      converter = NameConverter.class,
      description = "The virtual host (default: that of the URI).")
  @Nullable String virtualHost;

  @Option(
      names = "--for-user",
      paramLabel = "USER",
      converter = NameConverter.class,
      description = "Add the least permissions, replacing this user's.")
  @Nullable String user;

  @Option(
      names = "--consumer-queue",
      paramLabel = "QUEUE",
      converter = NameConverter.class,
      description = "Add what a consumer of this named queue needs. Repeatable.")
  List<String> consumerQueues = new ArrayList<>();

  @Option(
      names = "--recurring-job",
      paramLabel = "JOB",
      converter = NameConverter.class,
      description = "Add the queue of this recurring job. Repeatable.")
  List<String> recurringJobs = new ArrayList<>();

  @Option(names = "--without-keys", description = "Leave out the stream that only keys need.")
  boolean withoutKeys;

  @Option(names = "--shields-only", description = "Print only the shield policies.")
  boolean shieldsOnly;

  @Override
  public void run() {
    if (upTo == null && !shieldsOnly) {
      throw CliException.usage("Give the longest delay, retries included, with --up-to DELAY");
    }
    if (!recurringJobs.isEmpty() && (withoutKeys || layout.targetExchange != null)) {
      throw CliException.usage(
          "--recurring-job cannot be combined with %s, because a job needs keys"
              .formatted(withoutKeys ? "--without-keys" : "--target-exchange"));
    }
    Definitions definitions =
        layout
            .builder(name)
            .uri(broker.uri(terminal()))
            .definitions(requireNonNullElse(upTo, Duration.ofMillis(1)));

    definitions = virtualHost == null ? definitions : definitions.inVirtualHost(virtualHost);
    definitions = user == null ? definitions : definitions.forUser(user);
    for (String consumerQueue : consumerQueues) {
      definitions = definitions.withConsumerQueue(consumerQueue);
    }
    for (String job : recurringJobs) {
      definitions = definitions.withRecurringJob(job);
    }
    definitions = withoutKeys ? definitions.withoutKeys() : definitions;
    String json = shieldsOnly ? ExpectedTopology.shieldsOf(definitions) : definitions.toJson();
    terminal().out().println(json.strip());
    if (terminal().out().checkError()) {
      throw new CliException(ExitCode.FAILED, "The definitions could not be written in full");
    }
  }
}
