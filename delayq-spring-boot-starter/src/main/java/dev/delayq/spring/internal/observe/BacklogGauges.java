package dev.delayq.spring.internal.observe;

import dev.delayq.DelayQueue;
import dev.delayq.DelayQueue.Backlog;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.TimeGauge;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * What is due and not done now. What is unknown reads NaN, since a zero would say that all is well.
 *
 * @param queue is asked at each reading, because it is still being built
 */
public record BacklogGauges(String name, Supplier<Optional<DelayQueue>> queue) {

  /** Prometheus keeps one description for all the queues, so it cannot say which of them pack. */
  private static final String OR_PACKS = ", or packs if the queue packs";

  public void register(MeterRegistry registry) {
    gauge(
        registry,
        "delayq.backlog.ready",
        "Due messages that wait for a consumer" + OR_PACKS,
        read(Backlog::ready));
    gauge(
        registry,
        "delayq.backlog.parked",
        "Messages that are parked now" + OR_PACKS,
        read(Backlog::parked));
    gauge(
        registry,
        "delayq.backlog.consumers",
        "The queue's consumers, in all processes",
        read(Backlog::consumers));
    gauge(
        registry,
        "delayq.backlog.paused",
        "1 while the queue is paused, and otherwise 0",
        read(backlog -> backlog.paused() ? 1 : 0));
    gauge(
        registry,
        "delayq.jobs.paused",
        "This instance's recurring jobs that are paused by name",
        this::pausedJobs);
    TimeGauge.builder(
            "delayq.backlog.overdue",
            read(backlog -> backlog.overdue().toMillis()),
            TimeUnit.MILLISECONDS)
        .description("How late messages are now, at least")
        .tag("queue", name)
        .register(registry);
  }

  private void gauge(MeterRegistry registry, String meter, String help, Supplier<Number> value) {
    Gauge.builder(meter, value).description(help).tag("queue", name).register(registry);
  }

  private Supplier<Number> read(Function<Backlog, Number> part) {
    return () -> queue.get().flatMap(DelayQueue::backlog).map(part).orElse(Double.NaN);
  }

  private long pausedJobs() {
    return queue.get().stream()
        .flatMap(built -> built.health().paused().stream())
        .filter(paused -> !paused.equals(name))
        .count();
  }
}
