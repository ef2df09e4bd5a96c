package dev.delayq.console.internal.view;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** How the latest attempt of some jobs and schedules ended, by queue and key. */
public record LastResults(
    Map<String, Covered<Map<String, Happening>>> byQueue, List<String> problems) {
  /** Far enough back for what runs once a month. */
  public static final Duration REACH = Duration.ofDays(32);

  public Optional<Happening> of(Keyed keyed) {
    return Optional.ofNullable(byQueue.get(keyed.queue()))
        .map(results -> results.value().get(keyed.pending().key()));
  }
}
