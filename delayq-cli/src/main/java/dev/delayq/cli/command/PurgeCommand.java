package dev.delayq.cli.command;

import static java.util.Objects.requireNonNull;

import dev.delayq.DelayQueue;
import dev.delayq.cli.option.Confirmation;
import dev.delayq.cli.terminal.CliException;
import dev.delayq.cli.terminal.ExitCode;
import dev.delayq.inspect.broker.DelayedCount;
import dev.delayq.inspect.broker.ExpectedTopology;
import dev.delayq.inspect.broker.PartialTopology;
import dev.delayq.inspect.broker.QueueCounts;
import dev.delayq.inspect.broker.RecordedLayout;
import dev.delayq.inspect.broker.Records;
import dev.delayq.inspect.broker.SharedCounts;
import dev.delayq.inspect.broker.StatusCounter;
import dev.delayq.inspect.support.Text;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "purge", description = "Delete the waiting and the ready messages. Asks first.")
final class PurgeCommand extends QueueCommand {
  @Mixin final Confirmation confirmation = new Confirmation();

  @Option(names = "--ready", description = "Only the messages that are due.")
  boolean ready;

  @Option(
      names = "--own-wait-queues",
      description = "Only those in its own wait queues. Can be combined with --ready.")
  boolean ownWaitQueues;

  @Override
  public void run() {
    try (DelayQueue client = open()) {
      checkTargetIsOurs(ExpectedTopology.LAYOUT_HINT);
      boolean packs = packs();
      long count = ready || ownWaitQueues ? purgePart(client) : purgeAll(client, packs);
      String rest = ready || ownWaitQueues ? "All others" : "Parked messages";
      String line = "Purged " + Text.messages(count, packs) + ". " + rest + " stay.";
      output().result(StatusView.putPacks(json().put("purged", count), packs), line);
      noteHeld("The broker does not purge held messages.");
    }
  }

  @Override
  RecordedLayout chooseAmong(Records recorded) {
    RecordedLayout chosen = super.chooseAmong(recorded);
    if (chosen.namesAQueue()) {
      throw needsAFlag(
          "This command empties no queue that you did not name. Add " + chosen.flags());
    }
    return chosen;
  }

  private long purgeAll(DelayQueue client, boolean packs) {
    try (StatusCounter counter = counter()) {
      for (SharedCounts shared : counter.shared(packs)) {
        if (shared.mayHoldMessages()) {
          throw new CliException(
              ExitCode.FAILED,
              "Nothing was purged, because \"%s\" shares the wait queues of the client \"%s\" with other queues. Use --ready for its due messages, --own-wait-queues for those in its own wait queues, or 'delayq cancel-all' for those with a key"
                  .formatted(name, shared.client()));
        }
      }
    }
    if (mayHaveAnUnknownClient()) {
      output()
          .note(
              "If it is on a client, its messages in the shared wait queues stay, although 'delayq"
                  + " find' will no longer show them.");
    }
    confirmation.require(
        terminal(),
        () -> {
          QueueCounts counts = countToConfirm(client);
          return question(List.of(waiting(counts.waiting(), counts.packs()), readyText(counts)));
        });
    return output().withProgress("Purging", client.admin()::purge);
  }

  private long purgePart(DelayQueue client) {
    QueueCounts counts = QueueCounts.of(client.stats());
    List<String> parts = new ArrayList<>();
    if (ownWaitQueues) {
      parts.add(waiting(counts.inOwnWaitQueues(), counts.packs()) + " in its own wait queues");
    }
    if (ready) {
      checkNothingWaitsInTheTarget();
      parts.add(readyText(counts));
    }
    confirmation.require(terminal(), () -> question(parts));
    if (ready) {
      // The question may have been open for long.
      checkNothingWaitsInTheTarget();
    }
    // Not by core's purge, after which the keys of the messages that stay would count as gone.
    try (PartialTopology topology = new PartialTopology(address(), builder())) {
      return output()
          .withProgress(
              "Purging",
              () ->
                  topology.purge(ownWaitQueues ? counts.waitingByQueue().keySet() : List.of())
                      + (ready ? client.admin().purgeReady() : 0));
    }
  }

  /** The broker purges natively delayed messages with the due ones. */
  private void checkNothingWaitsInTheTarget() {
    if (layout.targetQueue != null || layout.targetExchange != null) {
      return;
    }
    try (StatusCounter counter = counter()) {
      DelayedCount delayed = counter.delayed();
      Long count = delayed.messages();
      if (layout.nativeDelay || count == null || count > 0) {
        throw new CliException(
            ExitCode.FAILED,
            ("Nothing was purged, because --ready would take natively delayed messages too. "
                    + delayed.whyUnknown())
                .strip());
      }
    }
  }

  private static String readyText(QueueCounts counts) {
    return Text.messages(requireNonNull(counts.ready()), "ready", counts.packs());
  }

  private String question(List<String> parts) {
    String target = layout.targetQueue;
    boolean empties = target != null && (ready || !ownWaitQueues);
    String emptying = empties ? ", emptying the queue \"" + target + "\"" : "";
    return "Purge %s of %s%s?".formatted(String.join(" and ", parts), describe(), emptying);
  }
}
