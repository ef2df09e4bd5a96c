package dev.delayq.internal.packing;

import dev.delayq.DelayQueueException;
import dev.delayq.Health;
import dev.delayq.internal.broker.Administration;
import dev.delayq.internal.broker.Administration.Depth;
import dev.delayq.internal.broker.Lookout;
import dev.delayq.internal.broker.Lookout.Sighting;
import dev.delayq.internal.schedule.QueueContext;
import dev.delayq.internal.support.Text;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Knows whether a mixed pack would be moved on. A consumer looks for the queue of packs as it
 * starts, so that is in doubt only if the target has consumers and that queue has none: they are
 * older than the queue, or of an earlier release.
 */
final class PacksWatch {
  private static final Logger LOG = LoggerFactory.getLogger(PacksWatch.class);
  private static final Duration BETWEEN_TRIES = Duration.ofSeconds(1);

  private record Looks(
      boolean atFirst, Supplier<Optional<Sighting>> packs, Supplier<Optional<Sighting>> target) {}

  private final QueueContext context;
  private final Duration lateAfter;
  private final AtomicBoolean hasWarned = new AtomicBoolean();
  private volatile @Nullable Looks looks;

  PacksWatch(QueueContext context, Duration lateAfter) {
    this.context = context;
    this.lateAfter = lateAfter;
  }

  /** Follows the declaring of the queue. */
  void start() {
    if (context.transport().isLazy() || firstLook() != null) {
      context.transport().repeat(BETWEEN_TRIES, this::firstLook);
    }
  }

  boolean wouldBeMovedOn() {
    Looks known = looks;
    if (known == null) {
      return false;
    }
    Sighting packs = known.packs().get().orElse(null);
    Sighting target = known.target().get().orElse(null);
    boolean would =
        (packs == null || target == null)
            ? known.atFirst()
            : packs.consumers() > 0 || target.consumers() == 0;
    if (!would && !hasWarned.getAndSet(true)) {
      context
          .transport()
          .callbacks()
          .tellListener(
              0,
              () ->
                  LOG.warn(
                      "Only equal delays share packs while no consumer of {} reads {}. Upgrade or"
                          + " restart one.",
                      Text.quote(context.names().name()),
                      Text.quote(context.names().packs())));
    }
    return would;
  }

  List<Health.Problem> problems() {
    return Stream.ofNullable(looks)
        .flatMap(known -> known.packs().get().stream())
        .filter(packs -> packs.oldest().compareTo(lateAfter) > 0)
        .map(
            packs ->
                new Health.Problem(
                    Health.Kind.NO_CONSUMER,
                    "nothing has moved the packs in %s on for at least %s, and it has %s; start a consumer of %s, or restart one"
                        .formatted(
                            Text.quote(context.names().packs()),
                            Text.of(packs.oldest()),
                            packs.ready(),
                            Text.quote(context.names().name()))))
        .toList();
  }

  /** Returns null unless it is to be tried again. */
  private @Nullable Duration firstLook() {
    String queue = context.names().packs();
    String target = context.names().name();
    Administration broker = context.transport().administration();
    try {
      Depth packs = broker.depthIfKnown(queue).orElse(null);
      if (packs == null && context.transport().isLazy() && context.settings().mayDeclare()) {
        return BETWEEN_TRIES;
      } else if (packs == null) {
        LOG.warn(
            "Only equal delays share packs, as {} cannot be looked up. If the client is"
                + " provisioned, import the definitions of a builder with packing(), and restart.",
            Text.quote(queue));
        return null;
      }
      boolean atFirst =
          packs.consumers() > 0 || broker.depthIfKnown(target).map(Depth::consumers).orElse(0) == 0;
      Lookout lookout = context.transport().lookout();
      looks =
          new Looks(atFirst, lookout.follow(queue, () -> true), lookout.follow(target, () -> true));
      return null;
    } catch (DelayQueueException unanswered) {
      return BETWEEN_TRIES;
    }
  }
}
