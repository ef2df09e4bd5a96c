package dev.delayq.cli.command;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.delayq.DelayQueue;
import dev.delayq.DelayQueueException;
import dev.delayq.cli.option.DelayOption;
import dev.delayq.cli.terminal.CliException;
import dev.delayq.inspect.broker.PauseState;
import dev.delayq.inspect.broker.StatusCounter;
import dev.delayq.inspect.support.DelayText;
import dev.delayq.inspect.support.Pause;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "status", description = "Count the messages, and show what is paused.")
final class StatusCommand extends QueueCommand {
  private static final String CLEAR_SCREEN = "\033[H\033[2J";

  @Option(
      names = {"-w", "--watch"},
      description = "Count again and again, until Ctrl-C.")
  boolean watch;

  @Option(
      names = "--interval",
      paramLabel = "DELAY",
      parameterConsumer = DelayOption.class,
      description =
          "The pause of --watch, 1s or more (default: 10s). Without the management API, each"
              + " count adds over 200 lines to the broker's log.")
  @Nullable Duration interval;

  private String lastRemark = "";

  @Override
  public void run() {
    if (interval != null && !watch) {
      throw CliException.usage("--interval needs --watch");
    }
    Duration pause = requireNonNullElse(interval, Duration.ofSeconds(10));
    if (pause.toMillis() < 1_000) {
      throw CliException.usage(
          "--interval is " + DelayText.format(pause) + "; it must be 1s or more");
    }
    try (DelayQueue client = open();
        StatusCounter counter = counter()) {
      show(client, counter);
      while (watch && !terminal().out().checkError() && Pause.of(pause)) {
        showAgain(client, counter);
      }
    }
  }

  /** Carries on through an outage, since the client reconnects by itself. */
  private void showAgain(DelayQueue client, StatusCounter counter) {
    try {
      show(client, counter);
    } catch (DelayQueueException failure) {
      if (failure.reason() != DelayQueueException.Reason.UNREACHABLE) {
        throw failure;
      }
      output().error(failure);
    }
  }

  private void show(DelayQueue client, StatusCounter counter) {
    StatusCounter.Result result = counter.count(client::stats);
    PauseState pauses = counter.pauses();
    if (watch && !output().isJson()) {
      terminal().out().print(terminal().interactive() ? CLEAR_SCREEN : System.lineSeparator());
    }
    Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
    StatusView view =
        new StatusView(
            name, result.counts(), pauses, result.unacked(), layout.targetExchange == null, now);
    String block = terminal().charset().newEncoder().canEncode('█') ? "█" : "#";
    List<String> lines = new ArrayList<>(view.lines(block));
    ObjectNode json = view.json();
    if (mayHaveAnUnknownClient()) {
      json.putNull("clients");
      lines.addAll(
          List.of(
              "",
              "If it is on a client, add --client: more may wait in the client's wait queues."));
    }
    output().result(json, lines);
    explain(result.remark());
  }

  /** Tells only a user who named the API, and only once in a watch. */
  private void explain(String remark) {
    if (!remark.isEmpty() && !remark.equals(lastRemark) && management.uri(terminal()) != null) {
      output().note(remark);
    }
    lastRemark = remark;
  }
}
