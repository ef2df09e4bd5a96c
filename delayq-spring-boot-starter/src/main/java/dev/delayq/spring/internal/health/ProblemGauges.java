package dev.delayq.spring.internal.health;

import dev.delayq.DelayQueue;
import dev.delayq.Health;
import dev.delayq.jdbc.OutboxRelay;
import dev.delayq.spring.internal.outbox.RelayLifecycle;
import dev.delayq.spring.internal.queue.DelayQueues;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Counts the present problems by kind, so that those which leave health up can be alerted on. */
public final class ProblemGauges {
  private ProblemGauges() {}

  /** The queue is looked up at each reading, since it is still being built. */
  public static void ofQueue(MeterRegistry registry, String name, Supplier<DelayQueues> queues) {
    Supplier<Optional<Health>> health = () -> queues.get().ifBuilt(name).map(DelayQueue::health);
    Stream.of(Health.Kind.values())
        .filter(kind -> !isOfOutbox(kind))
        .forEach(
            kind -> gauge("delayq.problems", kind, health).tag("queue", name).register(registry));
  }

  public static void ofOutbox(MeterRegistry registry, RelayLifecycle outbox) {
    Supplier<Optional<Health>> health = () -> outbox.relay().map(OutboxRelay::health);
    Stream.of(Health.Kind.values())
        .filter(ProblemGauges::isOfOutbox)
        .forEach(kind -> gauge("delayq.outbox.problems", kind, health).register(registry));
  }

  private static boolean isOfOutbox(Health.Kind kind) {
    return kind.name().startsWith("OUTBOX_");
  }

  private static Gauge.Builder<?> gauge(
      String name, Health.Kind kind, Supplier<Optional<Health>> health) {
    Supplier<Number> count =
        () ->
            health.get().stream()
                .flatMap(each -> each.problems().stream())
                .filter(problem -> problem.kind() == kind)
                .count();
    return Gauge.builder(name, count)
        .description("How many problems of this kind health reports")
        .tag("kind", kind.name());
  }
}
