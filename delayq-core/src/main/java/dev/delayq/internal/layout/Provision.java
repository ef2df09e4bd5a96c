package dev.delayq.internal.layout;

import dev.delayq.internal.format.Destination;
import dev.delayq.internal.format.ResourceNames;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * What one delay queue can need on a broker.
 *
 * @param consumerQueues the queues of its jobs, and those that its consumers name
 */
public record Provision(
    DelaySettings settings,
    long longestMillis,
    List<String> consumerQueues,
    boolean keys,
    boolean groups) {
  Provision withConsumerQueue(String queue) {
    Stream<String> added = Stream.of(ResourceNames.checkTargetQueue("queue", queue));
    return new Provision(
        settings,
        longestMillis,
        Stream.concat(consumerQueues.stream(), added).toList(),
        keys,
        groups);
  }

  Provision withRecurringJob(String job) {
    if (!keys) {
      throw new IllegalStateException(
          "a recurring job needs keys, so it cannot be combined with targetExchange or"
              + " withoutKeys");
    }
    return withConsumerQueue(settings.names().jobQueue(job));
  }

  Provision withoutKeys() {
    return new Provision(settings, longestMillis, consumerQueues, false, groups);
  }

  Provision withGroups() {
    return new Provision(settings, longestMillis, consumerQueues, keys, true);
  }

  Stream<String> consumed() {
    Destination target = settings.target();
    return Stream.concat(
        consumerQueues.stream(), target.isExchange() ? Stream.empty() : Stream.of(target.name()));
  }

  Stream<Declaration> declarations() {
    ResourceNames names = settings.names();
    Topology topology = new Topology(settings);
    Layout layout = Layout.of(topology);
    List<DeclarationGroup> needs = new ArrayList<>(topology.needsOf(settings.target()));
    needs.addAll(topology.toParked().needs());
    needs.addAll(topology.forPacking());
    needs.addAll(topology.toPauseMarker(names.pauseMarker()).needs());
    consumerQueues.forEach(queue -> needs.addAll(layout.backTo(queue).essentials()));
    for (String queue : consumed().toList()) {
      needs.addAll(topology.toSuspects(queue).needs());
      if (names.isJobQueue(queue)) {
        String job = queue.substring(names.jobQueuePrefix().length());
        needs.addAll(topology.toPauseMarker(names.pauseMarker(job)).needs());
      } else if (groups) {
        topology
            .partitionsOf(queue)
            .forEach(each -> needs.addAll(layout.backTo(each).essentials()));
      }
    }
    needs.addAll(layout.waitQueuesUpTo(longestMillis));
    if (settings.client() != null) {
      // The retries of a queue that a consumer names take no shared wait queue.
      consumerQueues.forEach(
          queue -> needs.addAll(layout.backTo(queue).waitQueuesUpTo(longestMillis)));
    }
    if (keys) {
      needs.addAll(topology.toKeys().needs());
    }
    if (settings.history() != null) {
      needs.addAll(topology.toHistory(topology.own()).needs());
    }
    return needs.stream().flatMap(group -> group.all(Declaration.class));
  }
}
