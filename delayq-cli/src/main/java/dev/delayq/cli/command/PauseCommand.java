package dev.delayq.cli.command;

import dev.delayq.DelayQueue;
import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.cli.option.NameConverter;
import dev.delayq.cli.terminal.CliException;
import dev.delayq.cli.terminal.ExitCode;
import dev.delayq.inspect.broker.ExpectedTopology;
import dev.delayq.inspect.broker.PauseState.Paused;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "pause", description = "Stop the consumers and jobs on every instance.")
final class PauseCommand extends QueueCommand {
  @Option(
      names = "--job",
      paramLabel = "JOB",
      converter = NameConverter.class,
      description = "Only this recurring job.")
  @Nullable String job;

  @Override
  public void run() {
    try (DelayQueue client = open()) {
      pause(client);
    } catch (DelayQueueException failure) {
      if (failure.reason() != Reason.NOT_FOUND || job != null) {
        throw failure;
      }
      declareAndPause();
    }
    output().result(json().put("job", job).put("paused", true), new Paused(name, job).line());
  }

  /** Consumers create the marker, so it is missing until one of this release has run. */
  private void declareAndPause() {
    checkTargetIsOurs(ExpectedTopology.LAYOUT_HINT);
    try (DelayQueue client = sharingBuilder().build()) {
      pause(client);
    } catch (DelayQueueException failure) {
      if (failure.reason() != Reason.ACCESS_REFUSED) {
        throw failure;
      }
      throw new CliException(
          ExitCode.ACCESS_REFUSED,
          "Nothing was paused, because the pause marker is missing and this user may not declare"
              + " it. Import 'delayq definitions' again.");
    }
    output()
        .note(
            "The pause marker was missing, and was created. Consumers of earlier releases do not"
                + " obey it.");
  }

  private void pause(DelayQueue client) {
    output()
        .withProgress(
            "Waiting for the broker",
            () -> {
              if (job == null) {
                client.admin().pause();
              } else {
                client.admin().pauseRecurring(job);
              }
              return true;
            });
  }
}
