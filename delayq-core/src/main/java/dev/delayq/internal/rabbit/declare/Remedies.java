package dev.delayq.internal.rabbit.declare;

import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.internal.layout.Declaration;
import dev.delayq.internal.layout.DelaySettings;
import dev.delayq.internal.support.Text;
import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Adds to the broker's refusal of a declare what the user can do about it. */
final class Remedies {
  private static final Pattern MAX_AGES =
      Pattern.compile("'x-max-age'.* received '(\\d{1,9})D' but current is '(\\d{1,9})D'");

  /** The broker sends the reply code of a conflict. A long name can cut its words short. */
  private static final Pattern QUEUE_LIMIT =
      Pattern.compile("PRECONDITION_FAILED - cannot declare queue '.*': queue limit");

  private Remedies() {}

  static DelayQueueException explain(Declaration.Resource resource, DelayQueueException refusal) {
    if (QUEUE_LIMIT.matcher(String.valueOf(refusal.getMessage())).find()) {
      return new DelayQueueException(
          Reason.REFUSED,
          refusal.getMessage()
              + ". Raise the limit (max-queues for a virtual host, cluster_queue_limit for the"
              + " broker). Do not delete a wait queue to make room: one that looks empty may hold"
              + " messages.",
          refusal.getCause());
    }
    return switch (refusal.reason()) {
      case CONFLICT ->
          with(
              refusal,
              resource instanceof Declaration.Queue queue
                  ? forConflict(queue, String.valueOf(refusal.getMessage()))
                  : "Choose another name, or delete that exchange.");
      case ACCESS_REFUSED ->
          with(
              refusal,
              "Grant the user permission, or provision the broker from definitions(...) and use"
                  + " provisionedUpTo(...).");
      default -> refusal;
    };
  }

  private static String forConflict(Declaration.Queue queue, String reply) {
    return switch (queue.role()) {
      case TARGET ->
          "To use that queue as it is, add targetQueue("
              + Text.quote(queue.name())
              + ") to the builder; otherwise choose another name, or drain and delete it.";
      case KEYS -> forKeyStream(reply);
      case EXPIRING ->
          "To use that queue as it is, leave maxLength and the dead-letter target out; otherwise"
              + " drain and delete it.";
      default -> "Choose another name, or drain and delete that queue.";
    };
  }

  private static String forKeyStream(String reply) {
    Matcher ages = MAX_AGES.matcher(reply);
    if (ages.find() && horizonDays(ages.group(2)) > 0) {
      int first = horizonDays(ages.group(2));
      return "The stream was created for a keyHorizon of "
          + Text.of(Duration.ofDays(first))
          + ", not "
          + Text.of(Duration.ofDays(horizonDays(ages.group(1))))
          + ". Give every client that as its keyHorizon, or as its keyHorizonRaisedFrom. "
          + toRaiseHorizon("Duration.ofDays(" + first + ")");
    }
    // The broker cuts its reply at 255 bytes, so long names leave the values out.
    return "Give every client the same keyHorizon: the stream's x-max-age less 7 days. "
        + toRaiseHorizon("that horizon");
  }

  private static int horizonDays(String maxAgeDays) {
    return Integer.parseInt(maxAgeDays) - DelaySettings.SPARE_KEY_DAYS;
  }

  private static String toRaiseHorizon(String first) {
    return "To raise it, give the stream a max-age policy of the new horizon plus 7 days, then add"
        + " keyHorizonRaisedFrom("
        + first
        + ") to the builder.";
  }

  private static DelayQueueException with(DelayQueueException refusal, String remedy) {
    return new DelayQueueException(
        refusal.reason(), refusal.getMessage() + ". " + remedy, refusal.getCause());
  }
}
