package dev.delayq.console.internal.parked;

import dev.delayq.DropReason;
import dev.delayq.Message;
import dev.delayq.ParkedMessage;
import java.time.Instant;
import java.util.Optional;

/** A copy of a parked message. The original would keep its client, and all its keys, in memory. */
public record Whole(
    String id,
    Instant parkedAt,
    int attempts,
    String error,
    String cameFrom,
    Optional<DropReason> dropReason,
    Message message) {

  static Whole of(ParkedMessage parked) {
    return new Whole(
        parked.id(),
        parked.parkedAt(),
        parked.attempts(),
        parked.error(),
        parked.queue(),
        parked.dropReason(),
        parked.toMessage());
  }
}
