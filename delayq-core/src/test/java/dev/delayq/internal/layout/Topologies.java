package dev.delayq.internal.layout;

import dev.delayq.internal.format.DelayUnit;
import dev.delayq.internal.format.Destination;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.format.WaitStep;
import java.time.Duration;
import java.util.Map;

/** Makes what a builder with the default options would. */
public final class Topologies {
  private Topologies() {}

  /** Returns the arguments of the first wait queue that this delay takes. */
  public static Map<String, Object> waitQueueArguments(String name, Duration delay) {
    WaitStep step = RoutePlanner.plan(delay.toMillis(), DelayUnit.HUNDRED_MILLIS).steps().get(0);
    return of(name)
        .own()
        .queue(step)
        .all(Declaration.Queue.class)
        .findFirst()
        .orElseThrow()
        .arguments();
  }

  public static Topology of(String name) {
    return new Topology(
        new DelaySettings(
            new ResourceNames(name),
            Destination.queue(name),
            true,
            null,
            false,
            false,
            null,
            DelayUnit.HUNDRED_MILLIS,
            null,
            null,
            null));
  }
}
