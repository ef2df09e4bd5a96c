package dev.delayq.testkit;

import dev.delayq.ConsumerHandle;
import dev.delayq.DelayQueueException;
import dev.delayq.internal.broker.Administration;
import dev.delayq.internal.broker.Chore;
import dev.delayq.internal.broker.DeliveryProcessor;
import dev.delayq.internal.broker.HistoryStream;
import dev.delayq.internal.broker.Lookout;
import dev.delayq.internal.broker.Pauses;
import dev.delayq.internal.broker.Transport;
import dev.delayq.internal.format.PauseMarker;
import dev.delayq.internal.layout.DelaySettings;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.layout.Topology;
import dev.delayq.internal.support.Deadline;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** One client's connection to the store. Every future that it returns is already complete. */
final class MemoryTransport implements Transport, Administration {
  /** RabbitMQ's default. */
  private static final int FRAME_BYTES = 131_072;

  private final Store store;
  private final Runner runner;
  private final DelaySettings settings;
  private final Queue<DelayQueueException.Reason> failures;
  private final List<ConsumerHandle> consumers = new CopyOnWriteArrayList<>();
  private volatile boolean isClosed;

  MemoryTransport(
      Store store,
      Runner runner,
      DelaySettings settings,
      Queue<DelayQueueException.Reason> failures) {
    this.store = store;
    this.runner = runner;
    this.settings = settings;
    this.failures = failures;
    // Other queues come into being when used. This one shows in the stats before that.
    Optional.ofNullable(settings.singleWaitQueue()).ifPresent(store::declare);
  }

  @Override
  public Clock clock() {
    return store.clock();
  }

  @Override
  public boolean ownsTheClock() {
    return true;
  }

  @Override
  public int frameMax() {
    return FRAME_BYTES;
  }

  @Override
  public CompletableFuture<Long> publish(OutboundMessage message, Deadline deadline) {
    DelayQueueException.Reason reason = failures.poll();
    if (reason == null) {
      return CompletableFuture.completedFuture(store.publish(settings, message));
    }
    boolean stored = reason == DelayQueueException.Reason.UNCONFIRMED;
    if (stored) {
      store.publish(settings, message);
    }
    return CompletableFuture.failedFuture(
        new DelayQueueException(
            reason, "the test called failNextSchedule(" + reason + ")", null, null, stored));
  }

  @Override
  public String login() {
    return "guest";
  }

  @Override
  public ConsumerHandle subscribe(Plan plan, DeliveryProcessor processor) {
    MemoryConsumer consumer = new MemoryConsumer(store, runner, settings, plan, processor);
    store.declare(consumer.queue());
    consumer.partitions().forEach(each -> store.declarePartition(each, consumer.queue()));
    runner.add(consumer);
    consumers.add(consumer);
    return consumer;
  }

  @Override
  public void closeConsumers(Deadline deadline) {
    consumers.forEach(ConsumerHandle::close);
    consumers.clear();
  }

  @Override
  public void repeat(Duration pause, Chore chore) {
    runner.chores().add(pause, () -> isClosed ? null : chore.run());
  }

  @Override
  public void close(Deadline deadline) {
    isClosed = true;
  }

  @Override
  public Administration administration() {
    return this;
  }

  @Override
  public HistoryStream history(Topology topology) {
    return new MemoryHistory(store, settings);
  }

  @Override
  public Pauses pauses() {
    return runner.pauses();
  }

  @Override
  public Lookout lookout() {
    return (queue, isWanted) -> () -> Optional.of(look(queue));
  }

  private Lookout.Sighting look(String queue) {
    long ready = runner.pauses().isPaused(queue) ? PauseMarker.MESSAGES : store.countReady(queue);
    long readers = runner.running().stream().filter(each -> each.queue().equals(queue)).count();
    Instant oldest =
        store.readyIn(queue, 1).stream()
            .map(QueuedMessage::arrivesAt)
            .findFirst()
            .orElse(store.now());
    return new Lookout.Sighting(ready, (int) readers, Duration.between(oldest, store.now()));
  }

  @Override
  public Map<String, Depth> depths(List<String> queues) {
    Map<String, Long> counts = store.counts();
    Map<String, Integer> readers = new HashMap<>();
    runner.running().forEach(consumer -> readers.merge(consumer.queue(), 1, Integer::sum));
    Map<String, Depth> depths = new LinkedHashMap<>();
    for (String queue : queues) {
      if (counts.containsKey(queue) || readers.containsKey(queue)) {
        depths.put(
            queue, new Depth(counts.getOrDefault(queue, 0L), readers.getOrDefault(queue, 0)));
      }
    }
    return depths;
  }

  @Override
  public long purge(List<String> queues) {
    return store.purge(Set.copyOf(queues));
  }

  @Override
  public void delete(List<String> queues, List<String> exchanges) {
    store.delete(Set.copyOf(queues));
    runner.pauses().clear(queues::contains);
  }

  @Override
  public Browser browse(String queue) {
    List<QueuedMessage> messages = store.readyIn(queue, Integer.MAX_VALUE);
    return new Browser() {
      private int passed;

      @Override
      public @Nullable Unacked next() {
        if (passed == messages.size()) {
          return null;
        }
        int tag = passed++;
        return new Unacked(tag, messages.get(tag).stored().delivery());
      }

      @Override
      public void remove(long deliveryTag) {
        store.remove(messages.get((int) deliveryTag));
      }
    };
  }
}
