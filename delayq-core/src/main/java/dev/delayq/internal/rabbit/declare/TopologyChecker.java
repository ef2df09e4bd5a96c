package dev.delayq.internal.rabbit.declare;

import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.internal.layout.Declaration;
import dev.delayq.internal.layout.Declaration.Ownership;
import dev.delayq.internal.layout.DeclarationGroup;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Ticker;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Checks that the groups in use still exist, and has them repaired. The broker returns a message
 * whose first queue is missing, but holds it in silence if a later queue is. For one thread at a
 * time.
 */
final class TopologyChecker {
  private static final Logger LOG = LoggerFactory.getLogger(TopologyChecker.class);
  private static final int GROUPS_PER_ROUND = 12;

  private final Declarer declarer;
  private final DeclaredGroups declared;
  private final String name;
  private final Duration betweenBinds;
  private final Ticker ticker;
  private final Map<DeclarationGroup, Deadline> nextBind = new HashMap<>();
  private int turn;

  TopologyChecker(
      Declarer declarer,
      DeclaredGroups declared,
      String name,
      Duration betweenBinds,
      Ticker ticker) {
    this.betweenBinds = betweenBinds;
    this.ticker = ticker;
    this.declarer = declarer;
    this.declared = declared;
    this.name = name;
  }

  /** Checks the faulty groups, and a few others in turn. */
  void checkRound() {
    List<DeclarationGroup> all = declared.inUse();
    Set<DeclarationGroup> round = new LinkedHashSet<>(declared.faulty());
    for (int i = Math.min(GROUPS_PER_ROUND, all.size()); i > 0; i--) {
      turn %= all.size();
      round.add(all.get(turn++));
    }
    check(round, this::isTimeToBind);
  }

  void checkAll() {
    check(declared.inUse(), group -> true);
  }

  /**
   * AMQP cannot look a binding up, only make it again, which costs the broker a write. A user's
   * queue or exchange may have been made anew at any time, and so lost its bindings.
   */
  private boolean isTimeToBind(DeclarationGroup group) {
    if (nextBind
        .computeIfAbsent(group, first -> Deadline.after(betweenBinds, ticker))
        .hasPassed()) {
      nextBind.remove(group);
      return true;
    }
    return group
        .all(Declaration.Resource.class)
        .anyMatch(
            each ->
                each.ownership() != Ownership.OURS
                    && !(each instanceof Declaration.Queue queue && queue.role().isStream()));
  }

  private void check(Collection<DeclarationGroup> groups, Predicate<DeclarationGroup> binds) {
    for (DeclarationGroup group : groups) {
      if (!declared.mayAskAbout(group)) {
        continue;
      }
      try {
        boolean wasDeclared = declared.contains(group);
        if (!declarer.exists(group) || !wasDeclared) {
          if (wasDeclared && declared.contains(group)) {
            LOG.warn("A queue or exchange of {} has been deleted; declaring it again", name);
          }
          declared.redeclareAll();
          return;
        }
        if (binds.test(group)) {
          declarer.bind(group, true);
        }
        declared.answered(group);
      } catch (RuntimeException thrown) {
        DelayQueueException failure = declared.failed(group, thrown, false);
        LOG.debug("Could not check the queues of {}", name, failure);
        if (failure.reason() == Reason.CLOSED) {
          return;
        }
      }
    }
  }
}
