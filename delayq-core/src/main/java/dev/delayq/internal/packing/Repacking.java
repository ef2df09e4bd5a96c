package dev.delayq.internal.packing;

import dev.delayq.ConsumerHandle;
import dev.delayq.DelayQueueException;
import dev.delayq.Health;
import dev.delayq.internal.broker.Chore;
import dev.delayq.internal.schedule.QueueContext;
import dev.delayq.internal.support.Backoff;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Text;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a delay queue's {@link Repacker} while the client has a consumer on the target. */
final class Repacking {
  private static final Logger LOG = LoggerFactory.getLogger(Repacking.class);
  private static final Duration BETWEEN_CHECKS = Duration.ofSeconds(1);

  private static final Backoff AFTER_A_FAILURE =
      new Backoff(BETWEEN_CHECKS, Duration.ofSeconds(30));

  // The broker logs each look for a queue that is missing.
  private static final Duration BETWEEN_LOOKS = Duration.ofHours(1);
  private static final Duration BETWEEN_LOOKS_WHILE_PACKS_COME = Duration.ofMinutes(1);

  private final QueueContext context;
  private final Repacker repacker;
  private final List<ConsumerHandle> consumers = new CopyOnWriteArrayList<>();

  /** Counts the tries that were planned, of which only the last is made. */
  private final AtomicLong planned = new AtomicLong();

  private volatile @Nullable Deadline ignoresPacksUntil;
  private volatile @Nullable ConsumerHandle running;
  private volatile @Nullable String failure;
  private int failures;

  Repacking(QueueContext context) {
    this.context = context;
    this.repacker = new Repacker(context);
  }

  /** Takes no lock, and may be a check behind. */
  boolean isRunning() {
    return running != null;
  }

  /** Follows the consumer's start, so that a producer that it misses sees that consumer. */
  void consumerStarted(ConsumerHandle consumer) {
    consumers.removeIf(each -> !isOpen(each));
    consumers.add(consumer);
    if (context.transport().isLazy()) {
      tryIn(BETWEEN_CHECKS);
    } else {
      tryToStart();
    }
  }

  /** Packing may have been turned on elsewhere since the last look. It does not block. */
  void metAPack() {
    Deadline until = ignoresPacksUntil;
    if (running == null && (until == null || until.hasPassed())) {
      ignoresPacksUntil =
          Deadline.after(BETWEEN_LOOKS_WHILE_PACKS_COME, context.transport().ticker());
      tryIn(BETWEEN_CHECKS);
    }
  }

  List<Health.Problem> problems() {
    return Stream.ofNullable(failure)
        .map(why -> new Health.Problem(Health.Kind.CONSUMER_UNSUBSCRIBED, why))
        .toList();
  }

  private void tryIn(Duration pause) {
    long number = planned.incrementAndGet();
    Chore once =
        () -> {
          if (planned.get() == number) {
            tryToStart();
          }
          return null;
        };
    context.transport().repeat(pause, once);
  }

  private synchronized void tryToStart() {
    String queue = context.names().packs();
    boolean isNeeded = context.settings().packing() && context.settings().mayDeclare();
    try {
      if (!isOpen(running) && hasConsumer()) {
        // Mixed packs may wait although this client makes none.
        isNeeded = isNeeded || context.transport().administration().depthIfKnown(queue).isPresent();
        if (isNeeded) {
          running = context.client().subscribe(repacker.plan(), repacker);
          context.transport().repeat(BETWEEN_CHECKS, this::stopIfUnused);
        } else {
          tryIn(BETWEEN_LOOKS);
        }
      }
      failure = null;
      failures = 0;
    } catch (DelayQueueException unanswered) {
      if (isNeeded) {
        note("the packs in " + Text.quote(queue) + " cannot move on: " + unanswered.getMessage());
      }
      tryIn(AFTER_A_FAILURE.after(++failures));
    } catch (IllegalStateException closing) {
      LOG.debug("The client closed before it could read {}", Text.quote(queue), closing);
    }
  }

  private synchronized @Nullable Duration stopIfUnused() {
    ConsumerHandle last = running;
    if (last == null) {
      return null;
    }
    if (hasConsumer() && isOpen(last)) {
      return BETWEEN_CHECKS;
    }
    last.close(Duration.ZERO);
    running = null;
    return null;
  }

  private void note(String why) {
    if (failure == null) {
      LOG.warn("The client keeps trying, as {}", why);
    }
    failure = why;
  }

  private boolean hasConsumer() {
    return consumers.stream().anyMatch(Repacking::isOpen);
  }

  private static boolean isOpen(@Nullable ConsumerHandle consumer) {
    return consumer != null && consumer.state() != ConsumerHandle.State.CLOSED;
  }
}
