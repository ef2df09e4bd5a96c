package dev.delayq.internal.handle;

import dev.delayq.DropReason;
import java.util.Optional;

/** What a {@link Ledger} says of a message that has fallen due. */
public sealed interface Verdict {
  /** The verdicts that need no further word. */
  enum Plain implements Verdict {
    RUN,
    /** It may have been cancelled, and may be live. */
    IN_DOUBT,
    /** It is a timer that is no longer needed, which concerns no user. */
    SKIP,
    /** Another run is in its way, or a crash has left that impression. */
    BUSY,
    /** A copy of it is to run, so that its entry need not wait for the handler. */
    HAND_ON
  }

  /** It must not run. */
  record Drop(DropReason reason) implements Verdict {}

  /** Its time has not come. It waits again, with no attempt spent. */
  record Later(long millis) implements Verdict {}

  default Optional<DropReason> dropReason() {
    return this instanceof Drop drop ? Optional.of(drop.reason()) : Optional.empty();
  }
}
