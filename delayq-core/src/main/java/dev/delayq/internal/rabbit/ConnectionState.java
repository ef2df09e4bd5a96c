package dev.delayq.internal.rabbit;

import java.util.random.RandomGenerator;

/**
 * Reconnecting, as a state machine with no I/O. Addresses are tried in turn, and the pause grows
 * after each full round of failures. A connection that does not last counts as a failure, so a
 * broker that accepts and then drops is not hammered.
 */
sealed interface ConnectionState {
  long FIRST_PAUSE_MILLIS = 100;
  long LONGEST_PAUSE_MILLIS = 5_000;
  long STABLE_MILLIS = 10_000;

  /** Connected since a time on the monotonic clock. */
  record Up(int address, int failures, long since) implements ConnectionState {}

  /** To connect to this address after this pause. */
  record Down(int address, int failures, long pauseMillis) implements ConnectionState {}

  /** Final: a connect that ends late cannot reopen it. */
  record Closed() implements ConnectionState {}

  default ConnectionState connected(long now) {
    return this instanceof Down down ? new Up(down.address(), down.failures(), now) : this;
  }

  /** The connection broke, or connecting failed. */
  default ConnectionState failed(long now, int addresses, RandomGenerator random) {
    if (this instanceof Up up) {
      return next(
          up.address(),
          now - up.since() >= STABLE_MILLIS ? 1 : up.failures() + 1,
          addresses,
          random);
    }
    return this instanceof Down down
        ? next(down.address(), down.failures() + 1, addresses, random)
        : this;
  }

  private static ConnectionState next(
      int address, int failures, int addresses, RandomGenerator random) {
    int rounds = failures % addresses == 0 ? failures / addresses : 1;
    long longest = Math.min(LONGEST_PAUSE_MILLIS, FIRST_PAUSE_MILLIS << Math.min(rounds - 1, 16));
    return new Down((address + 1) % addresses, failures, random.nextLong(longest / 2, longest + 1));
  }
}
