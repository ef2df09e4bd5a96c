package dev.delayq.cli.command;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.delayq.Pending;
import dev.delayq.cli.terminal.CliException;
import dev.delayq.cli.terminal.ExitCode;
import dev.delayq.inspect.support.DelayText;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * The outcome of a look-up that a command can do without, and so must not wait long for.
 *
 * @param whyUnknown null if the look-up answered
 */
record QuickLookUp(Optional<Pending> found, @Nullable String whyUnknown) {

  static QuickLookUp within(Duration timeout, Callable<Optional<Pending>> find) {
    FutureTask<Optional<Pending>> answer = new FutureTask<>(find);
    // A thread, because the client has one timeout for a look-up and for what follows it.
    Thread asker = new Thread(answer, "delayq-look-up");
    asker.setDaemon(true);
    asker.start();
    try {
      return new QuickLookUp(answer.get(timeout.toMillis(), MILLISECONDS), null);
    } catch (TimeoutException late) {
      return new QuickLookUp(
          Optional.empty(), "The look-up took longer than " + DelayText.format(timeout) + ".");
    } catch (ExecutionException failure) {
      Throwable cause = failure.getCause();
      return new QuickLookUp(
          Optional.empty(),
          "The look-up failed: " + (cause == null ? failure : cause).getMessage());
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw new CliException(ExitCode.FAILED, "Interrupted while looking the key up");
    }
  }

  /** Null if that is unknown. */
  @Nullable Boolean wasPending() {
    return whyUnknown == null ? Boolean.valueOf(found.isPresent()) : null;
  }

  /** Says what a cancel that followed the look-up has met. */
  String asCancelled() {
    return whyUnknown == null
        ? found.map(each -> new PendingView(each).asCancelled()).orElse("Nothing was pending.")
        : "Whether anything was pending is unknown.";
  }
}
