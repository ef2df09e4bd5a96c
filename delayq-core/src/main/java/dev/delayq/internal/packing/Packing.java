package dev.delayq.internal.packing;

import dev.delayq.ConsumerHandle;
import dev.delayq.Health;
import dev.delayq.internal.broker.DeliveryProcessor;
import dev.delayq.internal.broker.Publishing;
import dev.delayq.internal.broker.Transport;
import dev.delayq.internal.format.InboundMessage;
import dev.delayq.internal.format.Pack;
import dev.delayq.internal.layout.DeclarationGroup;
import dev.delayq.internal.layout.DelaySettings;
import dev.delayq.internal.layout.Layout;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.packing.PackPlanner.Sharing;
import dev.delayq.internal.schedule.QueueContext;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The packing of one delay queue: of what is scheduled, of retries, and again after each step. */
public final class Packing {
  private final QueueContext context;
  private final DelaySettings settings;
  private final Repacking repacking;
  private final PacksWatch watch;

  public Packing(QueueContext context, Duration lateAfter) {
    this.context = context;
    this.settings = context.settings();
    this.repacking = new Repacking(context);
    this.watch = new PacksWatch(context, lateAfter);
  }

  /** Returns what to declare before {@link #start}. A provisioned client can do without. */
  public List<DeclarationGroup> needs() {
    return settings.mayDeclare() ? context.topology().forPacking() : List.of();
  }

  public void start() {
    if (settings.packing() && canHavePacks()) {
      watch.start();
    }
  }

  /** Returns what publishes the messages that users schedule. */
  public Publishing publisher() {
    if (!settings.packing()) {
      return context.transport();
    }
    Packer packer =
        packer(
            context.layout(),
            settings.singleWaitQueue() == null ? this::sharing : () -> Sharing.TIMING);
    context.client().whenClosing(packer::close);
    return into(packer);
  }

  /** Has a consumer of this queue started, with packing around its processor. */
  public ConsumerHandle consume(
      String queue,
      DeliveryProcessor processor,
      Function<DeliveryProcessor, ConsumerHandle> start) {
    if (!canHavePacks() || !queue.equals(settings.target().name())) {
      return start.apply(processor);
    }
    ConsumerHandle consumer = start.apply(new AtTheTarget(processor));
    repacking.consumerStarted(consumer);
    return consumer;
  }

  public List<Health.Problem> problems() {
    return Stream.concat(repacking.problems().stream(), watch.problems().stream()).toList();
  }

  /** A broker that keeps the time for its clients confirms at once, so no pack forms there. */
  private boolean canHavePacks() {
    return settings.ownsTarget() && !context.transport().ownsTheClock();
  }

  private Sharing sharing() {
    if (settings.nativeDelay()) {
      return Sharing.STEP_OF_THE_PRECISION;
    }
    return repacking.isRunning() || watch.wouldBeMovedOn() ? Sharing.LARGEST_STEP : Sharing.TIMING;
  }

  private Packer packer(Layout layout, Supplier<Sharing> sharing) {
    Transport transport = context.transport();
    PackPlanner planner = new PackPlanner(context.names(), settings.precision(), layout, sharing);
    return new Packer(planner, transport, transport, Moment.of(transport));
  }

  private Publishing into(Packer packer) {
    Supplier<Moment> clock = Moment.of(context.transport());
    return (message, deadline) -> {
      Member member = Member.of(message, context.transport().login(), deadline, clock.get());
      packer.add(List.of(member));
      return member.sent;
    };
  }

  /** Notes that packs come, and packs the consumer's retries. */
  private final class AtTheTarget implements DeliveryProcessor {
    private final DeliveryProcessor processor;

    AtTheTarget(DeliveryProcessor processor) {
      this.processor = processor;
    }

    @Override
    public List<Task> accept(InboundMessage delivery) {
      return accept(delivery, context.names().name());
    }

    @Override
    public List<Task> accept(InboundMessage delivery, String queue) {
      List<Task> tasks = processor.accept(delivery, queue);
      if (tasks.size() > 1) {
        repacking.metAPack();
      }
      return tasks;
    }

    @Override
    public Publishing copies(Publishing usual) {
      if (!settings.packing()) {
        return usual;
      }
      Publishing packer =
          into(packer(context.layout().backTo(context.names().name()), Packing.this::sharing));
      return (copy, deadline) -> (waitsAfresh(copy) ? packer : usual).publish(copy, deadline);
    }

    @Override
    public void run(List<Task> batch) {
      processor.run(batch);
    }

    @Override
    public int messagesPerDelivery() {
      return processor.messagesPerDelivery();
    }

    @Override
    public void reset() {
      processor.reset();
    }

    /** As a retry or a snooze does. Any other copy may be a member that is to leave its pack. */
    private boolean waitsAfresh(OutboundMessage copy) {
      return copy.headers() != null
          && copy.headers().times().isEmpty()
          && !copy.route().delay().isZero()
          && copy.route().destination().equals(settings.target())
          && Pack.canHold(Member.properties(copy, context.now(), context.transport().login()));
    }
  }
}
