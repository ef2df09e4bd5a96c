package dev.delayq.internal.client;

import dev.delayq.Health;
import dev.delayq.internal.format.ClientNames;
import dev.delayq.internal.keys.stream.StreamKeyLog;
import dev.delayq.internal.layout.DelaySettings;
import dev.delayq.internal.rabbit.AmqpConnection;
import dev.delayq.internal.rabbit.Connections;
import dev.delayq.internal.rabbit.RecoveringConnection;
import dev.delayq.internal.rabbit.declare.NativeDelayCheck;
import dev.delayq.internal.rabbit.declare.TopologyManager;
import dev.delayq.internal.rabbit.publish.Publisher;
import dev.delayq.internal.rabbit.watch.Poller;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The connections and threads that any number of queues share, and what runs on them for all. */
final class RabbitClient {
  private static final Duration TIME_PER_CLOSING_STEP = Duration.ofMillis(450);

  /** Queues that may declare and queues that may not cannot share what is known to be declared. */
  private record Sharers(ClientNames client, boolean mayDeclare) {}

  final String name;
  final Connections connections;
  final TopologyManager manager;
  final Publisher publisher;
  final Poller poller;
  final Clock clock;
  private final ClientOptions options;
  private final Map<Sharers, SharedRoute> routes = new ConcurrentHashMap<>();
  private StreamKeyLog.@Nullable Shared keys;
  private @Nullable Publisher histories;
  private volatile int frameMax = Integer.MAX_VALUE;
  private volatile String login = "";
  private volatile String cluster = "";
  private boolean closed;

  private RabbitClient(
      String name, ClientOptions options, Clock clock, @Nullable DelaySettings natively) {
    this.name = name;
    this.options = options;
    this.clock = clock;
    this.connections = new Connections(name, options.connector());
    this.manager = new TopologyManager(connections.consuming(), connections.threads());
    this.poller = new Poller(connections.consuming(), connections.threads());
    RecoveringConnection publishing = connections.publishing();
    if (natively == null) {
      this.publisher = new Publisher(publishing, manager, options.publishTimeout(), clock);
    } else {
      NativeDelayCheck check = new NativeDelayCheck(natively, connections.threads(), clock);
      publishing.require(check::check);
      connections.threads().everyTick(check::tick);
      this.publisher =
          new Publisher(publishing, manager, options.publishTimeout(), clock, check::brokerTime);
    }
  }

  /**
   * Leaves nothing running if it fails.
   *
   * @param natively a queue with the native delay, if only nodes that have it will do
   */
  static RabbitClient start(
      String name, ClientOptions options, Clock clock, @Nullable DelaySettings natively) {
    RabbitClient client = new RabbitClient(name, options, clock, natively);
    Connections connections = client.connections;
    try {
      connections.publishing().require(client::learnLimits);
      connections.start(!options.connectsLazily());
      client.publisher.start(connections.threads());
      return client;
    } catch (RuntimeException | Error failure) {
      client.close();
      throw failure;
    }
  }

  int frameMax() {
    return frameMax;
  }

  String login() {
    return login;
  }

  String cluster() {
    return cluster;
  }

  String virtualHost() {
    return options.connector().virtualHost();
  }

  /** The first queue that asks decides whether it starts lazily. */
  SharedRoute routeOf(ClientNames client, boolean mayDeclare, ClientOptions ofQueue) {
    return routes.computeIfAbsent(
        new Sharers(client, mayDeclare),
        first -> new SharedRoute(this, ofQueue, client, mayDeclare));
  }

  /** Opens the connection for keys on its first use. */
  synchronized StreamKeyLog.Shared keys() {
    if (keys == null) {
      keys = StreamKeyLog.Shared.open(connections, manager, options.publishTimeout(), clock);
      if (closed) {
        keys.publisher().close();
      }
    }
    return keys;
  }

  /** Has a connection of its own, since streams that confirm nothing use up its channels. */
  synchronized Publisher histories() {
    if (histories == null) {
      histories =
          new Publisher(
              connections.openUnwatched("history"), manager, options.publishTimeout(), clock);
      histories.start(connections.threads());
      if (closed) {
        histories.close();
      }
    }
    return histories;
  }

  List<Health.Problem> problems() {
    return Stream.concat(connections.outages().stream(), connections.threads().problems().stream())
        .toList();
  }

  /** Returns those of the shared wait queues, also where no open queue is affected. */
  Stream<Health.Problem> routeProblems() {
    return connections.outages().isEmpty()
        ? routes.values().stream().flatMap(route -> route.problems(null).stream())
        : Stream.empty();
  }

  /** Close its queues first. */
  void close() {
    routes.values().forEach(SharedRoute::close);
    publisher.close();
    synchronized (this) {
      closed = true;
      Optional.ofNullable(keys).ifPresent(shared -> shared.publisher().close());
      Optional.ofNullable(histories).ifPresent(Publisher::close);
    }
    connections.close(TIME_PER_CLOSING_STEP);
  }

  private void learnLimits(AmqpConnection opened) {
    frameMax = opened.frameMax();
    login = opened.login();
    cluster = opened.cluster();
  }
}
