package dev.delayq.internal.simulation;

import dev.delayq.internal.support.FakeTicker;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.SplittableRandom;

/** The only source of time and of chance, so that a seed decides a whole run. In milliseconds. */
public final class Timeline {
  /** How often the client's timer thread ticks. */
  public static final long TICK = 50;

  private record Event(long at, long order, Runnable action) {}

  /** One direction of a channel: what is sent takes a moment, and keeps its order. */
  final class Wire {
    private long lastArrival;

    void send(Runnable arrival) {
      lastArrival = Math.max(lastArrival, now + between(0, 2));
      after(lastArrival - now, arrival);
    }
  }

  public final FakeTicker ticker = new FakeTicker();
  private final PriorityQueue<Event> events =
      new PriorityQueue<>(Comparator.comparingLong(Event::at).thenComparingLong(Event::order));
  private final SplittableRandom random;

  /** Not zero, which the publisher takes for a time that is not set. */
  private long now = 1;

  private long scheduled;

  Timeline(long seed) {
    random = new SplittableRandom(seed);
  }

  public long now() {
    return now;
  }

  public void after(long millis, Runnable action) {
    events.add(new Event(now + millis, scheduled++, action));
  }

  /** As when a thread wakes, or takes a lock again: anything may come between. */
  public void soon(Runnable action) {
    after(between(0, 1), action);
  }

  void runFor(long millis, Runnable afterEachEvent) {
    long end = now + millis;
    while (!events.isEmpty() && events.peek().at() <= end) {
      Event event = events.remove();
      moveTo(event.at());
      event.action().run();
      afterEachEvent.run();
    }
    moveTo(end);
  }

  public int between(int least, int most) {
    return random.nextInt(least, most + 1);
  }

  public boolean oneIn(int times) {
    return random.nextInt(times) == 0;
  }

  <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private void moveTo(long time) {
    ticker.advance(Duration.ofMillis(time - now));
    now = time;
  }
}
