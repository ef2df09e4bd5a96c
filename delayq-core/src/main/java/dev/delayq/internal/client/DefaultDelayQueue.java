package dev.delayq.internal.client;

import dev.delayq.Admin;
import dev.delayq.ConsumerBuilder;
import dev.delayq.DelayQueue;
import dev.delayq.DelayQueueListener;
import dev.delayq.Health;
import dev.delayq.Message;
import dev.delayq.Pending;
import dev.delayq.PreparedCalls;
import dev.delayq.Scheduled;
import dev.delayq.Stats;
import dev.delayq.internal.backlog.BacklogWatch;
import dev.delayq.internal.broker.Consuming;
import dev.delayq.internal.broker.HistoryStream;
import dev.delayq.internal.broker.Publishing;
import dev.delayq.internal.broker.Transport;
import dev.delayq.internal.history.QueueHistory;
import dev.delayq.internal.history.Recorder;
import dev.delayq.internal.jobs.Repeating;
import dev.delayq.internal.keys.KeyLedger;
import dev.delayq.internal.keys.KeyLog;
import dev.delayq.internal.keys.KeyedScheduler;
import dev.delayq.internal.keys.PendingKeys;
import dev.delayq.internal.layout.Layout;
import dev.delayq.internal.layout.Timing;
import dev.delayq.internal.layout.Topology;
import dev.delayq.internal.packing.Packing;
import dev.delayq.internal.parked.ParkedQueue;
import dev.delayq.internal.pausing.Pausing;
import dev.delayq.internal.prepared.DefaultPreparedCalls;
import dev.delayq.internal.schedule.Client;
import dev.delayq.internal.schedule.ClientSettings;
import dev.delayq.internal.schedule.QueueContext;
import dev.delayq.internal.schedule.Scheduler;
import dev.delayq.internal.support.InFlightLimiter;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The delay queue that users hold. */
final class DefaultDelayQueue implements DelayQueue {
  private final Client client;
  private final QueueContext context;
  private final KeyedScheduler scheduler;
  private final PendingKeys keys;
  private final DelayAdmin admin;
  private final Repeating repeating;
  private final Packing packing;
  private final Pausing pausing;
  private final BacklogWatch backlog;
  private final @Nullable Recorder recorder;

  private DefaultDelayQueue(
      Client client, Topology topology, Supplier<KeyLog> keyLog, QueueDescription description) {
    Transport transport = client.transport();
    this.client = client;
    this.context = new QueueContext(client, topology, Layout.of(topology));
    this.packing = new Packing(context, description.lateAfter());
    Publishing publisher = packing.publisher();
    this.pausing = new Pausing(context);
    this.backlog = new BacklogWatch(context, description.lateAfter(), pausing::paused);
    Publishing watched =
        (message, deadline) -> {
          backlog.scheduled(message.content());
          return publisher.publish(message, deadline);
        };
    this.scheduler =
        new KeyedScheduler(new Scheduler(context, watched), new KeyLedger(client, keyLog));
    this.keys = new PendingKeys(scheduler, topology.settings().target().name());
    this.repeating = new Repeating(scheduler, description.cronParser(), pausing::holdsUp);
    HistoryStream stream =
        topology.settings().history() == null ? null : transport.history(topology);
    this.recorder =
        stream == null ? null : new Recorder(stream, context.names().name(), transport.clock());
    this.admin =
        new DelayAdmin(
            context,
            keys,
            new ParkedQueue(context, scheduler.ledger()),
            pausing,
            repeating,
            stream == null ? null : new QueueHistory(stream, scheduler, keys));
    client.report(scheduler.ledger()::problems);
    client.report(repeating::problems);
    client.report(packing::problems);
    client.report(pausing::problems);
    client.report(backlog::problems);
  }

  /** Leaves nothing of the queue running if it fails. The listeners come before its own. */
  static DefaultDelayQueue open(
      QueueDescription description,
      Host.Access access,
      List<DelayQueueListener> listeners,
      InFlightLimiter.Room room) {
    ClientSettings settings =
        description.options().settings(description.settings().names(), listeners);
    Client client = new Client(settings, access.transport(), room);
    DefaultDelayQueue queue =
        new DefaultDelayQueue(client, access.topology(), access.keys(), description);
    client.declareOrClose(
        Stream.concat(queue.context.layout().essentials().stream(), queue.packing.needs().stream())
            .distinct()
            .toList());
    queue.backlog.start();
    queue.packing.start();
    if (queue.recorder != null) {
      client.keep(queue.recorder);
      client.report(queue.recorder::problems);
      queue.recorder.start();
    }
    return queue;
  }

  Client client() {
    return client;
  }

  Whereabouts whereabouts() {
    boolean toExchange = context.settings().target().isExchange();
    return client.transport() instanceof RabbitTransport rabbit
        ? rabbit.whereabouts(toExchange, context.settings().packing())
        : new Whereabouts("", "", toExchange, false);
  }

  @Override
  public Scheduled schedule(Message message, Duration delay) {
    return client.call(scheduler.schedule(message, Timing.after(delay)));
  }

  @Override
  public Scheduled schedule(Message message) {
    return client.call(scheduler.schedule(message, null));
  }

  @Override
  public Scheduled scheduleAt(Message message, Instant dueAt) {
    return client.call(scheduler.schedule(message, Timing.at(dueAt, client.now())));
  }

  @Override
  public CompletableFuture<Scheduled> scheduleAsync(Message message, Duration delay) {
    return client.callAsync(scheduler.schedule(message, Timing.after(delay)));
  }

  @Override
  public CompletableFuture<Scheduled> scheduleAsync(Message message, Instant dueAt) {
    return client.callAsync(scheduler.schedule(message, Timing.at(dueAt, client.now())));
  }

  @Override
  public CompletableFuture<Scheduled> scheduleAsync(Message message) {
    return client.callAsync(scheduler.schedule(message, null));
  }

  @Override
  public Optional<Scheduled> scheduleIfAbsent(Message message, Duration delay) {
    return keys.scheduleIfAbsent(scheduler.prepare(message, Timing.after(delay)));
  }

  @Override
  public Optional<Scheduled> scheduleIfAbsent(Message message, Instant dueAt) {
    return keys.scheduleIfAbsent(scheduler.prepare(message, Timing.at(dueAt, client.now())));
  }

  @Override
  public Scheduled repeat(Message message, String cron, ZoneId zone) {
    return client.call(scheduler.schedule(repeating.request(message, cron, zone)));
  }

  @Override
  public Optional<Pending> find(String key) {
    return keys.findIfAny(key).map(Pending.class::cast);
  }

  @Override
  public void cancel(String key) {
    client.call(scheduler.cancel(key));
  }

  @Override
  public CompletableFuture<Void> cancelAsync(String key) {
    return client.callAsync(scheduler.cancel(key));
  }

  @Override
  public PreparedCalls preparedCalls() {
    client.checkOpen();
    return new DefaultPreparedCalls(scheduler, repeating::prepare);
  }

  @Override
  public ConsumerBuilder consumer() {
    client.checkOpen();
    return new DelayConsumerBuilder(context, repeating, packing, pausing, backlog);
  }

  @Override
  public Stats stats() {
    return admin.stats();
  }

  @Override
  public Optional<Backlog> backlog() {
    return client.isClosing() ? Optional.empty() : backlog.backlog();
  }

  @Override
  public Health health() {
    return client.isClosing()
        ? Client.CLOSED
        : new Client.ClientHealth(client.health().problems(), backlog.paused());
  }

  @Override
  public Admin admin() {
    client.checkOpen();
    return admin;
  }

  @Override
  public void close(Duration timeout) {
    client.close(timeout);
  }

  @Override
  public void close() {
    close(Consuming.CLOSE_TIMEOUT);
  }
}
