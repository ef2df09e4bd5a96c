package dev.delayq.internal.handle;

/** What to do with a message, given how long before its due time it is about to run. */
enum EarlyGuard {
  RUN,
  /** It is earlier than its whole delay and the tolerance, which no policy can cause. */
  RUN_AS_CLOCKS_DIFFER,
  PUT_BACK;

  static EarlyGuard of(long remainder, long delay, long tolerance, boolean wasPutBack) {
    // What released it early once will do so again, so it gets no tolerance the second time.
    if (remainder <= (wasPutBack ? 0 : tolerance)) {
      return RUN;
    }
    return remainder > delay + tolerance ? RUN_AS_CLOCKS_DIFFER : PUT_BACK;
  }
}
