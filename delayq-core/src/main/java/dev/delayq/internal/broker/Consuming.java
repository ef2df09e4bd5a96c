package dev.delayq.internal.broker;

import dev.delayq.ConsumerHandle;
import dev.delayq.internal.layout.DeclarationGroup;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Pace;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Starts and closes a client's consumers. */
public interface Consuming {
  /** How long {@code close()} waits for running handlers. */
  Duration CLOSE_TIMEOUT = Duration.ofSeconds(30);

  /** A queue, with what must be declared for it. */
  record Source(String queue, List<DeclarationGroup> needs) {}

  /**
   * What a consumer reads, and how much at once.
   *
   * @param suspects where messages go that keep coming back; null to leave them to the broker
   * @param prefetch in messages, of which one delivery can bring many
   */
  record Plan(
      Source source,
      @Nullable Source suspects,
      int concurrency,
      int prefetch,
      @Nullable Duration handlerTimeout,
      Pace pace) {}

  ConsumerHandle subscribe(Plan plan, DeliveryProcessor processor);

  /** Begins what {@link #closeConsumers} does, without waiting. */
  default void stopConsumers(Deadline deadline) {}

  /** Stops all the consumers at once, and waits for their running handlers. */
  void closeConsumers(Deadline deadline);
}
