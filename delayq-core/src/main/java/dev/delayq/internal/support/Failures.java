package dev.delayq.internal.support;

import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Makes, copies and classifies {@link DelayQueueException}s. */
public final class Failures {
  private static final int CAUSES_SEARCHED = 8;

  private Failures() {}

  public static DelayQueueException unwrap(Throwable failure) {
    return find(failure, DelayQueueException.class)
        .orElseGet(
            () ->
                new DelayQueueException(
                    Reason.UNCONFIRMED, Text.escape(Text.describe(failure)), failure, null, true));
  }

  /** Returns a copy that says whether the message may have been stored. */
  public static DelayQueueException copy(DelayQueueException failure, boolean mayHaveBeenStored) {
    return new DelayQueueException(
        failure.reason(),
        String.valueOf(failure.getMessage()),
        failure.getCause(),
        null,
        mayHaveBeenStored);
  }

  public static DelayQueueException closed() {
    return new DelayQueueException(Reason.CLOSED, "the client was closed first", null);
  }

  /** Also sets the thread's interrupt flag again. */
  public static DelayQueueException interrupted(String action, InterruptedException cause) {
    Thread.currentThread().interrupt();
    return new DelayQueueException(
        Reason.INTERRUPTED, "Interrupted while waiting to " + action, cause);
  }

  /** Tells whether trying again unchanged can help. */
  public static boolean isTransient(DelayQueueException failure) {
    return switch (failure.reason()) {
      case UNREACHABLE, NOT_SENT, UNCONFIRMED -> true;
      default -> false;
    };
  }

  public static boolean isWorthAnotherTry(DelayQueueException failure, Deadline deadline) {
    return isTransient(failure) && !deadline.hasPassed();
  }

  public static <T> Optional<T> find(Throwable failure, Class<T> type) {
    return causes(failure).filter(type::isInstance).map(type::cast).findFirst();
  }

  public static Stream<Throwable> causes(Throwable failure) {
    return Stream.iterate(failure, Objects::nonNull, Throwable::getCause).limit(CAUSES_SEARCHED);
  }
}
