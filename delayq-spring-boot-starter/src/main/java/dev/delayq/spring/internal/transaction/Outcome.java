package dev.delayq.spring.internal.transaction;

/** How a transaction ended. */
public enum Outcome {
  COMMITTED,
  ROLLED_BACK,
  /** The commit failed, perhaps after the database had done it. */
  UNKNOWN
}
