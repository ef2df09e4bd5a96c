package dev.delayq.inspect.broker;

import static java.util.Objects.requireNonNullElse;

import dev.delayq.Definitions;
import dev.delayq.DelayQueue;
import dev.delayq.inspect.support.DelayText;
import dev.delayq.internal.expiring.ExpiringTopology;
import dev.delayq.internal.format.ClientNames;
import dev.delayq.internal.format.DelayUnit;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.format.RouteNames;
import dev.delayq.internal.layout.Declaration;
import dev.delayq.internal.layout.DefinitionsDocument;
import dev.delayq.internal.layout.DelaySettings;
import dev.delayq.internal.layout.RoutePlanner;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a delay queue may have on a broker, according to core's declarations.
 *
 * @param queues the arguments of each queue that delayq owns, at any precision and delay, the
 *     holding queue included
 * @param roles the role of each of those queues, and of the queues that the user named
 * @param exchanges those that route by headers, its own and its client's
 * @param client the one whose wait queues it shares, which are expected beside its own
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
    @Nullable Duration queueTtl,
    @Nullable String client) {

  public static final int EXPIRING_DELIVERY_LIMIT = ExpiringTopology.DELIVERY_LIMIT;

  public static final int KEY_HISTORY_DAYS = KeyRecord.HISTORY_DAYS;

  /** The advice for when an expected queue is missing. */
  public static final String LAYOUT_HINT =
      "If the application names its own target or a single wait queue, add --target-queue,"
          + " --target-exchange or --single-wait-queue.";

  public static ExpectedTopology of(DelayQueue.Builder builder) {
    DelaySettings settings = ((DefinitionsDocument) everything(builder)).settings();
    // Clients with and without packing can share the name.
    Definitions given = everything(settings.ownsTarget() ? builder.packing() : builder);
    ClientNames client = settings.client();
    Definitions definitions =
        client == null ? given : given.and(everything(builder.ownWaitQueues()));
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
        Stream.<RouteNames>concat(Stream.of(settings.names()), Stream.ofNullable(client))
            .flatMap(names -> names.exchanges().stream())
            .toList(),
        Stream.concat(declarations(definitions, Declaration.Binding.class), holdingBindings)
            .distinct()
            .map(Binding::of)
            .filter(binding -> binding.record().isEmpty())
            .toList(),
        settings.target().name(),
        settings.target().isExchange(),
        settings.singleWaitQueue(),
        settings.queueTtl(),
        client == null ? null : client.client());
  }

  /** An expiring queue is one queue, whose arguments are the application's choice. */
  public static ExpectedTopology ofExpiring(String name) {
    Map<String, Role> roles = Map.of(name, Role.EXPIRING);
    return new ExpectedTopology(
        name, Map.of(), roles, List.of(), List.of(), name, false, null, null, null);
  }

  /** Names the queues that must exist if these definitions were imported. Omits NAME.keys. */
  public static List<String> provisionedQueues(Definitions definitions) {
    boolean singleWait = ((DefinitionsDocument) definitions).settings().singleWaitQueue() != null;
    return ownedQueues(definitions.withoutKeys())
        .filter(queue -> !singleWait || queue.role() != Declaration.Role.WAIT)
        .map(Declaration.Queue::name)
        .toList();
  }

  /** Names every wait queue that there could be, the shortest first, but for the holding queue. */
  static List<String> waitQueueNames(RouteNames names) {
    return RoutePlanner.stepsUpTo(DelayText.MAX_DELAY.toMillis(), DelayUnit.TEN_MILLIS).stream()
        .map(names::waitQueue)
        .toList();
  }

  /** Tells whether the client of this queue of strays has a delay queue that is deleted. */
  public static boolean hasDeletedQueue(String strays, Set<String> exchanges) {
    String prefix =
        new ClientNames(strays.substring(0, strays.indexOf(ClientNames.SUFFIX))).tombstonePrefix();
    return exchanges.stream()
        .filter(exchange -> exchange.startsWith(prefix))
        .anyMatch(tombstone -> !exchanges.contains(tombstone.substring(prefix.length()) + ".in"));
  }

  /** Returns the policies of these definitions alone, as JSON to import. */
  public static String shieldsOf(Definitions definitions) {
    return ((DefinitionsDocument) definitions).shieldsJson();
  }

  /** Names the queue in which the native delay holds messages that are not for the own target. */
  public String holdingQueue() {
    return new ResourceNames(name).holding();
  }

  /** Names the client's exchange and queue for strays. */
  public Optional<String> strays() {
    return Optional.ofNullable(client).map(each -> new ClientNames(each).strays());
  }

  /** Tells whether the queue is the client's, and so serves other delay queues too. */
  public boolean isShared(String queue) {
    return client != null && new ClientNames(client).isInnerQueue(queue);
  }

  /** Only the exchanges after a client's wait queues have one. */
  public Optional<String> alternateOf(String exchange) {
    return Optional.ofNullable(client)
        .map(ClientNames::new)
        .filter(names -> names.exchanges().contains(exchange) && !names.entry().equals(exchange))
        .map(ClientNames::strays);
  }

  /** Also knows the markers of jobs and the partitions of any queue, which no flag names. */
  public Role roleOf(String queue) {
    Role known = roles.get(queue);
    if (known != null || exchanges.isEmpty()) {
      return requireNonNullElse(known, Role.OTHER);
    }
    ResourceNames names = new ResourceNames(name);
    if (queue.startsWith(names.pauseMarkerPrefix())) {
      return Role.PAUSE_MARKER;
    } else if (queue.equals(names.packs())) {
      return Role.PACKS;
    }
    return queue.startsWith(names.partitionPrefix()) ? Role.PARTITION : Role.OTHER;
  }

  public List<String> partitionsOf(String queue) {
    return new ResourceNames(name).partitions(queue);
  }

  public String suspectsOf(String queue) {
    return new ResourceNames(name).suspects(queue);
  }

  public boolean isJobQueue(String queue) {
    return !exchanges.isEmpty() && new ResourceNames(name).isJobQueue(queue);
  }

  /** Tells an incomplete delay queue from one that does not exist at all. */
  public boolean anyPartExists(Predicate<String> hasExchange, Predicate<String> hasQueue) {
    return new ResourceNames(name).exchanges().stream().anyMatch(hasExchange)
        || innerQueues().stream().anyMatch(hasQueue);
  }

  /**
   * Names the queues that delayq may own under any layout flags. Leaves out the target, because
   * another application may have a queue with the delay queue's name.
   */
  List<String> innerQueues() {
    ResourceNames names = new ResourceNames(name);
    return Stream.concat(
            queues.keySet().stream(),
            Stream.of(names.keys(), names.discard(), names.unrouted(), names.packs()))
        .filter(names::isInnerQueue)
        .distinct()
        .toList();
  }

  static List<Declaration> allDeclarations(DelayQueue.Builder builder) {
    return ((DefinitionsDocument) everything(builder)).declarations();
  }

  private static Definitions everything(DelayQueue.Builder builder) {
    return builder
        .precision(Duration.ofMillis(10))
        .history(Inventory.ANY_RETENTION)
        .definitions(DelayText.MAX_DELAY)
        .withGroups();
  }

  private static Stream<Declaration.Queue> ownedQueues(Definitions definitions) {
    return declarations(definitions, Declaration.Queue.class)
        .filter(
            queue -> queue.ownership() == Declaration.Ownership.OURS || queue.role().isStream());
  }

  private static <T> Stream<T> declarations(Definitions definitions, Class<T> type) {
    List<Declaration> all = ((DefinitionsDocument) definitions).declarations();
    return all.stream().filter(type::isInstance).map(type::cast);
  }
}
