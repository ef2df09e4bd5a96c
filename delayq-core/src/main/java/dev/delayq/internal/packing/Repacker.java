package dev.delayq.internal.packing;

import dev.delayq.RetryPolicy;
import dev.delayq.internal.broker.Consuming;
import dev.delayq.internal.broker.DeliveryProcessor;
import dev.delayq.internal.broker.Settlement;
import dev.delayq.internal.broker.Transport;
import dev.delayq.internal.format.DelayHeaders;
import dev.delayq.internal.format.DelayUnit;
import dev.delayq.internal.format.HeaderNames;
import dev.delayq.internal.format.InboundMessage;
import dev.delayq.internal.format.MixedPack;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.handle.DelayProcessor;
import dev.delayq.internal.layout.Layout;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.layout.Timing;
import dev.delayq.internal.schedule.QueueContext;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Pace;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Takes mixed packs whose step is over, and packs their members again by their next step. A pack is
 * acknowledged once all its members are stored again.
 */
final class Repacker implements DeliveryProcessor {
  /** Enough members to fill a pack for each of the 151 steps of a day. */
  private static final int PREFETCH = 256;

  private static final Timing FOR_A_MOMENT = new Timing.After(1);

  /** How the members of producers with one precision go on. */
  private record Way(Layout toTarget, PackPlanner planner, Packer packer) {}

  private final QueueContext context;
  private final ResourceNames names;
  private final Supplier<Moment> clock;
  private final Overstay overstay;
  private final Map<DelayUnit, Way> ways = new ConcurrentHashMap<>();

  Repacker(QueueContext context) {
    this.context = context;
    this.names = context.names();
    this.clock = Moment.of(context.transport());
    this.overstay = new Overstay(names);
  }

  Consuming.Plan plan() {
    Layout toPacks = context.layout().backTo(names.packs()).clockless();
    return new Consuming.Plan(
        new Consuming.Source(names.packs(), toPacks.essentials()),
        null,
        1,
        PREFETCH,
        null,
        Pace.UNLIMITED);
  }

  @Override
  public List<Task> accept(InboundMessage pack) {
    Moment arrived = clock.get();
    List<MixedPack.Entry> entries = MixedPack.entries(pack);
    if (entries.isEmpty()) {
      return List.of(park(pack));
    }
    DelayHeaders headers = DelayHeaders.read(pack, names);
    Way way = ways.computeIfAbsent(precisionOf(headers), this::newWay);
    Overstay.Finding over = overstay.of(pack, arrived);
    if (!over.isInDoubt()) {
      Unstored unstored = new Unstored(way, entries, over.millis(), arrived);
      return List.of(new Errand(pack, Settlement.ACK.recording(unstored::store)));
    }
    // It goes round through a wait queue, whose x-death tells the broker's time.
    OutboundMessage copy =
        OutboundMessage.delayed(
            UserMessage.of(pack),
            headers.with(HeaderNames.STEP_ENDED, overstay.stepEnded(pack).orElseThrow()),
            FOR_A_MOMENT,
            way.toTarget().backTo(names.packs()),
            arrived.millis());
    return List.of(new Errand(pack, Settlement.republish(copy)));
  }

  @Override
  public void run(List<Task> batch) {
    throw new IllegalStateException("a mixed pack is settled by its screening");
  }

  private DelayUnit precisionOf(DelayHeaders headers) {
    long millis = headers.number(HeaderNames.PRECISION).orElse(0);
    return Stream.of(DelayUnit.values())
        .filter(unit -> unit.millis() == millis)
        .findAny()
        .orElse(context.settings().precision());
  }

  private Way newWay(DelayUnit precision) {
    Transport transport = context.transport();
    Layout toTarget = Layout.ofWaitQueues(context.topology(), names.name(), precision);
    PackPlanner planner =
        new PackPlanner(names, precision, toTarget, () -> PackPlanner.Sharing.LARGEST_STEP);
    return new Way(toTarget, planner, new Packer(planner, transport, transport, clock));
  }

  /** A replay goes to the queue that a message was parked from. */
  private Task park(InboundMessage message) {
    boolean isDamaged = MixedPack.isMixedPack(message);
    DelayProcessor.Options options =
        new DelayProcessor.Options(
            isDamaged ? names.packs() : names.name(),
            batch -> {},
            RetryPolicy.standard(),
            null,
            context.client().settings().listener(),
            late -> {});
    return new DelayProcessor(context, any -> Optional.empty(), options)
        .refuse(
            message,
            isDamaged ? Unpacker.DAMAGED : "it was in " + names.packs() + ", and is no mixed pack");
  }

  /** The members of one pack that are not yet stored again. One try follows another. */
  private final class Unstored {
    private final Way way;
    private final long overstayed;
    private final Moment arrived;
    private volatile List<MixedPack.Entry> entries;
    private volatile boolean wasTried;

    Unstored(Way way, List<MixedPack.Entry> entries, long overstayed, Moment arrived) {
      this.way = way;
      this.entries = entries;
      this.overstayed = overstayed;
      this.arrived = arrived;
    }

    CompletableFuture<?> store() {
      Moment now = clock.get();
      long passed = overstayed + now.millisSince(arrived);
      Deadline deadline = context.client().publishDeadline();
      List<MixedPack.Entry> tried = entries;
      List<MixedPack.Entry> left =
          tried.stream()
              .map(
                  each ->
                      new MixedPack.Entry(Math.max(0, each.restMillis() - passed), each.member()))
              .toList();
      if (wasTried) {
        // To the back of the queue. Held here, they would block others and have them sent again.
        return context.transport().publish(way.planner().mixed(left, Timing.NOW, now), deadline);
      }
      wasTried = true;
      List<Member> members =
          left.stream()
              .map(
                  each ->
                      Member.of(
                          each.member(), each.restMillis(), names, way.toTarget(), deadline, now))
              .toList();
      way.packer().add(members);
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
