package dev.delayq.internal.layout;

import dev.delayq.Definitions;
import dev.delayq.internal.format.ClientNames;
import dev.delayq.internal.format.Destination;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.format.RouteNames;
import dev.delayq.internal.layout.Declaration.Ownership;
import dev.delayq.internal.support.Checks;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Writes the {@link Provision}s of delay queues in RabbitMQ's definitions format. */
public record DefinitionsDocument(
    List<Provision> provisions, String virtualHost, @Nullable String user) implements Definitions {
  private static final int SHIELD_PRIORITY = 1_000;

  public static Definitions of(DelaySettings settings, long longestMillis, String virtualHost) {
    boolean keys = !settings.target().isExchange();
    return new DefinitionsDocument(
        List.of(new Provision(settings, longestMillis, List.of(), keys, false)), virtualHost, null);
  }

  /** Returns those of the first delay queue. */
  public DelaySettings settings() {
    return provisions.get(0).settings();
  }

  @Override
  public Definitions inVirtualHost(String name) {
    return new DefinitionsDocument(provisions, Checks.printable("the virtual host", name), user);
  }

  @Override
  public Definitions forUser(String name) {
    return new DefinitionsDocument(provisions, virtualHost, Checks.printable("the user", name));
  }

  @Override
  public Definitions withConsumerQueue(String queue) {
    return with(only("withConsumerQueue").withConsumerQueue(queue));
  }

  @Override
  public Definitions withRecurringJob(String job) {
    return with(only("withRecurringJob").withRecurringJob(job));
  }

  @Override
  public Definitions withGroups() {
    return with(only("withGroups").withGroups());
  }

  @Override
  public Definitions withoutKeys() {
    return new DefinitionsDocument(
        provisions.stream().map(Provision::withoutKeys).toList(), virtualHost, user);
  }

  @Override
  public Definitions and(Definitions other) {
    DefinitionsDocument more = (DefinitionsDocument) Checks.given("the definitions", other);
    if (!more.virtualHost.equals(virtualHost) || !Objects.equals(more.user, user)) {
      throw new IllegalArgumentException(
          "the definitions differ in their virtual host or user; join them first, and then call"
              + " inVirtualHost or forUser");
    }
    return new DefinitionsDocument(
        Stream.concat(provisions.stream(), more.provisions.stream()).toList(), virtualHost, user);
  }

  @Override
  public String toJson() {
    List<Object> exchanges = new ArrayList<>();
    List<Object> declared = new ArrayList<>();
    List<Object> bindings = new ArrayList<>();
    for (Declaration each : declarations()) {
      if (each instanceof Declaration.Binding binding) {
        Destination to = binding.destination();
        Map<String, Object> json = inHost("source", binding.source());
        json.put("destination", to.name());
        json.put("destination_type", to.isExchange() ? "exchange" : "queue");
        json.putAll(Map.of("routing_key", "", "arguments", binding.arguments()));
        bindings.add(json);
      } else if (each instanceof Declaration.Resource resource && isOurs(resource)) {
        Map<String, Object> json = inHost("name", resource.name());
        json.putAll(Map.of("durable", true, "auto_delete", false));
        if (resource instanceof Declaration.Queue queue) {
          json.put("arguments", queue.arguments());
          declared.add(json);
        } else if (resource instanceof Declaration.Exchange exchange) {
          json.putAll(
              Map.of(
                  "type", exchange.type(), "internal", false, "arguments", exchange.arguments()));
          exchanges.add(json);
        }
      }
    }
    Map<String, List<Object>> sections =
        new HashMap<>(Map.of("exchanges", exchanges, "queues", declared, "bindings", bindings));
    sections.putAll(Map.of("policies", shields(), "permissions", permissions()));
    return Json.sections(sections);
  }

  /** Returns the policies alone, which create nothing. */
  public String shieldsJson() {
    return Json.sections(Map.of("policies", shields()));
  }

  /**
   * Returns all that the delay queues can need, also what the user owns and the JSON leaves out.
   */
  public List<Declaration> declarations() {
    return provisions.stream().flatMap(Provision::declarations).distinct().toList();
  }

  private Provision only(String option) {
    if (provisions.size() > 1) {
      throw new IllegalStateException(
          option + " is about one delay queue; call it before joining definitions with and(...)");
    }
    return provisions.get(0);
  }

  private Definitions with(Provision queue) {
    return new DefinitionsDocument(List.of(queue), virtualHost, user);
  }

  private static boolean isOurs(Declaration.Resource resource) {
    return resource.ownership() == Ownership.OURS
        || (resource instanceof Declaration.Queue queue && queue.role().isStream());
  }

  /**
   * Only one policy applies to a queue. These keep policies of lower priority away, and change
   * nothing that delayq would not have declared.
   */
  private List<Object> shields() {
    return provisions.stream().flatMap(queue -> shields(queue).stream()).distinct().toList();
  }

  private List<Object> shields(Provision provision) {
    DelaySettings settings = provision.settings();
    ResourceNames names = settings.names();
    List<String> queues =
        new ArrayList<>(
            List.of(waitQueues(names), literal(names.parked()), literal(names.unrouted())));
    queues.add(literal(names.suspectsPrefix()) + ".+");
    queues.addAll(ofFeatures(names));
    if (settings.ownsTarget()) {
      queues.add(literal(names.name()));
    }
    if (!settings.target().isExchange()) {
      queues.add(literal(names.jobQueuePrefix()) + ".+");
    }
    List<Object> policies = new ArrayList<>(shields(names, queues));
    ClientNames client = settings.client();
    if (client != null) {
      policies.addAll(shields(client, List.of(waitQueues(client), literal(client.strays()))));
    }
    if (provision.keys()) {
      String maxAge = KeyRecord.HISTORY_DAYS + "D";
      policies.add(
          shield(names.keys(), "queues", List.of(literal(names.keys())), "max-age", maxAge));
    }
    if (settings.history() != null) {
      policies.add(
          shield(
              names.history(),
              "queues",
              List.of(literal(names.history())),
              "max-age",
              settings.historyAge()));
    }
    return policies;
  }

  private List<Object> shields(RouteNames names, List<String> queues) {
    List<String> exchanges = names.exchanges().stream().map(DefinitionsDocument::literal).toList();
    int noLimit = QueueArguments.NO_DELIVERY_LIMIT;
    // No delay queue has a / in its name. A policy must set something; exchanges ignore this key.
    return List.of(
        shield(names.name(), "queues", queues, "delivery-limit", noLimit),
        shield(names.name() + "/exchanges", "exchanges", exchanges, "delivery-limit", noLimit));
  }

  private Object shield(
      String name, String applyTo, List<String> patterns, String key, Object value) {
    Map<String, Object> json = inHost("name", "delayq-" + name);
    json.putAll(Map.of("pattern", anyOf(patterns), "apply-to", applyTo));
    json.putAll(Map.of("priority", SHIELD_PRIORITY, "definition", Map.of(key, value)));
    return json;
  }

  private List<Object> permissions() {
    if (user == null) {
      return List.of();
    }
    List<String> written = new ArrayList<>();
    List<String> read = new ArrayList<>();
    provisions.forEach(queue -> permit(queue, written, read));
    Map<String, Object> json = inHost("user", user);
    json.putAll(Map.of("configure", "^$", "write", anyOf(written), "read", anyOf(read)));
    return List.of(json);
  }

  private static void permit(Provision provision, List<String> written, List<String> read) {
    ResourceNames names = provision.settings().names();
    Layout layout = Layout.of(new Topology(provision.settings()));
    written.add(literal(names.entry()));
    if (layout.route(Timing.NOW, 0, true).exchange().isEmpty()) {
      written.add(literal("amq.default"));
    }
    read.addAll(List.of(waitQueues(names), literal(names.parked()), literal(names.keys())));
    read.addAll(ofFeatures(names));
    if (provision.settings().history() != null) {
      read.add(literal(names.history()));
    }
    provision
        .consumed()
        .forEach(queue -> read.addAll(List.of(literal(queue), literal(names.suspects(queue)))));
    layout.waitQueueNames().stream()
        .filter(queue -> !names.isInnerQueue(queue))
        .forEach(queue -> read.add(literal(queue)));
    ClientNames client = provision.settings().client();
    if (client != null) {
      written.addAll(List.of(literal(client.entry()), literal(client.strays())));
      read.addAll(
          List.of(
              waitQueues(client),
              literal(client.strays()),
              literal(client.tombstonePrefix()) + ".+"));
    }
  }

  /** Matches the pause markers, the partitions and the queue of packs. */
  private static List<String> ofFeatures(ResourceNames names) {
    return List.of(
        literal(names.pauseMarkerPrefix()) + ".+",
        literal(names.partitionPrefix()) + ".+",
        literal(names.packs()));
  }

  private static String waitQueues(RouteNames names) {
    return literal(names.name()) + ResourceNames.WAIT_SUFFIX;
  }

  private Map<String, Object> inHost(String field, String value) {
    return new HashMap<>(Map.of("vhost", virtualHost, field, value));
  }

  private static String anyOf(List<String> patterns) {
    return "^(" + String.join("|", new LinkedHashSet<>(patterns)) + ")$";
  }

  private static String literal(String name) {
    return name.replaceAll("[\\\\.^$|?*+()\\[\\]{}]", "\\\\$0");
  }
}
