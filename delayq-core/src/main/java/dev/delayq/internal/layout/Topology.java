package dev.delayq.internal.layout;

import dev.delayq.internal.format.Destination;
import dev.delayq.internal.format.HeaderNames;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.layout.Declaration.Ownership;
import dev.delayq.internal.layout.Declaration.Role;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The queues, exchanges and bindings of one delay queue. They are part of the stored format. */
public final class Topology {
  /** A backstop: a delayq consumer parks a poison message well before the broker does. */
  private static final int TARGET_DELIVERY_LIMIT = 20;

  private static final int STREAM_SEGMENT_BYTES = 8_000_000;

  /** What no consumer takes from a partition then goes back, so one with no limits gets it. */
  private static final Duration PARTITION_TTL = Duration.ofMinutes(5);

  private final DelaySettings settings;
  private final ResourceNames names;
  private final WaitQueues own;
  private final @Nullable WaitQueues shared;
  private final PublishRoute toParked;
  private final PublishRoute toKeys;
  private final Map<String, PublishRoute> toConsumersQueues = new ConcurrentHashMap<>();
  private final Map<String, String> partitioned = new ConcurrentHashMap<>();

  private final Map<Destination, DeclarationGroup> destinations = new ConcurrentHashMap<>();

  public Topology(DelaySettings settings) {
    this(settings, settings.client() == null ? null : WaitQueues.shared(settings.client()));
  }

  /** Takes the wait queues of the settings' client, as its other queues have them. */
  public Topology(DelaySettings settings, @Nullable WaitQueues shared) {
    this.settings = settings;
    this.names = settings.names();
    this.own = WaitQueues.own(names, settings.layoutRecord());
    this.shared = shared;
    this.toParked = viaEntry(parkedQueue());
    this.toKeys = viaEntry(stream(names.keys(), Role.KEYS, KeyRecord.HISTORY_DAYS + "D"));
  }

  public DelaySettings settings() {
    return settings;
  }

  /** Returns the owner of all its groups but the shared ones. */
  public WaitQueues own() {
    return own;
  }

  public Optional<WaitQueues> shared() {
    return Optional.ofNullable(shared);
  }

  public PublishRoute toParked() {
    return toParked;
  }

  public PublishRoute toKeys() {
    return toKeys;
  }

  /** The stream's group has another owner, so that its faults are not the delay queue's. */
  public PublishRoute toHistory(Object owner) {
    return viaEntry(historyStream(), owner);
  }

  public Declaration.Queue historyStream() {
    return stream(names.history(), Role.HISTORY, settings.historyAge());
  }

  /** Returns the queue of packs with its bindings, if the client has packing. */
  public List<DeclarationGroup> forPacking() {
    return settings.packing() ? needsOf(Destination.queue(names.packs())) : List.of();
  }

  /** Returns the route to the suspects of a queue that is consumed. */
  public PublishRoute toSuspects(String queue) {
    return toConsumersQueue(names.suspects(queue), Role.SUSPECTS);
  }

  public PublishRoute toPauseMarker(String marker) {
    return toConsumersQueue(marker, Role.PAUSE_MARKER);
  }

  /** Names the partitions of a queue that is consumed, which can be destinations from now on. */
  public List<String> partitionsOf(String queue) {
    List<String> partitions = names.partitions(queue);
    partitions.forEach(partition -> partitioned.put(partition, queue));
    return partitions;
  }

  /** Returns the jobs' queues, suspects, partitions and pause markers that this client has used. */
  public List<String> queuesOfConsumers() {
    Stream<String> jobs =
        destinations.keySet().stream()
            .filter(each -> !each.isExchange() && names.isJobQueue(each.name()))
            .map(Destination::name);
    return Stream.of(jobs, toConsumersQueues.keySet().stream(), partitioned.keySet().stream())
        .flatMap(queues -> queues)
        .toList();
  }

  /** Tells whether it is a target or a job's queue whose type and arguments are delayq's. */
  boolean isOurs(Destination destination) {
    return destination.equals(settings.target())
        ? settings.ownsTarget()
        : !destination.isExchange() && names.isJobQueue(destination.name());
  }

  /** A user's queue can be full, which stalls the wait queues before it. So it shares none. */
  WaitQueues before(Destination destination) {
    return shared != null
            && isOurs(queueBehind(destination).map(Destination::queue).orElse(destination))
        ? shared
        : own;
  }

  /** Returns the destination's group, after those that its bindings need. */
  List<DeclarationGroup> needsOf(Destination destination) {
    return Stream.of(before(destination).exchanges(), own.exchanges(), destination(destination))
        .distinct()
        .toList();
  }

  private DeclarationGroup destination(Destination destination) {
    return destinations.computeIfAbsent(destination, this::newDestination);
  }

  List<DeclarationGroup> singleWaitQueue(String name) {
    List<Declaration> group = resourcesOf(settings.target());
    group.add(
        QueueArguments.quorum()
            .ttl(settings.queueTtl())
            .deadLetter("", settings.target().name())
            .atLeastOnce()
            .queue(name, Role.SINGLE_WAIT, Ownership.ADOPTED));
    if (settings.mayDeclare()) {
      // Only what the record needs: with all nine exchanges, it would pass for the default layout.
      String entry = names.entry();
      group.add(Declaration.Exchange.ours(entry, "headers"));
      group.add(
          new Declaration.Binding(
              entry, Destination.exchange(entry), settings.layoutRecord().arguments()));
    }
    return List.of(new DeclarationGroup(own, group));
  }

  private DeclarationGroup newDestination(Destination destination) {
    String label = destination.label();
    List<Declaration> group = resourcesOf(destination);
    List<Declaration.Binding> fromOwn = own.bindings(destination, label);
    group.addAll(fromOwn);
    if (!before(destination).equals(own)) {
      group.addAll(before(destination).bindings(destination, label));
      // Those from its own serve what still waits there, or is scheduled without the client.
      return new DeclarationGroup(own, group, List.of(), fromOwn);
    }
    if (!destination.isExchange()) {
      return new DeclarationGroup(own, group);
    }
    // A wait queue stalls on 32 unroutable messages, so a queue beside the exchange takes each.
    group.addAll(discardQueue());
    group.addAll(own.bindings(Destination.queue(names.discard()), label));
    return new DeclarationGroup(
        own, group, own.bindings(Destination.queue(names.unrouted()), label), List.of());
  }

  /**
   * Expires each message at once, to an exchange with no bindings. No policy overrides these
   * arguments: the exchange is its own alternate one, so that none can give it another.
   */
  private List<Declaration> discardQueue() {
    String name = names.discard();
    return List.of(
        new Declaration.Exchange(
            name, "fanout", Map.of("alternate-exchange", name), Ownership.OURS),
        QueueArguments.quorum()
            .ttl(Duration.ZERO)
            .deadLetter(name, null)
            .with("x-dead-letter-strategy", "at-most-once")
            .queue(name, Role.DISCARD, Ownership.OURS));
  }

  private List<Declaration> resourcesOf(Destination destination) {
    String name = destination.name();
    List<Declaration> group = new ArrayList<>();
    Optional<String> consumed = queueBehind(destination);
    if (destination.isExchange()) {
      group.add(Declaration.Exchange.theirs(name));
    } else if (name.equals(names.packs())) {
      // So that a policy's length limit drops no pack.
      group.add(
          QueueArguments.quorum()
              .with("x-overflow", "reject-publish")
              .queue(name, Role.PACKS, Ownership.OURS));
    } else if (consumed.isPresent()) {
      group.add(
          QueueArguments.quorum()
              .with("x-single-active-consumer", true)
              .ttl(PARTITION_TTL)
              .deadLetter("", consumed.get())
              .atLeastOnce()
              .queue(name, Role.PARTITION, Ownership.OURS));
    } else if (!destination.equals(settings.target()) && !isOurs(destination)) {
      group.add(new Declaration.Queue(name, Role.CONSUMED, Map.of(), Ownership.THEIRS));
    } else {
      group.add(parkedQueue());
      group.add(
          QueueArguments.quorum(TARGET_DELIVERY_LIMIT)
              .deadLetter("", names.parked())
              .atLeastOnce()
              .queue(name, Role.TARGET, isOurs(destination) ? Ownership.OURS : Ownership.ADOPTED));
    }
    return group;
  }

  /** Returns the queue whose partition or packs this is. A stray can be bound for the target's. */
  private Optional<String> queueBehind(Destination destination) {
    return Optional.of(destination.name())
        .filter(name -> !destination.isExchange())
        .filter(name -> name.startsWith(names.partitionPrefix()) || name.equals(names.packs()))
        .map(name -> partitioned.getOrDefault(name, settings.target().name()));
  }

  private PublishRoute toConsumersQueue(String queue, Role role) {
    return toConsumersQueues.computeIfAbsent(
        queue, name -> viaEntry(QueueArguments.quorum().queue(name, role, Ownership.OURS)));
  }

  private Declaration.Queue parkedQueue() {
    return QueueArguments.quorum().queue(names.parked(), Role.PARKED, Ownership.OURS);
  }

  /** One that exists is taken as it is, however long it keeps its records. */
  private static Declaration.Queue stream(String name, Role role, String maxAge) {
    return QueueArguments.ofType("stream")
        .with("x-max-age", maxAge)
        .with("x-stream-max-segment-size-bytes", STREAM_SEGMENT_BYTES)
        .queue(name, role, Ownership.ADOPTED);
  }

  /** Returns the route into a queue that is bound to the entry exchange alone. */
  private PublishRoute viaEntry(Declaration.Queue queue) {
    return viaEntry(queue, own);
  }

  private PublishRoute viaEntry(Declaration.Queue queue, Object owner) {
    Destination to = Destination.queue(queue.name());
    Declaration binding = own.entryBinding(to, to.label());
    List<DeclarationGroup> needs =
        List.of(own.exchanges(), new DeclarationGroup(owner, List.of(queue, binding)));
    Map<String, Object> headers = Map.of(HeaderNames.FIRST_STEP, to.label());
    return new PublishRoute(names.entry(), null, headers, null, needs, List.of(), to);
  }
}
