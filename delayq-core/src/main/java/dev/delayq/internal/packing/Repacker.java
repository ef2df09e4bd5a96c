package dev.delayq.internal.packing;

import dev.delayq.RetryPolicy;
import dev.delayq.internal.broker.Consuming;
import dev.delayq.internal.broker.DeliveryProcessor;
import dev.delayq.internal.broker.Settlement;
import dev.delayq.internal.broker.Transport;
import dev.delayq.internal.format.DelayHeaders;
import dev.delayq.internal.format.HeaderNames;
import dev.delayq.internal.format.InboundMessage;
import dev.delayq.internal.format.MixedPack;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.handle.DelayProcessor;
import dev.delayq.internal.layout.Layout;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.layout.Timing;
import dev.delayq.internal.schedule.QueueContext;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Pace;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Takes mixed packs whose step is over, and packs their members again by their next step. A pack is
 * acknowledged once all its members are stored again.
 */
final class Repacker implements DeliveryProcessor {
  /** Enough members to fill a pack for each of the 151 steps of a day. */
  private static final int PREFETCH = 256;

  private static final Timing FOR_A_MOMENT = new Timing.After(1);

  private final QueueContext context;
  private final Supplier<Moment> clock;
  private final Layout toTarget;
  private final Layout toPacks;
  private final Packer packer;
  private final Overstay overstay;

  Repacker(QueueContext context) {
    Transport transport = context.transport();
    this.context = context;
    this.clock = Moment.of(transport);
    this.toTarget = context.layout().backTo(context.names().name()).clockless();
    this.toPacks = toTarget.backTo(context.names().packs());
    PackPlanner planner =
        new PackPlanner(context.settings(), toTarget, PackPlanner.Sharing.LARGEST_STEP);
    this.packer = new Packer(planner, transport, transport, clock);
    this.overstay = new Overstay(context.names());
  }

  Consuming.Plan plan() {
    Consuming.Source packs = new Consuming.Source(context.names().packs(), toPacks.essentials());
    return new Consuming.Plan(packs, null, 1, PREFETCH, null, Pace.UNLIMITED);
  }

  @Override
  public List<Task> accept(InboundMessage pack) {
    Moment arrived = clock.get();
    List<MixedPack.Entry> entries = MixedPack.entries(pack);
    if (entries.isEmpty()) {
      return List.of(park(pack));
    }
    Overstay.Finding over = overstay.of(pack, arrived);
    if (over.isInDoubt()) {
      return List.of(sendRound(pack));
    }
    Unstored unstored = new Unstored(entries, over.millis(), arrived);
    return List.of(new Errand(pack, Settlement.ACK.recording(unstored::store)));
  }

  /** Sends a pack here through a wait queue, whose {@code x-death} tells the broker's time. */
  Task sendRound(InboundMessage pack) {
    long now = context.now();
    DelayHeaders read = DelayHeaders.read(pack, context.names());
    DelayHeaders.Times times = read.times().orElse(new DelayHeaders.Times(now, 0));
    DelayHeaders headers = read.ofPack(MixedPack.VERSION, times.due(), times.delay());
    OptionalLong ended = overstay.stepEnded(pack);
    if (ended.isPresent()) {
      headers = headers.with(HeaderNames.STEP_ENDED, ended.getAsLong());
    }
    return new Errand(
        pack,
        Settlement.republish(
            OutboundMessage.delayed(UserMessage.of(pack), headers, FOR_A_MOMENT, toPacks, now)));
  }

  @Override
  public void run(List<Task> batch) {
    throw new IllegalStateException("a mixed pack is settled by its screening");
  }

  /** As from the target, where a replay can send anything. */
  private Task park(InboundMessage message) {
    DelayProcessor.Options options =
        new DelayProcessor.Options(
            context.names().name(),
            batch -> {},
            RetryPolicy.standard(),
            null,
            context.client().settings().listener(),
            late -> {});
    return new DelayProcessor(context, any -> Optional.empty(), options)
        .refuse(
            message,
            MixedPack.isMixedPack(message)
                ? Unpacker.DAMAGED
                : "it was in "
                    + context.names().packs()
                    + ", and is no pack that this client reads");
  }

  /** The members of one pack that are not yet stored again. One try follows another. */
  private final class Unstored {
    private final long overstayed;
    private final Moment arrived;
    private volatile List<MixedPack.Entry> entries;

    Unstored(List<MixedPack.Entry> entries, long overstayed, Moment arrived) {
      this.entries = entries;
      this.overstayed = overstayed;
      this.arrived = arrived;
    }

    CompletableFuture<?> store() {
      Moment now = clock.get();
      long passed = overstayed + now.millisSince(arrived);
      Deadline deadline = context.client().publishDeadline();
      List<MixedPack.Entry> tried = entries;
      List<Member> members = new ArrayList<>(tried.size());
      for (MixedPack.Entry entry : tried) {
        long rest = Math.max(0, entry.restMillis() - passed);
        members.add(Member.of(entry.member(), rest, context.names(), toTarget, deadline, now));
      }
      packer.add(members);
      return CompletableFuture.allOf(
              members.stream().map(member -> member.sent).toArray(CompletableFuture<?>[]::new))
          .whenComplete(
              (all, failure) ->
                  entries =
                      IntStream.range(0, tried.size())
                          .filter(i -> members.get(i).sent.isCompletedExceptionally())
                          .mapToObj(tried::get)
                          .toList());
    }
  }
}
