package dev.delayq.console.internal.view;

import dev.delayq.inspect.Fleet.Count;
import dev.delayq.inspect.Fleet.Summary;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * A delay queue's counts and condition.
 *
 * @param parked with those that a pass holds
 * @param late how late a message is known to be, at least
 * @param latenessKnown whether an empty {@code late} means that none is
 */
public record QueueRow(
    Summary summary, Count parked, Optional<Duration> late, boolean latenessKnown) {

  /** Counts each client's shared wait queues once. */
  public static Count waiting(List<QueueRow> rows) {
    List<Count> counts = new ArrayList<>();
    Map<String, Count> shared = new TreeMap<>();
    for (QueueRow row : rows) {
      if (row.summary.shared().isEmpty()) {
        counts.add(row.summary.waiting());
      } else {
        row.summary.waitQueues().forEach(own -> counts.add(own.messages()));
        row.summary.shared().forEach(each -> shared.put(each.client(), each.waiting()));
      }
    }
    counts.addAll(shared.values());
    return sum(counts);
  }

  public static Count sum(List<QueueRow> rows, Function<QueueRow, Count> of) {
    return sum(rows.stream().map(of).toList());
  }

  /** Unknown only if every part is. */
  private static Count sum(List<Count> counts) {
    List<Long> known = counts.stream().map(Count::value).filter(Objects::nonNull).toList();
    if (known.isEmpty() && !counts.isEmpty()) {
      return counts.get(0);
    }
    return new Count(
        known.stream().mapToLong(Long::longValue).sum(),
        known.size() == counts.size() ? "" : "where they can be counted",
        counts.stream().anyMatch(Count::packs));
  }

  public static boolean isPositive(Count count) {
    Long value = count.value();
    return value != null && value > 0;
  }

  /** Tells whether any of its counts is one of packs. */
  public boolean showsPacks() {
    return waiting(List.of(this)).packs() || summary.ready().packs() || parked.packs();
  }

  public String name() {
    return summary.name();
  }

  public boolean isPaused() {
    return Objects.equals(summary.pauses().queue(), true);
  }

  public boolean hasNoConsumer() {
    return !isPaused() && Objects.equals(summary.consumers().value(), 0L);
  }

  public boolean isStranded() {
    return hasNoConsumer() && isPositive(summary.ready());
  }
}
