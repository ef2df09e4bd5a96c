package dev.delayq.cli.command;

import dev.delayq.DelayQueue;
import dev.delayq.DelayQueueException;
import dev.delayq.cli.option.MessageOptions;
import java.time.Duration;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "cancel", description = "Cancel the message that was scheduled with a key.")
final class CancelCommand extends QueueCommand {
  /** Short, because the message may fall due meanwhile. */
  private static final Duration TIME_TO_LOOK = Duration.ofSeconds(3);

  @Parameters(
      index = "1",
      paramLabel = "KEY",
      description =
          "The key, or delayq-job:JOB to end a recurring job. An unknown one is no error.")
  String key = "";

  @Override
  boolean usesHistory() {
    return true;
  }

  @Override
  public void run() {
    MessageOptions.requireDecoded("KEY", key);
    QuickLookUp before;
    try (DelayQueue client = open()) {
      before = QuickLookUp.within(TIME_TO_LOOK, () -> client.find(key));
      // Even if nothing was found, since a look-up can miss a message that a cancel still stops.
      client.cancel(key);
    } catch (DelayQueueException failure) {
      // The key stream appears with the first key, and an unknown key is no error.
      if (failure.reason() != DelayQueueException.Reason.NOT_FOUND) {
        throw failure;
      }
      String line = "Nothing to cancel: no key has been used on " + name + ".";
      output().result(json().put("key", key).put("wasPending", false), line);
      return;
    }
    if (before.whyUnknown() != null) {
      output().note(before.whyUnknown());
    }
    output()
        .result(
            json().put("key", key).put("wasPending", before.wasPending()),
            "Cancelled key \"%s\" on %s. %s".formatted(key, name, before.asCancelled()));
  }
}
