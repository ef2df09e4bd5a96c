package dev.delayq.internal.layout;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.delayq.internal.format.ClientNames;
import dev.delayq.internal.format.DelayUnit;
import dev.delayq.internal.format.Destination;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.LayoutRecord;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.format.RouteNames;
import dev.delayq.internal.support.Checks;
import dev.delayq.internal.support.Text;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The options of a delay queue.
 *
 * @param ownsTarget whether the target is delayq's own queue, and not one that the user named
 * @param provisionedUpTo the longest delay, if this client is to declare nothing
 * @param client the one whose wait queues it shares
 * @param history for how long its history is kept, if it has one
 */
public record DelaySettings(
    ResourceNames names,
    Destination target,
    boolean ownsTarget,
    @Nullable String singleWaitQueue,
    boolean nativeDelay,
    boolean packing,
    @Nullable Duration queueTtl,
    DelayUnit precision,
    @Nullable Duration provisionedUpTo,
    @Nullable ClientNames client,
    @Nullable Duration history) {
  /** Returns the longest name that an {@code x-death} of its messages can begin with. */
  public RouteNames longestNames() {
    return client != null && client.name().length() > names.name().length() ? client : names;
  }

  public LayoutRecord layoutRecord() {
    return new LayoutRecord(
        ownsTarget || target.isExchange() ? null : target.name(),
        target.isExchange() ? target.name() : null,
        singleWaitQueue,
        client == null ? null : client.client());
  }

  public long longestRounded() {
    return RoutePlanner.roundUp(longestMillis(), precision);
  }

  /** Returns the retention of its history as a stream's {@code max-age}. */
  String historyAge() {
    return requireNonNull(history).plusNanos(999_999_999).toSeconds() + "s";
  }

  public boolean mayDeclare() {
    return provisionedUpTo == null;
  }

  public long longestMillis() {
    return Timing.ceilMillis(requireNonNullElse(provisionedUpTo, Checks.LONGEST_DELAY));
  }

  public long roundUp(long delayMillis) {
    return Math.min(RoutePlanner.roundUp(delayMillis, precision), Checks.LONGEST_DELAY.toMillis());
  }

  /** Outbox rows hold it, so it is part of the stored format. */
  public String route() {
    return names.name() + " " + KeyRecord.HISTORY_DAYS + "D " + target.label();
  }

  public void checkProvisioned(String what, long delayMillis) {
    if (delayMillis > longestMillis()) {
      throw new IllegalArgumentException(
          what
              + " is "
              + Text.millis(delayMillis)
              + "; the broker is provisioned for delays from 0 ms to "
              + Text.millis(longestMillis()));
    }
  }
}
