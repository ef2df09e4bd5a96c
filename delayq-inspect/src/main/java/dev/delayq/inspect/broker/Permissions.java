package dev.delayq.inspect.broker;

import dev.delayq.DelayQueue;
import dev.delayq.DelayQueueException;
import dev.delayq.inspect.support.DelayText;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Makes do with the permissions that the user has, which a tool cannot ask the broker for. */
public final class Permissions {
  private Permissions() {}

  /** Declares what the call needs if the user may, and else calls again to use what exists. */
  public static <T extends @Nullable Object> T callAsPermitted(
      DelayQueue.Builder builder, Function<DelayQueue, T> call) {
    return orIfRefused(
        () -> call(builder, call), () -> call(builder.provisionedUpTo(DelayText.MAX_DELAY), call));
  }

  /** Makes the second call only if the first lacked a permission, and so stored nothing. */
  public static <T extends @Nullable Object> T orIfRefused(Supplier<T> first, Supplier<T> second) {
    try {
      return first.get();
    } catch (DelayQueueException failure) {
      if (failure.reason() != DelayQueueException.Reason.ACCESS_REFUSED
          || failure.mayHaveBeenStored()) {
        throw failure;
      }
      return second.get();
    }
  }

  private static <T extends @Nullable Object> T call(
      DelayQueue.Builder builder, Function<DelayQueue, T> call) {
    try (DelayQueue client = builder.build()) {
      return call.apply(client);
    }
  }
}
