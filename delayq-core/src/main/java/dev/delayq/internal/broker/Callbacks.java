package dev.delayq.internal.broker;

import java.util.concurrent.Executor;

/** Where users' callbacks and listeners run. By default, on the thread that has the news. */
public interface Callbacks {
  Callbacks INLINE = new Callbacks() {};

  /** Returns what is to complete the future of a call that is made on this thread. */
  default Executor forFutures() {
    return Runnable::run;
  }

  default boolean isCompletingFutures() {
    return false;
  }

  /** Calls a listener without waiting for it. The event keeps a body of this size in memory. */
  default void tellListener(long bodyBytes, Runnable event) {
    event.run();
  }
}
