package dev.delayq.internal.packing;

import dev.delayq.ConsumerHandle;
import dev.delayq.DelayQueueException;
import dev.delayq.Health;
import dev.delayq.internal.schedule.QueueContext;
import dev.delayq.internal.support.Text;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a delay queue's {@link Repacker} while the client has a consumer on the target. */
final class Repacking {
  private static final Logger LOG = LoggerFactory.getLogger(Repacking.class);
  private static final Duration BETWEEN_CHECKS = Duration.ofSeconds(1);

  private final QueueContext context;
  private final Repacker repacker;
  private final List<ConsumerHandle> consumers = new CopyOnWriteArrayList<>();
  private final AtomicBoolean hasMetAPack = new AtomicBoolean();
  private volatile @Nullable ConsumerHandle running;
  private volatile @Nullable String failure;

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
    if (context.transport().isLazy() || tryToStart() != null) {
      context.transport().repeat(BETWEEN_CHECKS, this::tryToStart);
    }
  }

  /** Packing may have been turned on elsewhere since the consumer started. It does not block. */
  void metAPack() {
    if (running == null && !hasMetAPack.getAndSet(true)) {
      context.transport().repeat(BETWEEN_CHECKS, this::tryToStart);
    }
  }

  List<Health.Problem> problems() {
    return Stream.ofNullable(failure)
        .map(why -> new Health.Problem(Health.Kind.CONSUMER_UNSUBSCRIBED, why))
        .toList();
  }

  /** Returns null unless it is to be tried again. */
  private synchronized @Nullable Duration tryToStart() {
    String queue = context.names().packs();
    boolean isNeeded = context.settings().packing() && context.settings().mayDeclare();
    try {
      if (!isOpen(running) && hasConsumer()) {
        // Mixed packs may wait although this client makes none.
        isNeeded = isNeeded || context.transport().administration().depthIfKnown(queue).isPresent();
        if (isNeeded) {
          running = context.client().subscribe(repacker.plan(), repacker);
          context.transport().repeat(BETWEEN_CHECKS, this::stopIfUnused);
        }
      }
    } catch (DelayQueueException unanswered) {
      if (isNeeded) {
        note("the packs in " + Text.quote(queue) + " cannot move on: " + unanswered.getMessage());
      }
      return BETWEEN_CHECKS;
    } catch (IllegalStateException closing) {
      return null;
    }
    failure = null;
    return null;
  }

  private synchronized @Nullable Duration stopIfUnused() {
    ConsumerHandle last = running;
    if (last == null || (hasConsumer() && isOpen(last))) {
      return last == null ? null : BETWEEN_CHECKS;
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
