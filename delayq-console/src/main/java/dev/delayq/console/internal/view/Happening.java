package dev.delayq.console.internal.view;

import dev.delayq.History;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** An event of a history, with no more of its message than is shown. */
public record Happening(
    String queue,
    History.Kind kind,
    Instant at,
    Optional<String> id,
    Optional<String> key,
    int attempt,
    Optional<Instant> dueAt,
    Optional<Duration> lateness,
    Optional<String> detail,
    Optional<Payload> payload) {

  public static Happening of(String queue, History.Event event, Optional<Payload> payload) {
    return new Happening(
        queue,
        event.kind(),
        event.at(),
        event.id(),
        event.key(),
        event.attempt(),
        event.dueAt(),
        event.lateness(),
        event.detail(),
        payload);
  }
}
