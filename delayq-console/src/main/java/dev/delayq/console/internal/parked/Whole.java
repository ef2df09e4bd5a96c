package dev.delayq.console.internal.parked;

import dev.delayq.DropReason;
import dev.delayq.Message;
import dev.delayq.ParkedMessage;
import java.time.Instant;
import java.util.Optional;

/**
 * A copy of a parked message. The original would keep its client, and all its keys, in memory.
 *
 * @param flaw why the message has only its body, as one from another publisher may
 */
public record Whole(
    String id,
    Instant parkedAt,
    int attempts,
    String error,
    String cameFrom,
    Optional<DropReason> dropReason,
    Message message,
    Optional<String> flaw) {

  static Whole of(ParkedMessage parked) {
    Message message;
    Optional<String> flaw = Optional.empty();
    try {
      message = parked.toMessage();
    } catch (IllegalArgumentException refused) {
      message = Message.of(parked.body());
      flaw = Optional.of(String.valueOf(refused.getMessage()));
    }
    return new Whole(
        parked.id(),
        parked.parkedAt(),
        parked.attempts(),
        parked.error(),
        parked.queue(),
        parked.dropReason(),
        message,
        flaw);
  }
}
