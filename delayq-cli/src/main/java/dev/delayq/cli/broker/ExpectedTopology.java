package dev.delayq.cli.broker;

import dev.delayq.Definitions;
import dev.delayq.DelayQueue;
import dev.delayq.cli.console.DelayText;
import dev.delayq.internal.expiring.ExpiringTopology;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.layout.Declaration;
import dev.delayq.internal.layout.DefinitionsDocument;
import dev.delayq.internal.layout.DelaySettings;
import dev.delayq.internal.layout.Layout;
import dev.delayq.internal.layout.Topology;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a delay queue may have on a broker, according to core's declarations.
 *
 * @param queues the arguments of each queue that delayq owns, at any precision and delay, the
 *     holding queue included
 * @param roles the role of each of those queues, and of the queues that the user named
 * @param target the queue or exchange that due messages go to
 */
public record ExpectedTopology(
    String name,
    Map<String, Map<String, Object>> queues,
    Map<String, Role> roles,
    List<String> exchanges,
    List<Binding> bindings,
    String target,
    boolean targetIsExchange,
    @Nullable String singleWaitQueue,
    @Nullable Duration queueTtl) {

  public static final int EXPIRING_DELIVERY_LIMIT = ExpiringTopology.DELIVERY_LIMIT;

  public static final int KEY_HISTORY_DAYS = KeyRecord.HISTORY_DAYS;

  /** The advice for when an expected queue is missing. */
  public static final String LAYOUT_HINT =
      "If the application names its own target or a single wait queue, add --target-queue,"
          + " --target-exchange or --single-wait-queue.";

  public static ExpectedTopology of(DelayQueue.Builder builder) {
    Definitions definitions =
        builder.precision(Duration.ofMillis(10)).definitions(DelayText.MAX_DELAY);
    DelaySettings settings = ((DefinitionsDocument) definitions).settings();
    Map<String, Map<String, Object>> queues = new LinkedHashMap<>();
    Map<String, Role> roles = new LinkedHashMap<>();
    if (!settings.target().isExchange()) {
      roles.put(settings.target().name(), settings.ownsTarget() ? Role.TARGET : Role.USER_TARGET);
    }
    if (settings.singleWaitQueue() != null) {
      roles.put(settings.singleWaitQueue(), Role.SINGLE_WAIT);
    }
    // Clients with and without the native delay can share the name.
    String holding = settings.names().holding();
    Definitions natively =
        DelayQueue.builder()
            .name(settings.names().name())
            .targetExchange("amq.topic")
            .nativeDelay()
            .definitions(DelayText.MAX_DELAY);
    Stream<Declaration.Queue> holdingQueue =
        ownedQueues(natively).filter(queue -> queue.name().equals(holding));
    Stream<Declaration.Binding> holdingBindings =
        declarations(natively, Declaration.Binding.class)
            .filter(binding -> binding.destination().name().equals(holding));
    for (Declaration.Queue queue : Stream.concat(ownedQueues(definitions), holdingQueue).toList()) {
      queues.put(queue.name(), queue.arguments());
      roles.putIfAbsent(queue.name(), Role.valueOf(queue.role().name()));
    }
    if (settings.target().isExchange()) {
      roles.put(settings.names().unrouted(), Role.UNROUTED);
    }
    return new ExpectedTopology(
        settings.names().name(),
        queues,
        roles,
        settings.names().exchanges(),
        Stream.concat(declarations(definitions, Declaration.Binding.class), holdingBindings)
            .distinct()
            .map(Binding::of)
            .toList(),
        settings.target().name(),
        settings.target().isExchange(),
        settings.singleWaitQueue(),
        settings.queueTtl());
  }

  /** An expiring queue is one queue, whose arguments are the application's choice. */
  public static ExpectedTopology ofExpiring(String name) {
    Map<String, Role> roles = Map.of(name, Role.EXPIRING);
    return new ExpectedTopology(
        name, Map.of(), roles, List.of(), List.of(), name, false, null, null);
  }

  /** Names the queues that must exist if these definitions were imported. Omits NAME.keys. */
  public static List<String> provisionedQueues(Definitions definitions) {
    boolean singleWait = ((DefinitionsDocument) definitions).settings().singleWaitQueue() != null;
    return ownedQueues(definitions.withoutKeys())
        .filter(queue -> !singleWait || queue.role() != Declaration.Role.WAIT)
        .map(Declaration.Queue::name)
        .toList();
  }

  /** Names every wait queue of the default layout, the shortest wait first. */
  static List<String> waitQueueNames(String name) {
    Definitions any = DelayQueue.builder().name(name).definitions(Duration.ofMillis(1));
    return Layout.of(new Topology(((DefinitionsDocument) any).settings())).waitQueueNames();
  }

  /** Returns the policies of these definitions alone, as JSON to import. */
  public static String shieldsOf(Definitions definitions) {
    return ((DefinitionsDocument) definitions).shieldsJson();
  }

  /** Names the queue in which the native delay holds messages that are not for the own target. */
  public String holdingQueue() {
    return new ResourceNames(name).holding();
  }

  public String suspectsOf(String queue) {
    return new ResourceNames(name).suspects(queue);
  }

  public boolean isJobQueue(String queue) {
    return !exchanges.isEmpty() && new ResourceNames(name).isJobQueue(queue);
  }

  /** Tells an incomplete delay queue from one that does not exist at all. */
  public boolean anyPartExists(Predicate<String> hasExchange, Predicate<String> hasQueue) {
    return exchanges.stream().anyMatch(hasExchange) || innerQueues().stream().anyMatch(hasQueue);
  }

  /**
   * Names the queues that delayq may own under any layout flags. Leaves out the target, because
   * another application may have a queue with the delay queue's name.
   */
  List<String> innerQueues() {
    ResourceNames names = new ResourceNames(name);
    return Stream.concat(
            queues.keySet().stream(), Stream.of(names.keys(), names.discard(), names.unrouted()))
        .filter(names::isInnerQueue)
        .distinct()
        .toList();
  }

  private static Stream<Declaration.Queue> ownedQueues(Definitions definitions) {
    return declarations(definitions, Declaration.Queue.class)
        .filter(
            queue ->
                queue.ownership() == Declaration.Ownership.OURS
                    || queue.role() == Declaration.Role.KEYS);
  }

  private static <T> Stream<T> declarations(Definitions definitions, Class<T> type) {
    List<Declaration> all = ((DefinitionsDocument) definitions).declarations();
    return all.stream().filter(type::isInstance).map(type::cast);
  }
}
