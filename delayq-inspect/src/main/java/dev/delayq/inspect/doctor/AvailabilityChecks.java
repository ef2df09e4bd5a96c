package dev.delayq.inspect.doctor;

import dev.delayq.inspect.broker.ExpectedTopology;
import dev.delayq.inspect.broker.PauseState;
import dev.delayq.inspect.broker.Role;
import dev.delayq.inspect.doctor.Finding.Code;
import dev.delayq.inspect.doctor.Finding.Severity;
import dev.delayq.inspect.support.Text;
import java.util.List;

/**
 * Finds queues that are down or short of replicas, a target without consumers, pauses, and parked
 * messages.
 */
record AvailabilityChecks(
    ExpectedTopology expected, ActualTopology actual, String virtualHost, Findings findings) {
  void check(int minReplicas) {
    PauseState pauses = actual.pauses(expected.name());
    for (PauseState.Paused pause : pauses.pauses(expected.name())) {
      findings.add(Severity.NOTE, Code.PAUSED, pause.subject(), pause.what(), pause.howToResume());
    }
    for (QueueInfo queue : actual.queues().values()) {
      checkOnline(queue);
      checkReplicas(queue, minReplicas);
      if (!pauses.isPaused()) {
        checkConsumers(queue);
      }
      checkParked(queue);
    }
    actual.otherQueues().values().stream()
        .filter(queue -> expected.isJobQueue(queue.name()))
        .filter(queue -> !pauses.stopsQueue(expected.name(), queue.name()))
        .forEach(this::checkJob);
    String target = expected.target();
    if (expected.targetIsExchange()
        && actual.exchanges().containsKey(target)
        && actual.bindings().stream().noneMatch(binding -> binding.source().equals(target))) {
      findings.warning(
          Code.NO_CONSUMER,
          target,
          "Nothing is bound to the target exchange, so due messages are dropped unless it has"
              + " an alternate exchange.",
          "Bind the consumers' queues to it.");
    }
  }

  private void checkOnline(QueueInfo queue) {
    List<String> offline = queue.offlineNodes();
    String nodes =
        offline.isEmpty() ? queue.metadata().path("node").asText() : String.join(", ", offline);
    if (queue.isDown() && queue.role() == Role.HISTORY) {
      findings.warning(
          Code.QUEUE_DOWN,
          queue.name(),
          "The history's stream is down, so it will have a gap. Messages are not affected.",
          "Bring back " + nodes + ".");
    } else if (queue.isDown()) {
      findings.add(down(queue, nodes));
    } else if (!offline.isEmpty() && queue.metadata().has("online")) {
      findings.warning(
          Code.REPLICA_OFFLINE,
          queue.name(),
          "A replica is offline, so one more failure may stop the queue.",
          "Bring back " + nodes + ".");
      checkReports(queue);
    }
  }

  private Finding down(QueueInfo queue, String nodes) {
    String harm = ", so its messages are late and new ones cannot enter it.";
    String bringBack =
        "Bring back " + nodes + ". Do not delete the queue: its messages are still on disk.";
    if (queue.isQuorum() && queue.hasMajorityOnline()) {
      return Finding.of(
              Severity.ERROR,
              Code.QUEUE_DOWN,
              queue.name(),
              "A queue's leader is down and its other replicas have not elected one" + harm,
              bringBack
                  + " If this lasts, do not wait for the node. "
                  + Election.advice(queue.nodes("online").get(0)))
          .withCommand(Election.command(virtualHost, queue.name()));
    }
    String problem = queue.isQuorum() ? "A queue has lost its quorum" : "A queue is down";
    return Finding.of(Severity.ERROR, Code.QUEUE_DOWN, queue.name(), problem + harm, bringBack);
  }

  /** The API gives no Raft state while a replica's node is down, so silence is the only sign. */
  private void checkReports(QueueInfo queue) {
    if (queue.isQuorum()
        && queue.hasMajorityOnline()
        && !queue.hasStatistics()
        && actual.queues().values().stream().anyMatch(QueueInfo::hasStatistics)) {
      findings.add(
          Finding.of(
                  Severity.WARNING,
                  Code.NO_LEADER,
                  queue.name(),
                  "A queue reports no statistics although others do, so it is new or has no"
                      + " leader.",
                  Election.advice(queue.nodes("online").get(0)))
              .withCommand(Election.command(virtualHost, queue.name())));
    }
  }

  private void checkParked(QueueInfo queue) {
    long parked = queue.count("messages_ready") + queue.count("messages_unacknowledged");
    if (queue.role() == Role.PARKED && parked > 0) {
      findings.add(
          Severity.NOTE,
          Code.MESSAGES_PARKED,
          queue.name(),
          "The parked queue holds "
              + Text.messages(parked, actual.packs())
              + ". Nothing retries a parked message.",
          "See the errors with 'delayq parked list'. Mend their cause, then use 'delayq parked"
              + " replay' or 'delayq parked discard'.");
    }
  }

  private void checkReplicas(QueueInfo queue, int minReplicas) {
    int members = queue.nodes("members").size();
    if (members > 0 && members < minReplicas) {
      String command =
          queue.role().isStream() ? "rabbitmq-streams add_replica" : "rabbitmq-queues add_member";
      findings.warning(
          Code.TOO_FEW_REPLICAS,
          queue.name(),
          "A queue has %s and should have %s, so it survives fewer node failures."
              .formatted(Text.count(members, "replica"), minReplicas),
          "Add replicas on other nodes of the cluster: " + command + " QUEUE NODE, with --vhost.");
    }
  }

  private void checkConsumers(QueueInfo queue) {
    long consumers = queue.count("consumers");
    if (queue.isDown() || !queue.hasStatistics() || consumers > 0) {
      return;
    }
    if (queue.role() == Role.PACKS && queue.count("messages_ready") > 0) {
      findings.add(
          Severity.ERROR,
          Code.NO_CONSUMER,
          queue.name(),
          "No client moves packs of mixed delays on, and it has "
              + Text.count(queue.count("messages_ready"), "pack")
              + ".",
          "Start a consumer of the delay queue. If one is running, upgrade or restart it.");
    }
    if (!queue.isTarget()) {
      return;
    }
    long suspects = readyIn(expected.suspectsOf(queue.name()));
    long partitioned = expected.partitionsOf(queue.name()).stream().mapToLong(this::readyIn).sum();
    long ready = queue.count("messages_ready") + partitioned + suspects;
    if (ready == 0 && runsAJob()) {
      findings.add(
          Severity.NOTE,
          Code.NO_CONSUMER,
          queue.name(),
          "The target has no consumer. A delay queue that only runs recurring jobs needs none.",
          "If the application schedules messages too, start its consumer.");
    } else {
      findings.add(
          Severity.errorIf(ready > 0),
          Code.NO_CONSUMER,
          queue.name(),
          ready == 0
              ? "The target has no consumer."
              : "The target has no consumer, and "
                  + Text.messages(ready, "due", actual.packs())
                  + " in it."
                  + (suspects == 0
                      ? ""
                      : " That includes "
                          + Text.count(suspects, "suspect")
                          + ", so consumers have crashed several times in a row."),
          "Start the application that consumes it, or resume its consumer. If its rateLimit puts"
              + " its starts over 30s apart, this is normal between them.");
    }
  }

  private long readyIn(String name) {
    return actual.anyQueue(name).map(queue -> queue.count("messages_ready")).orElse(0L);
  }

  /** Only a warning, since the cancelled timer of an ended job looks the same. */
  private void checkJob(QueueInfo queue) {
    long ready = queue.count("messages_ready");
    if (ready > 0 && queue.count("consumers") + queue.count("messages_unacknowledged") == 0) {
      findings.warning(
          Code.NO_CONSUMER,
          queue.name(),
          "No instance runs this recurring job, and it has "
              + Text.count(ready, "due message")
              + ".",
          "Start an instance that runs it. If the job has been ended, delete this queue once no"
              + " timer or retry of it can be waiting.");
    }
  }

  private boolean runsAJob() {
    return actual.otherQueues().values().stream()
        .anyMatch(queue -> expected.isJobQueue(queue.name()) && queue.count("consumers") > 0);
  }
}
