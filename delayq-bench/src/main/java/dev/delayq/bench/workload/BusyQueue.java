package dev.delayq.bench.workload;

import dev.delayq.ConsumerHandle;
import dev.delayq.DelayQueue;
import dev.delayq.Message;
import dev.delayq.Recurrence;
import dev.delayq.bench.measure.PendingConfirms;
import dev.delayq.bench.measure.Timeouts;
import dev.delayq.bench.report.Progress;
import dev.delayq.bench.server.RabbitMq;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Semaphore;

/** A delay queue with history, filled through the public API with real messages. */
record BusyQueue(String name, int pending, int parked) {
  static final List<String> ERRORS =
      List.of("card declined", "address unknown", "partner gone", "payload unreadable");
  static final String JOB = "stock-count";

  private static final int BODY_CHARACTERS = 256;
  private static final int HOURS = 24;
  private static final Duration TIME_TO_PARK = Duration.ofMinutes(5);

  static String pendingKey(int index) {
    return "order-" + index;
  }

  static String parkedKey(int index) {
    return "failed-" + index;
  }

  static String startOfBody(String key) {
    return "The body of " + key + ".";
  }

  /** Returns how many are parked with the first of the errors. */
  int inFirstGroup() {
    return (parked + ERRORS.size() - 1) / ERRORS.size();
  }

  /** Packing makes it quick. Each message still has its own key records and events. */
  void fill(RabbitMq rabbit) throws Exception {
    try (DelayQueue queue = rabbit.delayq(name).packing().history(Duration.ofDays(1)).build()) {
      runTheJobOnce(queue);
      park(queue);
      Progress.print(parked + " messages are parked");
      PendingConfirms confirms = new PendingConfirms();
      for (int i = 0; i < pending; i++) {
        Duration delay = Duration.ofHours(1 + (long) i * HOURS / pending);
        confirms.add(queue.scheduleAsync(message(pendingKey(i)), delay));
      }
      confirms.await();
      Progress.print(pending + " keys are pending");
    }
  }

  private static void runTheJobOnce(DelayQueue queue) throws Exception {
    Semaphore runs = new Semaphore(0);
    ConsumerHandle job =
        queue.recurring(JOB, Recurrence.every(Duration.ofDays(30)), run -> runs.release());
    try (job) {
      queue.admin().triggerRecurring(JOB);
      Timeouts.acquire(runs, 1, "the job");
    }
  }

  private void park(DelayQueue queue) throws Exception {
    ConsumerHandle consumer =
        queue.consumer().prefetch(5_000).start(each -> each.park(errorOf(each.id())));
    try (consumer) {
      PendingConfirms confirms = new PendingConfirms();
      for (int i = 0; i < parked; i++) {
        confirms.add(
            queue.scheduleAsync(message(parkedKey(i)).withId(parkedKey(i)), Duration.ofSeconds(1)));
      }
      confirms.await();
      Timeouts.await("parked messages", TIME_TO_PARK)
          .pollInterval(Duration.ofSeconds(1))
          .until(() -> queue.stats().parked() >= parked);
    }
  }

  private static String errorOf(String parkedKey) {
    return ERRORS.get(Integer.parseInt(parkedKey.replaceAll("\\D", "")) % ERRORS.size());
  }

  private static Message message(String key) {
    String start = startOfBody(key);
    return Message.of(start + "x".repeat(BODY_CHARACTERS - start.length())).withKey(key);
  }
}
