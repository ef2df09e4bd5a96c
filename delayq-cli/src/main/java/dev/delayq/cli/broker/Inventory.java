package dev.delayq.cli.broker;

import com.fasterxml.jackson.databind.JsonNode;
import dev.delayq.cli.console.Json;
import dev.delayq.internal.format.Destination;
import dev.delayq.internal.format.HeaderNames;
import dev.delayq.internal.format.ResourceNames;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A virtual host's queues and bindings, and what they tell of its delay queues. The broker keeps no
 * record of an application's options, so all of this is inferred from the stored format.
 *
 * @param queues the arguments and the state of each queue, by name
 */
public record Inventory(Map<String, JsonNode> queues, Set<Binding> bindings) {
  private static final Pattern OWN_QUEUE =
      Pattern.compile("(.+?)(?:\\.parked|\\.suspects/.+|" + ResourceNames.WAIT_SUFFIX + ")");
  private static final Pattern OWN_EXCHANGE = Pattern.compile("(.+)\\.(?:in|after\\.(\\w+))");

  /** A binding of delayq's, with the value of its routing header. */
  private record Route(String owner, String label) {}

  public static Inventory read(ManagementApi api) {
    return new Inventory(api.queues(), api.bindings());
  }

  /** Names the delay queues, those that are half deleted included. */
  public SortedSet<String> names() {
    SortedSet<String> names = new TreeSet<>();
    routes().forEach(route -> names.add(route.owner()));
    for (String queue : queues.keySet()) {
      Matcher own = OWN_QUEUE.matcher(queue);
      if (own.matches() && isUnlimited(queue)) {
        names.add(own.group(1));
      }
      ownerOfJobQueue(queue).ifPresent(owner -> names.add(owner));
    }
    names.removeIf(name -> !isAllowed(name));
    return names;
  }

  /** Names the queues of a delay queue's recurring jobs. */
  public List<String> jobQueues(String name) {
    return queuesWhere(queue -> ownerOfJobQueue(queue).filter(name::equals).isPresent());
  }

  /** Names the queues in which a delay queue's consumers keep their suspects. */
  public List<String> suspectQueues(String name) {
    String prefix = new ResourceNames(name).suspectsPrefix();
    return queuesWhere(queue -> queue.startsWith(prefix) && isUnlimited(queue));
  }

  /**
   * Lists the layouts that fit: none if the broker shows no target, and several if it is ambiguous.
   *
   * <p>A target exchange is known by its label, which the discard queue's bindings keep even if the
   * exchange is deleted. A target queue that delayq created dead-letters to the parked queue. One
   * that it adopted is bound just like a queue that a consumer names, so bound queues are
   * considered only if there is no other target. But they make that target a guess, as it may be a
   * former one. A recurring job's queue looks like a target in every way but its name.
   */
  public List<FoundLayout> layouts(String name) {
    ResourceNames names = new ResourceNames(name);
    List<String> labels =
        routes().filter(route -> route.owner().equals(name)).map(Route::label).distinct().toList();
    List<FoundLayout> layouts = new ArrayList<>();
    List<String> bound =
        labelled(labels, Destination.queue("")).stream()
            .filter(queue -> !names.isInnerQueue(queue) && !names.isJobQueue(queue))
            .toList();
    for (String target :
        queuesWhere(queue -> deadLettersTo(queue, names.parked()) && !names.isJobQueue(queue))) {
      boolean guessed = !bound.stream().allMatch(target::equals);
      layouts.addAll(withTarget(target, target.equals(name) ? null : target, guessed));
    }
    for (String exchange : labelled(labels, Destination.exchange(""))) {
      layouts.add(
          new FoundLayout(
              null, exchange, null, !bound.stream().allMatch(queue -> isBound(exchange, queue))));
    }
    if (layouts.isEmpty()) {
      bound.forEach(target -> layouts.addAll(withTarget(target, target, true)));
    }
    return layouts;
  }

  /** False for a delay queue with a single wait queue, until it first retries or parks. */
  public boolean hasBindings(String name) {
    return routes().anyMatch(route -> route.owner().equals(name));
  }

  /** A single wait queue is always a guess: it may be another delay queue's, with this target. */
  private List<FoundLayout> withTarget(String target, @Nullable String flag, boolean guessed) {
    List<String> waitQueues =
        queuesWhere(queue -> deadLettersTo(queue, target) && isUnlimited(queue));
    return waitQueues.isEmpty()
        ? List.of(new FoundLayout(flag, null, null, guessed))
        : waitQueues.stream().map(queue -> new FoundLayout(flag, null, queue, true)).toList();
  }

  /** The arguments count too, so that another application's queue is never taken for one. */
  private Optional<String> ownerOfJobQueue(String queue) {
    Matcher parked = OWN_QUEUE.matcher(argument(queue, "x-dead-letter-routing-key").asText());
    if (!parked.matches() || !isAllowed(parked.group(1))) {
      return Optional.empty();
    }
    ResourceNames owner = new ResourceNames(parked.group(1));
    return owner.isJobQueue(queue) && deadLettersTo(queue, owner.parked())
        ? Optional.of(owner.name())
        : Optional.empty();
  }

  private boolean isBound(String exchange, String queue) {
    return bindings.stream()
        .anyMatch(each -> each.source().equals(exchange) && each.destination().equals(queue));
  }

  private Stream<Route> routes() {
    return bindings.stream().map(Inventory::route).flatMap(Optional::stream);
  }

  private static Optional<Route> route(Binding binding) {
    Matcher source = OWN_EXCHANGE.matcher(binding.source());
    if (!source.matches()) {
      return Optional.empty();
    }
    String unit = source.group(2);
    String header = unit == null ? HeaderNames.FIRST_STEP : HeaderNames.STEP_AFTER + unit;
    return Optional.ofNullable(binding.arguments().path(header).textValue())
        .map(label -> new Route(source.group(1), label));
  }

  /** Returns the names in the labels of one kind, for which a nameless destination stands. */
  private static List<String> labelled(List<String> labels, Destination kind) {
    return labels.stream()
        .filter(label -> label.startsWith(kind.label()))
        .map(label -> label.substring(kind.label().length()))
        .sorted()
        .toList();
  }

  private List<String> queuesWhere(Predicate<String> test) {
    return queues.keySet().stream().filter(test).sorted().toList();
  }

  private boolean deadLettersTo(String queue, String next) {
    return next.equals(argument(queue, "x-dead-letter-routing-key").textValue())
        && "".equals(argument(queue, "x-dead-letter-exchange").textValue())
        && argument(queue, "x-dead-letter-strategy").asText().equals("at-least-once");
  }

  /** This delivery limit marks the queues that delayq creates for its own use. */
  private boolean isUnlimited(String queue) {
    return argument(queue, "x-delivery-limit").asLong() == Integer.MAX_VALUE;
  }

  private JsonNode argument(String queue, String name) {
    return queues.getOrDefault(queue, Json.object()).path("arguments").path(name);
  }

  private static boolean isAllowed(String name) {
    try {
      var unused = new ResourceNames(name);
      return true;
    } catch (IllegalArgumentException refused) {
      return false;
    }
  }
}
