package dev.delayq.cli;

import dev.delayq.cli.command.DelayqCommand;
import dev.delayq.cli.terminal.Terminal;

/** Runs the {@code delayq} command. */
public final class Main {
  private Main() {}

  /** Runs one command and exits with its code. */
  public static void main(String[] args) {
    System.exit(DelayqCommand.run(Terminal.system(), args));
  }
}
