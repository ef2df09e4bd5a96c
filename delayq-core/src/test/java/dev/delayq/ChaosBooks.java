package dev.delayq;

import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;

/** What the chaos run's producers were promised, against what its consumers did. */
final class ChaosBooks {

  record Balance(
      int confirmed,
      int failed,
      int cancelledInTime,
      int parked,
      int parkedThoughHealthy,
      List<Integer> lost,
      Set<Integer> inTheWrongQueue,
      int early,
      int ranThoughCancelled,
      int duplicates,
      long worstLatenessMillis) {}

  private final Map<Integer, Long> notBefore = new ConcurrentHashMap<>();
  private final Map<Integer, Integer> kinds = new ConcurrentHashMap<>();
  private final Set<Integer> confirmed = ConcurrentHashMap.newKeySet();
  private final Set<Integer> stillWaiting = ConcurrentHashMap.newKeySet();
  private final Set<Integer> cancelAsked = ConcurrentHashMap.newKeySet();
  private final Set<Integer> cancelledInTime = ConcurrentHashMap.newKeySet();

  /** The due time is worked out here, so that the check does not rest on delayq's own. */
  void aboutToSchedule(int id, int kind, Duration delay) {
    kinds.put(id, kind);
    notBefore.put(id, System.currentTimeMillis() + delay.toMillis());
  }

  void confirmed(int id) {
    confirmed.add(id);
  }

  void stillWaiting(int id) {
    stillWaiting.add(id);
  }

  void aboutToCancel(int id) {
    cancelAsked.add(id);
  }

  void cancelled(int id) {
    if (System.currentTimeMillis() < notBefore.get(id)) {
      cancelledInTime.add(id);
    }
  }

  int notYetRun(List<Integer> ids, List<String> calls) {
    Set<Integer> left = new HashSet<>(ids);
    left.retainAll(confirmed);
    calls.forEach(call -> left.remove(Integer.valueOf(call.substring(0, call.indexOf(' ')))));
    return left.size();
  }

  Balance balance(List<String> calls, List<Set<Integer>> parkedByKind) {
    Set<Integer> parked = new HashSet<>();
    Set<Integer> inTheWrongQueue = new TreeSet<>();
    for (int kind = 0; kind < parkedByKind.size(); kind++) {
      for (int id : parkedByKind.get(kind)) {
        parked.add(id);
        if (kinds.get(id) != kind) {
          inTheWrongQueue.add(id);
        }
      }
    }
    Map<Integer, Long> firstCall = new HashMap<>();
    Map<Integer, Integer> successes = new HashMap<>();
    for (String call : calls) {
      String[] fields = call.split(" ", -1);
      int id = Integer.parseInt(fields[0]);
      firstCall.merge(id, Long.parseLong(fields[1]), Math::min);
      if (kinds.get(id) != Integer.parseInt(fields[3])) {
        inTheWrongQueue.add(id);
      }
      if (Boolean.parseBoolean(fields[2])) {
        successes.merge(id, 1, Integer::sum);
      }
    }
    List<Long> lateness =
        firstCall.entrySet().stream()
            .map(call -> call.getValue() - notBefore.get(call.getKey()))
            .toList();
    return new Balance(
        confirmed.size(),
        notBefore.size() - confirmed.size(),
        cancelledInTime.size(),
        parked.size(),
        (int) parked.stream().filter(id -> !ChaosConsumer.neverSucceeds(id)).count(),
        confirmed.stream()
            .filter(
                id ->
                    !successes.containsKey(id)
                        && !parked.contains(id)
                        && !stillWaiting.contains(id)
                        && !cancelAsked.contains(id))
            .sorted()
            .toList(),
        inTheWrongQueue,
        (int) lateness.stream().filter(millis -> millis < 0).count(),
        (int) cancelledInTime.stream().filter(firstCall::containsKey).count(),
        successes.values().stream().mapToInt(count -> count - 1).sum(),
        lateness.stream().mapToLong(Long::longValue).max().orElse(0));
  }
}
