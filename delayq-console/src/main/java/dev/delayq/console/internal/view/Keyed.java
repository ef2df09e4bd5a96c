package dev.delayq.console.internal.view;

import dev.delayq.Pending;
import dev.delayq.console.internal.text.Query;
import java.time.Instant;
import java.util.Optional;

/** The message of a key, with its queue. */
public record Keyed(String queue, Pending pending) {
  private static final String JOB = "delayq-job:";

  public static Optional<String> jobOf(String key) {
    return key.startsWith(JOB) ? Optional.of(key.substring(JOB.length())) : Optional.empty();
  }

  public Optional<String> job() {
    return jobOf(pending.key());
  }

  public boolean repeats() {
    return pending.rule().isPresent();
  }

  public Query address() {
    return Query.of("queue", queue, "key", pending.key());
  }

  /**
   * What an action checks, so that it does not hit a newer message of the key. An application may
   * use an id again, so the due time counts too, unless it changes with each run.
   */
  public String identity() {
    return pending
        .rule()
        .orElseGet(
            () ->
                pending.id().orElse("") + "@" + pending.dueAt().map(Instant::toString).orElse(""));
  }

  public Query target() {
    return address().plus("seen", identity());
  }

  /** With a period as people write it: "every 15 min" for "every PT15M". */
  public String rule() {
    String rule = pending.rule().orElse("");
    return rule.matches("every PT[0-9HMS.]+")
        ? rule.replace("PT", "")
            .replace("H", " h ")
            .replace("M", " min ")
            .replace("S", " s")
            .strip()
        : rule;
  }
}
