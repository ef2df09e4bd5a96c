package dev.delayq.internal.rabbit.consume;

/** Why a subscription ended unasked, or could not begin. */
enum Loss {
  CONNECTION,
  QUEUE_MISSING,
  /** The broker closed the channel for its consumer timeout. */
  TIMED_OUT,
  CANCELLED,
  OTHER
}
