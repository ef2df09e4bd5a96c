package dev.delayq.internal.layout;

import dev.delayq.internal.format.Destination;
import dev.delayq.internal.support.Text;
import java.util.Map;

/** A queue, exchange or binding that must exist on the broker. */
public sealed interface Declaration {
  /** Whose a queue or exchange is. */
  enum Ownership {
    /** Declared, and an error if it exists with other arguments. */
    OURS,
    /** Used as it is if it exists, and created if not. */
    ADOPTED,
    /** Must exist. */
    THEIRS
  }

  /** What a queue is for. */
  enum Role {
    WAIT,
    SINGLE_WAIT,
    TARGET,
    /** Named by a consumer, whose retries return to it. */
    CONSUMED,
    SUSPECTS,
    /** Takes some of the groups of a consumed queue, for a single active consumer. */
    PARTITION,
    /** Takes mixed packs after their step, for a client to pack their members again. */
    PACKS,
    PAUSE_MARKER,
    PARKED,
    KEYS,
    HISTORY,
    DISCARD,
    STRAYS,
    EXPIRING,
    DEAD_LETTERS;

    public boolean isStream() {
      return this == KEYS || this == HISTORY;
    }
  }

  /** A durable queue or exchange. */
  sealed interface Resource extends Declaration {
    String name();

    Ownership ownership();

    default String describe() {
      return (this instanceof Queue ? "queue " : "exchange ") + Text.quote(name());
    }
  }

  record Exchange(String name, String type, Map<String, Object> arguments, Ownership ownership)
      implements Resource {
    public static Exchange ours(String name, String type) {
      return new Exchange(name, type, Map.of(), Ownership.OURS);
    }

    public static Exchange theirs(String name) {
      return new Exchange(name, "", Map.of(), Ownership.THEIRS);
    }
  }

  record Queue(String name, Role role, Map<String, Object> arguments, Ownership ownership)
      implements Resource {}

  record Binding(String source, Destination destination, Map<String, Object> arguments)
      implements Declaration {}
}
