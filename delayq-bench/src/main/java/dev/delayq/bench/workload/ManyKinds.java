package dev.delayq.bench.workload;

import dev.delayq.bench.peer.Peer;
import dev.delayq.bench.report.Metric;
import dev.delayq.devbroker.LocalNode;

/** Many kinds of work on one client. Each part has a fresh node, so no other's queues count. */
final class ManyKinds {
  private interface Part {
    void run(LocalNode node) throws Exception;
  }

  private ManyKinds() {}

  /** A failure is shown in place of the figure that its part records last. */
  static void run(Runner runner) {
    run(
        runner,
        Metric.KINDS_THREADS_IDLE,
        Peer.DELAYQ_KEYED,
        node -> new KindsFootprint(runner, node).ofFifteen());
    run(
        runner,
        Metric.MANY_KINDS_THREADS_IDLE,
        Peer.DELAYQ_KEYED,
        node -> new KindsFootprint(runner, node).ofTwoHundred());
    run(runner, Metric.FLOOD_P99, Peer.DELAYQ, node -> KindsIsolation.run(runner, node));
  }

  private static void run(Runner runner, Metric last, Peer peer, Part part) {
    if (runner.peers().contains(peer)) {
      runner.attempt(
          last,
          peer,
          () -> {
            try (LocalNode node = LocalNode.builder().productionTimeouts().start()) {
              part.run(node);
            }
          });
    }
  }
}
