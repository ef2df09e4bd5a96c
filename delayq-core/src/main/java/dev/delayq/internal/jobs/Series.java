package dev.delayq.internal.jobs;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.delayq.Recurrence;
import dev.delayq.internal.format.JobTimer;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.KeyRecord.Token;
import dev.delayq.internal.format.Rule;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.keys.KeyedScheduler;
import dev.delayq.internal.keys.Repetition;
import dev.delayq.internal.layout.Timing;
import dev.delayq.internal.schedule.QueueContext;
import dev.delayq.internal.schedule.Request;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * The repeating messages that fall due in one queue: the schedules in the target, or a job in its
 * own. Each is an entry of the key table, and a timer is only a message that says when to look.
 */
interface Series {
  /** So that the timer of one that has ended does not stay on the broker for long. */
  Duration LONGEST_WAIT = Duration.ofDays(30);

  /** The time by the broker's clock, and by how much that is ahead of this machine's. */
  record Time(long now, long offset) {}

  /** Its layout leads to the {@link #queue}. */
  KeyedScheduler scheduler();

  String queue();

  boolean has(String key);

  /** Returns empty if this client cannot follow that rule. It can run a user's code. */
  Optional<Recurrence> recurrenceOf(String rule);

  /** Returns what a timer carries, given the message of its {@link Repetition}. */
  UserMessage timerOf(String message, JobTimer timer);

  /** Reads the broker's clock, which all instances share. It may block. */
  default Time time() {
    long offset = scheduler().ledger().log().clockOffset();
    return new Time(scheduler().context().now() + offset, offset);
  }

  /** Returns a timer for an occurrence that was worked out from some earlier time. */
  default Request timer(String key, Repetition of, long occurrence, long after, Time time) {
    UserMessage content =
        timerOf(
            of.message(),
            new JobTimer(Instant.ofEpochMilli(occurrence), Instant.ofEpochMilli(after)));
    return new Request(
        content,
        Optional.of(key),
        timing(occurrence - time.offset()),
        false,
        false,
        new Request.Repeat(of.rule(), occurrence));
  }

  /** Returns one wait towards this time on this machine's clock. */
  default Timing timing(long due) {
    QueueContext context = scheduler().context();
    long longest = Math.min(LONGEST_WAIT.toMillis(), context.settings().longestMillis());
    return due - context.now() > longest ? new Timing.After(longest) : new Timing.At(due);
  }

  /** Publishes a timer. It never fails, since the {@link Watch} sends one that is lost again. */
  default CompletableFuture<?> send(Request timer, Token open) {
    if (requireNonNull(timer.repeat()).occurrence() >= Rule.NEVER) {
      return completedFuture(true);
    }
    QueueContext context = scheduler().context();
    KeyRecord.Claim claim = new KeyRecord.Claim(timer.key().orElseThrow(), open, context.now());
    return scheduler()
        .publishTimer(timer, claim, context.client().publishDeadline())
        .handle((sentAt, failure) -> true);
  }
}
