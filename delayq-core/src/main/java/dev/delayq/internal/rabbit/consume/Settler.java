package dev.delayq.internal.rabbit.consume;

import dev.delayq.internal.broker.Publishing;
import dev.delayq.internal.broker.Settlement;
import dev.delayq.internal.broker.Settlement.Reply;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.support.Backoff;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Failures;
import dev.delayq.internal.support.Futures;
import dev.delayq.internal.support.LogThrottle;
import dev.delayq.internal.support.Text;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries out settlements: pauses, publishes the copy, records the outcome, and then replies. */
final class Settler {
  private static final Logger LOG = LoggerFactory.getLogger(Settler.class);
  private static final Backoff BETWEEN_TRIES =
      new Backoff(Duration.ofSeconds(1), Duration.ofSeconds(30));

  /** The consumer that holds the messages. */
  interface Holder {
    /** If not, the broker requeues the message, and a copy would be a duplicate. */
    boolean holds(Held message);

    /** Tells whether to try again. */
    boolean failed(Held message, String why);

    void settled(Held message, Reply reply);
  }

  private final Holder holder;
  private final ConsumerContext context;
  private final Publishing copies;
  private final String queue;
  private final LogThrottle warnings = new LogThrottle();

  Settler(Holder holder, ConsumerContext context, Publishing copies, String queue) {
    this.copies = copies;
    this.holder = holder;
    this.context = context;
    this.queue = queue;
  }

  void settle(Held message, Settlement settlement) {
    if (settlement.pause().isZero()) {
      publish(message, settlement);
    } else {
      context.timers().schedule(settlement.pause(), () -> publish(message, settlement));
    }
  }

  private void publish(Held message, Settlement settlement) {
    OutboundMessage copy = settlement.copy();
    repeat(
        message,
        copy == null
            ? null
            : () ->
                copies.publish(copy, Deadline.after(context.publishTimeout(), context.ticker())),
        "a message could not be sent on for a retry or for parking",
        0,
        () -> record(message, settlement));
  }

  private void record(Held message, Settlement settlement) {
    Optional.ofNullable(settlement.announce()).ifPresent(Runnable::run);
    repeat(
        message,
        settlement.record(),
        "an outcome could not be recorded",
        0,
        () -> holder.settled(message, settlement.reply()));
  }

  /** The message stays held meanwhile, since requeueing it would run its handler again. */
  private void repeat(
      Held message,
      @Nullable Supplier<CompletableFuture<?>> step,
      String problem,
      int failures,
      Runnable next) {
    if (step == null) {
      next.run();
    } else if (holder.holds(message)) {
      Futures.whenDone(
          step.get(),
          (result, failure) -> {
            if (failure == null) {
              next.run();
            } else if (triesAgain(
                message, problem + ": " + Failures.unwrap(failure).getMessage())) {
              context
                  .timers()
                  .schedule(
                      BETWEEN_TRIES.after(failures + 1),
                      () -> repeat(message, step, problem, failures + 1, next));
            }
          });
    }
  }

  private boolean triesAgain(Held message, String why) {
    boolean again = holder.failed(message, why);
    if (again && warnings.allows()) {
      context
          .log()
          .execute(() -> LOG.warn("The consumer of {} keeps trying: {}", Text.quote(queue), why));
    }
    return again;
  }
}
