package dev.delayq.spring.internal.template;

import dev.delayq.Message;
import dev.delayq.Scheduled;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;

/** Where the template's calls go: to the broker, or into the outbox. */
public interface Calls {
  Scheduled schedule(String queue, Message message, Duration delay);

  Scheduled scheduleAt(String queue, Message message, Instant dueAt);

  Scheduled repeat(String queue, Message message, String cron, ZoneId zone);

  void cancel(String queue, String key);
}
