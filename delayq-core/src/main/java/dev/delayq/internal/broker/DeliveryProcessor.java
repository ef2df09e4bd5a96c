package dev.delayq.internal.broker;

import dev.delayq.internal.format.InboundMessage;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;

/** Decides how each message that reaches a consumer is settled. Only {@link #run} blocks. */
public interface DeliveryProcessor {
  /** Returns the messages of one delivery, which is acknowledged once they are all settled. */
  List<Task> accept(InboundMessage delivery);

  /** Like {@link #accept(InboundMessage)}, for a processor to which the queue matters. */
  default List<Task> accept(InboundMessage delivery, String queue) {
    return accept(delivery);
  }

  /** Forgets what has run, for a broker whose clock is set back. */
  default void reset() {}

  /** Calls the handler once for these tasks. Each then has its {@link Task#outcome}. */
  void run(List<Task> batch);

  /** Returns how many messages to expect of a delivery, until some have come. */
  default int messagesPerDelivery() {
    return 1;
  }

  /** Returns what publishes the copies of its settlements, given what would do so otherwise. */
  default Publishing copies(Publishing usual) {
    return usual;
  }

  /** Where a message can be sent without running it. */
  enum Move {
    BACK_OF_THE_QUEUE,
    SUSPECTS,
    PARKED
  }

  /** One message. No method but {@link #screen} has an effect; the settlements have them. */
  interface Task {
    InboundMessage message();

    /** Returns the message's id, or the one that it was given for want of one. */
    String id();

    /** Returns when it fell due, in epoch milliseconds, if it was delayed. */
    default OptionalLong dueAt() {
      return OptionalLong.empty();
    }

    /** Tells whether later messages may pass it while it is screened. */
    default boolean waitsAside() {
      return false;
    }

    /** Tells one that {@link #waitsAside} that the consumer holds it no longer. */
    default void released() {}

    /** Tells whether it must not share a batch. */
    default boolean runsAlone() {
      return false;
    }

    /**
     * Finds out what to do in place of running it, if anything. Cancelling the future withdraws the
     * question.
     */
    default CompletableFuture<Optional<Settlement>> screen() {
      return CompletableFuture.completedFuture(Optional.empty());
    }

    Settlement outcome();

    /** Counts the attempt as failed, whatever its handler has done or will do. */
    Settlement timedOut(TimeoutException failure, boolean sharedBatch);

    /** Sends a copy, with no attempt spent. Empty if this message cannot be copied. */
    default Optional<Settlement> move(Move to) {
      return Optional.empty();
    }
  }
}
