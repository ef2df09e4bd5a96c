package dev.delayq.internal.strays;

import static java.util.Objects.requireNonNullElse;

import dev.delayq.internal.format.ClientNames;
import dev.delayq.internal.format.DelayHeaders;
import dev.delayq.internal.format.DelayUnit;
import dev.delayq.internal.format.Destination;
import dev.delayq.internal.format.FieldTables;
import dev.delayq.internal.format.HeaderNames;
import dev.delayq.internal.format.InboundMessage;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.format.UserProperties;
import dev.delayq.internal.format.WaitStep;
import dev.delayq.internal.format.XDeath;
import dev.delayq.internal.layout.DelaySettings;
import dev.delayq.internal.layout.Layout;
import dev.delayq.internal.layout.PublishRoute;
import dev.delayq.internal.layout.RoutePlanner;
import dev.delayq.internal.layout.Timing;
import dev.delayq.internal.layout.Topology;
import dev.delayq.internal.layout.WaitQueues;
import dev.delayq.internal.support.Checks;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What is left of a stray's route. It goes by the wait queues that the message has not been in, and
 * by no clock, so that it cannot be early.
 */
record Leg(ResourceNames owner, String queue, long restMillis) {
  private static final Map<String, WaitStep> STEPS =
      RoutePlanner.stepsUpTo(Checks.LONGEST_DELAY.toMillis(), DelayUnit.TEN_MILLIS).stream()
          .collect(Collectors.toMap(WaitStep::label, step -> step));

  /** Empty for a message that no delay queue sent by these wait queues. */
  static Optional<Leg> of(InboundMessage message, ClientNames client) {
    List<String> labels = new ArrayList<>();
    UserProperties.headersOf(message.properties())
        .forEach(
            (name, value) -> {
              if (name.equals(HeaderNames.FIRST_STEP) || name.startsWith(HeaderNames.STEP_AFTER)) {
                labels.add(requireNonNullElse(FieldTables.text(value), ""));
              }
            });
    List<String> passed = XDeath.queues(message);
    long rest =
        labels.stream()
            .flatMap(label -> Stream.ofNullable(STEPS.get(label)))
            .filter(step -> !passed.contains(client.waitQueue(step)))
            .mapToLong(WaitStep::millis)
            .sum();
    String prefix = Destination.queue("").label();
    try {
      ResourceNames owner = new ResourceNames(DelayHeaders.ownerOf(message).orElse(""));
      return labels.stream()
          .filter(label -> label.startsWith(prefix))
          .map(label -> label.substring(prefix.length()))
          .filter(
              queue ->
                  queue.equals(owner.name())
                      || queue.equals(owner.packs())
                      || owner.isJobQueue(queue)
                      || owner.partitions(owner.name()).contains(queue))
          .map(queue -> new Leg(owner, queue, Math.min(rest, Checks.LONGEST_DELAY.toMillis())))
          .findAny();
    } catch (IllegalArgumentException notAName) {
      return Optional.empty();
    }
  }

  /** Only a delay queue with its own target shares wait queues, so this is all that it needs. */
  Topology topology(WaitQueues shared, ClientNames client, boolean mayDeclare) {
    return new Topology(
        new DelaySettings(
            owner,
            Destination.queue(owner.name()),
            true,
            null,
            false,
            false,
            null,
            DelayUnit.TEN_MILLIS,
            mayDeclare ? null : Checks.LONGEST_DELAY,
            client,
            null),
        shared);
  }

  /** Its needs are those of the whole way. The entry exchange keeps any routing key. */
  PublishRoute route(Topology topology) {
    return Layout.of(topology).backTo(queue).route(new Timing.After(restMillis), 0, true);
  }
}
