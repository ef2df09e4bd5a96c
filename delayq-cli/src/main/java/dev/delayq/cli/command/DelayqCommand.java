package dev.delayq.cli.command;

import static java.util.Objects.requireNonNullElse;

import dev.delayq.cli.terminal.CliException;
import dev.delayq.cli.terminal.ExitCode;
import dev.delayq.cli.terminal.Output;
import dev.delayq.cli.terminal.Terminal;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;

/** The root command. It turns whatever goes wrong into one line and an exit code. */
@Command(
    name = "delayq",
    description = "Inspects and operates delay queues on RabbitMQ.",
    exitCodeListHeading = "%nExit codes:%n",
    subcommands = {
      StatusCommand.class,
      ListQueuesCommand.class,
      DoctorCommand.class,
      ConsoleCommand.class,
      ExplainCommand.class,
      PauseCommand.class,
      ResumeCommand.class,
      TriggerCommand.class,
      ScheduleCommand.class,
      CancelCommand.class,
      CancelAllCommand.class,
      FindCommand.class,
      PendingCommand.class,
      ShowCommand.class,
      RunNowCommand.class,
      MoveCommand.class,
      HistoryCommand.class,
      ParkedCommand.class,
      PurgeCommand.class,
      DeleteCommand.class,
      PruneCommand.class,
      DefinitionsCommand.class
    })
public final class DelayqCommand extends BaseCommand {
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      order = 99,
      description = "Show this help.")
  boolean help;

  @Option(
      names = {"-V", "--version"},
      versionHelp = true,
      description = "Show the version.")
  boolean version;

  @Option(
      names = "--json",
      scope = ScopeType.INHERIT,
      order = 98,
      description = "Print JSON, for scripts.")
  boolean json;

  final Terminal terminal;
  final Output output;

  private DelayqCommand(Terminal terminal, String... args) {
    this.terminal = terminal;
    this.output = new Output(terminal, () -> json, args);
  }

  /** Runs one command line, and returns its exit code. */
  public static int run(Terminal terminal, String... args) {
    DelayqCommand root = new DelayqCommand(terminal, args);
    CommandLine line =
        new CommandLine(root)
            .setOut(terminal.out())
            .setErr(terminal.err())
            .setUsageHelpWidth(100)
            .setUsageHelpLongOptionsMaxWidth(30)
            // A body or a key may start with @.
            .setExpandAtFiles(false)
            .setParameterExceptionHandler(root::parseError)
            .setExecutionExceptionHandler((thrown, command, parsed) -> root.output.error(thrown));
    String release = DelayqCommand.class.getPackage().getImplementationVersion();
    line.getCommandSpec().version("delayq " + requireNonNullElse(release, "(unpackaged)"));
    line.getCommandSpec().usageMessage().exitCodeList(ExitCode.descriptions());
    int code = line.execute(args);
    terminal.out().flush();
    terminal.err().flush();
    return code;
  }

  private int parseError(ParameterException error, String[] args) {
    // Parsing may have stopped before it reached the flag.
    json = List.of(args).contains("--json");
    return output.error(CliException.usage(ParseErrors.describe(error)));
  }
}
