package dev.delayq.internal.rabbit.publish;

import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.layout.PublishRoute;
import dev.delayq.internal.support.Deadline;
import java.util.Comparator;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A publish that is neither confirmed nor failed. Only the {@link ConfirmTracker} changes it. */
final class PendingPublish {
  static final Comparator<PendingPublish> IN_TURN =
      Comparator.<PendingPublish>comparingLong(publish -> publish.turn)
          .thenComparingLong(publish -> publish.order);

  final OutboundMessage message;
  final Deadline deadline;
  final Sender sender;
  final CompletableFuture<Long> confirmed = new CompletableFuture<>();

  /** The senders take turns, so that one's flood does not come before all of another's calls. */
  long turn;

  /** Its place among all the calls. */
  long order;

  /** The route that it last took, or is waiting to take. */
  PublishRoute route;

  /** When that route was worked out, and how often it has been replaced since the last write. */
  long routedAt;

  int reroutes;

  /** Zero until it is first written. */
  long firstSentAt;

  /** Whether some write of it has had an answer other than a return, or none. */
  boolean mayBeStored;

  boolean returned;
  int failedDeclares;
  int returns;
  int nacks;

  /** Whether it was on a channel that the broker closed over one of its messages. */
  boolean sendAlone;

  @Nullable Deadline retryAt;
  @Nullable String lastProblem;

  PendingPublish(Sender sender, OutboundMessage message, Deadline deadline) {
    this.sender = sender;
    this.message = message;
    this.deadline = deadline;
    this.route = message.route();
  }
}
