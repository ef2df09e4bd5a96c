package dev.delayq.console.internal.view;

import dev.delayq.console.internal.parked.Snapshot;
import dev.delayq.console.internal.work.Answer;

/**
 * What is known of one queue's parked messages.
 *
 * @param count how many there are now, as far as that is known
 * @param packs whether that is a count of packs
 * @param doubt why a look might do harm, or empty if it does none
 */
public record ParkedLook(
    String queue, long count, boolean packs, Answer<Snapshot> answer, String doubt) {
  /** How many more are counted than the snapshot has. */
  public long unseen() {
    return answer.value().map(snapshot -> Math.max(0, count - snapshot.seen())).orElse(0L);
  }

  public boolean passSawFewer() {
    return answer.value().filter(snapshot -> snapshot.seen() < snapshot.counted()).isPresent();
  }

  public boolean awaitsConsent() {
    return !doubt.isEmpty()
        && (count > 0 || answer.value().isEmpty())
        && answer.progress().isEmpty();
  }
}
