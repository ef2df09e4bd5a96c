package dev.delayq.inspect.doctor;

import com.fasterxml.jackson.databind.JsonNode;
import dev.delayq.inspect.doctor.Finding.Code;
import dev.delayq.inspect.doctor.Finding.Severity;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Finds quorum queues that have no leader although all their nodes run. The API lists such a queue
 * as running and names a leader, so only the Raft state of its replicas shows the fault.
 */
final class LeaderCheck {
  private static final Set<String> CAN_VOTE =
      Set.of("follower", "pre_vote", "candidate", "await_condition");

  private record Replica(String node, String state, long term, long lastIndex) {
    static Replica of(JsonNode json) {
      return new Replica(
          json.path("Node Name").asText(),
          json.path("Raft State").asText(),
          json.path("Term").asLong(),
          json.path("Last Log Index").asLong());
    }

    boolean canVote() {
      return CAN_VOTE.contains(state);
    }

    boolean isStopped() {
      return state.equals("noproc");
    }
  }

  private final Map<String, List<Replica>> leaderless = new LinkedHashMap<>();
  private final Set<String> unknown = new LinkedHashSet<>();

  /** Takes a queue's latest quorum status, which is empty if the API gave none. */
  void observe(String queue, JsonNode status) {
    List<Replica> replicas = status.valueStream().map(Replica::of).toList();
    leaderless.remove(queue);
    unknown.remove(queue);
    if (replicas.stream().anyMatch(replica -> replica.state().equals("leader"))) {
      return;
    }
    // A replica that is too busy to answer, or is still reading its log, may be the leader.
    if (!replicas.isEmpty()
        && replicas.stream().allMatch(replica -> replica.canVote() || replica.isStopped())) {
      leaderless.put(queue, replicas);
    } else {
      unknown.add(queue);
    }
  }

  List<String> leaderless() {
    return List.copyOf(leaderless.keySet());
  }

  boolean isLeaderless(String queue) {
    return leaderless.containsKey(queue);
  }

  int unknown() {
    return unknown.size();
  }

  void report(String virtualHost, Findings findings) {
    leaderless.forEach((queue, replicas) -> findings.add(finding(virtualHost, queue, replicas)));
  }

  private static Finding finding(String virtualHost, String queue, List<Replica> replicas) {
    String harm = " It takes no messages and delivers none.";
    String keep = " Do not delete the queue: messages may be in it or on their way to it.";
    List<Replica> voters = replicas.stream().filter(Replica::canVote).toList();
    if (voters.size() <= replicas.size() / 2) {
      List<String> stopped =
          replicas.stream().filter(Replica::isStopped).map(Replica::node).toList();
      return Finding.of(
          Severity.ERROR,
          Code.NO_LEADER,
          queue,
          "A queue has no leader, because too few of its replicas run, although their nodes do."
              + harm,
          "Restart "
              + String.join(", ", stopped)
              + ", one node at a time: a node starts its replicas as it boots. Then run doctor"
              + " again."
              + keep);
    }
    // Only a replica whose log is as long as the others' can win.
    Replica best =
        voters.stream()
            .max(Comparator.comparingLong(Replica::term).thenComparingLong(Replica::lastIndex))
            .orElseThrow();
    String problem =
        best.term() == 0
            ? "A queue has never had a leader, as happens when a node dies while creating it."
            : "A queue has no leader, although enough of its replicas run to elect one.";
    return Finding.of(
            Severity.ERROR,
            Code.NO_LEADER,
            queue,
            problem + harm,
            Election.advice(best.node()) + keep)
        .withCommand(Election.command(virtualHost, queue));
  }
}
