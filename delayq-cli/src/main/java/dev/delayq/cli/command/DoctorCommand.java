package dev.delayq.cli.command;

import dev.delayq.DelayQueue;
import dev.delayq.DelayQueueException;
import dev.delayq.cli.option.DelayOption;
import dev.delayq.cli.terminal.CliException;
import dev.delayq.inspect.broker.ExpectedTopology;
import dev.delayq.inspect.broker.Inventory;
import dev.delayq.inspect.broker.ManagementApi;
import dev.delayq.inspect.doctor.Doctor;
import dev.delayq.inspect.doctor.DoctorReport;
import dev.delayq.inspect.doctor.RecurrenceCheck;
import dev.delayq.inspect.support.Failure;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "doctor",
    description = "Find what makes messages early, late or lost. Changes nothing.")
final class DoctorCommand extends QueueCommand {
  @Option(
      names = "--min-replicas",
      paramLabel = "N",
      description = "The replicas that each queue should have (default: one per node, at most 3).")
  @Nullable Integer minReplicas;

  @Option(
      names = "--provisioned-up-to",
      paramLabel = "DELAY",
      parameterConsumer = DelayOption.class,
      description = "Expect every queue that delays up to this need.")
  @Nullable Duration provisionedUpTo;

  @Option(
      names = "--packing",
      description = "With --provisioned-up-to, expect the queue that packing needs too.")
  boolean packing;

  @Option(
      names = "--observe",
      paramLabel = "DELAY",
      parameterConsumer = DelayOption.class,
      description =
          "How long to watch messages and consumers that seem stuck, or to wait for statistics"
              + " (default: 20s).")
  Duration observe = Doctor.USUAL_WATCH;

  @Override
  public void run() {
    if (minReplicas != null && minReplicas < 1) {
      throw CliException.usage("--min-replicas is " + minReplicas + "; it must be 1 or more");
    } else if (packing && provisionedUpTo == null) {
      throw CliException.usage("--packing needs --provisioned-up-to");
    }
    ManagementApi api = api();
    ExpectedTopology expected = ExpectedTopology.of(sharingBuilder());
    DoctorReport report =
        output()
            .withProgress("Examining", () -> examine(api, expected))
            .orElseThrow(this::notFound);
    DoctorView view = new DoctorView(report);
    output().result(view.json(), view.lines());
    exitCode = view.exitCode();
  }

  /** It needs the API, so it waits for it, and does not need AMQP. */
  @Override
  Optional<Inventory> readInventory() {
    address().warning().ifPresent(output()::note);
    return Optional.of(output().withProgress("Examining", () -> Inventory.read(api())));
  }

  private ManagementApi api() {
    return new ManagementApi(address(), management.uri(terminal()));
  }

  private Optional<DoctorReport> examine(ManagementApi api, ExpectedTopology expected) {
    RecurrenceCheck recurrences = new RecurrenceCheck(this::lend, Clock.systemUTC());
    return new Doctor(api, expected, layout.nativeDelay, observe)
        .examine(minReplicas, this::provisionedQueues, recurrences)
        .or(
            () ->
                new Doctor(api, ExpectedTopology.ofExpiring(name), false, observe)
                    .examine(minReplicas, any -> List.of(), recurrences));
  }

  private void lend(Consumer<DelayQueue> question) {
    try (DelayQueue client = open()) {
      question.accept(client);
    } catch (CliException incomplete) {
      throw Failure.of(
          DelayQueueException.Reason.NOT_FOUND, String.valueOf(incomplete.getMessage()));
    }
  }

  private List<String> provisionedQueues(boolean nativeDelay) {
    if (provisionedUpTo == null) {
      return List.of();
    }
    // A single wait queue that was read from the broker is that of other clients.
    DelayQueue.Builder builder =
        nativeDelay && layout.singleWaitQueue == null ? builder().nativeDelay() : sharingBuilder();
    return ExpectedTopology.provisionedQueues(
        (packing ? builder.packing() : builder).definitions(provisionedUpTo));
  }
}
