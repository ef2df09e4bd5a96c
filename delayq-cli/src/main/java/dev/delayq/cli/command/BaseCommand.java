package dev.delayq.cli.command;

import dev.delayq.cli.terminal.ExitCode;
import dev.delayq.cli.terminal.Output;
import dev.delayq.cli.terminal.Terminal;
import picocli.CommandLine.Command;
import picocli.CommandLine.IExitCodeGenerator;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** Gives a command its streams and its exit code. A command fails by throwing. */
@Command(abbreviateSynopsis = true, synopsisSubcommandLabel = "COMMAND")
abstract class BaseCommand implements Runnable, IExitCodeGenerator {
  @Spec CommandSpec spec = CommandSpec.create();
  ExitCode exitCode = ExitCode.OK;

  /** Prints the help, which is all that a command with subcommands does by itself. */
  @Override
  public void run() {
    spec.commandLine().usage(terminal().err());
    exitCode = ExitCode.USAGE;
  }

  @Override
  public int getExitCode() {
    return exitCode.code();
  }

  Terminal terminal() {
    return ((DelayqCommand) spec.root().userObject()).terminal;
  }

  Output output() {
    return ((DelayqCommand) spec.root().userObject()).output;
  }
}
