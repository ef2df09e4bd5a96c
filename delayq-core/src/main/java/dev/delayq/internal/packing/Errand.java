package dev.delayq.internal.packing;

import static java.util.Objects.requireNonNullElse;

import dev.delayq.internal.broker.DeliveryProcessor;
import dev.delayq.internal.broker.Settlement;
import dev.delayq.internal.format.InboundMessage;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;

/** A delivery that is for no handler, so that its screening settles it. */
record Errand(InboundMessage message, Settlement outcome) implements DeliveryProcessor.Task {

  @Override
  public String id() {
    return requireNonNullElse(message.properties().getMessageId(), "");
  }

  @Override
  public CompletableFuture<Optional<Settlement>> screen() {
    return CompletableFuture.completedFuture(Optional.of(outcome));
  }

  @Override
  public Settlement timedOut(TimeoutException failure, boolean sharedBatch) {
    return outcome;
  }
}
