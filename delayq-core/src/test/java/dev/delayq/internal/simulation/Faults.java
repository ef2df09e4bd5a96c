package dev.delayq.internal.simulation;

import dev.delayq.internal.simulation.FirstQueue.Condition;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** Starts faults at random. They overlap, and each ends by itself. */
final class Faults {
  static final int LONGEST = 90_000;

  private final Timeline time;
  private final Settings settings;
  private final Broker broker;
  private final Producers producers;
  private final List<Runnable> kinds;
  int count;

  Faults(
      Timeline time,
      Settings settings,
      Broker broker,
      Producers producers,
      Consumers consumers,
      KeyStream keys) {
    this.time = time;
    this.settings = settings;
    this.broker = broker;
    this.producers = producers;
    ConsumingConnection target = broker.consuming;
    List<Runnable> all =
        List.of(
            () -> breakQueue(Condition.NO_LEADER),
            () -> breakQueue(Condition.NO_LEADER),
            () -> breakQueue(Condition.LOSES_CONFIRMS),
            () -> breakQueue(time.pick(List.of(Condition.FULL, Condition.CRASHING))),
            () -> breakQueue(time.pick(List.of(Condition.UNROUTABLE, Condition.HALF_BOUND))),
            () -> breakQueue(time.pick(List.of(Condition.NO_EXCHANGE, Condition.FORBIDDEN))),
            () -> time.pick(broker.firstQueues).bound = false,
            this::cutPublishingConnection,
            this::raiseAlarm,
            () -> target.cut(time.oneIn(2) ? 0 : duration() / 4),
            () -> target.end(ConsumingChannel.End.CANCELLED),
            () -> target.toSkip += time.between(1, 3),
            () -> consumers.current().crash(),
            () -> producers.poisonous++,
            () -> keys.slowUntil = time.now() + time.between(1, 1_500),
            () -> producers.large += time.between(1, 100),
            () -> producers.tooLarge += time.between(1, 3),
            () -> producers.failing += time.between(1, 300),
            this::failEverythingAndRefuseTheRetries,
            this::hangHandlers,
            this::hangHandlers,
            () -> consumers.pauseFor(duration() / 4),
            () ->
                consumers.current().close(Duration.ofMillis(time.pick(List.of(0, 1_000, 30_000)))));
    // A run that leaves some kinds out meets the others more often, and in rarer combinations.
    Stream<Runnable> ofPacking =
        settings.packing()
            ? Stream.of(() -> consumers.stopRepackingFor(duration() / 2))
            : Stream.empty();
    kinds = Stream.concat(all.stream(), ofPacking).filter(kind -> time.oneIn(2)).toList();
  }

  void tick() {
    if (!kinds.isEmpty() && time.oneIn(120)) {
      time.after(time.between(0, (int) Timeline.TICK), this::start);
    }
  }

  /** Some come close together, to catch the client as it recovers. */
  private void start() {
    count++;
    time.pick(kinds).run();
    if (time.oneIn(3)) {
      time.after(time.between(0, time.oneIn(2) ? 10 : 600), this::start);
    }
  }

  private int duration() {
    return time.between(1, time.pick(List.of(100, 3_000, 20_000, LONGEST)));
  }

  private void breakQueue(Condition condition) {
    breakQueue(time.pick(broker.firstQueues), condition, duration());
  }

  private void breakQueue(FirstQueue queue, Condition condition, int duration) {
    if (queue.condition != Condition.HEALTHY) {
      count--;
      return;
    }
    // A confirm that never comes holds the queue's channel until the confirm timeout.
    int aftermath = condition == Condition.LOSES_CONFIRMS ? settings.confirmTimeout() : 0;
    queue.condition = condition;
    queue.faultyUntil = Math.max(queue.faultyUntil, time.now() + duration + aftermath + 1_000);
    time.after(duration, () -> queue.condition = Condition.HEALTHY);
  }

  private void cutPublishingConnection() {
    int duration = time.oneIn(2) ? 0 : duration() / 4;
    broker.cutConnection(duration);
    broker.faultyUntil = Math.max(broker.faultyUntil, time.now() + duration);
  }

  private void raiseAlarm() {
    broker.alarmUntil = Math.max(broker.alarmUntil, time.now() + duration() / 2);
    broker.faultyUntil = Math.max(broker.faultyUntil, broker.alarmUntil);
    // The wait for a lost confirm begins again after an alarm.
    long noticed = broker.alarmUntil + settings.confirmTimeout() + 1_000;
    broker.firstQueues.stream()
        .filter(queue -> queue.faultyUntil >= time.now())
        .forEach(queue -> queue.faultyUntil = Math.max(queue.faultyUntil, noticed));
  }

  /** Long enough for the consumer to reach its limit of blocked deliveries. */
  private void failEverythingAndRefuseTheRetries() {
    producers.failing = 2_000;
    breakQueue(
        broker.queue(
            settings.layout().equals("native")
                ? "orders"
                : "orders.wait." + Consumers.BACKOFF.toMillis() + "ms"),
        Condition.FULL,
        time.between(1, LONGEST));
  }

  private void hangHandlers() {
    producers.hanging += time.between(1, 2);
    producers.hangUntil = time.now() + duration();
  }
}
