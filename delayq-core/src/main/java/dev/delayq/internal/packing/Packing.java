package dev.delayq.internal.packing;

import dev.delayq.ConsumerHandle;
import dev.delayq.DelayQueueException;
import dev.delayq.Health;
import dev.delayq.internal.broker.DeliveryProcessor;
import dev.delayq.internal.broker.Publishing;
import dev.delayq.internal.broker.Transport;
import dev.delayq.internal.format.InboundMessage;
import dev.delayq.internal.format.MixedPack;
import dev.delayq.internal.format.Pack;
import dev.delayq.internal.layout.DelaySettings;
import dev.delayq.internal.layout.Layout;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.packing.PackPlanner.Sharing;
import dev.delayq.internal.schedule.QueueContext;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The packing of one delay queue: of what is scheduled, of retries, and again after each step. */
public final class Packing {
  private static final Logger LOG = LoggerFactory.getLogger(Packing.class);
  private static final Duration BETWEEN_TRIES = Duration.ofSeconds(1);

  private final QueueContext context;
  private final Repacker repacker;
  private final AtomicBoolean isStarting = new AtomicBoolean();
  private volatile @Nullable ConsumerHandle repacking;
  private volatile @Nullable String whyNotRepacking;

  public Packing(QueueContext context) {
    this.context = context;
    this.repacker = new Repacker(context);
  }

  /** Returns what publishes the messages that users schedule. */
  public Publishing publisher() {
    DelaySettings settings = context.settings();
    return settings.packing()
        ? packer(context.layout(), settings.singleWaitQueue() != null)
        : context.transport();
  }

  /** Goes around the processor of a consumer that is about to start on this queue. */
  public DeliveryProcessor around(DeliveryProcessor processor, String queue) {
    DelaySettings settings = context.settings();
    // A broker that keeps the time for its clients confirms at once, so no pack forms.
    if (!settings.ownsTarget()
        || !queue.equals(settings.target().name())
        || context.transport().ownsTheClock()) {
      return processor;
    }
    if (settings.packing()) {
      startRepacking();
    }
    return new AtTheTarget(processor);
  }

  public List<Health.Problem> problems() {
    return Stream.ofNullable(whyNotRepacking)
        .map(why -> new Health.Problem(Health.Kind.CONSUMER_UNSUBSCRIBED, why))
        .toList();
  }

  private Publishing packer(Layout layout, boolean isSingle) {
    Transport transport = context.transport();
    Sharing several =
        context.settings().nativeDelay() ? Sharing.STEP_OF_THE_PRECISION : Sharing.LARGEST_STEP;
    PackPlanner planner =
        new PackPlanner(context.settings(), layout, isSingle ? Sharing.TIMING : several);
    Supplier<Moment> clock = Moment.of(transport);
    Packer packer = new Packer(planner, transport, transport, clock);
    return (message, deadline) -> {
      Member member = Member.of(message, transport.login(), deadline, clock.get());
      packer.add(List.of(member));
      return member.sent;
    };
  }

  private boolean isRepacking() {
    ConsumerHandle started = repacking;
    return started != null && started.state() != ConsumerHandle.State.CLOSED;
  }

  /** It runs until the client closes, whatever becomes of the consumer that it began with. */
  private synchronized void startRepacking() {
    if (!isRepacking()) {
      repacking = context.client().subscribe(repacker.plan(), repacker);
    }
  }

  private @Nullable Duration tryToStartRepacking() {
    try {
      startRepacking();
    } catch (DelayQueueException failure) {
      boolean isNews = whyNotRepacking == null;
      whyNotRepacking = "packs of mixed delays cannot move on: " + failure.getMessage();
      if (isNews) {
        LOG.warn("In {}, {}", context.names().name(), whyNotRepacking);
      }
      return BETWEEN_TRIES;
    } catch (IllegalStateException closed) {
      return null;
    }
    whyNotRepacking = null;
    isStarting.set(false);
    return null;
  }

  /** Sends back the mixed packs that no repacker took, and packs the consumer's retries. */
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
      if (!MixedPack.isMixedPack(delivery)) {
        return processor.accept(delivery, queue);
      }
      // A client without packing learns only so that another has it.
      if (!isRepacking() && !isStarting.getAndSet(true)) {
        context.transport().repeat(BETWEEN_TRIES, Packing.this::tryToStartRepacking);
      }
      return List.of(repacker.sendRound(delivery));
    }

    @Override
    public Publishing copies(Publishing usual) {
      if (!context.settings().packing()) {
        return usual;
      }
      Publishing packer = packer(context.layout().backTo(context.names().name()), false);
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

    /** As a retry or a snooze does. Any other copy may be a member that is to leave its pack. */
    private boolean waitsAfresh(OutboundMessage copy) {
      return copy.headers() != null
          && copy.headers().times().isEmpty()
          && !copy.route().delay().isZero()
          && copy.route().destination().equals(context.settings().target())
          && Pack.canHold(Member.properties(copy, context.now(), context.transport().login()));
    }
  }
}
