package dev.delayq.inspect.support;

import dev.delayq.DelayQueueException;

/** Makes core's exception, so that a caller has only one kind to explain. */
public final class Failure {
  private Failure() {}

  public static DelayQueueException of(DelayQueueException.Reason reason, String message) {
    return new DelayQueueException(reason, message, null);
  }
}
