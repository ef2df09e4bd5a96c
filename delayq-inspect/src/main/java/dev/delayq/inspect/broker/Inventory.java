package dev.delayq.inspect.broker;

import com.fasterxml.jackson.databind.JsonNode;
import dev.delayq.inspect.support.DelayText;
import dev.delayq.inspect.support.Json;
import dev.delayq.internal.format.ClientNames;
import dev.delayq.internal.format.HeaderNames;
import dev.delayq.internal.format.LayoutRecord;
import dev.delayq.internal.format.ResourceNames;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A virtual host's queues and bindings, and what they tell of its delay queues.
 *
 * @param queues the arguments and the state of each queue, by name
 */
public record Inventory(Map<String, JsonNode> queues, Set<Binding> bindings) {
  /** For a client of a history that exists, which is taken as it is. */
  public static final Duration ANY_RETENTION = Duration.ofDays(7);

  private static final Pattern SECONDS = Pattern.compile("([0-9]{1,10})s");
  private static final Pattern HISTORY = Pattern.compile("(.+)\\.history/all");
  private static final Pattern OWN_QUEUE =
      Pattern.compile(
          "(.+?)(?:\\.parked|\\.packs/all|\\.(?:suspects|groups|paused)/.+|"
              + ResourceNames.WAIT_SUFFIX
              + ")");
  private static final Pattern SHARED_QUEUE =
      Pattern.compile(
          "([\\w.:-]{1,100})"
              + ClientNames.SUFFIX
              + "(?:\\.strays|"
              + ResourceNames.WAIT_SUFFIX
              + ")");
  private static final String ENTRY = ".in";

  public static Inventory read(ManagementApi api) {
    return new Inventory(api.queues(), api.bindings());
  }

  /** Names the delay queues, those that are half deleted included. */
  public SortedSet<String> names() {
    SortedSet<String> names = new TreeSet<>();
    bindings.stream()
        .filter(
            each -> each.source().endsWith(ENTRY) && (isRoute(each) || each.record().isPresent()))
        .forEach(each -> names.add(withoutEnd(each.source(), ENTRY)));
    for (String queue : queues.keySet()) {
      Matcher own = OWN_QUEUE.matcher(queue);
      if (own.matches() && isUnlimited(queue)) {
        names.add(own.group(1));
      }
      ownerOfJobQueue(queue).ifPresent(owner -> names.add(owner));
      Matcher history = HISTORY.matcher(queue);
      if (history.matches()
          && isAllowed(history.group(1))
          && history(history.group(1)).isPresent()) {
        names.add(history.group(1));
      }
    }
    names.removeIf(name -> !isAllowed(name));
    return names;
  }

  /** Names the queues of a delay queue's recurring jobs. */
  public List<String> jobQueues(String name) {
    return queuesWhere(queue -> ownerOfJobQueue(queue).filter(name::equals).isPresent());
  }

  /** Names what a delay queue's consumers have made: suspects, partitions and pause markers. */
  public List<String> queuesOfConsumers(String name) {
    ResourceNames names = new ResourceNames(name);
    List<String> prefixes =
        List.of(names.suspectsPrefix(), names.partitionPrefix(), names.pauseMarkerPrefix());
    return queuesWhere(
        queue -> prefixes.stream().anyMatch(queue::startsWith) && isUnlimited(queue));
  }

  /** Names the clients that have a queue to share. */
  public List<String> clients() {
    return queuesWhere(this::isUnlimited).stream()
        .map(SHARED_QUEUE::matcher)
        .filter(Matcher::matches)
        .map(shared -> shared.group(1))
        .distinct()
        .toList();
  }

  /** Empty for what only earlier releases have declared. */
  public Records records(String name) {
    List<LayoutRecord> records = fromEntry(name).flatMap(each -> each.record().stream()).toList();
    List<String> clients =
        records.stream()
            .flatMap(each -> Stream.ofNullable(each.client()))
            .distinct()
            .sorted()
            .toList();
    return new Records(
        records.stream()
            .map(
                each ->
                    new RecordedLayout(
                        each.targetQueue(), each.targetExchange(), each.singleWaitQueue()))
            .distinct()
            .sorted(
                Comparator.comparing((RecordedLayout each) -> !each.ownsTarget())
                    .thenComparing(RecordedLayout::flags))
            .toList(),
        clients,
        // Records have no order, so only the absence of its wait queues shows that it was left.
        clients.stream()
            .filter(
                client ->
                    records.size() == 1
                        || queues.keySet().stream().anyMatch(new ClientNames(client)::isWaitQueue))
            .toList());
  }

  /** False for an earlier release's single wait queue, until it first retries or parks. */
  public boolean hasRoutes(String name) {
    return fromEntry(name).anyMatch(Inventory::isRoute);
  }

  /** Without a key stream, no key has been used and no recurring job has run. */
  public boolean hasKeys(String name) {
    return queues.containsKey(new ResourceNames(name).keys());
  }

  /** Returns the retention that its history was created with. Empty if it has no history. */
  public Optional<Duration> history(String name) {
    String stream = new ResourceNames(name).history();
    Matcher seconds = SECONDS.matcher(argument(stream, "x-max-age").asText());
    return Optional.of(
            seconds.matches()
                ? Duration.ofSeconds(Long.parseLong(seconds.group(1)))
                : ANY_RETENTION)
        .map(
            kept ->
                kept.toMinutes() < 1 || kept.compareTo(DelayText.MAX_DELAY) > 0
                    ? ANY_RETENTION
                    : kept)
        .filter(any -> argument(stream, "x-queue-type").asText().equals("stream"));
  }

  /**
   * Returns the longest that a single wait queue holds a message. Empty if it has no TTL.
   *
   * @param statistics the queue's, for the TTL of its policy
   */
  public Optional<Duration> ttlOf(String queue, JsonNode statistics) {
    return Stream.of(
            argument(queue, "x-message-ttl"),
            statistics.at("/effective_policy_definition/message-ttl"))
        .filter(JsonNode::isIntegralNumber)
        .map(millis -> Duration.ofMillis(millis.asLong()))
        .filter(ttl -> ttl.compareTo(DelayText.MAX_DELAY) <= 0)
        .min(Comparator.naturalOrder());
  }

  /** Tells whether the broker's counts of the delay queue may be counts of packs. */
  public boolean packs(String name) {
    return queues.containsKey(new ResourceNames(name).packs());
  }

  /** Names the clients whose wait queues and strays may hold packs, of any of their queues. */
  public Set<String> clientsWithPacks() {
    return names().stream()
        .filter(this::packs)
        .flatMap(name -> records(name).clients().stream())
        .collect(Collectors.toSet());
  }

  public boolean hasPauseMarker(String name) {
    return queues.containsKey(new ResourceNames(name).pauseMarker());
  }

  /** Tells whether the queue with the delay queue's name is one that delayq declared for it. */
  public boolean hasOwnTarget(String name) {
    return deadLettersTo(name, new ResourceNames(name).parked());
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

  private Stream<Binding> fromEntry(String name) {
    String entry = name + ENTRY;
    return bindings.stream().filter(each -> each.source().equals(entry));
  }

  private static boolean isRoute(Binding binding) {
    return binding.arguments().has(HeaderNames.FIRST_STEP);
  }

  private static String withoutEnd(String text, String end) {
    return text.substring(0, text.length() - end.length());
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
