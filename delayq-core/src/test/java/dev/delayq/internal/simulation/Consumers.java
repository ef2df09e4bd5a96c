package dev.delayq.internal.simulation;

import dev.delayq.ConsumerBuilder;
import dev.delayq.ConsumerHandle.State;
import dev.delayq.DelayQueue;
import dev.delayq.Delivery;
import dev.delayq.Health;
import dev.delayq.RetryPolicy;
import dev.delayq.internal.rabbit.consume.SimulatedConsumer;
import dev.delayq.internal.support.Pace;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/** The user's consumer, one after another, watched from outside for stalls. */
final class Consumers {
  /** The first retry's wait queue is that of this delay. */
  static final Duration BACKOFF = Duration.ofMillis(600);

  /** Longer than the longest pause before subscribing again, and than a suspect runs alone. */
  private static final long PATIENCE = 20_000;

  private final Timeline time;
  private final Settings settings;
  private final Broker broker;
  private final DelayQueue queue;
  private final SimulatedTransport transport;
  private SimulatedConsumer current;

  // Since when, without a break, there has been work for the consumer, and for a free handler.
  private long workSince;
  private long starvedSince;

  /** Health may be clean for the moment between the end of a stall and the next start. */
  private long stalledInSilence;

  Consumers(
      Timeline time,
      Settings settings,
      Broker broker,
      DelayQueue queue,
      SimulatedTransport transport) {
    this.transport = transport;
    this.time = time;
    this.settings = settings;
    this.broker = broker;
    this.queue = queue;
    startAnother();
  }

  SimulatedConsumer current() {
    return current;
  }

  /** Returns the user's consumer, and the repacker if there is one. */
  List<SimulatedConsumer> all() {
    return transport.repacker == null ? List.of(current) : List.of(current, transport.repacker);
  }

  /** As while no client runs, or none with packing. */
  void stopRepackingFor(long millis) {
    transport.repacker.pause();
    time.after(millis, transport.repacker::resume);
  }

  void pauseFor(long millis) {
    current.pause();
    time.after(millis, current::resume);
  }

  void check() {
    long now = time.now();
    ConsumedQueue target = broker.queues.consumed(Broker.NAMES.name());
    State state = current.state();
    boolean excused =
        now <= broker.consuming.faultyUntil + Timeline.TICK
            || state == State.PAUSED
            || state == State.CLOSED;
    workSince = excused || target.isEmpty() ? now : workSince;
    starvedSince = excused || !target.hasReady() || !current.hasRoom() ? now : starvedSince;
    Rule.A_FREE_HANDLER_GETS_WORK.check(
        now - Math.max(starvedSince, current.lastWorkAt()) < PATIENCE, "an idle consumer");

    long stall = settings.handlerTimeout() == 0 ? 61_000 : settings.handlerTimeout() + 6_000;
    stall += settings.pace().longestWait().toMillis();
    long lastProgress = Math.max(broker.consuming.lastAckAt, current.lastWorkAt());
    if (now - Math.max(workSince, lastProgress) < stall + PATIENCE) {
      stalledInSilence = 0;
    } else if (current.problems().isEmpty()) {
      stalledInSilence += Timeline.TICK;
      Rule.A_STALLED_CONSUMER_SHOWS_IN_HEALTH.check(
          stalledInSilence < 1_000, "a consumer that makes no progress");
    }
    Rule.A_STALLED_CONSUMER_SHOWS_IN_HEALTH.check(
        current.longestRun() < stall
            || state == State.CLOSED
            || current.problems().stream()
                .anyMatch(each -> each.kind() == Health.Kind.CONSUMER_STALLED),
        "a handler that hangs");
  }

  /** The early guard would hide a route that is too short. */
  private void startAnother() {
    ConsumerBuilder builder =
        queue
            .consumer()
            .concurrency(settings.concurrency())
            .prefetch(settings.prefetch())
            .retry(RetryPolicy.fixed(BACKOFF).maxAttempts(3))
            .withoutEarlyGuard();
    Pace pace = settings.pace();
    if (settings.handlerTimeout() > 0) {
      builder.handlerTimeout(Duration.ofMillis(settings.handlerTimeout()));
    }
    if (pace.rate() != null) {
      builder.rateLimit(pace.rate().permits(), pace.rate().period());
    }
    builder.startBatch(pace.batchSize(), pace.longestWait(), this::handle);
    current = transport.consumer;
    current.whenEnded(
        () -> {
          if (transport.repacker != null && time.oneIn(2)) {
            transport.repacker.crash();
          }
          time.after(time.between(0, 500), this::startAnother);
        });
  }

  private void handle(List<Delivery> batch) throws Exception {
    List<Story> stories = batch.stream().map(each -> broker.queues.story(each.id())).toList();
    for (int i = 0; i < batch.size(); i++) {
      if (batch.get(i).attempt() <= stories.get(i).failures) {
        stories.get(i).hasFailedAlone |= batch.size() == 1;
        throw new IOException("as planned");
      }
    }
    stories.forEach(story -> story.handled = true);
  }
}
