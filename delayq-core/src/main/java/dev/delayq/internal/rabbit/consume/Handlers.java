package dev.delayq.internal.rabbit.consume;

/** The threads that call a consumer's handler. */
interface Handlers {
  /** Has {@link QueueConsumer#handle} called for the run, without waiting for it. */
  void start(Run run);

  /** Returns where the handler was. */
  StackTraceElement[] interrupt(Run run);
}
