package dev.delayq.cli.terminal;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.delayq.inspect.support.Text;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.DoubleConsumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Prints results on standard output and all else on standard error, escaping every line. */
public final class Output {
  private final Terminal terminal;
  private final PasswordMask mask;
  private final BooleanSupplier json;

  public Output(Terminal terminal, BooleanSupplier json, String... arguments) {
    this.terminal = terminal;
    this.mask = new PasswordMask(arguments);
    this.json = json;
  }

  public boolean isJson() {
    return json.getAsBoolean();
  }

  public void result(JsonNode document, String line) {
    result(document, List.of(line));
  }

  /** Prints the document with --json, and the lines without. */
  public void result(JsonNode document, List<String> lines) {
    if (isJson()) {
      terminal.out().println(Json.write(document));
    } else {
      lines.forEach(line -> terminal.out().println(Text.escape(line)));
    }
  }

  public void note(String message) {
    terminal.err().println(Text.escape(mask.apply(message)));
  }

  /** Prints one line with no stack trace, and returns the exit code. */
  public int error(Exception thrown) {
    CliException failure = CliException.of(thrown);
    String message = String.valueOf(failure.getMessage());
    note("delayq: " + message);
    ObjectNode error = Json.object().put("code", Json.name(failure.exitCode()));
    result(Json.object().set("error", error.put("message", mask.apply(message))), List.of());
    return failure.exitCode().code();
  }

  /** Runs a task that may be slow, and shows meanwhile that it is running. */
  public <T> T withProgress(String activity, Supplier<T> task) {
    Progress progress = new Progress(terminal, activity);
    try (progress) {
      return task.get();
    }
  }

  /** Runs a task that applies the filter to many messages, and shows how many it has read. */
  public <M, T> T withProgress(
      String activity, Predicate<M> filter, Function<Predicate<M>, T> task) {
    try (Progress progress = new Progress(terminal, activity)) {
      return task.apply(progress.counting(filter));
    }
  }

  /** Runs a task that tells what share of it is done, and shows that. */
  public <T> T withShareDone(String activity, Function<DoubleConsumer, T> task) {
    try (Progress progress = new Progress(terminal, activity)) {
      return task.apply(progress::done);
    }
  }
}
