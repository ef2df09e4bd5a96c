package dev.delayq.internal.backlog;

import dev.delayq.ConsumerHandle;
import dev.delayq.DelayQueue;
import dev.delayq.Health;
import dev.delayq.internal.broker.Consuming;
import dev.delayq.internal.broker.Lookout;
import dev.delayq.internal.broker.Lookout.Sighting;
import dev.delayq.internal.format.Destination;
import dev.delayq.internal.format.PauseMarker;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.format.UserProperties;
import dev.delayq.internal.schedule.QueueContext;
import dev.delayq.internal.support.Text;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Knows, with no I/O, how far behind a delay queue is. A consumer sees how late its messages are.
 * Any other client can only count, since looking at a message would count as a delivery.
 */
public final class BacklogWatch {
  private final QueueContext context;
  private final Duration lateAfter;
  private final Supplier<List<String>> pausedHere;
  private final RecentLateness arrivals = new RecentLateness();
  private final Map<ConsumerHandle, List<String>> consumers = new ConcurrentHashMap<>();
  private final Map<String, Supplier<Optional<Sighting>>> followed = new ConcurrentHashMap<>();
  private volatile long lastArrival;

  /**
   * The target's, once this client knows of groups. The broker logs each look for a missing one.
   */
  private volatile List<String> partitions = List.of();

  /** The supplier names what this client's consumers have found paused. */
  public BacklogWatch(QueueContext context, Duration lateAfter, Supplier<List<String>> pausedHere) {
    this.context = context;
    this.lateAfter = lateAfter;
    this.pausedHere = pausedHere;
  }

  public void start() {
    Lookout lookout = context.transport().lookout();
    // The marker may not exist, and the broker logs each look for such a queue.
    followed.put(
        context.names().pauseMarker(),
        lookout.follow(context.names().pauseMarker(), this::isUnconsumed));
    queues().forEach(this::follow);
  }

  /** Counts a consumer's queues too, while it is open. */
  public void add(ConsumerHandle consumer, Consuming.Plan plan) {
    consumers.put(
        consumer,
        Stream.concat(Stream.of(plan.source()), plan.singleActive().stream())
            .map(Consuming.Source::queue)
            .toList());
    queues().forEach(this::follow);
  }

  /** What a stopped consumer leaves in its partitions is in no other count. */
  public void scheduled(UserMessage message) {
    Destination target = context.settings().target();
    if (partitions.isEmpty()
        && !target.isExchange()
        && UserProperties.groupOf(message.properties()).isPresent()) {
      partitions = context.names().partitions(target.name());
      partitions.forEach(this::follow);
    }
  }

  public void arrived(long latenessMillis) {
    lastArrival = latenessMillis;
    arrivals.add(latenessMillis, context.now());
  }

  public Optional<DelayQueue.Backlog> backlog() {
    long ready = 0;
    long parked = 0;
    Duration overdue = lateHere();
    Set<String> counted = queues();
    partitions.stream().filter(each -> lastSeen(each).isPresent()).forEach(counted::add);
    for (String queue : counted) {
      Sighting seen = lastSeen(queue).orElse(null);
      if (seen == null) {
        return Optional.empty();
      } else if (queue.equals(context.names().parked())) {
        parked = seen.ready();
      } else {
        ready += seen.ready();
        overdue = Collections.max(List.of(overdue, seen.oldest()));
      }
    }
    return Optional.of(
        new DelayQueue.Backlog(
            ready,
            parked,
            target().consumers(),
            overdue,
            paused().contains(context.names().name())));
  }

  public List<String> paused() {
    Stream<String> seen =
        isUnconsumed() && isMarked() ? Stream.of(context.names().name()) : Stream.empty();
    return Stream.concat(seen, pausedHere.get().stream()).distinct().toList();
  }

  public List<Health.Problem> problems() {
    String name = context.names().name();
    if (paused().contains(name)) {
      return List.of();
    }
    List<Health.Problem> problems = new ArrayList<>();
    Duration late = lateHere();
    if (late.compareTo(lateAfter) > 0) {
      problems.add(
          new Health.Problem(
              Health.Kind.MESSAGES_LATE,
              "messages of %s run up to %s late: the handlers or the broker are not keeping up, or this clock is ahead of the producer's"
                  .formatted(name, Text.of(late))));
    }
    Sighting target = target();
    if (isUnconsumed() && !isConsumedHere() && target.oldest().compareTo(lateAfter) > 0) {
      problems.add(
          new Health.Problem(
              Health.Kind.NO_CONSUMER,
              "nothing has consumed %s for at least %s, and it has %s ready"
                  .formatted(
                      Text.quote(context.settings().target().name()),
                      Text.of(target.oldest()),
                      target.ready() + (context.settings().packing() ? " packs" : ""))));
    }
    return problems;
  }

  private Duration lateHere() {
    long now = context.now();
    long held = now - context.transport().earliestDue().orElse(now);
    // Under a slow pace, arrivals are far apart and nothing is held between them.
    long behindTheLast = target().ready() > 0 && isConsumedHere() ? lastArrival : 0;
    return Duration.ofMillis(Math.max(arrivals.worst(now), Math.max(held, behindTheLast)));
  }

  /** Such a consumer may be unsubscribed for its rate limit, or else says why in health. */
  private boolean isConsumedHere() {
    return consumers.entrySet().stream()
        .filter(each -> each.getValue().contains(context.settings().target().name()))
        .map(each -> each.getKey().state())
        .anyMatch(
            state ->
                state == ConsumerHandle.State.RUNNING || state == ConsumerHandle.State.RECOVERING);
  }

  private boolean isUnconsumed() {
    Sighting target = target();
    return target.ready() > 0 && target.consumers() == 0;
  }

  private boolean isMarked() {
    return lastSeen(context.names().pauseMarker())
        .map(marker -> PauseMarker.saysPaused(marker.ready()))
        .orElse(false);
  }

  /** Returns the target together with its partitions. */
  private Sighting target() {
    Sighting all = targetAlone();
    for (String partition : partitions) {
      Sighting seen = lastSeen(partition).orElse(Sighting.EMPTY);
      all =
          new Sighting(
              all.ready() + seen.ready(),
              all.consumers(),
              Collections.max(List.of(all.oldest(), seen.oldest())));
    }
    return all;
  }

  private Sighting targetAlone() {
    Destination target = context.settings().target();
    return target.isExchange() ? Sighting.EMPTY : lastSeen(target.name()).orElse(Sighting.EMPTY);
  }

  private Optional<Sighting> lastSeen(String queue) {
    return Optional.ofNullable(followed.get(queue)).flatMap(Supplier::get);
  }

  private void follow(String queue) {
    BooleanSupplier isWanted =
        () ->
            queues().contains(queue)
                || (partitions.contains(queue) && targetAlone().consumers() == 0);
    followed.computeIfAbsent(queue, first -> context.transport().lookout().follow(queue, isWanted));
  }

  /** A producer for an exchange has none, not even a parked queue. */
  private Set<String> queues() {
    consumers.keySet().removeIf(each -> each.state() == ConsumerHandle.State.CLOSED);
    Set<String> queues = new HashSet<>();
    consumers.values().forEach(queues::addAll);
    if (!context.settings().target().isExchange()) {
      queues.add(context.settings().target().name());
    }
    if (!queues.isEmpty()) {
      queues.add(context.names().parked());
    }
    return queues;
  }
}
