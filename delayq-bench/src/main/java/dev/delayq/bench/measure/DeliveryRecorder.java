package dev.delayq.bench.measure;

import java.time.Duration;
import java.util.Arrays;
import java.util.BitSet;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.HdrHistogram.Histogram;

/** Records when each message of one batch was due and when it was first handled. Thread-safe. */
public final class DeliveryRecorder {
  /** Servers keep time in whole milliseconds. */
  private static final long EARLY_NANOS = 1_000_000;

  private final int batch = TestMessage.newBatch();
  private final long[] due;
  private final long[] handled;
  private final BitSet seen = new BitSet();
  private int arrived;
  private int duplicates;
  private long lastHandled = Long.MIN_VALUE;

  public DeliveryRecorder(int messages) {
    due = new long[messages];
    handled = new long[messages];
  }

  public synchronized TestMessage expect(int index, long dueNanos) {
    due[index] = dueNanos;
    return new TestMessage(batch, index);
  }

  public void handle(byte[] body) {
    handle(TestMessage.read(body), System.nanoTime());
  }

  synchronized void handle(TestMessage message, long now) {
    if (message.batch() != batch) {
      return;
    }
    if (seen.get(message.index())) {
      duplicates++;
      return;
    }
    seen.set(message.index());
    handled[message.index()] = now;
    lastHandled = Math.max(lastHandled, now);
    if (++arrived == due.length) {
      notifyAll();
    }
  }

  /** Throws once every message is due and none has arrived for {@code lossTimeout}. */
  public synchronized void awaitAll(Duration lossTimeout)
      throws InterruptedException, TimeoutException {
    long lastDue = Arrays.stream(due).max().orElseThrow();
    while (arrived < due.length) {
      long left = Math.max(lastDue, lastHandled) + lossTimeout.toNanos() - System.nanoTime();
      if (left <= 0) {
        throw new TimeoutException(
            (due.length - arrived) + " of " + due.length + " messages did not arrive");
      }
      TimeUnit.NANOSECONDS.timedWait(this, left);
    }
  }

  /** Counts from when the first message fell due, so that the delay itself is left out. */
  public synchronized double perSecond() {
    return perSecondSince(Arrays.stream(due).min().orElseThrow());
  }

  public synchronized double perSecondSince(long nanoTime) {
    return due.length * 1e9 / (lastHandled - nanoTime);
  }

  /** Returns the lateness in microseconds, with zero for an early message. */
  public synchronized Histogram lateness() {
    Histogram micros = new Histogram(3);
    seen.stream().forEach(i -> micros.recordValue(Math.max(0, handled[i] - due[i]) / 1_000));
    return micros;
  }

  public synchronized Sample sample(double value) {
    long early = seen.stream().filter(i -> due[i] - handled[i] > EARLY_NANOS).count();
    return new Sample(value, early, duplicates);
  }
}
