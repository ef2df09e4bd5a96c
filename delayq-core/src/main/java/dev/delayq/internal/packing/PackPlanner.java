package dev.delayq.internal.packing;

import dev.delayq.internal.format.DelayHeaders;
import dev.delayq.internal.format.MixedPack;
import dev.delayq.internal.format.Pack;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.layout.DelaySettings;
import dev.delayq.internal.layout.Layout;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.layout.RoutePlanner;
import dev.delayq.internal.layout.Timing;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;

/** Decides which messages may share a pack, and how that pack waits. No I/O. */
final class PackPlanner {

  /** What the messages of one pack have in common. */
  enum Sharing {
    /** In a single wait queue, where any other delay would hold them up. */
    TIMING,
    /** With the native delay, where one hop serves any delay. */
    STEP_OF_THE_PRECISION,
    /** In wait queues. A client packs them again when that step is over. */
    LARGEST_STEP
  }

  /** Instants keep apart, as only they may go by the wall clock when a publish is repeated. */
  record Lane(boolean isInstant, long shared) {}

  private final DelaySettings settings;
  private final Layout toTarget;
  private final Layout toPacks;
  private final Sharing sharing;

  PackPlanner(DelaySettings settings, Layout toTarget, Sharing sharing) {
    this.settings = settings;
    this.toTarget = toTarget;
    this.toPacks = toTarget.backTo(settings.names().packs());
    this.sharing = sharing;
  }

  Lane laneOf(Timing timing, long now) {
    return new Lane(
        timing instanceof Timing.At,
        switch (sharing) {
          case TIMING -> timing.dueAt(0);
          case STEP_OF_THE_PRECISION -> RoutePlanner.roundUp(timing.dueAt(0), settings.precision());
          case LARGEST_STEP -> RoutePlanner.largestStep(timing.delayAt(now), settings.precision());
        });
  }

  /** Members that fall due together need no client on their way. */
  OutboundMessage pack(Lane lane, List<Member> members, Moment now) {
    Comparator<Timing> byDueTime = Comparator.comparingLong(timing -> timing.dueAt(0));
    List<Timing> timings = members.stream().map(member -> member.timing).toList();
    Timing first = Collections.min(timings, byDueTime);
    Timing last = Collections.max(timings, byDueTime);
    if (sharing != Sharing.LARGEST_STEP || first.equals(last)) {
      return whole(members, last, now);
    }
    long rounded = settings.roundUp(last.delayAt(now.millis()));
    if (rounded == settings.roundUp(first.delayAt(now.millis()))) {
      // An expiration would undo the rounding for one member, and let others hold up the rest.
      return whole(members, in(lane, rounded, now), now);
    }
    long step = lane.shared();
    List<MixedPack.Entry> entries =
        members.stream()
            .map(each -> new MixedPack.Entry(Math.max(0, each.restAt(now) - step), each.encoded()))
            .toList();
    return stamped(
        MixedPack.of(newId(), entries), MixedPack.VERSION, in(lane, step, now), toPacks, now);
  }

  private OutboundMessage whole(List<Member> members, Timing timing, Moment now) {
    UserMessage pack = Pack.of(newId(), members.stream().map(Member::encoded).toList());
    return stamped(pack, Pack.VERSION, timing, toTarget, now).afterWaiting();
  }

  private OutboundMessage stamped(
      UserMessage pack, int version, Timing timing, Layout layout, Moment now) {
    DelayHeaders headers =
        DelayHeaders.blank(settings.names())
            .ofPack(version, timing.dueAt(now.millis()), timing.delayAt(now.millis()));
    return OutboundMessage.delayed(pack, headers, timing, layout, now.millis());
  }

  private static Timing in(Lane lane, long millis, Moment now) {
    return lane.isInstant() ? new Timing.At(now.millis() + millis) : new Timing.After(millis);
  }

  private static String newId() {
    return UUID.randomUUID().toString();
  }
}
