package dev.delayq.internal.layout;

import dev.delayq.internal.layout.Declaration.Ownership;
import dev.delayq.internal.layout.Declaration.Role;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Builds the arguments of a queue. */
public final class QueueArguments {
  /** Stands for no limit, because RabbitMQ 3 takes -1 as zero. */
  static final int NO_DELIVERY_LIMIT = Integer.MAX_VALUE;

  private final Map<String, Object> arguments = new TreeMap<>();

  private QueueArguments() {}

  static QueueArguments ofType(String type) {
    return new QueueArguments().with("x-queue-type", type);
  }

  public static QueueArguments quorum() {
    return quorum(NO_DELIVERY_LIMIT);
  }

  public static QueueArguments quorum(int deliveryLimit) {
    return ofType("quorum").with("x-delivery-limit", deliveryLimit);
  }

  public QueueArguments ttl(@Nullable Duration ttl) {
    return with("x-message-ttl", ttl == null ? null : Timing.ceilMillis(ttl));
  }

  public QueueArguments deadLetter(String exchange, @Nullable String routingKey) {
    return with("x-dead-letter-exchange", exchange).with("x-dead-letter-routing-key", routingKey);
  }

  /** The broker falls back to at-most-once unless overflow is reject-publish. */
  public QueueArguments atLeastOnce() {
    return with("x-dead-letter-strategy", "at-least-once").with("x-overflow", "reject-publish");
  }

  public QueueArguments keepNewest(int messages) {
    return with("x-max-length", messages).with("x-overflow", "drop-head");
  }

  QueueArguments with(String name, @Nullable Object value) {
    if (value != null) {
      arguments.put(name, value);
    }
    return this;
  }

  public Declaration.Queue queue(String name, Role role, Ownership ownership) {
    return new Declaration.Queue(name, role, Collections.unmodifiableMap(arguments), ownership);
  }
}
