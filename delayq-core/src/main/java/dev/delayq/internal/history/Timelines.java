package dev.delayq.internal.history;

import dev.delayq.History;
import dev.delayq.internal.format.HistoryRecord;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Gathers the events of one key or id. A client that cancels or schedules a key does not know which
 * message that ends, so that is worked out here.
 */
final class Timelines {
  private static final int MAX_EVENTS = 1_000;
  private static final long MAX_BYTES = 16L * 1024 * 1024;
  private static final Set<History.Kind> ATTEMPTS =
      Set.of(History.Kind.HANDLED, History.Kind.RETRIED, History.Kind.SNOOZED, History.Kind.PARKED);
  private static final Set<History.Kind> ENDS =
      Set.of(History.Kind.HANDLED, History.Kind.DROPPED, History.Kind.DISCARDED);

  private final Predicate<HistoryRecord> isWanted;
  private final Deque<HistoryRecord> kept = new ArrayDeque<>();

  /** The key of the last wanted message, whose next cancel or schedule may end it. */
  private String followed = "";

  private long bytes;
  private long omitted;

  Timelines(Predicate<HistoryRecord> isWanted) {
    this.isWanted = isWanted;
  }

  void take(HistoryRecord event) {
    if (isWanted.test(event)) {
      followed = event.keyText();
    } else if (!followed.isEmpty()
        && event.keyText().equals(followed)
        && (event.kind() == History.Kind.SCHEDULED || event.kind() == History.Kind.CANCELLED)) {
      followed = "";
    } else {
      return;
    }
    kept.add(event);
    bytes += event.stored().length;
    while (kept.size() > MAX_EVENTS || bytes > MAX_BYTES) {
      HistoryRecord oldest = kept.remove();
      bytes -= oldest.stored().length;
      omitted += isWanted.test(oldest) ? 1 : 0;
    }
  }

  History.Timeline with(History.Coverage coverage) {
    List<HistoryRecord> inOrder =
        kept.stream().sorted(Comparator.comparingLong(HistoryRecord::atMillis)).toList();
    List<HistoryRecord> events = new ArrayList<>();
    Map<String, HistoryRecord> live = new HashMap<>();
    for (int i = 0; i < inOrder.size(); i++) {
      HistoryRecord event = inOrder.get(i);
      HistoryRecord before = event.keyText().isEmpty() ? null : live.get(event.keyText());
      boolean isAnother = before != null && !before.token().equals(event.token());
      if (event.kind() == History.Kind.CANCELLED) {
        live.remove(event.keyText());
        event = before == null ? event : before.endedBy(History.Kind.CANCELLED, event.atMillis());
      } else if (event.kind() == History.Kind.SCHEDULED) {
        live.put(event.keyText(), event);
        if (before != null && isAnother && !runsIn(inOrder.subList(i, inOrder.size()), before)) {
          events.add(before.endedBy(History.Kind.REPLACED, event.atMillis()));
        }
      } else if (!isAnother) {
        var unused =
            ENDS.contains(event.kind())
                ? live.remove(event.keyText())
                : live.put(event.keyText(), event);
      }
      events.add(event);
    }
    return new History.Timeline(
        List.copyOf(events.stream().filter(isWanted).toList()), omitted, coverage);
  }

  /** As one does whose handler has scheduled its own key. */
  private static boolean runsIn(List<HistoryRecord> later, HistoryRecord message) {
    return later.stream()
        .anyMatch(each -> each.token().equals(message.token()) && ATTEMPTS.contains(each.kind()));
  }
}
