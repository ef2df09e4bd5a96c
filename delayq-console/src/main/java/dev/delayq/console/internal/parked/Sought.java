package dev.delayq.console.internal.parked;

import dev.delayq.ParkedMessage;
import dev.delayq.console.internal.text.Query;
import java.time.Instant;
import java.util.Optional;

/** The parked message that a link names. Either the id or the key may be empty. */
public record Sought(String queue, String id, String key, Optional<Instant> parkedAt) {
  public static Sought in(Query query) {
    String key = query.text("key");
    String id = key.isEmpty() ? query.required("id") : query.text("id");
    return new Sought(query.required("queue"), id, key, query.instant("at"));
  }

  boolean matches(ParkedMessage message) {
    return (id.isEmpty() || message.id().equals(id))
        && (key.isEmpty() || message.key().equals(Optional.of(key)))
        && parkedAt.map(message.parkedAt()::equals).orElse(true);
  }

  /** An id and a key can be used again. With no time, a link means the one that still counts. */
  boolean prefers(ParkedMessage match) {
    return parkedAt.isPresent() || match.dropReason().isEmpty();
  }
}
