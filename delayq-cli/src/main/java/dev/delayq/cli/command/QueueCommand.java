package dev.delayq.cli.command;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.delayq.DelayQueue;
import dev.delayq.DelayQueueException;
import dev.delayq.History;
import dev.delayq.Scheduled;
import dev.delayq.cli.option.LayoutOptions;
import dev.delayq.cli.option.ManagementOption;
import dev.delayq.cli.option.NameConverter;
import dev.delayq.cli.option.UriOption;
import dev.delayq.cli.terminal.CliException;
import dev.delayq.cli.terminal.ExitCode;
import dev.delayq.cli.terminal.Json;
import dev.delayq.inspect.broker.BrokerAddress;
import dev.delayq.inspect.broker.DelayedCount;
import dev.delayq.inspect.broker.ExpectedTopology;
import dev.delayq.inspect.broker.Inventory;
import dev.delayq.inspect.broker.OptionalApi;
import dev.delayq.inspect.broker.PartialTopology;
import dev.delayq.inspect.broker.PauseState;
import dev.delayq.inspect.broker.QueueCounts;
import dev.delayq.inspect.broker.RecordedLayout;
import dev.delayq.inspect.broker.Records;
import dev.delayq.inspect.broker.StatusCounter;
import dev.delayq.inspect.support.DelayText;
import dev.delayq.inspect.support.Text;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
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
  private Optional<Inventory> inventory = Optional.empty();
  private Records records = Records.NONE;
  private boolean layoutChosen;
  private @Nullable Boolean hasHistory;

  /** Has neither the native delay nor the client, which only scheduling needs. */
  DelayQueue.Builder builder() {
    chooseLayout();
    DelayQueue.Builder builder = layout.plainBuilder(name).uri(broker.uri(terminal()));
    return usesHistory() && hasHistory()
        ? builder.history(
            inventory.flatMap(all -> all.history(name)).orElse(Inventory.ANY_RETENTION))
        : builder;
  }

  /** Whether it reads the history, or does what a history records. */
  boolean usesHistory() {
    return false;
  }

  /** The stream is the only sign that the application has turned history on. */
  boolean hasHistory() {
    if (hasHistory == null) {
      hasHistory =
          inventory()
              .map(all -> all.history(name).isPresent())
              .orElseGet(() -> address().hasHistory(name));
    }
    return hasHistory;
  }

  History historyOf(DelayQueue client, String otherwise) {
    if (!client.admin().keepsHistory()) {
      throw new CliException(
          ExitCode.NOT_FOUND,
          "Delay queue %s has no history, or this user may not read it. Turn it on with history(retention) in the application, and it has what is scheduled from then on. %s"
              .formatted(describe(), otherwise));
    }
    return client.admin().history();
  }

  /** Adds the client. What it builds consumes the client's strays. */
  DelayQueue.Builder sharingBuilder() {
    DelayQueue.Builder builder = builder();
    List<String> clients =
        layout.isGiven() ? Stream.ofNullable(layout.client).toList() : records.currentClients();
    if (clients.size() > 1) {
      throw needsAFlag(
          "It has been on several clients. Add --client " + String.join(", or --client ", clients));
    }
    clients.forEach(builder::sharedWaitQueues);
    return builder;
  }

  /** Has all that the application's builder has, for a command that schedules. */
  DelayQueue.Builder schedulingBuilder() {
    DelayQueue.Builder builder = sharingBuilder();
    Stream.concat(Stream.ofNullable(layout.queueTtl), ttlOfSingleWaitQueue().stream())
        .min(Comparator.naturalOrder())
        .ifPresent(builder::queueTtl);
    return layout.nativeDelay ? builder.nativeDelay() : builder;
  }

  /** The broker would release a message with a longer delay early. */
  private Optional<Duration> ttlOfSingleWaitQueue() {
    String queue = layout.singleWaitQueue;
    if (queue == null) {
      return Optional.empty();
    }
    return inventory.flatMap(
        all ->
            all.ttlOf(
                queue,
                optionalApi()
                    .ask(api -> api.queueStatistics().getOrDefault(queue, Json.object()))
                    .orElseGet(Json::object)));
  }

  /** Ends the delay of a receipt that is shorter than what was asked for. */
  String cappedBy(Scheduled receipt) {
    if (!receipt.cappedByQueueTtl()) {
      return "";
    }
    return receipt.delay().equals(layout.queueTtl)
        ? " (capped by --queue-ttl)"
        : " (capped by the wait queue's TTL)";
  }

  BrokerAddress address() {
    return new BrokerAddress(broker.uri(terminal()));
  }

  /** Connects as a client that declares nothing, so that a mistyped name creates nothing. */
  DelayQueue open() {
    return openIfComplete().orElseThrow(() -> anyPartExists() ? incomplete() : notFound());
  }

  /** Fills in the layout flags from the broker's records, if none was given. */
  void chooseLayout() {
    if (layoutChosen) {
      return;
    }
    layoutChosen = true;
    // Bad arguments are reported before anything is asked of the broker.
    var unused = layout.builder(name).uri(broker.uri(terminal()));
    inventory = readInventory();
    records = inventory.map(listed -> listed.records(name)).orElse(Records.NONE);
    if (layout.isGiven() || records.layouts().isEmpty()) {
      return;
    }
    RecordedLayout chosen = chooseAmong(records);
    if (!chosen.equals(RecordedLayout.DEFAULT)) {
      output().note("Using " + chosen.flags() + ", as read from the broker.");
    } else if (records.layouts().size() > 1) {
      output()
          .note(
              "Using the default layout. To use another that was recorded, add " + records.flags());
    }
    layout.targetQueue = chosen.targetQueue();
    layout.targetExchange = chosen.targetExchange();
    layout.singleWaitQueue = chosen.singleWaitQueue();
  }

  RecordedLayout chooseAmong(Records recorded) {
    return recorded
        .layout()
        .orElseThrow(
            () ->
                needsAFlag(
                    "It has had more than one layout. Add the application's: " + recorded.flags()));
  }

  /** Empty if the API does not answer, or does so for another broker. */
  Optional<Inventory> readInventory() {
    return optionalApi()
        .ask(api -> Map.entry(api.clusterName(), Inventory.read(api)))
        .filter(answer -> address().isInCluster(answer.getKey(), name))
        .map(Map.Entry::getValue);
  }

  Optional<Inventory> inventory() {
    chooseLayout();
    return inventory;
  }

  /** Names each client with which its messages may wait. */
  List<String> clients() {
    chooseLayout();
    return Stream.concat(Stream.ofNullable(layout.client), records.clients().stream())
        .distinct()
        .toList();
  }

  /** AMQP cannot read the records, so nothing then shows that it is on a client. */
  boolean mayHaveAnUnknownClient() {
    return inventory().isEmpty() && !layout.isGiven();
  }

  /** Without its record or its flag, another application's queue could pass for the target. */
  void checkTargetIsOurs(String otherwise) {
    try (PartialTopology topology = new PartialTopology(address(), builder())) {
      if (topology.targetHasOtherArguments()
          || (layout.targetQueue == null
              && layout.targetExchange == null
              && inventory
                  .filter(all -> all.queues().containsKey(name) && !all.hasOwnTarget(name))
                  .isPresent())) {
        throw new CliException(
            ExitCode.FAILED,
            "Nothing was changed, because delayq did not make the queue \"%s\". %s"
                .formatted(name, otherwise));
      }
    }
  }

  /** Only a malformed flag is an error, because the variable may be meant for other commands. */
  OptionalApi optionalApi() {
    if (optionalApi == null) {
      BrokerAddress address = address();
      address.warning().ifPresent(output()::note);
      try {
        optionalApi = OptionalApi.of(address, management.uri(terminal()));
      } catch (IllegalArgumentException malformed) {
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
    List<String> clients = clients();
    return new StatusCounter(
        address(),
        optionalApi(),
        name,
        layout.named(),
        clients,
        inventory.map(Inventory::clientsWithPacks).orElse(Set.of()),
        layout.nativeDelay);
  }

  /** Tells whether the broker's counts of it may be counts of packs. */
  boolean packs() {
    return inventory()
        .map(all -> all.packs(name))
        .orElseGet(
            () -> {
              try (PartialTopology topology = new PartialTopology(address(), builder())) {
                return topology.packs();
              }
            });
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
                        Text.messages(requireNonNull(counts.waiting()), counts.packs()),
                        delayed.whyUnknown()));
      }
      return counts.with(delayed).with(counter.shared(counts.packs()));
    }
  }

  /** Names the held messages, if any are known, since the counts of a question leave them out. */
  void noteHeld(String fate) {
    try (StatusCounter counter = counter()) {
      StatusView.heldLine(name, counter.held()).ifPresent(line -> output().note(line + " " + fate));
    }
  }

  /** Names the pauses that would otherwise make a command seem to have had no effect. */
  void notePauses(Predicate<PauseState.Paused> matters) {
    try (StatusCounter counter = counter()) {
      counter.pauses().pauses(name).stream()
          .filter(matters)
          .forEach(pause -> output().note(pause.line()));
    }
  }

  static String waiting(@Nullable Long count, boolean packs) {
    return (count == null ? "an unknown number of" : Text.number(count))
        + " waiting"
        + Text.mark(count, packs);
  }

  boolean anyPartExists() {
    try (PartialTopology topology = new PartialTopology(address(), builder())) {
      return topology.anyPartExists();
    }
  }

  CliException needsAFlag(String which) {
    return new CliException(
        ExitCode.NOT_FOUND, "Delay queue " + describe() + " needs a flag. " + which);
  }

  static String clientsText(List<String> clients) {
    return "the client \"" + String.join("\" and the client \"", clients) + "\"";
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
