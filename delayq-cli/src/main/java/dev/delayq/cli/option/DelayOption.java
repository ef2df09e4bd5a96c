package dev.delayq.cli.option;

import dev.delayq.inspect.support.DelayText;
import java.util.Stack;
import picocli.CommandLine.IParameterConsumer;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;

/** Reads a flag's delay, which may be two arguments, as in {@code --up-to 2 days}. */
public final class DelayOption implements IParameterConsumer {
  @Override
  public void consumeParameters(Stack<String> words, ArgSpec argument, CommandSpec command) {
    String option = ((OptionSpec) argument).longestName();
    if (words.isEmpty() || words.peek().startsWith("--")) {
      throw new ParameterException(command.commandLine(), option + " needs a delay, such as 30m");
    }
    String text = words.pop();
    if (!words.isEmpty() && DelayText.isAmountAndUnit(text, words.peek())) {
      text += " " + words.pop();
    }
    try {
      argument.setValue(DelayText.parse(text));
    } catch (IllegalArgumentException refused) {
      throw new ParameterException(command.commandLine(), option + ": " + refused.getMessage());
    }
  }
}
