package dev.delayq.cli.command;

import dev.delayq.Admin;
import dev.delayq.DelayQueue;
import dev.delayq.cli.option.MessageOptions;
import dev.delayq.cli.option.NameConverter;
import dev.delayq.cli.terminal.CliException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "trigger", description = "Run a recurring job or a schedule once more, now.")
final class TriggerCommand extends QueueCommand {
  static final String JOB_KEY = "delayq-job:";

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "JOB",
      converter = NameConverter.class,
      description = "The recurring job.")
  @Nullable String job;

  @Option(
      names = "--key",
      paramLabel = "KEY",
      description = "In place of JOB, the key of a schedule, as 'pending --repeating' lists it.")
  @Nullable String key;

  @Override
  DelayQueue.Builder builder() {
    return key == null
        ? super.builder()
        : super.builder().publishTimeout(LookUpCommand.TIME_TO_READ);
  }

  @Override
  public void run() {
    if (job != null && key == null) {
      triggerJob(job);
    } else if (job != null || key == null) {
      throw CliException.usage("Give either a JOB or, for a schedule, --key KEY");
    } else if (key.startsWith(JOB_KEY)) {
      triggerJob(key.substring(JOB_KEY.length()));
    } else {
      triggerSchedule(MessageOptions.requireDecoded("--key", key));
    }
  }

  private void triggerJob(String chosen) {
    send(admin -> admin.triggerRecurring(chosen));
    output()
        .result(
            json().put("job", chosen).put("triggered", true),
            "Triggered the recurring job " + chosen + " of " + name + ".");
    notePauses(pause -> pause.job() == null || chosen.equals(pause.job()));
  }

  private void triggerSchedule(String chosen) {
    send(admin -> admin.triggerSchedule(chosen));
    output()
        .result(
            json().put("key", chosen).put("triggered", true),
            "Triggered the schedule \"" + chosen + "\" of " + name + ".");
    notePauses(pause -> pause.job() == null);
  }

  private void send(Consumer<Admin> call) {
    try (DelayQueue client = open()) {
      output()
          .withProgress(
              "Waiting for the broker",
              () -> {
                call.accept(client.admin());
                return true;
              });
    }
  }
}
