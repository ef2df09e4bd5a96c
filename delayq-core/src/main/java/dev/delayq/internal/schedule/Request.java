package dev.delayq.internal.schedule;

import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.layout.Timing;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A message that has been checked, and is ready to be sent.
 *
 * @param capped whether the queue's TTL has cut its delay short
 * @param isUsers whether listeners hear of it
 */
public record Request(
    UserMessage content,
    Optional<String> key,
    Timing timing,
    boolean capped,
    boolean isUsers,
    @Nullable Repeat repeat) {

  /**
   * Makes the message the timer of an occurrence, by a stored {@link
   * dev.delayq.internal.format.Rule}.
   */
  public record Repeat(String rule, long occurrence) {}
}
