package dev.delayq.internal.prepared;

import dev.delayq.Message;
import dev.delayq.PreparedCalls;
import dev.delayq.internal.format.StoredCall;
import dev.delayq.internal.keys.KeyedScheduler;
import dev.delayq.internal.layout.Timing;
import dev.delayq.internal.schedule.Request;
import dev.delayq.internal.support.Checks;
import dev.delayq.internal.support.Deadline;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** The two halves of the {@link KeyedScheduler}'s work, with a {@link StoredCall} between them. */
public record DefaultPreparedCalls(KeyedScheduler scheduler, Repeats repeats)
    implements PreparedCalls {

  /** Checks a call of {@code repeat}, and returns its first timer. */
  @FunctionalInterface
  public interface Repeats {
    Request prepare(Message message, String cron, ZoneId zone);
  }

  private record PreparedSchedule(
      StoredCall call, String id, Duration delay, Instant dueAt, boolean cappedByQueueTtl)
      implements Schedule {
    @Override
    public Optional<String> key() {
      return call.keyIfAny();
    }

    @Override
    public byte[] toBytes() {
      return call.toBytes();
    }

    /** Leaves out the headers, which may be private. */
    @Override
    public String toString() {
      return "Schedule[id=" + id + ", dueAt=" + dueAt + "]";
    }
  }

  @Override
  public Schedule schedule(Message message, Duration delay) {
    return prepared(scheduler.prepare(message, Timing.after(delay)));
  }

  @Override
  public Schedule scheduleAt(Message message, Instant dueAt) {
    return prepared(scheduler.prepare(message, Timing.at(dueAt, scheduler.context().now())));
  }

  @Override
  public Schedule repeat(Message message, String cron, ZoneId zone) {
    return prepared(repeats.prepare(message, cron, zone));
  }

  @Override
  public byte[] cancel(String key) {
    Checks.key(key);
    scheduler.checkKeysAllowed();
    return StoredCall.cancel(key).toBytes();
  }

  @Override
  public String route() {
    return scheduler.context().settings().route();
  }

  @Override
  public CompletableFuture<Turn> begin(byte[] call, Duration timeout) {
    Checks.timeout(timeout);
    return begin(call, () -> timeout);
  }

  @Override
  public CompletableFuture<Void> sendAsync(byte[] call, Duration timeout) {
    Deadline deadline = Deadline.after(Checks.timeout(timeout));
    return begin(call, () -> Duration.ofNanos(deadline.remainingNanos()))
        .thenCompose(turn -> turn.send(-1, null));
  }

  @Override
  public Runnable consult(Unsent unsent) {
    return scheduler.ledger().consult(Checks.given("the unsent calls", unsent));
  }

  private CompletableFuture<Turn> begin(byte[] bytes, Supplier<Duration> timeout) {
    StoredCall call = StoredCall.parse(Checks.given("the call", bytes));
    call.keyIfAny().ifPresent(Checks::key);
    if (call.content() == null) {
      scheduler.checkKeysAllowed();
    } else if (!call.key().isEmpty() && scheduler.context().settings().target().isExchange()) {
      throw new IllegalArgumentException(scheduler.noKeysWithExchange());
    }
    return new PreparedTurn(scheduler, call, timeout).begin();
  }

  private Schedule prepared(Request request) {
    Request.Repeat repeat = request.repeat();
    long now = scheduler.context().now();
    Timing timing = repeat == null ? request.timing() : new Timing.At(repeat.occurrence());
    return new PreparedSchedule(
        new StoredCall(
            request.key().orElse(""),
            timing.dueAt(now),
            request.content(),
            repeat == null ? null : repeat.rule()),
        request.content().id(),
        Duration.ofMillis(timing.delayAt(now)),
        Instant.ofEpochMilli(timing.dueAt(now)),
        request.capped());
  }
}
