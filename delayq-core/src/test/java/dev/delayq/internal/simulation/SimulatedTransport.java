package dev.delayq.internal.simulation;

import dev.delayq.ConsumerHandle;
import dev.delayq.internal.broker.Administration;
import dev.delayq.internal.broker.Callbacks;
import dev.delayq.internal.broker.DeliveryProcessor;
import dev.delayq.internal.broker.Lookout;
import dev.delayq.internal.broker.Pauses;
import dev.delayq.internal.broker.Publishing;
import dev.delayq.internal.broker.Transport;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.layout.PublishRoute;
import dev.delayq.internal.layout.Timing;
import dev.delayq.internal.rabbit.consume.SimulatedConsumer;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Ticker;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Puts the real client on the model broker. */
final class SimulatedTransport implements Transport {
  private static final Callbacks UNHEARD =
      new Callbacks() {
        @Override
        public void tellListener(long bodyBytes, Runnable event) {}
      };

  private final Timeline time;
  private final Settings settings;
  private final Broker broker;
  private final Publishing calls;
  private final Clock clock;

  /** The one that was started last. */
  SimulatedConsumer consumer;

  /** Null without packing. */
  SimulatedConsumer repacker;

  SimulatedTransport(Timeline time, Settings settings, Broker broker, Publishing calls) {
    this.time = time;
    this.settings = settings;
    this.broker = broker;
    this.calls = calls;
    InstantSource source = () -> Instant.ofEpochMilli(time.now());
    this.clock = source.withZone(ZoneOffset.UTC);
  }

  @Override
  public Clock clock() {
    return clock;
  }

  @Override
  public Ticker ticker() {
    return time.ticker;
  }

  @Override
  public int frameMax() {
    return 131_072;
  }

  @Override
  public String login() {
    return "guest";
  }

  @Override
  public Callbacks callbacks() {
    return UNHEARD;
  }

  @Override
  public void schedule(Duration pause, Runnable step) {
    time.after(Timing.ceilMillis(pause), step);
  }

  @Override
  public CompletableFuture<Long> publish(OutboundMessage message, Deadline deadline) {
    return calls.publish(message, deadline);
  }

  @Override
  public ConsumerHandle subscribe(Plan plan, DeliveryProcessor processor) {
    SimulatedConsumer started =
        new SimulatedConsumer(time, settings, broker, this, plan, processor);
    if (plan.source().queue().equals(Broker.NAMES.packs())) {
      repacker = started;
      repacker.whenEnded(() -> {});
    } else {
      consumer = started;
    }
    return started;
  }

  @Override
  public void closeConsumers(Deadline deadline) {
    throw new AssertionError("the simulation closes its consumers one by one");
  }

  @Override
  public Administration administration() {
    return new Administration() {
      /** A client with packing has declared its queue, and is the only consumer. */
      @Override
      public Map<String, Depth> depths(List<String> queues) {
        return settings.packing() ? Map.of(queues.get(0), new Depth(0, 0)) : Map.of();
      }

      @Override
      public long purge(List<String> queues) {
        throw new AssertionError("nobody purges");
      }

      @Override
      public void delete(List<String> queues, List<String> exchanges) {
        throw new AssertionError("nobody deletes");
      }

      @Override
      public Browser browse(String queue) {
        throw new AssertionError("nobody browses");
      }
    };
  }

  @Override
  public Lookout lookout() {
    return (queue, isWanted) -> Optional::empty;
  }

  /** Nobody pauses it on the broker. */
  @Override
  public Pauses pauses() {
    return new Pauses() {
      @Override
      public boolean isPaused(PublishRoute marker) {
        return false;
      }

      @Override
      public void pause(PublishRoute marker) {
        throw new AssertionError("the simulation pauses its consumer itself");
      }

      @Override
      public void resume(PublishRoute marker) {}

      @Override
      public void watch(PublishRoute marker, Watcher watcher) {
        watcher.seen(false);
      }
    };
  }
}
