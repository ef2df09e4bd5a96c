package dev.delayq.spring.internal.template;

import dev.delayq.DelayQueue;
import dev.delayq.Message;
import dev.delayq.PreparedCalls;
import dev.delayq.Scheduled;
import dev.delayq.spring.internal.queue.DelayQueues;
import dev.delayq.spring.internal.transaction.Transaction;
import dev.delayq.spring.internal.transaction.Transactions;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Optional;
import java.util.function.Function;

/** Calls that go to the broker with no outbox: at once, or when their transaction commits. */
public record DirectCalls(DelayQueues queues, Transactions transactions) implements Calls {

  @Override
  public Scheduled schedule(String queue, Message message, Duration delay) {
    return schedule(
        queue, now -> now.schedule(message, delay), later -> later.schedule(message, delay));
  }

  @Override
  public Scheduled scheduleAt(String queue, Message message, Instant dueAt) {
    return schedule(
        queue, now -> now.scheduleAt(message, dueAt), later -> later.scheduleAt(message, dueAt));
  }

  @Override
  public Scheduled repeat(String queue, Message message, String cron, ZoneId zone) {
    return schedule(
        queue, now -> now.repeat(message, cron, zone), later -> later.repeat(message, cron, zone));
  }

  @Override
  public void cancel(String queue, String key) {
    DelayQueue target = queues.get(queue);
    transactions
        .inForce()
        .ifPresentOrElse(
            open -> open.defer(TwoStepCall.cancel(queue, target.preparedCalls(), key)),
            () -> target.cancel(key));
  }

  private Scheduled schedule(
      String queue,
      Function<DelayQueue, Scheduled> now,
      Function<PreparedCalls, PreparedCalls.Schedule> later) {
    Optional<Transaction> transaction = transactions.inForce();
    if (transaction.isEmpty()) {
      return now.apply(queues.get(queue));
    }
    PreparedCalls calls = queues.get(queue).preparedCalls();
    PreparedCalls.Schedule call = later.apply(calls);
    transaction.get().defer(TwoStepCall.schedule(queue, calls, call));
    return call;
  }
}
