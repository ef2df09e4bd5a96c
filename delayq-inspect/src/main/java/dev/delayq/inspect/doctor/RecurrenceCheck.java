package dev.delayq.inspect.doctor;

import dev.delayq.DelayQueue;
import dev.delayq.DelayQueueException;
import dev.delayq.Health;
import dev.delayq.Pending;
import dev.delayq.inspect.broker.PauseState;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Finds the schedules and recurring jobs that are overdue, and messages in doubt. Only the key
 * stream knows of them.
 */
public final class RecurrenceCheck {
  private static final Duration OVERDUE = Duration.ofMinutes(1);
  private static final int LISTED = 10_000;

  /** Asks a question of a client that declares nothing. */
  public interface Lender {
    void lend(Consumer<DelayQueue> question);
  }

  private final Lender clients;
  private final Clock clock;

  public RecurrenceCheck(Lender clients, Clock clock) {
    this.clients = clients;
    this.clock = clock;
  }

  /** Returns why it could not check, if so. */
  Optional<String> check(String stream, PauseState pauses, Findings findings) {
    try {
      clients.lend(lent -> check(lent, stream, pauses, findings));
      return Optional.empty();
    } catch (DelayQueueException failure) {
      return Optional.of(
          "schedules and recurring jobs, which are read over AMQP. " + failure.getMessage());
    }
  }

  private void check(DelayQueue client, String stream, PauseState pauses, Findings findings) {
    Instant limit = clock.instant().minus(OVERDUE);
    for (Pending each : client.admin().repeating("", LISTED)) {
      if (each.state() == Pending.State.DUE
          && each.dueAt().filter(limit::isAfter).isPresent()
          && !pauses.stopsKey(each.key())) {
        findings.error(
            Finding.Code.RECURRENCE_OVERDUE,
            each.key(),
            "A schedule or a recurring job is over a minute late.",
            "Start an instance that runs it, or see the health of those that do. If it is no"
                + " longer wanted, end it with 'delayq cancel'.");
      }
    }
    client.health().problems().stream()
        .filter(problem -> problem.kind() == Health.Kind.KEY_RECORDS_MISSING)
        .forEach(
            problem ->
                findings.warning(
                    Finding.Code.KEY_RECORDS_MISSING,
                    stream,
                    "The key stream has lost records, so messages that may have been cancelled"
                        + " are parked.",
                    "See them with 'delayq parked list', and replay or discard each."));
  }
}
