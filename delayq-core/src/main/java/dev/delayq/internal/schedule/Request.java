package dev.delayq.internal.schedule;

import dev.delayq.Message;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.layout.Timing;
import java.util.Optional;

/**
 * A message that has been checked, and is ready to be sent.
 *
 * @param capped whether the queue's TTL has cut its delay short
 * @param isUsers whether listeners hear of it
 */
public record Request(
    UserMessage content, Optional<String> key, Timing timing, boolean capped, boolean isUsers) {

  /** For a message of delayq's own, which needs no check. */
  public static Request internal(Message message, Timing timing) {
    return new Request(UserMessage.of(message), message.key(), timing, false, false);
  }
}
