package dev.delayq.internal.simulation;

import com.rabbitmq.client.AMQP.BasicProperties;
import dev.delayq.internal.format.HeaderNames;
import dev.delayq.internal.format.InboundMessage;
import dev.delayq.internal.format.MixedPack;
import dev.delayq.internal.format.Pack;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.layout.Declaration;
import dev.delayq.internal.layout.DeclarationGroup;
import java.util.ArrayList;
import java.util.Date;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The broker's queues and bindings, as the client has declared them. A message finds its way by its
 * own headers and the queues' own arguments, and by nothing that the client says of its route.
 */
public final class Queues {
  /** Those that the consumer reads, by name. */
  final Map<String, ConsumedQueue> consumed = new LinkedHashMap<>();

  final List<Story> stories = new ArrayList<>();
  int waiting;

  /** How many messages were stored in packs. */
  long packed;

  /** How many of those were in mixed packs. */
  long mixed;

  private final Timeline time;
  private final Map<String, Declaration.Queue> declared = new HashMap<>();
  private final Map<String, Set<Declaration.Binding>> bindings = new HashMap<>();

  /** When the last message of each wait queue leaves. Only the head of a queue expires. */
  private final Map<String, Long> tails = new HashMap<>();

  Queues(Timeline time) {
    this.time = time;
  }

  public ConsumedQueue consumed(String name) {
    return consumed.computeIfAbsent(name, first -> new ConsumedQueue(name));
  }

  public Story story(String id) {
    return stories.get(Integer.parseInt(id));
  }

  void declare(List<DeclarationGroup> groups) {
    for (DeclarationGroup group : groups) {
      group.all(Declaration.Queue.class).forEach(queue -> declared.put(queue.name(), queue));
      group
          .all(Declaration.Binding.class)
          .forEach(
              each -> bindings.computeIfAbsent(each.source(), first -> new HashSet<>()).add(each));
    }
  }

  void publish(
      String exchange, String routingKey, BasicProperties properties, UserMessage content) {
    InboundMessage whole = new InboundMessage("", properties, content.body(), false);
    List<InboundMessage> members = new ArrayList<>(Pack.members(whole));
    List<MixedPack.Entry> entries = MixedPack.entries(whole);
    entries.forEach(each -> members.add(Pack.decode(each.member())));
    mixed += entries.size();
    List<Story> carried =
        members.isEmpty()
            ? List.of(story(content.id()))
            : members.stream().map(each -> story(each.properties().getMessageId())).toList();
    packed += members.size();
    carried.forEach(story -> story.copies++);
    route(exchange, routingKey, new Stored(carried, routingKey, properties, content, 0, false));
  }

  private void route(String exchange, String routingKey, Stored message) {
    List<String> next = new ArrayList<>();
    if (exchange.isEmpty()) {
      next.add(routingKey);
    }
    Map<String, Object> headers = message.properties().getHeaders();
    for (Declaration.Binding binding : bindings.getOrDefault(exchange, Set.of())) {
      if (binding.arguments().entrySet().stream()
          .allMatch(
              each ->
                  each.getKey().startsWith("x-")
                      || each.getValue().equals(headers.get(each.getKey())))) {
        next.add(binding.destination().name());
      }
    }
    Rule.EVERY_HOP_HAS_ONE_NEXT_QUEUE.check(
        next.size() == 1 && declared.containsKey(next.get(0)), next);
    enter(declared.get(next.get(0)), message);
  }

  private void enter(Declaration.Queue queue, Stored message) {
    switch (queue.role()) {
      case PARKED -> park(message);
      case WAIT, SINGLE_WAIT -> hold(queue, message);
      default -> {
        Object deliveryTime =
            message.properties().getHeaders().get(HeaderNames.NATIVE_DELIVERY_TIME);
        later(deliveryTime instanceof Long at ? at : 0, () -> consumed(queue.name()).add(message));
      }
    }
  }

  private void hold(Declaration.Queue queue, Stored message) {
    Map<String, Object> arguments = queue.arguments();
    String expiration = message.properties().getExpiration();
    long ttl =
        Math.min(
            (Long) arguments.getOrDefault("x-message-ttl", Long.MAX_VALUE),
            expiration == null ? Long.MAX_VALUE : Long.parseLong(expiration));
    later(tails.merge(queue.name(), time.now() + ttl, Math::max), () -> deadLetter(queue, message));
  }

  @SuppressWarnings("JavaUtilDate") // AMQP timestamps are Dates.
  private void deadLetter(Declaration.Queue from, Stored message) {
    Map<String, Object> headers = new HashMap<>(message.properties().getHeaders());
    List<Object> deaths = new ArrayList<>((List<?>) headers.getOrDefault("x-death", List.of()));
    deaths.add(
        0,
        Map.of(
            "queue",
            from.name(),
            "time",
            new Date(time.now() / 1_000 * 1_000),
            "routing-keys",
            List.of(message.routingKey())));
    headers.put("x-death", deaths);
    BasicProperties dead = message.properties().builder().expiration(null).headers(headers).build();
    route(
        (String) from.arguments().get("x-dead-letter-exchange"),
        (String) from.arguments().getOrDefault("x-dead-letter-routing-key", message.routingKey()),
        new Stored(message.stories(), message.routingKey(), dead, message.content(), 0, false));
  }

  private void later(long at, Runnable step) {
    waiting++;
    time.after(
        Math.max(0, at - time.now()),
        () -> {
          waiting--;
          step.run();
        });
  }

  private static void park(Stored message) {
    Story story = message.stories().get(0);
    String error = message.properties().getHeaders().get("delayq-error").toString();
    boolean hasEarnedIt =
        error.contains("kills its consumer") ? story.strikes >= 3 : story.hasFailedAlone;
    Rule.A_MESSAGE_IS_PARKED_ONLY_FOR_ITS_OWN_FAILURES.check(hasEarnedIt, story + ": " + error);
    story.copies--;
    story.parked = true;
  }
}
