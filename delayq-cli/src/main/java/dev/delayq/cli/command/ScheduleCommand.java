package dev.delayq.cli.command;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.delayq.DelayQueue;
import dev.delayq.Message;
import dev.delayq.Scheduled;
import dev.delayq.cli.option.DelayOption;
import dev.delayq.cli.option.MessageOptions;
import dev.delayq.cli.terminal.CliException;
import dev.delayq.cli.terminal.TimeText;
import dev.delayq.inspect.broker.ExpectedTopology;
import dev.delayq.inspect.broker.Permissions;
import dev.delayq.inspect.support.DelayText;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "schedule", description = "Schedule one message.")
final class ScheduleCommand extends QueueCommand {
  @Parameters(
      index = "1..*",
      paramLabel = "DELAY",
      description = "Such as 30m, 1h30m, 1.5h, 2 days or PT30M.")
  List<String> words = new ArrayList<>();

  @Option(
      names = "--at",
      paramLabel = "TIME",
      description = "In place of DELAY, a time such as 2030-01-31T09:00Z.")
  @Nullable String at;

  @Mixin final MessageOptions messageOptions = new MessageOptions();

  @Option(
      names = "--provisioned-up-to",
      paramLabel = "DELAY",
      parameterConsumer = DelayOption.class,
      description = "Declare nothing, and refuse a longer delay.")
  @Nullable Duration provisionedUpTo;

  @Override
  boolean usesHistory() {
    return true;
  }

  @Override
  public void run() {
    Function<DelayQueue, Scheduled> call =
        scheduleCall(messageOptions.message(terminal().in(), output()::note));
    Scheduled receipt =
        provisionedUpTo == null
            ? sendAsPermitted(call)
            : send(schedulingBuilder().provisionedUpTo(provisionedUpTo), call);
    String delay = DelayText.format(receipt.delay()) + cappedBy(receipt);
    String line = "Scheduled %s on %s, due in %s at %s";
    output()
        .result(addTo(json(), receipt), line.formatted(receipt.id(), name, delay, receipt.dueAt()));
  }

  static ObjectNode addTo(ObjectNode json, Scheduled receipt) {
    return json.put("id", receipt.id())
        .put("delayMillis", receipt.delay().toMillis())
        .put("dueAt", receipt.dueAt().toString())
        .put("cappedByQueueTtl", receipt.cappedByQueueTtl());
  }

  static CliException noSingleTime(boolean hasBoth) {
    return CliException.usage(
        hasBoth
            ? "Give either a DELAY or --at TIME, not both; put quotes around a TIME with spaces"
            : "Say when with either a DELAY, such as 30m, or --at TIME");
  }

  private Function<DelayQueue, Scheduled> scheduleCall(Message message) {
    if (at != null && words.isEmpty()) {
      Instant dueAt = TimeText.parse(at);
      return client -> client.scheduleAt(message, dueAt);
    } else if (at == null && !words.isEmpty()) {
      Duration delay = DelayText.parse(String.join(" ", words));
      return client -> client.schedule(message, delay);
    } else if (at == null && (layout.queueTtl != null || message.delayHeader().isPresent())) {
      return client -> client.schedule(message);
    }
    throw noSingleTime(at != null);
  }

  /** Declares the wait queues if the user may configure them, else uses those that exist. */
  private Scheduled sendAsPermitted(Function<DelayQueue, Scheduled> call) {
    Optional<DelayQueue> existing = openIfComplete();
    if (existing.isEmpty()) {
      // If --target-queue was forgotten, declaring would add a target that nobody consumes.
      if (anyPartExists()) {
        throw incomplete();
      }
      Scheduled first = send(schedulingBuilder(), call);
      output().note("Delay queue " + describe() + " did not exist, and was created.");
      return first;
    }
    existing.get().close();
    checkTargetIsOurs(ExpectedTopology.LAYOUT_HINT);
    return Permissions.callAsPermitted(schedulingBuilder(), client -> send(client, call));
  }

  private Scheduled send(DelayQueue.Builder builder, Function<DelayQueue, Scheduled> call) {
    try (DelayQueue client = builder.build()) {
      return send(client, call);
    }
  }

  private Scheduled send(DelayQueue client, Function<DelayQueue, Scheduled> call) {
    return output().withProgress("Waiting for the broker", () -> call.apply(client));
  }
}
