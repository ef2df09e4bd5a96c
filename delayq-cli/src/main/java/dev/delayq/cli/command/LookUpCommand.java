package dev.delayq.cli.command;

import dev.delayq.DelayQueue;
import dev.delayq.DelayQueueException;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;

/** A command that answers from the key stream. */
abstract class LookUpCommand extends QueueCommand {
  /** Every run loads all the pending keys, so one that timed out would do so again. */
  static final Duration TIME_TO_READ = Duration.ofMinutes(5);

  @Override
  DelayQueue.Builder builder() {
    return super.builder().publishTimeout(TIME_TO_READ);
  }

  /** Returns empty if the question cannot be asked, because no key has been used. */
  <T> Optional<T> lookUp(Function<DelayQueue, T> question) {
    try (DelayQueue client = open()) {
      T answer = output().withProgress("Reading the keys", () -> question.apply(client));
      if (inventory().map(all -> !all.hasKeys(name)).orElseGet(() -> address().lacksKeys(name))) {
        noteNoKeys();
      }
      return Optional.of(answer);
    } catch (DelayQueueException failure) {
      // The key stream appears with the first key.
      if (failure.reason() != DelayQueueException.Reason.NOT_FOUND) {
        throw failure;
      }
      noteNoKeys();
      return Optional.empty();
    }
  }

  private void noteNoKeys() {
    output().note("No key has been used on " + name + ".");
  }
}
