package dev.delayq.internal.keys;

import dev.delayq.Pending;
import dev.delayq.internal.format.JobTimer;
import dev.delayq.internal.format.KeyRecord.Token;
import dev.delayq.internal.format.Rule;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A pending message, with the token of its open record.
 *
 * @param repetition null unless it repeats
 */
public record Found(
    Token token,
    String key,
    Optional<String> id,
    Optional<Instant> dueAt,
    int attempt,
    Pending.State state,
    @Nullable Repetition repetition)
    implements Pending {

  static Found of(KeyEntry entry, boolean isLocked, long now) {
    Repetition repetition = entry.repetition;
    long due = entry.nextDue();
    Optional<Instant> dueAt =
        due < Rule.NEVER ? Optional.of(Instant.ofEpochMilli(due)) : Optional.empty();
    Optional<String> id =
        entry.due == KeyEntry.UNKNOWN ? Optional.empty() : Optional.of(entry.id());
    State state = due <= now ? State.DUE : State.WAITING;
    if (entry.isParked()) {
      state = State.PARKED;
    } else if (repetition != null && isLocked) {
      state = State.RUNNING;
    }
    String key = entry.key();
    if (repetition != null && JobTimer.isKey(key)) {
      id = Optional.of(Instant.ofEpochMilli(due).toString());
    }
    return new Found(entry.token(), key, id, dueAt, entry.attempt, state, repetition);
  }

  @Override
  public Optional<String> rule() {
    return Optional.ofNullable(repetition)
        .map(it -> Rule.parse(it.rule()).map(Rule::words).orElse(it.rule()));
  }

  @Override
  public Optional<ZoneId> zone() {
    return Optional.ofNullable(repetition).flatMap(it -> Rule.parse(it.rule())).flatMap(Rule::zone);
  }

  @Override
  public String toString() {
    return "Pending[%s, %s, due %s, attempt %d%s]"
        .formatted(
            key,
            state,
            dueAt.map(Instant::toString).orElse("unknown"),
            attempt,
            rule()
                .map(rule -> ", repeats " + rule + zone().map(zone -> " in " + zone).orElse(""))
                .orElse(""));
  }
}
