package dev.delayq.cli.command;

import static java.util.Objects.requireNonNullElse;

import dev.delayq.Definitions;
import dev.delayq.DelayQueue;
import dev.delayq.cli.option.DelayOption;
import dev.delayq.cli.option.LayoutOptions;
import dev.delayq.cli.option.NameConverter;
import dev.delayq.cli.option.UriOption;
import dev.delayq.cli.terminal.CliException;
import dev.delayq.cli.terminal.ExitCode;
import dev.delayq.inspect.broker.ExpectedTopology;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Stack;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IParameterConsumer;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;

@Command(
    name = "definitions",
    description = "Print JSON for rabbitmqctl import_definitions. Needs no broker.")
final class DefinitionsCommand extends BaseCommand {
  private static final String AND = "--and";

  @Mixin final UriOption broker = new UriOption();
  @Mixin final Part first = new Part();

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

  @Option(names = "--shields-only", description = "Print only the shield policies.")
  boolean shieldsOnly;

  @Option(
      names = AND,
      paramLabel = "NAME",
      parameterConsumer = UpToTheNextAnd.class,
      description = "Add another delay queue, followed by its own flags. Repeatable, and last.")
  List<String> and = List.of();

  private final List<List<String>> others = new ArrayList<>();

  @Override
  public void run() {
    if (upTo == null && !shieldsOnly) {
      throw CliException.usage("Give the longest delay, retries included, with --up-to DELAY");
    }
    Definitions definitions = definitionsOf(first);
    for (List<String> words : others) {
      definitions = definitions.and(definitionsOf(parse(words)));
    }
    definitions = virtualHost == null ? definitions : definitions.inVirtualHost(virtualHost);
    definitions = user == null ? definitions : definitions.forUser(user);
    String json = shieldsOnly ? ExpectedTopology.shieldsOf(definitions) : definitions.toJson();
    terminal().out().println(json.strip());
    if (terminal().out().checkError()) {
      throw new CliException(ExitCode.FAILED, "The definitions could not be written in full");
    }
  }

  private Definitions definitionsOf(Part part) {
    if (part.layout.client == null) {
      part.layout.client = first.layout.client;
    }
    return part.definitions(broker.uri(terminal()), requireNonNullElse(upTo, Duration.ofMillis(1)));
  }

  private static Part parse(List<String> words) {
    Part part = new Part();
    try {
      new CommandLine(part)
          .setCommandName("delayq definitions")
          .setExpandAtFiles(false)
          .parseArgs(words.toArray(String[]::new));
    } catch (ParameterException error) {
      throw CliException.usage(
          "After --and come only a NAME and that queue's flags: " + ParseErrors.describe(error));
    }
    return part;
  }

  static final class UpToTheNextAnd implements IParameterConsumer {
    @Override
    @SuppressWarnings("JdkObsolete") // picocli's signature.
    public void consumeParameters(Stack<String> args, ArgSpec option, CommandSpec command) {
      List<String> words = new ArrayList<>();
      while (!args.isEmpty() && !args.peek().matches(AND + "(=.*)?")) {
        words.add(args.pop());
      }
      ((DefinitionsCommand) command.userObject()).others.add(words);
    }
  }

  /** One delay queue of the document. */
  static final class Part {
    @Parameters(
        index = "0",
        paramLabel = "NAME",
        converter = NameConverter.class,
        description = "The delay queue.")
    String name = "";

    @Mixin final LayoutOptions layout = new LayoutOptions();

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

    @Option(names = "--groups", description = "Add what consumers with group limits need.")
    boolean groups;

    @Option(names = "--packing", description = "The application's packing: add its queue.")
    boolean packing;

    @Option(names = "--without-keys", description = "Leave out the stream that only keys need.")
    boolean withoutKeys;

    @Option(names = "--own-wait-queues", description = "The application's ownWaitQueues.")
    boolean ownWaitQueues;

    @Option(
        names = "--history",
        paramLabel = "RETENTION",
        parameterConsumer = DelayOption.class,
        description = "The application's history: add its stream.")
    @Nullable Duration history;

    Definitions definitions(String uri, Duration upTo) {
      if (!recurringJobs.isEmpty() && (withoutKeys || layout.targetExchange != null)) {
        throw CliException.usage(
            "--recurring-job cannot be combined with %s, because a job needs keys"
                .formatted(withoutKeys ? "--without-keys" : "--target-exchange"));
      }
      DelayQueue.Builder builder = layout.builder(name).uri(uri);
      builder = history == null ? builder : builder.history(history);
      builder = packing ? builder.packing() : builder;
      Definitions definitions =
          (ownWaitQueues ? builder.ownWaitQueues() : builder).definitions(upTo);
      for (String consumerQueue : consumerQueues) {
        definitions = definitions.withConsumerQueue(consumerQueue);
      }
      for (String job : recurringJobs) {
        definitions = definitions.withRecurringJob(job);
      }
      definitions = groups ? definitions.withGroups() : definitions;
      return withoutKeys ? definitions.withoutKeys() : definitions;
    }
  }
}
