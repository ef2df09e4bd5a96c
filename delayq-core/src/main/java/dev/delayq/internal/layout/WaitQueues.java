package dev.delayq.internal.layout;

import dev.delayq.internal.format.ClientNames;
import dev.delayq.internal.format.DelayUnit;
import dev.delayq.internal.format.Destination;
import dev.delayq.internal.format.HeaderNames;
import dev.delayq.internal.format.LayoutRecord;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.format.RouteNames;
import dev.delayq.internal.format.WaitStep;
import dev.delayq.internal.layout.Declaration.Ownership;
import dev.delayq.internal.layout.Declaration.Role;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A set of wait queues and the exchanges between them: a delay queue's own, or those that the
 * queues of a client share. They are part of the stored format.
 */
public final class WaitQueues {
  private final RouteNames names;
  private final DeclarationGroup exchanges;
  private final Map<WaitStep, DeclarationGroup> queues = new ConcurrentHashMap<>();

  private WaitQueues(RouteNames names, Map<String, Object> afterWaiting, List<Declaration> more) {
    List<Declaration> group = new ArrayList<>();
    for (String name : names.exchanges()) {
      // The entry has no alternate exchange, so that a publisher gets its message back.
      Map<String, Object> arguments = name.equals(names.entry()) ? Map.of() : afterWaiting;
      group.add(new Declaration.Exchange(name, "headers", arguments, Ownership.OURS));
    }
    group.addAll(more);
    this.names = names;
    this.exchanges = new DeclarationGroup(this, group);
  }

  static WaitQueues own(ResourceNames names, LayoutRecord record) {
    Destination entry = Destination.exchange(names.entry());
    return new WaitQueues(
        names,
        Map.of(),
        List.of(new Declaration.Binding(names.entry(), entry, record.arguments())));
  }

  /** A wait queue stalls on 32 messages that route nowhere, so those go to the strays. */
  public static WaitQueues shared(ClientNames names) {
    String strays = names.strays();
    return new WaitQueues(
        names,
        Map.of("alternate-exchange", strays),
        List.of(
            Declaration.Exchange.ours(strays, "fanout"),
            QueueArguments.quorum().queue(strays, Role.STRAYS, Ownership.OURS),
            new Declaration.Binding(strays, Destination.queue(strays), Map.of())));
  }

  public RouteNames names() {
    return names;
  }

  /** Every group with bindings needs this one first. */
  public DeclarationGroup exchanges() {
    return exchanges;
  }

  /** AMQP cannot list queues, so this names all that a producer could make, the shortest first. */
  public List<String> namesUpTo(long longestMillis) {
    return RoutePlanner.stepsUpTo(longestMillis, DelayUnit.TEN_MILLIS).stream()
        .map(names::waitQueue)
        .toList();
  }

  DeclarationGroup queue(WaitStep step) {
    return queues.computeIfAbsent(step, this::newQueue);
  }

  /** Returns the bindings by which the last hop of a route reaches a destination. */
  List<Declaration.Binding> bindings(Destination to, String label) {
    return bindings(to, label, Long.MAX_VALUE);
  }

  Declaration.Binding entryBinding(Destination to, String label) {
    return binding(names.entry(), HeaderNames.FIRST_STEP, to, label);
  }

  private DeclarationGroup newQueue(WaitStep step) {
    String name = names.waitQueue(step);
    List<Declaration> group = new ArrayList<>();
    group.add(
        QueueArguments.quorum()
            .ttl(Duration.ofMillis(step.millis()))
            .deadLetter(names.after(step.unit()), null)
            .atLeastOnce()
            .queue(name, Role.WAIT, Ownership.OURS));
    group.addAll(bindings(Destination.queue(name), step.label(), step.unit().millis()));
    return new DeclarationGroup(this, group);
  }

  /** Binds to the entry exchange, and to the exchange of each unit that can come before. */
  private List<Declaration.Binding> bindings(Destination to, String label, long fromUnitsBelow) {
    List<Declaration.Binding> bindings = new ArrayList<>();
    bindings.add(entryBinding(to, label));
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
