package dev.delayq.internal.broker;

import dev.delayq.internal.format.InboundMessage;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Counts, purges, deletes and browses queues. */
public interface Administration {
  /** How many messages are ready in a queue, and how many consumers it has. */
  record Depth(long messages, int consumers) {}

  /** A message that a browser holds. */
  record Unacked(long deliveryTag, InboundMessage message) {}

  /** One pass through a queue. Closing requeues, in order, what was not removed. */
  interface Browser extends AutoCloseable {
    /** Returns null after the last message that was there when the pass began. */
    @Nullable Unacked next();

    /** Removes a message that {@link #next} returned. It is gone once {@link #close} returns. */
    void remove(long deliveryTag);

    @Override
    default void close() {}
  }

  /** Returns the depth of each of these queues that exists, in the same order. */
  Map<String, Depth> depths(List<String> queues);

  /** Tells whether the queue exists and has a message ready. */
  default boolean hasReady(String queue) {
    return depths(List.of(queue)).values().stream().anyMatch(depth -> depth.messages() > 0);
  }

  /** False also if the broker cannot be asked whether the queue exists. */
  default boolean isKnownToLack(String queue) {
    return depths(List.of(queue)).isEmpty();
  }

  /** Is empty if the queue is missing, and also if this client cannot be told of it. */
  default Optional<Depth> depthIfKnown(String queue) {
    return Optional.ofNullable(depths(List.of(queue)).get(queue));
  }

  long purge(List<String> queues);

  void delete(List<String> queues, List<String> exchanges);

  Browser browse(String queue);

  default boolean hasExchange(String name) {
    return false;
  }

  /** Declares an exchange that has no use but to exist. */
  default void declareExchange(String name) {}
}
