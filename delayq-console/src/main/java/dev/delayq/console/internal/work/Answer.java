package dev.delayq.console.internal.work;

import java.time.Instant;
import java.util.Optional;
import java.util.function.Function;

/**
 * What is known of a question just now: the last value or the last failure, or as yet neither.
 *
 * @param asOf when the work that gave it began
 * @param progress that of the work on a newer one
 */
public record Answer<T>(
    Optional<T> value, Optional<Failure> failure, Instant asOf, Optional<Progress> progress) {

  /** A failure is past once the work is tried again. */
  public Answer {
    failure = progress.isPresent() ? Optional.empty() : failure;
  }

  public static <T> Answer<T> failed(Failure why) {
    return new Answer<>(Optional.empty(), Optional.of(why), Instant.now(), Optional.empty());
  }

  public static <T> Answer<T> of(T value, Instant asOf) {
    return new Answer<>(Optional.of(value), Optional.empty(), asOf, Optional.empty());
  }

  public <R> Answer<R> map(Function<T, R> change) {
    return new Answer<>(value.map(change), failure, asOf, progress);
  }
}
