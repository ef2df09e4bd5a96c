package dev.delayq.internal.rabbit.consume;

import dev.delayq.internal.format.InboundMessage;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The I/O of a consumer's subscriptions. No method blocks, and a failure is reported as a loss. */
interface Channels {
  /** What the broker does on a channel. */
  interface Listener {
    void subscribed();

    void delivered(long tag, InboundMessage delivery);

    void lost(Loss loss, String why);
  }

  boolean isConnected();

  /** Declares the queue if need be, opens a channel and consumes. */
  CompletableFuture<?> open(Subscription subscription, boolean redeclare, Listener listener);

  CompletableFuture<?> acknowledge(
      Subscription subscription, List<Subscription.Acknowledgement> acknowledgements);

  CompletableFuture<?> close(Subscription subscription);
}
