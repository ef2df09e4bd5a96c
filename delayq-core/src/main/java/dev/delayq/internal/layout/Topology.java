package dev.delayq.internal.layout;

import dev.delayq.internal.format.DelayUnit;
import dev.delayq.internal.format.Destination;
import dev.delayq.internal.format.HeaderNames;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.format.WaitStep;
import dev.delayq.internal.layout.Declaration.Ownership;
import dev.delayq.internal.layout.Declaration.Role;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** The queues, exchanges and bindings of one delay queue. They are part of the stored format. */
public final class Topology {
  /** A backstop: a delayq consumer parks a poison message well before the broker does. */
  private static final int TARGET_DELIVERY_LIMIT = 20;

  private static final int STREAM_SEGMENT_BYTES = 8_000_000;

  private final DelaySettings settings;
  private final ResourceNames names;
  private final DeclarationGroup exchanges;
  private final PublishRoute toParked;
  private final PublishRoute toKeys;
  private final Map<String, PublishRoute> toSuspects = new ConcurrentHashMap<>();
  private final Map<WaitStep, DeclarationGroup> waitQueues = new ConcurrentHashMap<>();
  private final Map<Destination, DeclarationGroup> destinations = new ConcurrentHashMap<>();

  public Topology(DelaySettings settings) {
    this.settings = settings;
    this.names = settings.names();
    this.exchanges =
        new DeclarationGroup(
            names.exchanges().stream()
                .map(name -> Declaration.Exchange.ours(name, "headers"))
                .toList());
    this.toParked = viaEntry(parkedQueue());
    this.toKeys = viaEntry(keyStream());
  }

  public DelaySettings settings() {
    return settings;
  }

  public PublishRoute toParked() {
    return toParked;
  }

  public PublishRoute toKeys() {
    return toKeys;
  }

  /** Returns the route to the suspects of a queue that is consumed. */
  public PublishRoute toSuspects(String queue) {
    return toSuspects.computeIfAbsent(
        names.suspects(queue),
        name -> viaEntry(QueueArguments.quorum().queue(name, Role.SUSPECTS, Ownership.OURS)));
  }

  /** Returns the queues of the recurring jobs and of the suspects that this client has used. */
  public List<String> queuesOfConsumers() {
    Stream<String> jobs =
        destinations.keySet().stream()
            .filter(each -> !each.isExchange() && names.isJobQueue(each.name()))
            .map(Destination::name);
    return Stream.concat(jobs, toSuspects.keySet().stream()).toList();
  }

  /** Tells whether it is a queue whose type and arguments are delayq's. */
  boolean isOurs(Destination destination) {
    return destination.equals(settings.target())
        ? settings.ownsTarget()
        : !destination.isExchange() && names.isJobQueue(destination.name());
  }

  /** Every group with bindings needs this one first. */
  DeclarationGroup exchanges() {
    return exchanges;
  }

  DeclarationGroup waitQueue(WaitStep step) {
    return waitQueues.computeIfAbsent(step, this::newWaitQueue);
  }

  DeclarationGroup destination(Destination destination) {
    return destinations.computeIfAbsent(destination, this::newDestination);
  }

  DeclarationGroup singleWaitQueue(String name) {
    List<Declaration> group = resourcesOf(settings.target());
    group.add(
        QueueArguments.quorum()
            .ttl(settings.queueTtl())
            .deadLetter("", settings.target().name())
            .atLeastOnce()
            .queue(name, Role.SINGLE_WAIT, Ownership.ADOPTED));
    return new DeclarationGroup(group);
  }

  private DeclarationGroup newWaitQueue(WaitStep step) {
    String name = names.waitQueue(step);
    List<Declaration> group = new ArrayList<>();
    group.add(
        QueueArguments.quorum()
            .ttl(Duration.ofMillis(step.millis()))
            .deadLetter(names.after(step.unit()), null)
            .atLeastOnce()
            .queue(name, Role.WAIT, Ownership.OURS));
    group.addAll(bindings(Destination.queue(name), step.label(), step.unit().millis()));
    return new DeclarationGroup(group);
  }

  private DeclarationGroup newDestination(Destination destination) {
    List<Declaration> group = resourcesOf(destination);
    group.addAll(bindings(destination, destination.label(), Long.MAX_VALUE));
    if (!destination.isExchange()) {
      return new DeclarationGroup(group);
    }
    // A wait queue stalls on 32 unroutable messages, so a queue beside the exchange takes each.
    group.addAll(discardQueue());
    group.addAll(bindings(Destination.queue(names.discard()), destination.label(), Long.MAX_VALUE));
    return new DeclarationGroup(
        group, bindings(Destination.queue(names.unrouted()), destination.label(), Long.MAX_VALUE));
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
    if (destination.isExchange()) {
      group.add(Declaration.Exchange.theirs(name));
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

  private Declaration.Queue parkedQueue() {
    return QueueArguments.quorum().queue(names.parked(), Role.PARKED, Ownership.OURS);
  }

  /** One that exists is taken as it is, however long it keeps its records. */
  private Declaration.Queue keyStream() {
    return QueueArguments.ofType("stream")
        .with("x-max-age", KeyRecord.HISTORY_DAYS + "D")
        .with("x-stream-max-segment-size-bytes", STREAM_SEGMENT_BYTES)
        .queue(names.keys(), Role.KEYS, Ownership.ADOPTED);
  }

  /** Returns the route into a queue that is bound to the entry exchange alone. */
  private PublishRoute viaEntry(Declaration.Queue queue) {
    Destination to = Destination.queue(queue.name());
    Declaration binding = binding(names.entry(), HeaderNames.FIRST_STEP, to, to.label());
    List<DeclarationGroup> needs =
        List.of(exchanges, new DeclarationGroup(List.of(queue, binding)));
    Map<String, Object> headers = Map.of(HeaderNames.FIRST_STEP, to.label());
    return new PublishRoute(names.entry(), null, headers, null, needs, List.of(), to);
  }

  /** Binds to the entry exchange, and to the exchange of each unit that can come before. */
  private List<Declaration.Binding> bindings(Destination to, String label, long fromUnitsBelow) {
    List<Declaration.Binding> bindings = new ArrayList<>();
    bindings.add(binding(names.entry(), HeaderNames.FIRST_STEP, to, label));
    for (DelayUnit unit : DelayUnit.values()) {
      if (unit.millis() < fromUnitsBelow) {
        bindings.add(binding(names.after(unit), unit.header(), to, label));
      }
    }
    return bindings;
  }

  private static Declaration.Binding binding(
      String exchange, String header, Destination to, String label) {
    return new Declaration.Binding(exchange, to, Map.of("x-match", "all", header, label));
  }
}
