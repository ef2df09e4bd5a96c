package dev.delayq.cli.command;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.delayq.DelayQueue;
import dev.delayq.cli.option.Confirmation;
import dev.delayq.cli.terminal.CliException;
import dev.delayq.cli.terminal.ExitCode;
import dev.delayq.inspect.broker.Inventory;
import dev.delayq.inspect.broker.PartialTopology;
import dev.delayq.inspect.broker.QueueCounts;
import dev.delayq.inspect.broker.RecordedLayout;
import dev.delayq.inspect.broker.Records;
import dev.delayq.inspect.support.DelayText;
import dev.delayq.inspect.support.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "delete", description = "Delete a delay queue with all its messages. Asks first.")
final class DeleteCommand extends QueueCommand {
  @Mixin final Confirmation confirmation = new Confirmation();

  @Override
  public void run() {
    try (DelayQueue client = openIfComplete().orElse(null);
        PartialTopology topology = new PartialTopology(address(), builder())) {
      Optional<Inventory> listed = inventory();
      List<String> jobQueues =
          topology.withoutNamedQueues(listed.map(all -> all.jobQueues(name)).orElse(List.of()));
      List<String> ofConsumers = listed.map(all -> all.queuesOfConsumers(name)).orElse(List.of());
      if (client == null
          && jobQueues.isEmpty()
          && ofConsumers.isEmpty()
          && !topology.anyPartExists()) {
        throw notFound();
      }
      checkTargetIsOurs("To keep it and delete the rest, add --target-queue " + name);
      if (layout.client != null && !topology.hasClient(layout.client)) {
        throw new CliException(
            ExitCode.NOT_FOUND,
            "Nothing was deleted, because the client \"" + layout.client + "\" was not found");
      }
      if (mayHaveAnUnknownClient()) {
        output()
            .note(
                "If it is on a client, add --client, or its waiting messages will bring it back.");
      } else if (!clients().isEmpty()) {
        output()
            .note(
                "Its messages in the wait queues of %s stay there. They are dropped as they fall due, unless \"%s\" has been declared again."
                    .formatted(clientsText(clients()), name));
      }
      if (listed.isEmpty() && topology.hasKeyStream()) {
        output()
            .note(
                "Any queues of recurring jobs (%s.job/JOB) will stay, and so will their pauses, because only this broker's"
                        .formatted(name)
                    + " management API lists them.");
      }
      String jobs =
          jobQueues.isEmpty() ? "" : ", and " + Text.count(jobQueues.size(), "recurring job");
      confirmation.require(
          terminal(),
          () -> "Delete " + describe() + ", with " + contents(client) + jobs + history() + "?");
      output()
          .withProgress(
              "Deleting",
              () -> {
                topology.leave(clients());
                topology.deleteQueues(jobQueues);
                topology.deleteQueues(ofConsumers);
                deleteTheRest();
                return true;
              });
    }
    output().result(json().put("deleted", true), "Deleted " + name + ".");
  }

  /** A layout can only spare queues here, so any that was recorded will do. */
  @Override
  RecordedLayout chooseAmong(Records recorded) {
    return recorded.layouts().get(0);
  }

  /** A client that connects lazily and declares nothing works on an incomplete delay queue too. */
  private void deleteTheRest() {
    try (DelayQueue client =
        builder().provisionedUpTo(DelayText.MAX_DELAY).connectLazily().build()) {
      client.admin().delete();
    }
  }

  private String history() {
    return hasHistory() ? ", and its history" : "";
  }

  /** A queue that the user named stays, and so do the messages in it. */
  private String contents(@Nullable DelayQueue client) {
    if (client == null) {
      return "all the messages in what there is of it";
    }
    QueueCounts counts = countToConfirm(client);
    noteHeld("Those in its own queues will be deleted too.");
    List<String> lost = new ArrayList<>();
    long spared =
        layout.singleWaitQueue == null
            ? 0
            : requireNonNullElse(counts.waitingByQueue().get(layout.singleWaitQueue), 0L);
    Long total = counts.waitingUnshared();
    if (total == null || layout.singleWaitQueue == null || total > spared) {
      lost.add(
          waiting(total == null ? null : Long.valueOf(total - spared), counts.packs())
              + (counts.sharedWith().isEmpty() ? "" : " in its own wait queues"));
    }
    if (layout.targetQueue == null && layout.targetExchange == null) {
      lost.add(
          Text.numberOrUnknown(counts.ready())
              + " ready"
              + Text.mark(counts.ready(), counts.packs()));
    }
    lost.add(Text.messages(requireNonNull(counts.parked()), "parked", counts.packs()));
    return String.join(", ", lost);
  }
}
