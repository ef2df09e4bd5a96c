package dev.delayq.cli.command;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.delayq.DelayQueue;
import dev.delayq.DelayQueueException;
import dev.delayq.cli.broker.BrokerAddress;
import dev.delayq.cli.broker.DelayedCount;
import dev.delayq.cli.broker.ExpectedTopology;
import dev.delayq.cli.broker.FoundLayout;
import dev.delayq.cli.broker.Inventory;
import dev.delayq.cli.broker.OptionalApi;
import dev.delayq.cli.broker.PartialTopology;
import dev.delayq.cli.broker.QueueCounts;
import dev.delayq.cli.broker.StatusCounter;
import dev.delayq.cli.console.CliException;
import dev.delayq.cli.console.DelayText;
import dev.delayq.cli.console.ExitCode;
import dev.delayq.cli.console.Json;
import dev.delayq.cli.console.Text;
import dev.delayq.cli.option.LayoutOptions;
import dev.delayq.cli.option.ManagementOption;
import dev.delayq.cli.option.NameConverter;
import dev.delayq.cli.option.UriOption;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** A command on one delay queue, which the user chooses by name and broker. */
abstract class QueueCommand extends BaseCommand {
  @Parameters(
      index = "0",
      paramLabel = "NAME",
      converter = NameConverter.class,
      description = "The delay queue.")
  String name = "";

  @Mixin final UriOption broker = new UriOption();
  @Mixin final ManagementOption management = new ManagementOption();
  @Mixin final LayoutOptions layout = new LayoutOptions();

  private @Nullable OptionalApi optionalApi;
  private Optional<Survey> survey = Optional.empty();
  private boolean surveyed;
  private boolean layoutChosen;

  /** What the management API shows of this delay queue. */
  record Survey(
      String cluster,
      List<FoundLayout> layouts,
      List<String> jobQueues,
      List<String> suspectQueues) {}

  /**
   * Unless the command has chosen a layout, reads one from the broker but takes no guess. Leaves
   * out the native delay, which only scheduling needs.
   */
  DelayQueue.Builder builder() {
    chooseLayout(found -> !found.guessed());
    return layout.builderWithoutNativeDelay(name).uri(broker.uri(terminal()));
  }

  BrokerAddress address() {
    return new BrokerAddress(broker.uri(terminal()));
  }

  /**
   * Connects as a client that declares nothing, so that a mistyped name creates nothing. Unless the
   * command has chosen a layout, a guess will do.
   */
  DelayQueue open() {
    chooseLayout(any -> true);
    return openIfComplete().orElseThrow(() -> anyPartExists() ? incomplete() : notFound());
  }

  /** Fills in the layout flags from the broker, if none was given. Only the first call counts. */
  void chooseLayout(Predicate<FoundLayout> acceptable) {
    chooseLayoutBy(() -> LayoutChoice.among(layoutsIfTheApiAnswers(), acceptable));
  }

  void chooseLayoutBy(Supplier<LayoutChoice> chooser) {
    if (layoutChosen) {
      return;
    }
    layoutChosen = true;
    // Bad arguments are reported before anything is asked of the broker.
    var unusedBuilder = layout.builder(name).uri(broker.uri(terminal()));
    var unusedApi = optionalApi();
    if (layout.isGiven()) {
      return;
    }
    LayoutChoice choice = chooser.get();
    if (choice.refused()) {
      throw new CliException(
          ExitCode.NOT_FOUND, "Delay queue " + describe() + " needs a flag. " + choice.remark());
    } else if (!choice.remark().isEmpty()) {
      output().note(choice.remark());
    }
    FoundLayout found = choice.layout();
    if (found != null) {
      layout.targetQueue = found.targetQueue();
      layout.targetExchange = found.targetExchange();
      layout.singleWaitQueue = found.singleWaitQueue();
    }
  }

  List<FoundLayout> layoutsIfTheApiAnswers() {
    return survey()
        // The variable may still point to another broker.
        .filter(
            answer ->
                answer.layouts().stream().allMatch(found -> found.flags().isEmpty())
                    || address().isInCluster(answer.cluster(), name))
        .map(Survey::layouts)
        .orElse(List.of());
  }

  /** Empty if the API does not answer for this broker. AMQP cannot list queues. */
  Optional<Survey> surveyOfThisBroker() {
    return survey().filter(answer -> address().isInCluster(answer.cluster(), name));
  }

  private Optional<Survey> survey() {
    if (!surveyed) {
      surveyed = true;
      survey =
          optionalApi()
              .ask(
                  api -> {
                    String cluster = api.clusterName();
                    Inventory inventory = Inventory.read(api);
                    return new Survey(
                        cluster,
                        inventory.layouts(name),
                        inventory.jobQueues(name),
                        inventory.suspectQueues(name));
                  });
    }
    return survey;
  }

  /** Only a malformed flag is an error, because the variable may be meant for other commands. */
  OptionalApi optionalApi() {
    if (optionalApi == null) {
      BrokerAddress address = address();
      address.warning().ifPresent(output()::note);
      try {
        optionalApi = OptionalApi.of(address, management.uri(terminal()));
      } catch (CliException malformed) {
        if (management.flag != null) {
          throw malformed;
        }
        optionalApi = OptionalApi.unavailable("DELAYQ_MANAGEMENT_URI: " + malformed.getMessage());
      }
    }
    return optionalApi;
  }

  /** Empty if a queue or an exchange that the client needs is missing. */
  Optional<DelayQueue> openIfComplete() {
    try {
      return Optional.of(builder().provisionedUpTo(DelayText.MAX_DELAY).build());
    } catch (DelayQueueException failure) {
      if (failure.reason() == DelayQueueException.Reason.NOT_FOUND) {
        return Optional.empty();
      }
      throw failure;
    }
  }

  StatusCounter counter() {
    FoundLayout chosen =
        new FoundLayout(layout.targetQueue, layout.targetExchange, layout.singleWaitQueue, false);
    return new StatusCounter(address(), optionalApi(), name, chosen, layout.nativeDelay);
  }

  /** Counts for a question, and says on standard error why the waiting total is unknown. */
  QueueCounts countToConfirm(DelayQueue client) {
    QueueCounts counts = QueueCounts.of(client.stats());
    try (StatusCounter counter = counter()) {
      DelayedCount delayed = counter.delayed();
      if (delayed.messages() == null) {
        output()
            .note(
                "The wait queues hold %s. %s"
                    .formatted(
                        Text.count(requireNonNull(counts.waiting()), "message"),
                        delayed.whyUnknown()));
      }
      return counts.with(delayed);
    }
  }

  static String waiting(@Nullable Long count) {
    return (count == null ? "an unknown number of" : Text.number(count)) + " waiting";
  }

  boolean anyPartExists() {
    try (PartialTopology topology = new PartialTopology(address(), builder())) {
      return topology.anyPartExists();
    }
  }

  CliException notFound() {
    return new CliException(ExitCode.NOT_FOUND, "Delay queue " + describe() + " was not found");
  }

  CliException incomplete() {
    String whyUnread = layout.isGiven() ? "" : optionalApi().whyNot();
    return new CliException(
        ExitCode.NOT_FOUND,
        "A part of delay queue %s was not found. %s"
                .formatted(describe(), ExpectedTopology.LAYOUT_HINT)
            + " Otherwise 'delayq doctor' names what is missing."
            + (whyUnread.isEmpty()
                ? ""
                : " The layout was not read from the broker. " + whyUnread));
  }

  /** Names the broker too, so that the user can notice that it is the wrong one. */
  String describe() {
    return "\"%s\" in virtual host \"%s\" at %s"
        .formatted(name, address().virtualHost(), address());
  }

  /** Starts the JSON result, whose first field is always the name. */
  ObjectNode json() {
    return Json.object().put("name", name);
  }
}
