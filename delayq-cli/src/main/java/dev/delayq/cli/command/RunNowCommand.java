package dev.delayq.cli.command;

import picocli.CommandLine.Command;

@Command(name = "run-now", description = "Make a key's waiting message due now. Needs history.")
final class RunNowCommand extends ReschedulingCommand {
  @Override
  public void run() {
    reschedule(history -> history.runNow(key));
  }
}
