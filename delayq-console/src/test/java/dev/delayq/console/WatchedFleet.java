package dev.delayq.console;

import dev.delayq.DelayQueue;
import dev.delayq.inspect.Fleet;
import dev.delayq.inspect.doctor.DoctorReport;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;

/** A fleet that counts its looks, and lets a test delay or fail a call, by its queue. */
final class WatchedFleet implements Fleet {
  final AtomicInteger looks = new AtomicInteger();
  volatile Consumer<String> beforeLook = queue -> {};
  volatile Consumer<String> beforeAct = queue -> {};

  /** Reports each queue with a consumer and a message that is ready. */
  volatile boolean hasBacklog;

  private final Fleet real;

  WatchedFleet(Fleet real) {
    this.real = real;
  }

  @Override
  public List<Summary> queues() {
    return real.queues().stream().map(queue -> hasBacklog ? withBacklog(queue) : queue).toList();
  }

  private static Summary withBacklog(Summary queue) {
    Count one = Count.of(1L, "");
    return new Summary(
        queue.name(),
        queue.waiting(),
        one,
        queue.parked(),
        one,
        queue.held(),
        queue.pauses(),
        queue.waitQueues(),
        queue.shared(),
        queue.hasKeys(),
        queue.hasHistory(),
        queue.browsing());
  }

  @Override
  public DoctorReport doctor(String name) {
    return real.doctor(name);
  }

  @Override
  public <T> T look(String name, Function<DelayQueue, T> question) {
    looks.incrementAndGet();
    beforeLook.accept(name);
    return real.look(name, question);
  }

  @Override
  public <T> T act(String name, Function<DelayQueue, T> action) {
    beforeAct.accept(name);
    return real.act(name, action);
  }

  @Override
  public void close() {}
}
