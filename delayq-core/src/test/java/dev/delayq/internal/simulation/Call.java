package dev.delayq.internal.simulation;

import dev.delayq.internal.layout.OutboundMessage;

/** One publish that the client was asked for, and what the broker really did with it. */
public final class Call {
  public final OutboundMessage message;
  final long startedAt;
  final long endsBy;

  /** The queue that must confirm it. Null if it is due at an instant, so that its route changes. */
  final FirstQueue queue;

  boolean stored;
  boolean reportedAsNotStored;

  Call(OutboundMessage message, FirstQueue queue, long startedAt, long endsBy) {
    this.message = message;
    this.queue = queue;
    this.startedAt = startedAt;
    this.endsBy = endsBy;
  }

  void noteStored() {
    Rule.NOT_STORED_MEANS_NOT_STORED.check(!reportedAsNotStored, this);
    stored = true;
  }

  boolean isTooLarge() {
    return message.content().body().length > PublishingChannel.MAX_MESSAGE_SIZE;
  }

  @Override
  public String toString() {
    return "the call at "
        + startedAt
        + " ms for "
        + message.content().id()
        + " to "
        + message.route();
  }
}
