package dev.delayq.cli.option;

import dev.delayq.cli.terminal.CliException;
import dev.delayq.cli.terminal.ExitCode;
import dev.delayq.cli.terminal.Terminal;
import dev.delayq.inspect.support.Text;
import java.util.Scanner;
import java.util.function.Supplier;
import picocli.CommandLine.Option;

/** Asks before messages are destroyed, unless --yes is given. */
public final class Confirmation {
  @Option(
      names = {"-y", "--yes"},
      description = "Do not ask. Required where there is no terminal.")
  public boolean yes;

  public boolean willAsk(Terminal terminal) {
    return !yes && terminal.interactive();
  }

  /** The question is built only if it is asked, because it may have to count messages. */
  public void require(Terminal terminal, Supplier<String> question) {
    if (yes) {
      return;
    } else if (!terminal.interactive()) {
      throw new CliException(
          ExitCode.NOT_CONFIRMED,
          "This cannot be undone, and there is no terminal to ask on; add --yes to go ahead");
    }
    terminal.err().print(Text.escape(question.get()) + " [y/N] ");
    terminal.err().flush();
    Scanner answer = new Scanner(terminal.in(), terminal.charset());
    if (!answer.hasNextLine() || !answer.nextLine().strip().matches("(?i)y|yes")) {
      throw new CliException(ExitCode.NOT_CONFIRMED, "Nothing was changed");
    }
  }
}
