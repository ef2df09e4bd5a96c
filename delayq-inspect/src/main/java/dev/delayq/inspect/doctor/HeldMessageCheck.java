package dev.delayq.inspect.doctor;

import dev.delayq.inspect.doctor.Finding.Code;
import dev.delayq.inspect.doctor.Finding.Severity;
import dev.delayq.inspect.support.Text;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * Finds expired messages that a queue cannot dead-letter. The broker counts them in {@code
 * messages_dlx}, as it does those on their way, so a queue is suspect while that count never falls.
 */
final class HeldMessageCheck {
  /** A quorum queue dead-letters this many at a time, so a count above it is a backlog. */
  private static final int DEAD_LETTER_PREFETCH = 32;

  private static final int REFUSALS_SHOWN = 4;

  private record Counts(long first, long last) {}

  private final Map<String, Counts> suspects = new LinkedHashMap<>();

  void watch(String queue, long messagesDlx) {
    if (messagesDlx != 0) {
      suspects.put(queue, new Counts(messagesDlx, messagesDlx));
    }
  }

  boolean anySuspect() {
    return !suspects.isEmpty();
  }

  void observe(Function<String, Long> messagesDlx) {
    suspects.entrySet().removeIf(each -> messagesDlx.apply(each.getKey()) < each.getValue().last());
    suspects.replaceAll((queue, counts) -> new Counts(counts.first(), messagesDlx.apply(queue)));
  }

  Set<String> suspects() {
    return Set.copyOf(suspects.keySet());
  }

  /** Takes, for a queue, what refuses its messages and why, and whether they may be packs. */
  void report(
      Function<String, Map<String, String>> refusalsOf,
      Predicate<String> packs,
      Findings findings) {
    suspects.forEach(
        (queue, counts) ->
            findings.add(finding(queue, counts, packs.test(queue), refusalsOf.apply(queue))));
  }

  private static Finding finding(
      String queue, Counts counts, boolean packs, Map<String, String> refusals) {
    List<String> problem = new ArrayList<>();
    problem.add(
        "A queue holds "
            + Text.messages(counts.last(), packs)
            + " that it has not been able to forward. Such messages are late, and"
            + " 'delayq status' counts them as held.");
    refusals.values().stream().limit(REFUSALS_SHOWN).forEach(problem::add);
    if (refusals.size() > REFUSALS_SHOWN) {
      problem.add("--json lists " + (refusals.size() - REFUSALS_SHOWN) + " more.");
    }
    String repair =
        refusals.isEmpty()
            ? "No queue after it is seen to refuse them. A later wait queue may have been deleted,"
                + " which leaves no trace: --provisioned-up-to names those that are missing, and"
                + " importing 'delayq definitions' restores them. Or the broker is overloaded, or"
                + " has just restarted or been repaired. If a queue that refused them has since"
                + " been unbound or deleted, RabbitMQ holds them until the node of this queue's"
                + " leader is restarted."
            : "Repair what is named: raise the limit of a full queue, or consume from it unless it"
                + " is a wait queue, and import 'delayq definitions' to restore what is missing.";
    // A small count that grows may just be traffic.
    boolean stuck = counts.last() == counts.first() || counts.last() > DEAD_LETTER_PREFETCH;
    return Finding.of(
            Severity.errorIf(stuck),
            Code.MESSAGES_HELD,
            queue,
            String.join(" ", problem),
            repair
                + " The broker tries again within 3 minutes by default. Do not delete the queue"
                + " that holds the messages: that destroys them.")
        .withRefusedBy(List.copyOf(refusals.keySet()));
  }
}
