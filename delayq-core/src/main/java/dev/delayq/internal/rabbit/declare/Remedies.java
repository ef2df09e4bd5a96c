package dev.delayq.internal.rabbit.declare;

import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.internal.format.ClientNames;
import dev.delayq.internal.layout.Declaration;
import dev.delayq.internal.support.Text;
import java.util.regex.Pattern;

/** Adds to the broker's refusal of a declare what the user can do about it. */
final class Remedies {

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
                  ? forConflict(queue)
                  : "Choose another name, or delete that exchange.");
      case ACCESS_REFUSED ->
          with(
              refusal,
              "Grant the user permission, or provision the broker from definitions(...) and use"
                  + " provisionedUpTo(...)."
                  + orOwnWaitQueues(resource));
      default -> refusal;
    };
  }

  /** Returns a further sentence if the resource is one that the queues of a client share. */
  static String orOwnWaitQueues(Declaration.Resource resource) {
    return resource.name().contains(ClientNames.SUFFIX + ".")
        ? " Or do without the client's shared wait queues, with ownWaitQueues()."
        : "";
  }

  private static String forConflict(Declaration.Queue queue) {
    return switch (queue.role()) {
      case TARGET ->
          "To use that queue as it is, add targetQueue("
              + Text.quote(queue.name())
              + ") to the builder; otherwise choose another name, or drain and delete it.";

      case EXPIRING ->
          "To use that queue as it is, leave maxLength and the dead-letter target out; otherwise"
              + " drain and delete it.";
      default -> "Choose another name, or drain and delete that queue.";
    };
  }

  private static DelayQueueException with(DelayQueueException refusal, String remedy) {
    return new DelayQueueException(
        refusal.reason(), refusal.getMessage() + ". " + remedy, refusal.getCause());
  }
}
