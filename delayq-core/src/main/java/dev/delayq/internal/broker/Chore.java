package dev.delayq.internal.broker;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Work that a client does now and then, and that may block. */
@FunctionalInterface
public interface Chore {
  /**
   * Returns for how long it has nothing to do if nothing else happens. Only a broker in which time
   * jumps can rely on that. Null ends the chore.
   */
  @Nullable Duration run();
}
