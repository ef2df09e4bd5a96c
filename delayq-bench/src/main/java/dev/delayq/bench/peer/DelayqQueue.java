package dev.delayq.bench.peer;

import dev.delayq.Admin;
import dev.delayq.ConsumerHandle;
import dev.delayq.DelayQueue;
import dev.delayq.History;
import dev.delayq.Message;
import dev.delayq.Route;
import dev.delayq.bench.measure.DelayPlan;
import dev.delayq.bench.measure.PendingConfirms;
import dev.delayq.bench.measure.TestMessage;
import dev.delayq.bench.server.RabbitMq;
import java.io.Closeable;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** A delayq {@link DelayQueue}, used through its public API. */
final class DelayqQueue implements PeerQueue {
  /** It counts members, so this is 50 full packs. */
  private static final int PACKED_PREFETCH = 5_000;

  private final DelayPlan plan;
  private final boolean packing;
  private final boolean keyed;
  private final boolean nativeDelay;
  private final DelayQueue.Builder builder;
  private final DelayQueue.Builder owning;
  private final DelayQueue queue;

  DelayqQueue(RabbitMq rabbit, Peer peer, DelayPlan plan) {
    Peer variant = peer.withoutHistory();
    this.plan = plan;
    keyed = variant == Peer.DELAYQ_KEYED || variant == Peer.DELAYQ_PACKED_KEYED;
    packing = variant == Peer.DELAYQ_PACKED || variant == Peer.DELAYQ_PACKED_KEYED;
    nativeDelay = variant.needsNativeDelay();
    String name = RabbitMq.newName();
    builder =
        rabbit
            .delayq(name, plan)
            .precision(Duration.ofMillis(variant == Peer.DELAYQ_10MS ? 10 : 100));
    if (nativeDelay) {
      builder.nativeDelay();
    }
    if (packing) {
      builder.packing();
    }
    if (variant == Peer.DELAYQ_HOLDING) {
      builder.targetQueue(name);
    }
    if (peer != variant) {
      builder.history(Duration.ofDays(1));
    }
    queue = builder.build();
    owning = rabbit.delayq(name, plan);
  }

  /** delayq declares a wait queue when it is first needed, so this sends one message to each. */
  @Override
  public void declare() throws Exception {
    int batch = TestMessage.newBatch();
    Set<String> waitQueues = new HashSet<>();
    PendingConfirms confirms = new PendingConfirms();
    for (long delay : plan.delays()) {
      List<Route.Hop> hops = builder.explain(Duration.ofMillis(delay)).hops();
      if (waitQueues.addAll(hops.stream().map(Route.Hop::queue).toList())) {
        confirms.add(send(new TestMessage(batch, waitQueues.size()), delay));
        if (packing) {
          confirms.await(); // In a pack, it would declare only its first step.
        }
      }
    }
    confirms.await();
    purge();
  }

  @Override
  public CompletableFuture<?> send(TestMessage message, long delayMillis) {
    return queue.scheduleAsync(toDelayq(message), delay(delayMillis));
  }

  @Override
  public CompletableFuture<?> sendAt(TestMessage message, long epochMillis) {
    return queue.scheduleAsync(toDelayq(message), Instant.ofEpochMilli(epochMillis));
  }

  @Override
  public BlockingSender blockingSender() {
    return (message, delayMillis) -> queue.schedule(toDelayq(message), delay(delayMillis));
  }

  @Override
  public Closeable consume(Consumer<byte[]> handler) {
    // With divided TTLs every message looks early, so the early guard would delay it again.
    // The guard would also hide a message that really is early.
    ConsumerHandle consumer =
        queue
            .consumer()
            .prefetch(packing ? PACKED_PREFETCH : PREFETCH)
            .withoutEarlyGuard()
            .start(delivery -> handler.accept(delivery.body()));
    return consumer::close;
  }

  @Override
  public long waiting() {
    return queue.stats().waiting();
  }

  @Override
  public Optional<History> history() {
    return Optional.of(queue.admin()).filter(Admin::keepsHistory).map(Admin::history);
  }

  @Override
  public void purge() {
    queue.admin().purge();
  }

  @Override
  public void close() {
    queue.close();
    // A client deletes no target that it was given by name.
    try (DelayQueue owner = owning.build()) {
      owner.admin().delete();
    }
  }

  DelayQueue queue() {
    return queue;
  }

  /** The native delay has no TTL for the connection to divide, and one route for any delay. */
  private Duration delay(long millis) {
    return Duration.ofMillis(nativeDelay ? plan.divide(millis) : millis);
  }

  Message toDelayq(TestMessage message) {
    String id = message.id();
    Message unkeyed = Message.of(message.body()).withId(id);
    return keyed ? unkeyed.withKey(id) : unkeyed;
  }
}
