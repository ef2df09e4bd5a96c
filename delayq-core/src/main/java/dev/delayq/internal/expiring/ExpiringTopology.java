package dev.delayq.internal.expiring;

import dev.delayq.internal.format.Destination;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.layout.Declaration;
import dev.delayq.internal.layout.Declaration.Ownership;
import dev.delayq.internal.layout.Declaration.Role;
import dev.delayq.internal.layout.DeclarationGroup;
import dev.delayq.internal.layout.PublishRoute;
import dev.delayq.internal.layout.QueueArguments;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What an expiring queue needs on the broker, and the two routes into it. */
public final class ExpiringTopology {
  public static final int DELIVERY_LIMIT = 10;

  private final ResourceNames names;
  private final Destination destination;
  private final DeclarationGroup queue;
  private final DeclarationGroup entry;

  public ExpiringTopology(
      ResourceNames names,
      @Nullable Duration queueTtl,
      @Nullable Integer maxLength,
      @Nullable Destination deadLetters,
      @Nullable String deadLetterKey) {
    List<Declaration> group = new ArrayList<>();
    QueueArguments arguments = QueueArguments.quorum(DELIVERY_LIMIT).ttl(queueTtl);
    if (maxLength != null) {
      arguments.keepNewest(maxLength);
    }
    if (deadLetters != null && deadLetters.isExchange()) {
      // Not at least once: messages that match no binding would stall the others.
      group.add(Declaration.Exchange.theirs(deadLetters.name()));
      arguments.deadLetter(deadLetters.name(), deadLetterKey);
    } else if (deadLetters != null) {
      group.add(
          QueueArguments.quorum().queue(deadLetters.name(), Role.DEAD_LETTERS, Ownership.ADOPTED));
      arguments.deadLetter("", deadLetterKey);
      if (maxLength == null) {
        arguments.atLeastOnce();
      }
    }
    // The consumer can enforce a TTL by itself, but only the broker can enforce these.
    boolean mustMatch = maxLength != null || deadLetters != null;
    group.add(
        arguments.queue(
            names.name(), Role.EXPIRING, mustMatch ? Ownership.OURS : Ownership.ADOPTED));
    this.names = names;
    this.destination = Destination.queue(names.name());
    this.queue = new DeclarationGroup(this, group);
    this.entry =
        new DeclarationGroup(
            this,
            List.of(
                Declaration.Exchange.ours(names.expiringEntry(), "fanout"),
                new Declaration.Binding(names.expiringEntry(), destination, Map.of())));
  }

  public List<DeclarationGroup> essentials() {
    return List.of(queue);
  }

  /** The default exchange would replace the routing key, which a dead-letter exchange needs. */
  public PublishRoute route(boolean hasRoutingKey, @Nullable String expiration) {
    String exchange = hasRoutingKey ? names.expiringEntry() : "";
    String routingKey = hasRoutingKey ? null : names.name();
    List<DeclarationGroup> needs = hasRoutingKey ? List.of(queue, entry) : essentials();
    return new PublishRoute(
        exchange, routingKey, Map.of(), expiration, needs, List.of(), destination);
  }
}
