package dev.delayq.internal.rabbit.publish;

/** One queue's share in a publisher. Only the {@link ConfirmTracker} changes it. */
final class Sender {
  /** The turn of its latest publish. */
  long turn;

  boolean isClosed;
}
