package dev.delayq.internal.broker;

import java.time.Duration;

/**
 * The waits that users cannot set. Tests of faults shorten them.
 *
 * @param request for the broker's answer to a declare, a consume or a look-up
 * @param betweenLookUps of the queues and exchanges in use
 * @param betweenBinds of a binding that is believed to exist
 * @param betweenJobChecks of the timers and locks of repeating messages
 */
public record Timeouts(
    Duration request, Duration betweenLookUps, Duration betweenBinds, Duration betweenJobChecks) {
  public static final Timeouts DEFAULT =
      new Timeouts(
          Duration.ofSeconds(10),
          Duration.ofSeconds(10),
          Duration.ofMinutes(5),
          Duration.ofSeconds(5));
}
