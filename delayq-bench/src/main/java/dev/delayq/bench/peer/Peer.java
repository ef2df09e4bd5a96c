package dev.delayq.bench.peer;

import dev.delayq.bench.measure.DelayPlan;
import dev.delayq.bench.server.Servers;
import java.util.Locale;

/** The delay queues that are compared: delayq in several configurations, and its alternatives. */
public enum Peer {
  DELAYQ("Default precision of 100 ms. " + Peer.QUORUM),
  DELAYQ_10MS("Precision of 10 ms. " + Peer.QUORUM),
  DELAYQ_KEYED(
      "A distinct key on every message; key records in a stream, which the broker does not fsync. "
          + Peer.QUORUM),
  DELAYQ_PACKED("With packing, and a prefetch of 5,000 members. " + Peer.QUORUM),
  DELAYQ_PACKED_KEYED("As delayq-packed, with a distinct key on every message. " + Peer.QUORUM),
  DELAYQ_OUTBOX("As delayq-keyed, through an outbox on db-scheduler's PostgreSQL. " + Peer.QUORUM),
  DELAYQ_PACKED_OUTBOX("As delayq-outbox, with the settings of delayq-packed. " + Peer.QUORUM),
  DELAYQ_HISTORY("As delayq, with history. " + Peer.QUORUM),
  DELAYQ_KEYED_HISTORY("As delayq-keyed, with history. " + Peer.QUORUM),
  DELAYQ_PACKED_HISTORY("As delayq-packed, with history. " + Peer.QUORUM),
  DELAYQ_NATIVE(
      "The native delay. A quorum queue, fsync before each confirm, acknowledged after the"
          + " handler."),
  DELAYQ_HOLDING("The native delay, through the holding queue. " + Peer.QUORUM),
  PLAIN("The plain client on one wait queue. " + Peer.QUORUM),
  BINARY("The plain client on 28 levels of whole seconds. " + Peer.QUORUM),
  DB_SCHEDULER(
      "PostgreSQL with `fsync=on` and `synchronous_commit=on`; a row is deleted after its handler"
          + " has run."),
  REDISSON(
      "`RDelayedQueue` on Redis with `appendonly yes` and `appendfsync always`. No acknowledgement:"
          + " a consumer that dies loses what it has taken.");

  private static final String QUORUM =
      "Quorum queues, fsync before each confirm, at-least-once dead-lettering, acknowledged after"
          + " the handler.";

  private final String settings;

  Peer(String settings) {
    this.settings = settings;
  }

  /** Returns what the peer is, and how durably it keeps a message. */
  public String settings() {
    return settings;
  }

  public boolean needsNativeDelay() {
    return this == DELAYQ_NATIVE || this == DELAYQ_HOLDING;
  }

  /** Returns the peer that differs from this one only in having no history, or this one. */
  public Peer withoutHistory() {
    return switch (this) {
      case DELAYQ_HISTORY -> DELAYQ;
      case DELAYQ_KEYED_HISTORY -> DELAYQ_KEYED;
      case DELAYQ_PACKED_HISTORY -> DELAYQ_PACKED;
      default -> this;
    };
  }

  public PeerQueue open(Servers servers, DelayPlan plan) throws Exception {
    return switch (this) {
      case DELAYQ,
          DELAYQ_10MS,
          DELAYQ_KEYED,
          DELAYQ_PACKED,
          DELAYQ_PACKED_KEYED,
          DELAYQ_HISTORY,
          DELAYQ_KEYED_HISTORY,
          DELAYQ_PACKED_HISTORY,
          DELAYQ_NATIVE,
          DELAYQ_HOLDING ->
          new DelayqQueue(servers.rabbit(), this, plan);
      case DELAYQ_OUTBOX -> new OutboxQueue(servers, DELAYQ_KEYED, plan);
      case DELAYQ_PACKED_OUTBOX -> new OutboxQueue(servers, DELAYQ_PACKED_KEYED, plan);
      case PLAIN ->
          new PlainQueue(servers.rabbit(), plan, name -> new SingleQueueLayout(name, plan));
      case BINARY -> new PlainQueue(servers.rabbit(), plan, BinaryLayout::new);
      case DB_SCHEDULER -> new DbSchedulerQueue(servers, plan);
      case REDISSON -> new RedissonQueue(servers.redis(), plan);
    };
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
