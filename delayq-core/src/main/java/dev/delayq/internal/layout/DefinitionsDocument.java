package dev.delayq.internal.layout;

import dev.delayq.Definitions;
import dev.delayq.internal.format.Destination;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.layout.Declaration.Ownership;
import dev.delayq.internal.support.Checks;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Writes a {@link Topology} in RabbitMQ's definitions format. */
public record DefinitionsDocument(
    DelaySettings settings,
    long longestMillis,
    String virtualHost,
    @Nullable String user,
    List<String> consumerQueues,
    boolean keys)
    implements Definitions {
  private static final int SHIELD_PRIORITY = 1_000;

  public static Definitions of(DelaySettings settings, long longestMillis, String virtualHost) {
    boolean keys = !settings.target().isExchange();
    return new DefinitionsDocument(settings, longestMillis, virtualHost, null, List.of(), keys);
  }

  @Override
  public Definitions inVirtualHost(String name) {
    Checks.printable("the virtual host", name);
    return new DefinitionsDocument(settings, longestMillis, name, user, consumerQueues, keys);
  }

  @Override
  public Definitions forUser(String name) {
    Checks.printable("the user", name);
    return new DefinitionsDocument(
        settings, longestMillis, virtualHost, name, consumerQueues, keys);
  }

  @Override
  public Definitions withConsumerQueue(String queue) {
    List<String> queues =
        Stream.concat(
                consumerQueues.stream(), Stream.of(ResourceNames.checkTargetQueue("queue", queue)))
            .toList();
    return new DefinitionsDocument(settings, longestMillis, virtualHost, user, queues, keys);
  }

  @Override
  public Definitions withRecurringJob(String job) {
    if (!keys) {
      throw new IllegalStateException(
          "a recurring job needs keys, so it cannot be combined with targetExchange or"
              + " withoutKeys");
    }
    return withConsumerQueue(settings.names().jobQueue(job));
  }

  @Override
  public Definitions withoutKeys() {
    return new DefinitionsDocument(
        settings, longestMillis, virtualHost, user, consumerQueues, false);
  }

  @Override
  public String toJson() {
    List<Object> exchanges = new ArrayList<>();
    List<Object> queues = new ArrayList<>();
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
          queues.add(json);
        } else if (resource instanceof Declaration.Exchange exchange) {
          json.putAll(
              Map.of(
                  "type", exchange.type(), "internal", false, "arguments", exchange.arguments()));
          exchanges.add(json);
        }
      }
    }
    Map<String, List<Object>> sections =
        new HashMap<>(Map.of("exchanges", exchanges, "queues", queues, "bindings", bindings));
    sections.putAll(Map.of("policies", shields(), "permissions", permissions()));
    return Json.sections(sections);
  }

  /** Returns the policies alone, which create nothing. */
  public String shieldsJson() {
    return Json.sections(Map.of("policies", shields()));
  }

  /** Returns all that the delay queue can need, also what the user owns and the JSON leaves out. */
  public List<Declaration> declarations() {
    Topology topology = new Topology(settings);
    Layout layout = Layout.of(topology);
    List<DeclarationGroup> groups = new ArrayList<>(List.of(topology.exchanges()));
    groups.add(topology.destination(settings.target()));
    groups.addAll(topology.toParked().needs());
    consumerQueues.forEach(queue -> groups.addAll(layout.backTo(queue).essentials()));
    consumed().forEach(queue -> groups.addAll(topology.toSuspects(queue).needs()));
    groups.addAll(layout.waitQueuesUpTo(longestMillis));
    if (keys) {
      groups.addAll(topology.toKeys().needs());
    }
    return groups.stream().flatMap(group -> group.all(Declaration.class)).distinct().toList();
  }

  private boolean isOurs(Declaration.Resource resource) {
    return resource.ownership() == Ownership.OURS
        || resource.name().equals(settings.names().keys());
  }

  /**
   * Only one policy applies to a queue. These keep policies of lower priority away, and change
   * nothing that delayq would not have declared.
   */
  private List<Object> shields() {
    ResourceNames names = settings.names();
    List<String> queues =
        new ArrayList<>(List.of(waitQueues(), literal(names.parked()), literal(names.unrouted())));
    queues.add(literal(names.suspectsPrefix()) + ".+");
    if (settings.ownsTarget()) {
      queues.add(literal(names.name()));
    }
    if (!settings.target().isExchange()) {
      queues.add(literal(names.jobQueuePrefix()) + ".+");
    }
    List<Object> policies = new ArrayList<>();
    policies.add(
        shield(names.name(), "queues", queues, "delivery-limit", QueueArguments.NO_DELIVERY_LIMIT));
    List<String> exchanges = names.exchanges().stream().map(DefinitionsDocument::literal).toList();
    // No delay queue has a / in its name. A policy must set something; exchanges ignore this key.
    policies.add(
        shield(
            names.name() + "/exchanges",
            "exchanges",
            exchanges,
            "delivery-limit",
            QueueArguments.NO_DELIVERY_LIMIT));
    if (keys) {
      String maxAge = KeyRecord.HISTORY_DAYS + "D";
      policies.add(
          shield(names.keys(), "queues", List.of(literal(names.keys())), "max-age", maxAge));
    }
    return policies;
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
    ResourceNames names = settings.names();
    Layout layout = Layout.of(new Topology(settings));
    List<String> written = new ArrayList<>(List.of(literal(names.entry())));
    if (layout.route(Timing.NOW, 0, true).exchange().isEmpty()) {
      written.add(literal("amq.default"));
    }
    List<String> read =
        new ArrayList<>(List.of(waitQueues(), literal(names.parked()), literal(names.keys())));
    consumed()
        .forEach(queue -> read.addAll(List.of(literal(queue), literal(names.suspects(queue)))));
    layout.waitQueueNames().stream()
        .filter(queue -> !names.isInnerQueue(queue))
        .forEach(queue -> read.add(literal(queue)));
    Map<String, Object> json = inHost("user", user);
    json.putAll(Map.of("configure", "^$", "write", anyOf(written), "read", anyOf(read)));
    return List.of(json);
  }

  private Stream<String> consumed() {
    Destination target = settings.target();
    return Stream.concat(
        consumerQueues.stream(), target.isExchange() ? Stream.empty() : Stream.of(target.name()));
  }

  private String waitQueues() {
    return literal(settings.names().name()) + ResourceNames.WAIT_SUFFIX;
  }

  private Map<String, Object> inHost(String field, String value) {
    return new HashMap<>(Map.of("vhost", virtualHost, field, value));
  }

  private static String anyOf(List<String> patterns) {
    return "^(" + String.join("|", patterns) + ")$";
  }

  private static String literal(String name) {
    return name.replaceAll("[\\\\.^$|?*+()\\[\\]{}]", "\\\\$0");
  }
}
