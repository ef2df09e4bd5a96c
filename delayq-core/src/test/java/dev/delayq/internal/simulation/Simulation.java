package dev.delayq.internal.simulation;

import dev.delayq.DelayQueue;
import dev.delayq.DelayQueueListener;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.rabbit.consume.SimulatedConsumer;
import dev.delayq.internal.rabbit.publish.SimulatedPublisher;
import dev.delayq.internal.support.Pace;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * The real client on a model of its broker, on one thread and a fake clock. Only the threads, the
 * sockets and the key stream are replaced. A run throws as soon as a {@link Rule} is broken.
 */
final class Simulation {
  private static final long FAULTS_END = 180_000;

  /** Time for the longest backoffs and timeouts, and for health to forget the last of them. */
  private static final long ALL_IS_WELL = FAULTS_END + Faults.LONGEST + 180_000;

  record Totals(
      long messages, long packed, long mixed, long faults, long failedCalls, long millis) {
    static final Totals NONE = new Totals(0, 0, 0, 0, 0, 0);

    Totals plus(Totals other) {
      return new Totals(
          messages + other.messages,
          packed + other.packed,
          mixed + other.mixed,
          faults + other.faults,
          failedCalls + other.failedCalls,
          millis + other.millis);
    }
  }

  private final long seed;
  private final Timeline time;
  private final Settings settings;
  private final Broker broker;
  private final SimulatedPublisher publisher;
  private final Calls calls;
  private final Producers producers;
  private final Consumers consumers;
  private final Faults faults;
  private final long callsEnd;

  /** Ten seconds for the crashes of each copy of a poison message that outlasts the faults. */
  private long timeForPoison;

  Simulation(long seed, boolean packing) {
    this(seed, packing, UnaryOperator.identity());
  }

  /** A test may put a fault of the client's between it and the broker. */
  Simulation(long seed, boolean packing, UnaryOperator<OutboundMessage> tamper) {
    this.seed = seed;
    time = new Timeline(seed);
    settings = Settings.random(time, packing);
    broker = new Broker(time, settings);
    publisher = new SimulatedPublisher(time, settings, broker);
    calls = new Calls(time, settings, broker, publisher);
    KeyStream keys = new KeyStream(time);
    SimulatedTransport transport =
        new SimulatedTransport(
            time,
            settings,
            broker,
            (message, deadline) -> calls.publish(tamper.apply(message), deadline));
    DelayQueue queue =
        settings.builder().buildOver(any -> transport, any -> keys, new DelayQueueListener() {});
    producers = new Producers(time, packing, queue, broker.queues.stories);
    consumers = new Consumers(time, settings, broker, queue, transport);
    faults = new Faults(time, settings, broker, producers, consumers, keys);
    // Health must come clean with later calls, and without any.
    callsEnd = FAULTS_END + (time.oneIn(2) ? Faults.LONGEST + 10_000 : 0);
  }

  Totals run() {
    time.after(FAULTS_END + Faults.LONGEST, this::countPoison);
    try {
      while (time.now() < callsEnd || !whatIsNotWell().isEmpty()) {
        if (time.now() >= ALL_IS_WELL + timeForTheRateLimit() + timeForPoison) {
          Rule.ALL_IS_WELL_ONCE_THE_FAULTS_STOP.check(false, whatIsNotWell());
        }
        time.after(Timeline.TICK, this::tick);
        time.runFor(Timeline.TICK, publisher::wake);
        if (Rule.BROKEN.get() != null) {
          throw Rule.BROKEN.get();
        }
      }
      for (Story story : broker.queues.stories) {
        Rule.NO_CONFIRMED_MESSAGE_IS_LOST.check(!story.confirmed || story.isOver(), story);
      }
    } catch (AssertionError | RuntimeException failure) {
      Rule.BROKEN.remove();
      throw new AssertionError(
          "Seed %d at %d ms: %s, with %s".formatted(seed, time.now(), failure, settings), failure);
    }
    long confirmed = broker.queues.stories.stream().filter(story -> story.confirmed).count();
    return new Totals(
        confirmed,
        broker.queues.packed,
        broker.queues.mixed,
        faults.count,
        calls.failed,
        time.now());
  }

  /** No consumer may be quicker than its limit allows, with three attempts at each message. */
  private long timeForTheRateLimit() {
    Pace.Rate rate = settings.pace().rate();
    return rate == null
        ? 0
        : 3L * broker.queues.stories.size() * rate.period().toMillis() / rate.permits();
  }

  private void countPoison() {
    timeForPoison =
        broker.queues.stories.stream()
            .filter(story -> story.killsItsConsumer)
            .mapToLong(story -> 10_000L * story.copies)
            .sum();
  }

  private void tick() {
    broker.tick();
    publisher.tick();
    consumers.all().forEach(SimulatedConsumer::tick);
    calls.check();
    consumers.check();
    if (time.now() < callsEnd) {
      time.after(time.between(0, (int) Timeline.TICK - 1), producers::tick);
    }
    if (time.now() < FAULTS_END) {
      faults.tick();
    }
  }

  private List<?> whatIsNotWell() {
    boolean drained =
        calls.allEnded()
            && producers.allEnded()
            && broker.queues.waiting == 0
            && broker.queues.consumed.values().stream().allMatch(ConsumedQueue::isEmpty);
    return Stream.of(
            drained ? List.of() : List.of("messages that are left"),
            publisher.problems(),
            consumers.all().stream().flatMap(each -> each.problems().stream()).toList())
        .flatMap(List::stream)
        .toList();
  }
}
