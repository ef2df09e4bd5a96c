package dev.delayq.internal.client;

import static java.util.Objects.requireNonNull;

import dev.delayq.ConsumerHandle;
import dev.delayq.Health;
import dev.delayq.internal.broker.Administration;
import dev.delayq.internal.broker.Callbacks;
import dev.delayq.internal.broker.Chore;
import dev.delayq.internal.broker.DeliveryProcessor;
import dev.delayq.internal.broker.HistoryStream;
import dev.delayq.internal.broker.Lookout;
import dev.delayq.internal.broker.Pauses;
import dev.delayq.internal.broker.Transport;
import dev.delayq.internal.format.RouteNames;
import dev.delayq.internal.history.stream.AmqpHistoryStream;
import dev.delayq.internal.keys.KeyLog;
import dev.delayq.internal.keys.stream.StreamKeyLog;
import dev.delayq.internal.layout.DeclarationGroup;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.layout.Topology;
import dev.delayq.internal.rabbit.CallbackThreads;
import dev.delayq.internal.rabbit.Connections;
import dev.delayq.internal.rabbit.Pool;
import dev.delayq.internal.rabbit.admin.RabbitAdmin;
import dev.delayq.internal.rabbit.consume.AmqpConsumer;
import dev.delayq.internal.rabbit.consume.ByteBudget;
import dev.delayq.internal.rabbit.consume.ConsumerContext;
import dev.delayq.internal.rabbit.declare.KeptTopology;
import dev.delayq.internal.rabbit.publish.Publisher;
import dev.delayq.internal.rabbit.watch.RabbitLookout;
import dev.delayq.internal.rabbit.watch.RabbitPauses;
import dev.delayq.internal.schedule.GuardedListener;
import dev.delayq.internal.support.Deadline;
import java.time.Clock;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Wires one queue to RabbitMQ, over the connections and threads of a client. */
final class RabbitTransport implements Transport {
  private final RabbitClient client;
  private final Connections connections;
  private final ClientOptions options;
  private final Object owner;
  private final RouteNames names;
  private final KeptTopology kept;
  private final Publisher.Share publisher;
  private final CallbackThreads callbacks;
  private final Pool jobChecks;
  private final RabbitAdmin administration;
  private final boolean mayDeclare;
  private final @Nullable SharedRoute shared;
  private final List<Runnable> atClose;
  private final List<AmqpConsumer> consumers = new CopyOnWriteArrayList<>();
  private volatile @Nullable StreamKeyLog keys;
  private volatile @Nullable AmqpHistoryStream history;
  private volatile boolean closed;

  /** The owner is that of the queue's {@link DeclarationGroup}s. */
  RabbitTransport(
      RabbitClient client,
      ClientOptions options,
      Object owner,
      RouteNames names,
      boolean mayDeclare,
      @Nullable SharedRoute shared,
      Runnable afterClose) {
    this.client = client;
    this.connections = client.connections;
    this.options = options;
    this.owner = owner;
    this.mayDeclare = mayDeclare;
    this.shared = shared;
    this.names = names;
    this.kept = client.manager.keep(owner, names, mayDeclare);
    this.publisher = client.publisher.newShare();
    this.callbacks = connections.newCallbacks();
    this.jobChecks = connections.threads().newPool("job-check", 1);
    // A key record still on its way would bring a deleted stream back.
    Runnable beforeDelete =
        () -> {
          awaitKeysWritten(Deadline.after(options.timeouts().request()));
          Optional.ofNullable(history).ifPresent(AmqpHistoryStream::forget);
        };
    this.administration =
        new RabbitAdmin(connections.consuming(), kept, names, mayDeclare, beforeDelete);
    this.atClose =
        List.of(
            connections.threads().everyTick(() -> consumers.forEach(AmqpConsumer::tick)),
            connections.listen(new GuardedListener(options.listeners()), callbacks),
            administration::close,
            jobChecks::shutdown,
            callbacks::close,
            afterClose);
  }

  /** Starts the key log on its first use. */
  KeyLog keys(Topology topology) {
    StreamKeyLog started = keys;
    return started != null ? started : startKeys(topology);
  }

  Whereabouts whereabouts(boolean toExchange, boolean packs) {
    return new Whereabouts(client.cluster(), client.virtualHost(), toExchange, packs);
  }

  @Override
  public boolean isLazy() {
    return options.connectsLazily();
  }

  @Override
  public Clock clock() {
    return client.clock;
  }

  @Override
  public int frameMax() {
    return client.frameMax();
  }

  @Override
  public String login() {
    return client.login();
  }

  @Override
  public Callbacks callbacks() {
    return callbacks;
  }

  @Override
  public void schedule(Duration pause, Runnable step) {
    connections.threads().schedule(pause, step);
  }

  @Override
  public void runClose(Runnable action) {
    connections.threads().runClose(action);
  }

  @Override
  public void declare(List<DeclarationGroup> groups) {
    if (isLazy()) {
      client.manager.declareEventually(groups);
    } else {
      client.manager.declareNow(groups, false);
    }
    Optional.ofNullable(shared).ifPresent(SharedRoute::start);
  }

  @Override
  public CompletableFuture<Long> publish(OutboundMessage message, Deadline deadline) {
    return publisher.publish(message, deadline);
  }

  @Override
  public ConsumerHandle subscribe(Plan plan, DeliveryProcessor processor) {
    if (!isLazy()) {
      var unused = connections.consuming().await();
      // A missing queue fails the start, also one that is not read at once.
      Stream.concat(
              Stream.of(plan.source()).filter(source -> plan.startsPaused()),
              plan.singleActive().stream())
          .forEach(source -> client.manager.declareNow(source.needs(), false));
    }
    ConsumerContext context =
        new ConsumerContext(
            publisher,
            options.publishTimeout(),
            this,
            ticker(),
            ByteBudget.OF_THE_JVM,
            line -> callbacks().tellListener(0, line));
    String handlerRole = names.name().equals(client.name) ? "handler" : names.name() + "-handler";
    Pool handlers =
        connections
            .threads()
            .newHandlerPool(handlerRole, plan.concurrency(), options.handlerThreads());
    AmqpConsumer consumer =
        new AmqpConsumer(
            connections, client.manager, callbacks, handlers, context, plan, processor);
    consumers.removeIf(AmqpConsumer::hasEnded);
    consumers.add(consumer);
    consumer.tick();
    if (!isLazy() && !plan.startsPaused()) {
      consumer.awaitSubscribed(options.timeouts().request().multipliedBy(4));
    }
    return consumer;
  }

  @Override
  public OptionalLong earliestDue() {
    return consumers.stream().flatMapToLong(consumer -> consumer.earliestDue().stream()).min();
  }

  @Override
  public void stopConsumers(Deadline deadline) {
    consumers.forEach(consumer -> consumer.beginClosing(deadline));
  }

  @Override
  public void closeConsumers(Deadline deadline) {
    AmqpConsumer.closeAll(consumers, deadline);
  }

  @Override
  public Administration administration() {
    return administration;
  }

  @Override
  public Pauses pauses() {
    return new RabbitPauses(
        client.poller, this, options.publishTimeout(), mayDeclare ? client.manager : null);
  }

  @Override
  public Lookout lookout() {
    return new RabbitLookout(client.poller, () -> closed);
  }

  @Override
  public HistoryStream history(Topology topology) {
    history =
        new AmqpHistoryStream(
            connections, client.manager, client.histories(), topology, options.publishTimeout());
    return history;
  }

  @Override
  public Administration sharedAdministration() {
    return requireNonNull(shared).administration();
  }

  @Override
  public void repeat(Duration pause, Chore chore) {
    Runnable once =
        () -> {
          if (!closed && chore.run() != null) {
            repeat(pause, chore);
          }
        };
    schedule(pause, () -> jobChecks.execute(once));
  }

  @Override
  public List<Health.Problem> problems() {
    Set<Health.Problem> problems = new LinkedHashSet<>(client.problems());
    if (connections.outages().isEmpty()) {
      problems.addAll(kept.problems());
      problems.addAll(publisher.problems());
      Optional.ofNullable(shared).map(route -> route.problems(names)).ifPresent(problems::addAll);
    }
    problems.addAll(callbacks.problems());
    consumers.forEach(consumer -> problems.addAll(consumer.problems()));
    Optional.ofNullable(keys).map(StreamKeyLog::problems).ifPresent(problems::addAll);
    return List.copyOf(problems);
  }

  @Override
  public void close(Deadline deadline) {
    synchronized (this) {
      closed = true;
    }
    consumers.forEach(AmqpConsumer::abort);
    awaitKeysWritten(deadline);
    publisher.close();
    client.manager.release(owner);
    Optional.ofNullable(history).ifPresent(AmqpHistoryStream::close);
    Optional.ofNullable(keys).ifPresent(StreamKeyLog::close);
    atClose.forEach(Runnable::run);
  }

  private void awaitKeysWritten(Deadline deadline) {
    Optional.ofNullable(keys).ifPresent(log -> log.awaitWritten(deadline));
  }

  private synchronized KeyLog startKeys(Topology topology) {
    if (keys == null) {
      StreamKeyLog log =
          new StreamKeyLog(client.keys(), topology, options.publishTimeout(), clock());
      if (closed) {
        log.close();
      }
      keys = log;
    }
    return keys;
  }
}
