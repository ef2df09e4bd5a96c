package dev.delayq.inspect.doctor;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.delayq.DelayQueueException;
import dev.delayq.inspect.broker.ExpectedTopology;
import dev.delayq.inspect.broker.ManagementApi;
import dev.delayq.inspect.broker.Role;
import dev.delayq.inspect.support.DelayText;
import dev.delayq.inspect.support.Json;
import dev.delayq.inspect.support.Pause;
import dev.delayq.inspect.support.Text;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Reads a delay queue's state from the management API, and runs every check on it, once. Only the
 * {@link RecurrenceCheck} uses AMQP, and not if a queue without a leader could block it.
 */
public final class Doctor {
  /** Outlasts the age of the statistics. */
  public static final Duration USUAL_WATCH = Duration.ofSeconds(20);

  private static final int DEFAULT_REPLICAS = 3;
  private static final Duration POLL_INTERVAL = Duration.ofSeconds(1);

  /** A queue that is electing a leader has one well within this time. */
  private static final Duration ELECTION = Duration.ofSeconds(5);

  /** Bounds a round of asking for quorum status, of which a frozen node slows every request. */
  private static final Duration ROUND = Duration.ofSeconds(15);

  private final ManagementApi api;
  private final ExpectedTopology expected;
  private final boolean nativeDelayGiven;
  private final Duration observe;
  private final LeaderCheck leaders = new LeaderCheck();
  private final Findings findings = new Findings();
  private final List<String> unchecked = new ArrayList<>();

  /** Waits up to {@code observe} for statistics, and as long again for what seems stuck to move. */
  public Doctor(
      ManagementApi api, ExpectedTopology expected, boolean nativeDelayGiven, Duration observe) {
    this.api = api;
    this.expected = expected;
    this.nativeDelayGiven = nativeDelayGiven;
    this.observe = observe;
  }

  /**
   * Empty if no part of the delay queue exists.
   *
   * @param provisionedQueues names the queues that must exist, with or without the native delay
   */
  public Optional<DoctorReport> examine(
      @Nullable Integer minReplicas,
      Function<Boolean, List<String>> provisionedQueues,
      RecurrenceCheck recurrences) {
    ActualTopology actual = ActualTopology.read(api, expected);
    if (!actual.has(expected)) {
      return Optional.empty();
    }
    lookForLeaders(actual.queues().values());
    long start = System.nanoTime();
    while (actual.queuesWithoutStatistics(leaders::isLeaderless) > 0
        && awaitNextPoll(start, observe)) {
      actual = ActualTopology.read(api, expected);
    }

    int replicas = replicasWanted(minReplicas);
    long withoutStatistics = actual.queuesWithoutStatistics(leaders::isLeaderless);
    if (withoutStatistics > 0) {
      unchecked.add(
          "consumers, pauses, held and parked messages and, on RabbitMQ 3, policies of "
              + Text.count(withoutStatistics, "queue")
              + " without statistics. They are new, or the broker's metrics collector is off.");
    }
    NativeDelayChecks natively = new NativeDelayChecks(expected, actual);
    boolean nativeDelay = nativeDelayGiven || natively.isInUse(api::version);
    if (nativeDelay) {
      Map<String, JsonNode> nodes = api.nodes("columns=name,rabbitmq_version,applications");
      NativeDelayChecks.checkNodes(nodes, api.version(), findings).ifPresent(unchecked::add);
    }
    List<String> provisioned =
        provisionedQueues.apply(nativeDelayGiven || (nativeDelay && !natively.hasWaitQueues()));
    TopologyChecks topology = new TopologyChecks(expected, actual, findings);
    topology.check(provisioned);
    new PolicyChecks(expected, actual, nativeDelay, findings).check();
    new AvailabilityChecks(expected, actual, api.virtualHost(), findings).check(replicas);
    checkProgress(
        actual,
        new NextHops(
            expected,
            actual,
            nativeDelay,
            topology.missingQueues(provisioned),
            topology.missingBindings(!provisioned.isEmpty())));
    leaders.report(api.virtualHost(), findings);
    if (leaders.unknown() > 0) {
      unchecked.add(
          "the leader of "
              + Text.count(leaders.unknown(), "queue")
              + ", for want of an answer from every replica. See rabbitmq-queues quorum_status.");
    }
    Optional<QueueInfo> keys =
        actual.queues().values().stream().filter(queue -> queue.role() == Role.KEYS).findAny();
    if (keys.isPresent()) {
      if (leaders.leaderless().isEmpty()
          && actual.queues().values().stream().noneMatch(QueueInfo::isDown)) {
        recurrences
            .check(keys.get().name(), actual.pauses(expected.name()), findings)
            .ifPresent(unchecked::add);
      } else {
        unchecked.add("schedules and recurring jobs, while a queue is down or has no leader.");
      }
    }
    return Optional.of(
        new DoctorReport(
            expected.name(),
            actual.queues().size(),
            findings.sorted(),
            findings.notes(),
            unchecked));
  }

  private int replicasWanted(@Nullable Integer minReplicas) {
    OptionalInt nodes = minReplicas == null ? api.nodeCount() : OptionalInt.empty();
    if (minReplicas == null && nodes.isEmpty()) {
      unchecked.add(
          "the number of replicas. Give the user the monitoring tag, or add --min-replicas.");
    }
    return requireNonNullElse(minReplicas, Math.min(DEFAULT_REPLICAS, nodes.orElse(1)));
  }

  /** A queue with a replica offline has no quorum status, and is left to AvailabilityChecks. */
  private void lookForLeaders(Collection<QueueInfo> queues) {
    List<String> names =
        queues.stream()
            .filter(queue -> queue.isQuorum() && queue.offlineNodes().isEmpty())
            // The likeliest first, in case the round runs out of time.
            .sorted(Comparator.comparing(QueueInfo::hasStatistics))
            .map(QueueInfo::name)
            .distinct()
            .toList();
    askForQuorumStatus(names);
    long start = System.nanoTime();
    while (names.stream().anyMatch(leaders::isLeaderless) && awaitNextPoll(start, ELECTION)) {
      askForQuorumStatus(leaders.leaderless());
    }
  }

  private void askForQuorumStatus(List<String> queues) {
    long start = System.nanoTime();
    for (String queue : queues) {
      JsonNode status;
      try {
        status = isWithin(start, ROUND) ? api.quorumStatus(queue) : MissingNode.getInstance();
      } catch (DelayQueueException noStatus) {
        status = MissingNode.getInstance();
      }
      leaders.observe(queue, status);
    }
  }

  /** Watches held messages, strays and consumers together, so that they share one wait. */
  private void checkProgress(ActualTopology actual, NextHops nextHops) {
    HeldMessageCheck held = new HeldMessageCheck();
    actual.queues().forEach((name, queue) -> held.watch(name, queue.messagesDlx()));
    JsonNode target =
        actual.queues().values().stream()
            .filter(
                queue -> queue.isTarget() && !queue.isDown() && !leaders.isLeaderless(queue.name()))
            .map(QueueInfo::statistics)
            .findAny()
            .orElse(Json.object());
    ConsumerCheck consumers = new ConsumerCheck(consumersOf(target));
    boolean longEnough = observe.compareTo(ConsumerCheck.SHORTEST_WATCH) >= 0;
    long start = System.nanoTime();
    StrayCheck strays = new StrayCheck(actual);
    while ((held.anySuspect() || strays.anySuspect() || (longEnough && consumers.anySuspect()))
        && awaitNextPoll(start, observe)) {
      Map<String, JsonNode> statistics = api.queueStatistics();
      strays.observe(statistics);
      held.observe(
          name -> statistics.getOrDefault(name, Json.object()).path("messages_dlx").asLong());
      if (consumers.anySuspect()) {
        target = statistics.getOrDefault(expected.target(), Json.object());
        consumers.observe(consumersOf(target));
      }
    }

    if (longEnough) {
      // In a pause, it is not a slow handler that keeps the ready messages waiting.
      boolean paused = actual.pauses(expected.name()).isPaused();
      long ready = paused ? 0 : target.path("messages_ready").asLong();
      consumers.report(expected.target(), ready, actual.packs(), observe, findings);
    } else if (consumers.anySuspect()) {
      unchecked.add(
          "a consumer that holds messages. That takes an --observe of "
              + DelayText.format(ConsumerCheck.SHORTEST_WATCH)
              + " or more.");
    }
    if (consumers.acksUncounted()) {
      unchecked.add(
          "a consumer that holds messages. It is new, or the broker's rates_mode is none.");
    }
    strays.report(queue -> actual.mayHoldPacks(queue, expected), findings);
    reportHeld(held, actual, nextHops);
  }

  private void reportHeld(HeldMessageCheck held, ActualTopology actual, NextHops nextHops) {
    Map<String, QueueInfo> holders = new HashMap<>(actual.queues());
    holders.keySet().retainAll(held.suspects());
    lookForLeaders(
        holders.values().stream()
            .flatMap(holder -> nextHops.queuesAfter(holder).stream())
            .filter(queue -> queue.role() == Role.OTHER)
            .toList());
    held.report(
        name -> nextHops.refusals(requireNonNull(holders.get(name)), leaders::isLeaderless),
        name -> actual.mayHoldPacks(name, expected),
        findings);
  }

  /** Reads the statistics of the channels that consume the target, if it has unacked messages. */
  private Map<String, JsonNode> consumersOf(JsonNode target) {
    if (target.path("messages_unacknowledged").asLong() == 0) {
      return Map.of();
    }
    Map<String, JsonNode> channels = channelsWithMessages();
    // The queue's own counts cover channels that this user may not see, or that were cancelled.
    return channels.isEmpty() ? Map.of(ConsumerCheck.WHOLE_QUEUE, target) : channels;
  }

  private Map<String, JsonNode> channelsWithMessages() {
    try {
      Set<String> consuming =
          api.consumers()
              .valueStream()
              .filter(consumer -> consumer.at("/queue/name").asText().equals(expected.target()))
              .map(consumer -> consumer.at("/channel_details/name").asText())
              .collect(Collectors.toSet());
      Map<String, JsonNode> channels = new HashMap<>();
      api.channels().forEach(channel -> channels.put(channel.path("name").asText(), channel));
      channels.keySet().retainAll(consuming);
      channels.values().removeIf(channel -> channel.path("messages_unacknowledged").asLong() == 0);
      return channels;
    } catch (DelayQueueException refused) {
      // With management.disable_stats the API lists no channels, but may still count messages.
      return Map.of();
    }
  }

  /** Returns false at once if the time is over. */
  private static boolean awaitNextPoll(long start, Duration time) {
    return isWithin(start, time) && Pause.of(POLL_INTERVAL);
  }

  private static boolean isWithin(long start, Duration time) {
    return System.nanoTime() - start < time.toNanos();
  }
}
