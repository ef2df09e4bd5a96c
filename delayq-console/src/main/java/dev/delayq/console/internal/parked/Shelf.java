package dev.delayq.console.internal.parked;

import dev.delayq.console.internal.work.Failure;
import dev.delayq.console.internal.work.Progress;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What is known of one parked queue, and when another pass is worth it. No I/O. Thread-safe. */
final class Shelf {
  /** A count can be five seconds old when it is read, and a pass hides what it holds. */
  private static final Duration COUNTS_LAG = Duration.ofSeconds(7);

  private static final Duration SHORTEST_REST = Duration.ofSeconds(5);

  /** One message can leave and another come, with no change in the count. */
  private static final Duration LONGEST_TRUST = Duration.ofMinutes(10);

  private @Nullable Snapshot snapshot;
  private @Nullable Failure failure;
  private @Nullable Progress passing;
  private Instant passBegan = Instant.EPOCH;
  private Instant passEnded = Instant.EPOCH;
  private Instant countedAt = Instant.EPOCH;
  private long count;
  private boolean recounted;

  /** Takes the broker's count unless a pass may have spoilt it, and returns the one to show. */
  synchronized long count(long counted, Instant asOf) {
    boolean agrees = snapshot != null && counted == snapshot.seen();
    if (passing == null
        && !asOf.isBefore(countedAt)
        && (agrees || asOf.isAfter(passEnded.plus(COUNTS_LAG)))) {
      count = counted;
      countedAt = asOf;
      recounted = true;
    }
    return count;
  }

  synchronized long count() {
    return count;
  }

  /** Turns a count of packs into one of messages, if a recent pass saw all of just those packs. */
  synchronized Optional<Long> messagesIn(long packs, Instant now) {
    return snapshot()
        .filter(any -> !now.isAfter(passEnded.plus(LONGEST_TRUST)))
        .filter(last -> packs == last.seen() || (packs == last.counted() && packs < last.seen()))
        .map(Snapshot::seen);
  }

  /**
   * Tells whether to pass now.
   *
   * @param askedAt when somebody last asked for a pass in so many words
   * @param unasked whether a pass may also be made without that
   */
  synchronized boolean needsPass(Instant askedAt, boolean unasked, Instant now) {
    if (passing != null) {
      return false;
    } else if (passBegan.isBefore(askedAt)) {
      return true;
    }
    Duration tenfold = Duration.between(passBegan, passEnded).multipliedBy(10);
    boolean rested = now.isAfter(passEnded.plus(SHORTEST_REST));
    if (!unasked || snapshot == null) {
      return unasked && (failure == null || rested);
    }
    // The broker counts a pack as one, so a pass may well see more than it does.
    boolean changed =
        recounted
            && count != snapshot.seen()
            && (count > snapshot.seen() || count != snapshot.counted());
    return now.isAfter(passEnded.plus(LONGEST_TRUST))
        || (changed && rested && now.isAfter(passEnded.plus(tenfold)));
  }

  synchronized void begin(Progress progress, Instant now) {
    passing = progress;
    passBegan = now;
  }

  /** With no snapshot, the pass stopped early and took nothing. */
  synchronized void end(@Nullable Snapshot left, Instant now) {
    if (left != null) {
      snapshot = left;
      failure = null;
      count = Math.max(left.counted(), left.seen());
    }
    passing = null;
    passEnded = now;
    recounted = false;
  }

  /** For an action that failed. Which of the messages that it took have gone is not known. */
  synchronized void abandon(long taken, Instant now) {
    if (taken > 0) {
      snapshot = null;
      count = Math.max(0, count - taken);
    }
    if (passing != null) {
      end(null, now);
    }
  }

  /** For a scan that failed, perhaps before it began. It has used up the request for it. */
  synchronized void fail(Failure why, Instant now) {
    if (passing == null) {
      passBegan = now;
    }
    snapshot = null;
    failure = why;
    end(null, now);
  }

  /** For a queue that is empty. */
  synchronized void clear() {
    snapshot = null;
    failure = null;
  }

  synchronized Optional<Snapshot> snapshot() {
    return Optional.ofNullable(snapshot);
  }

  synchronized Optional<Failure> failure() {
    return Optional.ofNullable(failure);
  }

  synchronized Optional<Progress> passing() {
    return Optional.ofNullable(passing);
  }
}
