package dev.delayq.cli.terminal;

import dev.delayq.DelayQueueException;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Ends a command with a message for the user and an exit code. */
public final class CliException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** Core's messages name builder options, such as targetQueue. Here that is --target-queue. */
  private static final Pattern BUILDER_OPTION =
      Pattern.compile(
          "(?<![\"\\w])(target|singleWait|queue)(Queue|Exchange|Ttl)\\b(?:\\((\"[^\"]*\")\\) to the"
              + " builder)?");

  private final ExitCode exitCode;

  public CliException(ExitCode exitCode, String message) {
    super(message);
    this.exitCode = exitCode;
  }

  public static CliException usage(String message) {
    return new CliException(ExitCode.USAGE, message);
  }

  public ExitCode exitCode() {
    return exitCode;
  }

  static CliException of(Exception thrown) {
    if (thrown instanceof CliException failure) {
      return failure;
    }
    String message = withFlags(String.valueOf(thrown.getMessage()));
    if (thrown instanceof DelayQueueException failure) {
      return new CliException(exitCodeFor(failure), message);
    }
    return thrown instanceof IllegalArgumentException || thrown instanceof IllegalStateException
        ? usage(message)
        : new CliException(ExitCode.FAILED, "Unexpected " + thrown);
  }

  private static ExitCode exitCodeFor(DelayQueueException failure) {
    if (failure.mayHaveBeenStored()) {
      return ExitCode.OUTCOME_UNKNOWN;
    }
    return switch (failure.reason()) {
      case NOT_FOUND -> ExitCode.NOT_FOUND;
      case ACCESS_REFUSED -> ExitCode.ACCESS_REFUSED;
      case UNREACHABLE, NOT_SENT, UNCONFIRMED -> ExitCode.UNREACHABLE;
      default -> ExitCode.FAILED;
    };
  }

  private static String withFlags(String message) {
    return BUILDER_OPTION
        .matcher(message.replace("nativeDelay()", "--native-delay"))
        .replaceAll(
            option -> {
              String words = (option.group(1) + option.group(2)).replaceAll("[A-Z]", "-$0");
              String given = option.group(3);
              String value = given == null ? "" : " " + given;
              return Matcher.quoteReplacement("--" + words.toLowerCase(Locale.ROOT) + value);
            });
  }
}
