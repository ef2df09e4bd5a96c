package dev.delayq.internal.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.delayq.CronParser;
import dev.delayq.Message;
import dev.delayq.Recurrence;
import dev.delayq.internal.format.JobTimer;
import dev.delayq.internal.format.Rule;
import dev.delayq.internal.format.StoredCall;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.keys.KeyedScheduler;
import dev.delayq.internal.layout.Timing;
import dev.delayq.internal.schedule.Request;
import dev.delayq.internal.support.Checks;
import dev.delayq.internal.support.Text;
import java.time.ZoneId;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The keyed messages that repeat by a cron expression, and go to the queue's own consumers. */
record Schedules(KeyedScheduler scheduler, @Nullable CronParser parser) implements Series {
  /** Every consumer holds each schedule's message in memory. */
  private static final int MESSAGE_BYTES = 4_096;

  /** Leaves room for the occurrence, which a run has in its id. */
  private static final int ID_BYTES = 200;

  /** Checks a call with no I/O, and returns what makes its first timer at some time. */
  Function<Time, Request> check(Message message, String cron, ZoneId zone) {
    if (parser == null) {
      throw new IllegalStateException(
          "repeat needs a cron parser; give the builder one with cronParser(...)");
    }
    Recurrences.Stored recurrence = Recurrences.storedCron(cron, zone, parser);
    Request checked = scheduler.prepare(message, Timing.NOW);
    if (checked.key().isEmpty()) {
      throw new IllegalArgumentException(
          "the message has no key; repeat needs one, from Message.withKey, by which it is changed"
              + " and ended");
    }
    UserMessage content = checked.content();
    Checks.between(
        "the size of a repeating message in bytes, with its headers,",
        (int) content.bytes(),
        0,
        MESSAGE_BYTES);
    Checks.between(
        "the size of a repeating message's id in bytes",
        content.id().getBytes(UTF_8).length,
        1,
        ID_BYTES);
    Function<Time, Request> first =
        time -> {
          long due = Recurrences.first(recurrence, time.now());
          if (due - time.now() > Checks.LONGEST_DELAY.toMillis()) {
            throw new IllegalArgumentException(
                "the cron expression "
                    + Text.quote(recurrence.rule().text())
                    + " has no occurrence within "
                    + Text.of(Checks.LONGEST_DELAY));
          }
          return new Request(
              content,
              checked.key(),
              timing(due - time.offset()),
              false,
              true,
              new Request.Repeat(recurrence.rule().stored(), due));
        };
    var unused = first.apply(new Time(scheduler.context().now(), 0));
    return first;
  }

  @Override
  public String queue() {
    return scheduler.context().settings().target().name();
  }

  @Override
  public boolean has(String key) {
    return !JobTimer.isKey(key);
  }

  @Override
  public Optional<Recurrence> recurrenceOf(String rule) {
    return Rule.parse(rule).flatMap(stored -> Recurrences.of(stored, parser));
  }

  @Override
  public UserMessage timerOf(String message, JobTimer timer) {
    return StoredCall.decode(message);
  }
}
