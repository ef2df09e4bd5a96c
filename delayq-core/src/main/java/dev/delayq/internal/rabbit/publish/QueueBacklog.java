package dev.delayq.internal.rabbit.publish;

import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Text;
import java.util.HashSet;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The publishes that are ready to be written to one queue, in turn, and how it is doing. */
final class QueueBacklog {
  final String queue;
  final NavigableSet<PendingPublish> ready = new TreeSet<>(PendingPublish.IN_TURN);

  /** Those whose problem this queue's is. */
  final Set<Sender> senders = new HashSet<>();

  @Nullable ConfirmChannel channel;

  /** Whether it has confirmed nothing since a channel stalled on it. */
  boolean silent;

  /** Whether its channel was retired. The queue may have blocked the idle ones too. */
  boolean needsNewChannel;

  private @Nullable String problem;
  private @Nullable Deadline problemEnds;

  QueueBacklog(String queue) {
    this.queue = queue;
  }

  /** A problem must end by itself: a client that is reported as not ready may get no more calls. */
  void noteProblem(String why, Deadline ends) {
    problem = "queue " + Text.quote(queue) + " " + why;
    problemEnds = ends;
  }

  /** An ack ends a silence, and no other problem: a returned message gets one too. */
  void noteAck() {
    problem = silent ? null : problem;
    silent = false;
  }

  void noteConfirm() {
    problem = null;
  }

  @Nullable String problem() {
    return problemEnds == null || problemEnds.hasPassed() ? null : problem;
  }
}
