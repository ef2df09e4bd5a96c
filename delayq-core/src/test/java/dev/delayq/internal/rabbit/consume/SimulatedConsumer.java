package dev.delayq.internal.rabbit.consume;

import dev.delayq.ConsumerHandle;
import dev.delayq.Health;
import dev.delayq.internal.broker.Consuming;
import dev.delayq.internal.broker.DeliveryProcessor;
import dev.delayq.internal.broker.Publishing;
import dev.delayq.internal.broker.Settlement;
import dev.delayq.internal.broker.Transport;
import dev.delayq.internal.format.InboundMessage;
import dev.delayq.internal.format.Pack;
import dev.delayq.internal.layout.Timing;
import dev.delayq.internal.simulation.Broker;
import dev.delayq.internal.simulation.ConsumingChannel;
import dev.delayq.internal.simulation.ConsumingConnection;
import dev.delayq.internal.simulation.Rule;
import dev.delayq.internal.simulation.Settings;
import dev.delayq.internal.simulation.Timeline;
import dev.delayq.internal.support.Futures;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Gives the real {@link QueueConsumer} channels on the model broker, and watches what it holds. */
public final class SimulatedConsumer implements ConsumerHandle, Channels {
  /** In ten seconds with no work begun. */
  private static final int MAX_IDLE_OPENS = 60;

  private static final int RESERVE = 16 * 1024;

  final QueueConsumer consumer;

  private final Timeline time;
  private final Settings settings;
  private final Consuming.Plan plan;
  private final ConsumingConnection connection;
  private final ByteBudget budget;
  private final SimulatedHandlers handlers;
  private final Map<Subscription, ConsumingChannel> channels = new LinkedHashMap<>();
  private Runnable whenEnded;
  private boolean isDead;
  private long lastSettlingAt;
  private long lastCopyAt;
  private int idleOpens;
  private long idleSince;

  public SimulatedConsumer(
      Timeline time,
      Settings settings,
      Broker broker,
      Transport transport,
      Consuming.Plan plan,
      DeliveryProcessor processor) {
    this.time = time;
    this.settings = settings;
    this.plan = plan;
    this.connection = broker.consuming;
    this.budget = new ByteBudget(settings.maxBytes(), RESERVE);
    this.handlers = new SimulatedHandlers(time, settings, broker.queues, this);
    Publishing publisher =
        (copy, deadline) -> {
          // Sending a message on with no attempt spent is work too.
          lastCopyAt =
              copy.timing() instanceof Timing.After after && after.millis() > 0
                  ? lastCopyAt
                  : time.now();
          return transport.publish(copy, deadline);
        };
    Duration publishTimeout = Duration.ofMillis(settings.publishTimeout());
    ConsumerContext context =
        new ConsumerContext(publisher, publishTimeout, transport, time.ticker, budget, line -> {});
    this.consumer = new QueueConsumer(plan, processor, context, this, handlers);
  }

  /** Runs once, when it has closed or crashed. */
  public void whenEnded(Runnable action) {
    whenEnded = action;
    Futures.whenDone(consumer.ended, (done, failure) -> die());
  }

  /** The broker sees its connection go, and nothing that it does afterwards counts. */
  public void crash() {
    if (!isDead) {
      die();
      connection.cut(0);
      consumer.abort();
    }
  }

  @Override
  public void pause() {
    consumer.pause(true);
  }

  @Override
  public void resume() {
    consumer.pause(false);
  }

  @Override
  public State state() {
    return consumer.state();
  }

  @Override
  public void close(Duration timeout) {
    consumer.close(time.ticker.in(timeout), null);
    time.after(
        Math.max(0, timeout.toMillis() - 1),
        () ->
            Rule.CLOSE_WAITS_ONLY_FOR_WORK.check(
                timeout.toSeconds() < 30
                    || isDead
                    || handlers.busy() > 0
                    || time.now() - Math.max(handlers.lastEndAt, lastSettlingAt) < 200
                    || isSettling(),
                "a close that ran into its timeout"));
  }

  @Override
  public void close() {
    close(Consuming.CLOSE_TIMEOUT);
  }

  public List<Health.Problem> problems() {
    return consumer.problems();
  }

  public long lastWorkAt() {
    return Math.max(handlers.lastStartAt, lastCopyAt);
  }

  public long longestRun() {
    return handlers.longestRun();
  }

  /** Tells whether a handler is free, and no limit that the manual states keeps messages away. */
  public boolean hasRoom() {
    return handlers.busy() < settings.concurrency()
        && handlers.runningMessages() < settings.prefetch()
        && channels.keySet().stream().filter(each -> !each.feed.isSuspects()).count()
            < Feed.MAX_SUBSCRIPTIONS
        && budget.held() <= settings.maxBytes() / 2;
  }

  public void tick() {
    if (isDead) {
      return;
    }
    consumer.tick();
    handlers.check();
    lastSettlingAt = isSettling() ? time.now() : lastSettlingAt;
    long bytes = 0;
    long allowed = settings.maxBytes();
    for (Subscription subscription : channels.keySet()) {
      if (!subscription.held().isEmpty()) {
        bytes += checkHeld(subscription);
        allowed += RESERVE + Pack.MAX_BYTES + Pack.MAX_MEMBERS * 2_000;
      }
    }
    Rule.WHAT_A_CONSUMER_HOLDS_IS_BOUNDED.check(
        bytes == budget.held() && bytes <= allowed, bytes + " bytes");
    Rule.WHAT_A_CONSUMER_HOLDS_IS_BOUNDED.check(
        channels.size() <= 2 * Feed.MAX_SUBSCRIPTIONS, "channels");
  }

  @Override
  public boolean isConnected() {
    return !isDead && connection.isConnected();
  }

  @Override
  public CompletableFuture<?> open(
      Subscription subscription, boolean redeclare, Listener listener) {
    if (lastWorkAt() > idleSince || time.now() - idleSince > 10_000) {
      idleSince = time.now();
      idleOpens = 0;
    }
    Rule.NO_BUSY_LOOP.check(++idleOpens < MAX_IDLE_OPENS, "subscribing");
    ConsumingChannel channel =
        connection.openChannel(subscription.feed.source, brokersEnd(listener));
    channels.put(subscription, channel);
    CompletableFuture<Boolean> opened = new CompletableFuture<>();
    channel.consume(
        subscription.prefetch,
        () -> {
          listener.subscribed();
          opened.complete(true);
        });
    return opened;
  }

  @Override
  public CompletableFuture<?> acknowledge(
      Subscription subscription, List<Subscription.Acknowledgement> all) {
    for (Subscription.Acknowledgement each : all) {
      Rule.NOTHING_IS_ACKNOWLEDGED_UNSETTLED.check(each.reply() == Settlement.Reply.ACK, each);
      channels.get(subscription).ack(each.tag(), each.multiple());
    }
    CompletableFuture<Boolean> written = new CompletableFuture<>();
    time.soon(() -> written.complete(true));
    return written;
  }

  @Override
  public CompletableFuture<?> close(Subscription subscription) {
    CompletableFuture<Boolean> closed = new CompletableFuture<>();
    channels.remove(subscription).close(() -> closed.complete(true));
    return closed;
  }

  boolean isDead() {
    return isDead;
  }

  private void die() {
    if (!isDead) {
      isDead = true;
      whenEnded.run();
    }
  }

  private boolean isSettling() {
    return channels.keySet().stream()
        .flatMap(each -> each.held().stream())
        .anyMatch(each -> each.stage == Held.Stage.SETTLING || each.stage == Held.Stage.MOVING);
  }

  /** Returns its bytes. */
  private long checkHeld(Subscription subscription) {
    int most =
        Math.max(2 * plan.prefetch(), Pack.MAX_MEMBERS * Math.max(2, settings.concurrency()));
    Rule.WHAT_A_CONSUMER_HOLDS_IS_BOUNDED.check(
        subscription.held().size() < most + Pack.MAX_MEMBERS, "messages");
    long longest =
        Holdings.SHARED_DELIVERY_TIMEOUT
            .plus(settings.pace().longestWait())
            .plusSeconds(1)
            .toNanos();
    long bytes = 0;
    for (Held each : subscription.held()) {
      bytes += each.bytes();
      boolean waits = each.stage == Held.Stage.WAITING && each.tag.messages > 1 && !each.staysHere;
      Rule.A_SLOW_PACK_IS_SPLIT.check(
          !waits || time.ticker.nanoTime() - each.since < longest, each.id);
    }
    return bytes;
  }

  private static ConsumingChannel.Listener brokersEnd(Listener listener) {
    return new ConsumingChannel.Listener() {
      @Override
      public void delivered(long tag, InboundMessage message) {
        listener.delivered(tag, message);
      }

      @Override
      public void ended(ConsumingChannel.End how) {
        listener.lost(
            switch (how) {
              case CONNECTION_LOST -> Loss.CONNECTION;
              case TIMED_OUT -> Loss.TIMED_OUT;
              case CANCELLED -> Loss.CANCELLED;
            },
            how.name());
      }
    };
  }
}
