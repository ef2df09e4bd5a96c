package dev.delayq.bench.workload;

import static org.hamcrest.Matchers.equalTo;

import dev.delayq.bench.measure.DelayPlan;
import dev.delayq.bench.measure.DeliveryRecorder;
import dev.delayq.bench.measure.Pacer;
import dev.delayq.bench.measure.PendingConfirms;
import dev.delayq.bench.measure.Sample;
import dev.delayq.bench.measure.TestMessage;
import dev.delayq.bench.measure.Timeouts;
import dev.delayq.bench.peer.PeerQueue;
import java.io.Closeable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;

/** The ways to send messages to a peer's queue. Each method throws if a message goes missing. */
final class LoadGenerator {
  private static final Duration LOSS_TIMEOUT = Duration.ofSeconds(20);
  private static final int BLOCKING_THREADS = 64;

  /** Sends one message of a batch, after telling the recorder when it is due. */
  private interface Sender {
    CompletableFuture<?> send(DeliveryRecorder recorder, int index) throws Exception;
  }

  private LoadGenerator() {}

  /** Sends as fast as possible, and returns the confirms per second. The messages stay waiting. */
  static double store(PeerQueue queue, DelayPlan plan, int messages) throws Exception {
    int batch = TestMessage.newBatch();
    PendingConfirms confirms = new PendingConfirms();
    long start = System.nanoTime();
    for (int i = 0; i < messages; i++) {
      confirms.add(queue.send(new TestMessage(batch, i), plan.delay(i)));
    }
    confirms.await();
    return storedPerSecond(queue, messages, start);
  }

  /** Like {@link #store}, from threads that each wait for one confirm at a time. */
  static double storeBlocking(PeerQueue queue, DelayPlan plan, int messages) throws Exception {
    int batch = TestMessage.newBatch();
    AtomicInteger next = new AtomicInteger();
    List<PeerQueue.BlockingSender> senders = new ArrayList<>();
    List<Callable<Boolean>> loops = new ArrayList<>();
    ExecutorService threads = Executors.newFixedThreadPool(BLOCKING_THREADS);
    try {
      for (int thread = 0; thread < BLOCKING_THREADS; thread++) {
        PeerQueue.BlockingSender sender = queue.blockingSender();
        senders.add(sender);
        loops.add(
            () -> {
              for (int i; (i = next.getAndIncrement()) < messages; ) {
                sender.send(new TestMessage(batch, i), plan.delay(i));
              }
              return true;
            });
      }
      long start = System.nanoTime();
      for (Future<Boolean> loop :
          threads.invokeAll(loops, Timeouts.LIMIT.toSeconds(), TimeUnit.SECONDS)) {
        if (loop.isCancelled()) {
          throw new TimeoutException("timed out waiting for the sending threads");
        }
        loop.get();
      }
      return storedPerSecond(queue, messages, start);
    } finally {
      Timeouts.stop(threads);
      for (PeerQueue.BlockingSender sender : senders) {
        sender.close();
      }
    }
  }

  /** Sends as fast as possible while a consumer runs. */
  static DeliveryRecorder unthrottled(PeerQueue queue, DelayPlan plan, int messages)
      throws Exception {
    return deliver(queue, messages, atOnce(queue, plan), () -> {});
  }

  /** Stores all messages, and then times a consumer from its start until it has handled them. */
  static Sample storedFirst(PeerQueue queue, DelayPlan plan, int messages) throws Exception {
    DeliveryRecorder recorder = new DeliveryRecorder(messages);
    store(recorder, messages, atOnce(queue, plan));
    long start = System.nanoTime();
    Closeable consumer = queue.consume(recorder::handle);
    try (consumer) {
      recorder.awaitAll(LOSS_TIMEOUT);
    }
    return recorder.sample(recorder.perSecondSince(start));
  }

  /** Sends at a fixed rate. A message's delay counts from when it should have been sent. */
  static DeliveryRecorder paced(PeerQueue queue, DelayPlan plan, int perSecond) throws Exception {
    Pacer pacer = new Pacer(perSecond);
    return deliver(
        queue,
        plan.delays().size(),
        (recorder, i) -> {
          long intended = pacer.awaitTurn(i);
          return queue.send(
              recorder.expect(i, intended + plan.delay(i) * 1_000_000), plan.delay(i));
        },
        () -> {});
  }

  /** Makes all messages due at one instant, this far from now. */
  static DeliveryRecorder atOneInstant(PeerQueue queue, int messages, long leadMillis)
      throws Exception {
    long dueNanos = System.nanoTime() + leadMillis * 1_000_000;
    // Rounded up, so that the two clocks' readings cannot make a punctual message look early.
    long dueMillis = System.currentTimeMillis() + leadMillis + 1;
    return deliver(
        queue,
        messages,
        (recorder, i) -> queue.sendAt(recorder.expect(i, dueNanos), dueMillis),
        () -> {
          if (System.nanoTime() - dueNanos > 0) {
            throw new TimeoutException(
                "scheduling took longer than the lead of " + leadMillis + " ms");
          }
        });
  }

  static void checkWaiting(PeerQueue queue, long messages) {
    Timeouts.await("messages waiting", LOSS_TIMEOUT).until(queue::waiting, equalTo(messages));
  }

  private static double storedPerSecond(PeerQueue queue, int messages, long start) {
    double rate = messages * 1e9 / (System.nanoTime() - start);
    checkWaiting(queue, messages);
    return rate;
  }

  private static Sender atOnce(PeerQueue queue, DelayPlan plan) {
    return (recorder, i) -> {
      long due = System.nanoTime() + plan.delay(i) * 1_000_000 / plan.divisor();
      return queue.send(recorder.expect(i, due), plan.delay(i));
    };
  }

  private static void store(DeliveryRecorder recorder, int messages, Sender sender)
      throws Exception {
    PendingConfirms confirms = new PendingConfirms();
    for (int i = 0; i < messages; i++) {
      confirms.add(sender.send(recorder, i));
    }
    confirms.await();
  }

  private static DeliveryRecorder deliver(
      PeerQueue queue, int messages, Sender sender, Runner.Step whenStored) throws Exception {
    DeliveryRecorder recorder = new DeliveryRecorder(messages);
    Closeable consumer = queue.consume(recorder::handle);
    try (consumer) {
      store(recorder, messages, sender);
      whenStored.run();
      recorder.awaitAll(LOSS_TIMEOUT);
    }
    return recorder;
  }
}
