package dev.delayq.internal.client;

import dev.delayq.ConsumerHandle;
import dev.delayq.Health;
import dev.delayq.internal.broker.Administration;
import dev.delayq.internal.broker.Callbacks;
import dev.delayq.internal.broker.Chore;
import dev.delayq.internal.broker.DeliveryProcessor;
import dev.delayq.internal.broker.Transport;
import dev.delayq.internal.keys.KeyLog;
import dev.delayq.internal.keys.stream.StreamKeyLog;
import dev.delayq.internal.layout.DeclarationGroup;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.layout.Topology;
import dev.delayq.internal.rabbit.Connections;
import dev.delayq.internal.rabbit.RecoveringConnection;
import dev.delayq.internal.rabbit.admin.RabbitAdmin;
import dev.delayq.internal.rabbit.consume.AmqpConsumer;
import dev.delayq.internal.rabbit.consume.ByteBudget;
import dev.delayq.internal.rabbit.consume.ConsumerContext;
import dev.delayq.internal.rabbit.declare.TopologyManager;
import dev.delayq.internal.rabbit.publish.Publisher;
import dev.delayq.internal.schedule.ClientSettings;
import dev.delayq.internal.support.Deadline;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Wires one queue to RabbitMQ, over connections and threads that it is given. */
final class RabbitTransport implements Transport {
  private static final Duration TIME_PER_CLOSING_STEP = Duration.ofMillis(450);

  private final Connections connections;
  private final ClientSettings settings;
  private final Clock clock;
  private final Executor jobChecks;
  private final TopologyManager manager;
  private final Publisher publisher;
  private final Administration administration;
  private final List<AmqpConsumer> consumers = new CopyOnWriteArrayList<>();

  private volatile @Nullable StreamKeyLog keys;
  private volatile int frameMax = Integer.MAX_VALUE;
  private volatile String login = "";
  private boolean closed;

  RabbitTransport(
      Connections connections, ClientSettings settings, boolean mayDeclare, Clock clock) {
    this.clock = clock;
    this.connections = connections;
    this.settings = settings;
    this.jobChecks = connections.threads().newPool("job-check", 1);
    this.manager =
        new TopologyManager(
            connections.consuming(), settings.names(), mayDeclare, connections.threads());
    this.publisher =
        new Publisher(connections.publishing(), manager, settings.publishTimeout(), clock());
    // A key record still on its way would bring a deleted stream back.
    Runnable beforeDelete = () -> awaitKeysWritten(settings.timeouts().request());
    this.administration =
        new RabbitAdmin(
            connections.consuming(), manager, settings.names(), mayDeclare, beforeDelete);
  }

  /** Leaves nothing running if it fails. */
  void start() {
    try {
      connections
          .publishing()
          .require(
              opened -> {
                frameMax = opened.frameMax();
                login = opened.login();
              });
      connections.start(!isLazy());
      manager.start(connections.threads());
      publisher.start(connections.threads());
      connections.threads().everyTick(() -> consumers.forEach(AmqpConsumer::tick));
    } catch (RuntimeException | Error failure) {
      close();
      throw failure;
    }
  }

  /** Starts the key log on its first use. */
  KeyLog keys(Topology topology) {
    StreamKeyLog started = keys;
    return started != null ? started : startKeys(topology);
  }

  @Override
  public boolean isLazy() {
    return settings.connectsLazily();
  }

  @Override
  public Clock clock() {
    return clock;
  }

  @Override
  public int frameMax() {
    return frameMax;
  }

  @Override
  public String login() {
    return login;
  }

  @Override
  public Callbacks callbacks() {
    return connections.callbacks();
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
      manager.declareEventually(groups);
    } else {
      manager.declareNow(groups, false);
    }
  }

  @Override
  public CompletableFuture<Long> publish(OutboundMessage message, Deadline deadline) {
    return publisher.publish(message, deadline);
  }

  @Override
  public ConsumerHandle subscribe(Plan plan, DeliveryProcessor processor) {
    if (!isLazy()) {
      var unused = connections.consuming().await();
    }
    ConsumerContext context =
        new ConsumerContext(
            publisher,
            settings.publishTimeout(),
            this,
            ticker(),
            ByteBudget.OF_THE_JVM,
            line -> callbacks().tellListener(0, line));
    AmqpConsumer consumer = new AmqpConsumer(connections, manager, context, plan, processor);
    consumers.removeIf(AmqpConsumer::hasEnded);
    consumers.add(consumer);
    consumer.tick();
    if (!isLazy()) {
      consumer.awaitSubscribed(settings.timeouts().request().multipliedBy(4));
    }
    return consumer;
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
  public void repeat(Duration pause, Chore chore) {
    Runnable once =
        () -> {
          if (chore.run() != null) {
            repeat(pause, chore);
          }
        };
    schedule(pause, () -> jobChecks.execute(once));
  }

  @Override
  public List<Health.Problem> problems() {
    List<Health.Problem> problems = new ArrayList<>(connections.outages());
    if (problems.isEmpty()) {
      problems.addAll(manager.problems());
      problems.addAll(publisher.problems());
    }
    problems.addAll(connections.threadProblems());
    consumers.forEach(consumer -> problems.addAll(consumer.problems()));
    Optional.ofNullable(keys).map(StreamKeyLog::problems).ifPresent(problems::addAll);
    return problems;
  }

  @Override
  public void close() {
    synchronized (this) {
      closed = true;
    }
    consumers.forEach(AmqpConsumer::abort);
    awaitKeysWritten(TIME_PER_CLOSING_STEP);
    publisher.close();
    manager.close();
    Optional.ofNullable(keys).ifPresent(StreamKeyLog::close);
    connections.close(TIME_PER_CLOSING_STEP);
  }

  private void awaitKeysWritten(Duration timeout) {
    Optional.ofNullable(keys).ifPresent(log -> log.awaitWritten(Deadline.after(timeout)));
  }

  private synchronized KeyLog startKeys(Topology topology) {
    if (keys == null) {
      RecoveringConnection connection = connections.open("keys");
      StreamKeyLog log =
          new StreamKeyLog(
              connection,
              manager,
              topology,
              connections.threads(),
              settings.publishTimeout(),
              clock());
      if (closed) {
        log.close();
      } else {
        log.start();
      }
      keys = log;
    }
    return keys;
  }
}
