package dev.delayq.internal.format;

import java.util.List;
import java.util.stream.Stream;

/** The names of a set of wait queues, and of the exchanges between them. */
public sealed interface RouteNames permits ResourceNames, ClientNames {
  /** Returns what they all begin with. */
  String name();

  default String entry() {
    return name() + ".in";
  }

  default String after(DelayUnit unit) {
    return name() + ".after." + unit.label(1);
  }

  default List<String> exchanges() {
    return Stream.concat(Stream.of(entry()), Stream.of(DelayUnit.values()).map(this::after))
        .toList();
  }

  default String waitQueue(WaitStep step) {
    return name() + ".wait." + step.label();
  }

  default boolean isWaitQueue(String queue) {
    return queue.startsWith(name())
        && queue.substring(name().length()).matches(ResourceNames.WAIT_SUFFIX);
  }

  /** The broker never forgets a quorum queue's name, so callers keep to a few numbers. */
  default String flushQueue(int number) {
    return name() + ".flush." + String.format("%032x", number);
  }

  /** Names the queue that is deleted whenever another is made. It follows the flush queues. */
  default String watchQueue() {
    return flushQueue(128);
  }

  /** Names the exclusive queue that a client holds while it declares that one. */
  default String creationLock(String queue) {
    // The highest bit keeps it apart from the flush queues, whose permissions it shares.
    return flushQueue(queue.hashCode() | Integer.MIN_VALUE);
  }

  /** Tells whether it is a queue of these names that no user consumes. */
  boolean isInnerQueue(String queue);
}
