package dev.delayq.cli.command;

import dev.delayq.DelayQueue;
import dev.delayq.DelayQueueException;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;

/** A command that answers from the key stream. */
abstract class LookUpCommand extends QueueCommand {
  /** Every run loads all the pending keys, so one that timed out would do so again. */
  private static final Duration TIME_TO_READ = Duration.ofMinutes(5);

  @Override
  DelayQueue.Builder builder() {
    return super.builder().publishTimeout(TIME_TO_READ);
  }

  /** Returns empty if no key has been used. */
  <T> Optional<T> lookUp(Function<DelayQueue, T> question) {
    try (DelayQueue client = open()) {
      return Optional.of(output().withProgress("Reading the keys", () -> question.apply(client)));
    } catch (DelayQueueException failure) {
      // The key stream appears with the first key.
      if (failure.reason() != DelayQueueException.Reason.NOT_FOUND) {
        throw failure;
      }
      output().note("No key has been used on " + name + ".");
      return Optional.empty();
    }
  }
}
