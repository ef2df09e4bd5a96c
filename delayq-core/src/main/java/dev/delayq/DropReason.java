package dev.delayq;

/** Why a consumer dropped a message. */
public enum DropReason {
  /** Its key was cancelled, or has ended in a way that is no longer known. */
  CANCELLED,
  /** Its key was scheduled again. */
  REPLACED,
  /** It outlived its TTL on an {@link ExpiringQueue}. */
  EXPIRED,
  /** The handler of an {@link ExpiringQueue} gave it up. */
  REJECTED,
  /** It has a key, and another copy of it has been handled or discarded. */
  DUPLICATE
}
