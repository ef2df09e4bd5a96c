package dev.delayq.internal.packing;

import dev.delayq.internal.format.DelayHeaders;
import dev.delayq.internal.format.DelayUnit;
import dev.delayq.internal.format.HeaderNames;
import dev.delayq.internal.format.MixedPack;
import dev.delayq.internal.format.Pack;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.layout.Layout;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.layout.RoutePlanner;
import dev.delayq.internal.layout.Timing;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import java.util.function.Supplier;

/** Decides which messages may share a pack, and how that pack waits. No I/O. */
final class PackPlanner {

  /** What the messages of one pack have in common. */
  enum Sharing {
    /** In a single wait queue, and while no client would move a mixed pack on. */
    TIMING,
    /** With the native delay, where one hop serves any delay. */
    STEP_OF_THE_PRECISION,
    /** In wait queues. A client packs them again when that step is over. */
    LARGEST_STEP
  }

  /** Instants keep apart, as only they may go by the wall clock when a publish is repeated. */
  record Lane(Sharing sharing, boolean isInstant, long shared) {

    /**
     * Returns what it shares its limit on unconfirmed publishes with. Steps are few, so waiting for
     * each other fills their packs. Other lanes are too many for that.
     */
    Object window() {
      return sharing == Sharing.LARGEST_STEP ? sharing : this;
    }
  }

  private final ResourceNames names;
  private final DelayUnit precision;
  private final Layout toTarget;
  private final Layout toPacks;
  private final Supplier<Sharing> sharing;

  PackPlanner(
      ResourceNames names, DelayUnit precision, Layout toTarget, Supplier<Sharing> sharing) {
    this.names = names;
    this.precision = precision;
    this.toTarget = toTarget;
    this.toPacks = toTarget.backTo(names.packs());
    this.sharing = sharing;
  }

  Lane laneOf(Timing timing, long now) {
    Sharing by = sharing.get();
    return new Lane(
        by,
        timing instanceof Timing.At,
        switch (by) {
          case TIMING -> timing.dueAt(0);
          case STEP_OF_THE_PRECISION -> RoutePlanner.roundUp(timing.dueAt(0), precision);
          case LARGEST_STEP -> RoutePlanner.largestStep(timing.delayAt(now), precision);
        });
  }

  /** Members that fall due together need no client on their way. */
  OutboundMessage pack(Lane lane, List<Member> members, Moment now) {
    Comparator<Timing> byDueTime = Comparator.comparingLong(timing -> timing.dueAt(0));
    List<Timing> timings = members.stream().map(member -> member.timing).toList();
    Timing first = Collections.min(timings, byDueTime);
    Timing last = Collections.max(timings, byDueTime);
    if (lane.sharing() != Sharing.LARGEST_STEP || first.equals(last)) {
      return whole(members, last, now);
    }
    long rounded = RoutePlanner.roundUp(last.delayAt(now.millis()), precision);
    if (rounded == RoutePlanner.roundUp(first.delayAt(now.millis()), precision)) {
      // An expiration would undo the rounding for one member, and let others hold up the rest.
      return whole(members, in(lane, rounded, now), now);
    }
    long step = lane.shared();
    List<MixedPack.Entry> entries =
        members.stream()
            .map(each -> new MixedPack.Entry(Math.max(0, each.restAt(now) - step), each.encoded()))
            .toList();
    return mixed(entries, in(lane, step, now), now);
  }

  OutboundMessage mixed(List<MixedPack.Entry> entries, Timing step, Moment now) {
    DelayHeaders headers =
        stamp(MixedPack.VERSION, step, now).with(HeaderNames.PRECISION, precision.millis());
    return OutboundMessage.delayed(
        MixedPack.of(newId(), entries), headers, step, toPacks, now.millis());
  }

  private OutboundMessage whole(List<Member> members, Timing timing, Moment now) {
    UserMessage pack = Pack.of(newId(), members.stream().map(Member::encoded).toList());
    return OutboundMessage.delayed(
            pack, stamp(Pack.VERSION, timing, now), timing, toTarget, now.millis())
        .afterWaiting();
  }

  private DelayHeaders stamp(int version, Timing timing, Moment now) {
    return DelayHeaders.blank(names)
        .ofPack(version, timing.dueAt(now.millis()), timing.delayAt(now.millis()));
  }

  private static Timing in(Lane lane, long millis, Moment now) {
    return lane.isInstant() ? new Timing.At(now.millis() + millis) : new Timing.After(millis);
  }

  private static String newId() {
    return UUID.randomUUID().toString();
  }
}
