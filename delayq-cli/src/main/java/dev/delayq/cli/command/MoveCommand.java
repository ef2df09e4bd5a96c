package dev.delayq.cli.command;

import dev.delayq.DelayQueue;
import dev.delayq.cli.option.DelayOption;
import dev.delayq.cli.terminal.TimeText;
import dev.delayq.inspect.support.DelayText;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "move", description = "Give a key's waiting message another time. Needs history.")
final class MoveCommand extends ReschedulingCommand {
  @Parameters(
      index = "2..*",
      paramLabel = "DELAY",
      description = "From now, such as 30m, 1h30m, 1.5h, 2 days or PT30M.")
  List<String> words = new ArrayList<>();

  @Option(
      names = "--at",
      paramLabel = "TIME",
      description = "In place of DELAY, a time such as 2030-01-31T09:00Z.")
  @Nullable String at;

  @Option(
      names = "--provisioned-up-to",
      paramLabel = "DELAY",
      parameterConsumer = DelayOption.class,
      description = "Declare nothing, and refuse a longer delay.")
  @Nullable Duration provisionedUpTo;

  @Override
  DelayQueue.Builder schedulingBuilder() {
    DelayQueue.Builder builder = super.schedulingBuilder();
    return provisionedUpTo == null ? builder : builder.provisionedUpTo(provisionedUpTo);
  }

  @Override
  public void run() {
    if ((at == null) == words.isEmpty()) {
      throw ScheduleCommand.noSingleTime(at != null);
    } else if (at != null) {
      Instant dueAt = TimeText.parse(at);
      reschedule(history -> history.move(key, dueAt));
    } else {
      Duration delay = DelayText.parse(String.join(" ", words));
      reschedule(history -> history.move(key, Instant.now().plus(delay)));
    }
  }
}
