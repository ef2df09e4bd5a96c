package dev.delayq.internal.packing;

import dev.delayq.Death;
import dev.delayq.internal.format.DelayHeaders;
import dev.delayq.internal.format.HeaderNames;
import dev.delayq.internal.format.InboundMessage;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.format.XDeath;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Finds out for how long a mixed pack has stayed on the broker after its step, as while no client
 * ran. That much comes off its members' rests, so it must never be too much.
 *
 * <p>The broker's clock shows only in {@code x-death}, to the second. The pack's own deaths tell
 * when its step ended, and those of every pack tell that it is now no earlier. The clients' clocks
 * can only lower the result, which guards against nodes whose clocks differ. No I/O. Thread-safe.
 */
final class Overstay {
  private static final long RESOLUTION_MILLIS = 1_000;

  /** This machine's monotonic clock is taken to gain at most one part in so many. */
  private static final long DRIFT = 1_000;

  /** So that a broker's clock that has been wrong is not believed for long. */
  private static final long READING_LASTS_MILLIS = 60_000;

  /**
   * What is known of one pack.
   *
   * @param isInDoubt whether the clients' clocks say that it was much longer. A further death would
   *     show if they are right.
   */
  record Finding(long millis, boolean isInDoubt) {}

  private final ResourceNames names;
  private long reading;
  private @Nullable Moment readAt;

  Overstay(ResourceNames names) {
    this.names = names;
  }

  /** Returns a time of the broker's clock by which the step had ended, if the pack tells one. */
  OptionalLong stepEnded(InboundMessage pack) {
    return stepEnded(DelayHeaders.read(pack, names), XDeath.all(pack));
  }

  private static OptionalLong stepEnded(DelayHeaders headers, List<Death> deaths) {
    OptionalLong noted = headers.number(HeaderNames.STEP_ENDED);
    return noted.isPresent()
        ? noted
        : deaths.stream().mapToLong(death -> death.time().toEpochMilli() + RESOLUTION_MILLIS).max();
  }

  synchronized Finding of(InboundMessage pack, Moment now) {
    List<Death> deaths = XDeath.all(pack);
    for (Death death : deaths) {
      if (death.time().toEpochMilli() > brokerTime(now)) {
        reading = death.time().toEpochMilli();
        readAt = now;
      }
    }
    DelayHeaders headers = DelayHeaders.read(pack, names);
    OptionalLong ended = stepEnded(headers, deaths);
    if (ended.isEmpty() || headers.times().isEmpty()) {
      return new Finding(0, false);
    }
    long byClients = now.millis() - headers.times().get().due();
    long sure = Math.max(0, Math.min(brokerTime(now) - ended.getAsLong(), byClients));
    // Only once, since the clients' clocks may just be wrong.
    boolean hasGoneRound = headers.number(HeaderNames.STEP_ENDED).isPresent();
    return new Finding(sure, !hasGoneRound && byClients - sure > 2 * RESOLUTION_MILLIS);
  }

  /** Returns a time that the broker's clock has reached. */
  private long brokerTime(Moment now) {
    if (readAt == null) {
      return 0;
    }
    long since = now.millisSince(readAt);
    return since > READING_LASTS_MILLIS ? 0 : reading + since - since / DRIFT;
  }
}
