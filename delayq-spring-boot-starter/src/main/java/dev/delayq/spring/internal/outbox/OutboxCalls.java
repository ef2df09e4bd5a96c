package dev.delayq.spring.internal.outbox;

import dev.delayq.Message;
import dev.delayq.PreparedCalls;
import dev.delayq.Scheduled;
import dev.delayq.jdbc.Outbox;
import dev.delayq.spring.internal.queue.DelayQueues;
import dev.delayq.spring.internal.template.Calls;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * Calls that become rows of the outbox.
 *
 * @param outbox supplied late, since it waits for migrations that may need the template themselves
 */
public record OutboxCalls(DelayQueues queues, Supplier<Outbox> outbox, RowWriter writer)
    implements Calls {

  @Override
  public Scheduled schedule(String queue, Message message, Duration delay) {
    return write(queue, queues.get(queue).preparedCalls().schedule(message, delay));
  }

  @Override
  public Scheduled scheduleAt(String queue, Message message, Instant dueAt) {
    return write(queue, queues.get(queue).preparedCalls().scheduleAt(message, dueAt));
  }

  @Override
  public Scheduled repeat(String queue, Message message, String cron, ZoneId zone) {
    return write(queue, queues.get(queue).preparedCalls().repeat(message, cron, zone));
  }

  @Override
  public void cancel(String queue, String key) {
    int bytes = queues.get(queue).preparedCalls().cancel(key).length;
    Outbox ready = outbox.get();
    writer.write(
        new Row(
            queue,
            Optional.of(key),
            true,
            bytes,
            connection -> ready.cancel(connection, queue, key)));
  }

  private Scheduled write(String queue, PreparedCalls.Schedule call) {
    Outbox ready = outbox.get();
    writer.write(
        new Row(
            queue,
            call.key(),
            false,
            call.toBytes().length,
            connection -> ready.write(connection, queue, call)));
    return call;
  }
}
