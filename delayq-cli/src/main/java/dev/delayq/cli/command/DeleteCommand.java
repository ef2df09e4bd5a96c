package dev.delayq.cli.command;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.delayq.DelayQueue;
import dev.delayq.cli.broker.FoundLayout;
import dev.delayq.cli.broker.PartialTopology;
import dev.delayq.cli.broker.QueueCounts;
import dev.delayq.cli.console.CliException;
import dev.delayq.cli.console.DelayText;
import dev.delayq.cli.console.ExitCode;
import dev.delayq.cli.console.Text;
import dev.delayq.cli.option.Confirmation;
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
    // A layout can only spare queues here, so a guess is safe and an ambiguity no obstacle.
    chooseLayoutBy(
        () -> {
          List<FoundLayout> found = layoutsIfTheApiAnswers();
          return LayoutChoice.among(found.size() == 1 ? found : List.of(), any -> true);
        });
    try (DelayQueue client = openIfComplete().orElse(null);
        PartialTopology topology = new PartialTopology(address(), builder())) {
      Optional<Survey> listed = surveyOfThisBroker();
      List<String> jobQueues =
          topology.withoutNamedQueues(listed.map(Survey::jobQueues).orElse(List.of()));
      List<String> suspects = listed.map(Survey::suspectQueues).orElse(List.of());
      if (client == null
          && jobQueues.isEmpty()
          && suspects.isEmpty()
          && !topology.anyPartExists()) {
        throw notFound();
      } else if (topology.targetHasOtherArguments()) {
        throw new CliException(
            ExitCode.FAILED,
            "Nothing was deleted, because delayq did not make the queue \"%s\".".formatted(name)
                + " To keep it and delete the rest, add --target-queue "
                + name);
      }
      if (listed.isEmpty() && topology.hasKeyStream()) {
        output()
            .note(
                "Any queues of recurring jobs (%s.job/JOB) will stay, because only this broker's"
                        .formatted(name)
                    + " management API lists them.");
      }
      String jobs =
          jobQueues.isEmpty() ? "" : ", and " + Text.count(jobQueues.size(), "recurring job");
      confirmation.require(
          terminal(), () -> "Delete " + describe() + ", with " + contents(client) + jobs + "?");
      output()
          .withProgress(
              "Deleting",
              () -> {
                topology.deleteQueues(jobQueues);
                topology.deleteQueues(suspects);
                deleteTheRest();
                return true;
              });
    }
    output().result(json().put("deleted", true), "Deleted " + name + ".");
  }

  /** A client that connects lazily and declares nothing works on an incomplete delay queue too. */
  private void deleteTheRest() {
    try (DelayQueue client =
        builder().provisionedUpTo(DelayText.MAX_DELAY).connectLazily().build()) {
      client.admin().delete();
    }
  }

  /** A queue that the user named stays, and so do the messages in it. */
  private String contents(@Nullable DelayQueue client) {
    if (client == null) {
      return "all the messages in what there is of it";
    }
    QueueCounts counts = countToConfirm(client);
    List<String> lost = new ArrayList<>();
    long spared =
        layout.singleWaitQueue == null
            ? 0
            : requireNonNullElse(counts.waitingByQueue().get(layout.singleWaitQueue), 0L);
    Long total = counts.waiting();
    if (total == null || layout.singleWaitQueue == null || total > spared) {
      lost.add(waiting(total == null ? null : Long.valueOf(total - spared)));
    }
    if (layout.targetQueue == null && layout.targetExchange == null) {
      lost.add(Text.numberOrUnknown(counts.ready()) + " ready");
    }
    lost.add(Text.count(requireNonNull(counts.parked()), "parked message"));
    return String.join(", ", lost);
  }
}
