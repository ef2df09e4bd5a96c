package dev.delayq.cli.command;

import dev.delayq.DelayQueue;
import dev.delayq.History;
import dev.delayq.Pending;
import dev.delayq.Scheduled;
import dev.delayq.cli.option.MessageOptions;
import dev.delayq.cli.terminal.CliException;
import dev.delayq.cli.terminal.ExitCode;
import dev.delayq.inspect.broker.ExpectedTopology;
import dev.delayq.inspect.broker.Permissions;
import dev.delayq.inspect.support.DelayText;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Function;
import picocli.CommandLine.Parameters;

/** A command that gives a key's waiting message another due time. */
abstract class ReschedulingCommand extends LookUpCommand {
  /** As {@link History#move} has it. */
  private static final Duration ALMOST_DUE = Duration.ofSeconds(5);

  @Parameters(index = "1", paramLabel = "KEY", description = "The key of a waiting message.")
  String key = "";

  @Override
  boolean usesHistory() {
    return true;
  }

  void reschedule(Function<History, Optional<Scheduled>> move) {
    MessageOptions.requireDecoded("KEY", key);
    // A client that may declare would create a mistyped name.
    try (DelayQueue client = open()) {
      var unused = history(client);
    }
    checkTargetIsOurs(ExpectedTopology.LAYOUT_HINT);
    Scheduled receipt =
        Permissions.callAsPermitted(
            schedulingBuilder(),
            client -> output().withProgress("Searching", () -> move(client, move)));
    output()
        .result(
            ScheduleCommand.addTo(json().put("key", key), receipt),
            "Key \"%s\" (id %s) on %s is now due in %s at %s"
                .formatted(
                    key,
                    receipt.id(),
                    name,
                    DelayText.format(receipt.delay()) + cappedBy(receipt),
                    receipt.dueAt()));
    notePauses(pause -> pause.job() == null);
  }

  private Scheduled move(DelayQueue client, Function<History, Optional<Scheduled>> move) {
    if (client.find(key).flatMap(Pending::rule).isPresent()
        || key.startsWith(TriggerCommand.JOB_KEY)) {
      throw CliException.usage(
          "Key \"%s\" repeats, so its rule says when it is due. To run it once more, use 'delayq trigger %s --key KEY'"
              .formatted(key, name));
    }
    return move.apply(history(client)).orElseThrow(() -> notWaiting(client.find(key)));
  }

  private History history(DelayQueue client) {
    return historyOf(client, "Without it, use 'delayq schedule --key' and give the body again.");
  }

  private static boolean isAlmostDue(Pending pending) {
    return pending.dueAt().filter(Instant.now().plus(ALMOST_DUE)::isAfter).isPresent();
  }

  private CliException notWaiting(Optional<Pending> found) {
    String why =
        found
            .map(
                pending ->
                    switch (pending.state()) {
                      case WAITING ->
                          isAlmostDue(pending)
                              ? "is due within " + ALMOST_DUE.toSeconds() + " seconds anyway"
                              : "was scheduled again meanwhile";
                      case DUE, RUNNING -> "is due already, so a handler may have its message";
                      case PARKED -> "is parked; use 'delayq parked replay " + name + " --key KEY'";
                    })
            .orElse("has no pending message on " + name);
    return new CliException(
        ExitCode.NOT_FOUND, "Nothing was changed, because key \"" + key + "\" " + why);
  }
}
