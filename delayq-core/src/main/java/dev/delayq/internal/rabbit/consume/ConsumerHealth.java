package dev.delayq.internal.rabbit.consume;

import dev.delayq.Health;
import dev.delayq.internal.broker.Consuming.Plan;
import dev.delayq.internal.support.Text;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds what is wrong with a consumer that is subscribed. No I/O. */
final class ConsumerHealth {
  /** How far past its timeout a handler must be to count as one that hangs. */
  static final Duration GRACE = Duration.ofSeconds(5);

  private static final Duration TIMEOUT_IS_REPORTED = Duration.ofMinutes(1);

  private final Plan plan;
  private final Duration limit;
  private long lastProgress;
  private @Nullable Long timedOutAt;
  private boolean wasCancelled;

  ConsumerHealth(Plan plan, long now) {
    Duration timeout = plan.handlerTimeout();
    this.plan = plan;
    this.limit = timeout == null ? Duration.ofMinutes(1) : timeout.plus(GRACE);
    this.lastProgress = now;
  }

  void progressed(long now) {
    lastProgress = now;
  }

  /** For its consumer timeout RabbitMQ closes the channel, and from 4.3 cancels the consumer. */
  void lost(Loss loss, long now) {
    timedOutAt = loss == Loss.TIMED_OUT ? Long.valueOf(now) : timedOutAt;
    wasCancelled = loss == Loss.CANCELLED;
  }

  /** Deleting a queue cancels its consumers too, but then nothing is redelivered. */
  void arrived(boolean isRedelivered, long now) {
    timedOutAt = wasCancelled && isRedelivered ? Long.valueOf(now) : timedOutAt;
    wasCancelled = false;
  }

  /** Tells whether every thread is in a handler that has ignored its timeout. */
  boolean allHandlersHang(Collection<Run> runs, long now) {
    return plan.handlerTimeout() != null && stuck(runs, now).size() >= plan.concurrency();
  }

  /** Each description follows the words "the consumer of" and the queue. */
  List<Health.Problem> problems(Collection<Run> runs, List<Held> held, long now) {
    List<Health.Problem> problems = new ArrayList<>();
    if (timedOutAt != null && now - timedOutAt < TIMEOUT_IS_REPORTED.toNanos()) {
      problems.add(
          new Health.Problem(
              Health.Kind.CONSUMER_TIMEOUT,
              "held a message past the broker's consumer timeout; set a handlerTimeout below it,"
                  + " or lower the prefetch"));
    }
    stall(runs, held.size(), now)
        .ifPresent(words -> problems.add(new Health.Problem(Health.Kind.CONSUMER_STALLED, words)));
    held.stream()
        .flatMap(each -> Stream.ofNullable(each.failure))
        .findAny()
        .ifPresent(
            why ->
                problems.add(
                    new Health.Problem(Health.Kind.REPUBLISH_FAILING, "is held up: " + why)));
    return problems;
  }

  private Optional<String> stall(Collection<Run> runs, int held, long now) {
    List<Run> stuck = stuck(runs, now);
    if (!stuck.isEmpty()) {
      return Optional.of(
          "has %s of its %s handlers running for over %s, the first on message %s"
              .formatted(
                  stuck.size(),
                  plan.concurrency(),
                  Text.of(limit),
                  Text.quote(stuck.get(0).batch.get(0).id)));
    }
    return held > 0 && now - lastProgress >= limit.plus(plan.pace().longestIdle()).toNanos()
        ? Optional.of("has settled no message for over " + Text.of(limit) + ", and holds " + held)
        : Optional.empty();
  }

  /** The runs come oldest first. */
  private List<Run> stuck(Collection<Run> runs, long now) {
    return runs.stream().takeWhile(run -> now - run.startedAt >= limit.toNanos()).toList();
  }
}
