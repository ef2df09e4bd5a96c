package dev.delayq.internal.schedule;

import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.internal.broker.Publishing;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Failures;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A user's request that ends with a confirm from the broker.
 *
 * @param messageId the message that it concerns, if any
 * @param action what is being done, as in "cancel key ...", worked out only for an error
 * @param queue what must answer first; calls that wait for the same thing share a limit
 * @param onSuccess runs on a thread that may run a user's code
 */
public record ConfirmedCall<T>(
    @Nullable String messageId,
    Supplier<String> action,
    String queue,
    long bytes,
    Function<Deadline, CompletableFuture<T>> start,
    Consumer<T> onSuccess) {

  /** Describes a publish whose result is of no interest. */
  public static ConfirmedCall<Long> publish(
      OutboundMessage message, Publishing publisher, Supplier<String> action) {
    UserMessage content = message.content();
    return new ConfirmedCall<>(
        content.id(),
        action,
        message.route().firstQueue(),
        content.body().length,
        deadline -> publisher.publish(message, deadline),
        sentAt -> {});
  }

  public DelayQueueException failed(Throwable failure) {
    DelayQueueException cause = Failures.unwrap(failure);
    return failed(
        cause.reason(), String.valueOf(cause.getMessage()), cause, cause.mayHaveBeenStored());
  }

  public DelayQueueException failed(
      Reason reason, String why, @Nullable Throwable cause, boolean mayHaveBeenStored) {
    String stored = mayHaveBeenStored ? " It may have been stored." : " It was not stored.";
    return new DelayQueueException(
        reason,
        "Could not " + action.get() + ": " + why + (why.endsWith(".") ? "" : ".") + stored,
        cause,
        messageId,
        mayHaveBeenStored);
  }
}
