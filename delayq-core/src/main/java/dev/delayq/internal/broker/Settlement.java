package dev.delayq.internal.broker;

import dev.delayq.internal.layout.OutboundMessage;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What ends a delivery. The steps are taken in the order of the components.
 *
 * @param pause for how long to hold the delivery first
 * @param copy what to publish, as for a retry
 * @param announce tells of the outcome, without blocking
 * @param record stores the outcome, and is repeated until it succeeds
 */
public record Settlement(
    Duration pause,
    @Nullable OutboundMessage copy,
    @Nullable Runnable announce,
    @Nullable Supplier<CompletableFuture<?>> record,
    Reply reply) {
  public static final Settlement ACK = of(Reply.ACK);

  /** What the broker is told. */
  public enum Reply {
    ACK,
    /** Back to the queue, through no fault of the message. */
    REQUEUE,
    /** Back to the queue, as a failed delivery. */
    REQUEUE_AS_FAILED,
    /** To the queue's dead-letter exchange. */
    REJECT
  }

  public static Settlement of(Reply reply) {
    return new Settlement(Duration.ZERO, null, null, null, reply);
  }

  public static Settlement republish(OutboundMessage copy) {
    return new Settlement(Duration.ZERO, copy, null, null, Reply.ACK);
  }

  public Settlement after(Duration wait) {
    return new Settlement(wait, copy, announce, record, reply);
  }

  public Settlement announcing(Runnable news) {
    return new Settlement(pause, copy, news, record, reply);
  }

  public Settlement recording(Supplier<CompletableFuture<?>> step) {
    return new Settlement(pause, copy, announce, step, reply);
  }

  public boolean isOnlyAReply() {
    return pause.isZero() && copy == null && announce == null && record == null;
  }
}
