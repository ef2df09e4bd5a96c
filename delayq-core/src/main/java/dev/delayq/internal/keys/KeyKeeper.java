package dev.delayq.internal.keys;

import dev.delayq.internal.schedule.QueueContext;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/**
 * Has a consumer hold the key table whenever there is a key stream, also if no keyed message comes
 * for months. Only a consumer's snapshots keep the records of long delays from expiring. One thread
 * uses it.
 */
public final class KeyKeeper {
  /** The broker logs each look-up of a stream that does not exist, so they grow rare. */
  private static final Duration RAREST = Duration.ofDays(1);

  private final QueueContext context;
  private final KeyLedger ledger;
  private Duration pause;
  private long lookedAt;

  public KeyKeeper(QueueContext context, KeyLedger ledger) {
    this.context = context;
    this.ledger = ledger;
    this.pause = Duration.ZERO;
  }

  /** Returns the log, unless the delay queue has no keys. */
  public Optional<KeyLog> keep() {
    Optional<KeyLog> log =
        ledger.logIfUsed().or(() -> hasRecords() ? Optional.of(ledger.log()) : Optional.empty());
    log.ifPresent(KeyLog::keep);
    return log;
  }

  /** Returns the time from the last look-up to the next. */
  public Duration pause() {
    return pause;
  }

  private boolean hasRecords() {
    if (context.settings().target().isExchange()
        || Math.abs(context.now() - lookedAt) < pause.toMillis()) {
      return false;
    }
    var depths = context.transport().administration().depths(List.of(context.names().keys()));
    Duration shortest = context.client().settings().timeouts().betweenJobChecks().multipliedBy(3);
    lookedAt = context.now();
    pause =
        depths.isEmpty() && !pause.isZero()
            ? Collections.min(List.of(pause.multipliedBy(4), RAREST))
            : shortest;
    return depths.values().stream().anyMatch(depth -> depth.messages() > 0);
  }
}
