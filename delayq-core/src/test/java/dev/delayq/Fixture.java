package dev.delayq;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Address;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.GetResponse;
import dev.delayq.devbroker.LocalNode;
import dev.delayq.devbroker.TcpProxy;
import dev.delayq.internal.broker.Timeouts;
import dev.delayq.internal.client.DelayQueueBuilder;
import dev.delayq.internal.format.ResourceNames;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * One test's own queues and clients. Afterwards it checks that no message came early and that no
 * thread is left, and removes what the test put on the broker.
 */
final class Fixture implements AfterEachCallback {
  final String name = "delayq-test-" + UUID.randomUUID().toString().substring(0, 8);
  final Events events = new Events();

  private final List<AutoCloseable> resources = new CopyOnWriteArrayList<>();
  private final List<Recorder> recorders = new CopyOnWriteArrayList<>();
  private final List<String> queues = new CopyOnWriteArrayList<>();
  private final List<String> exchanges = new CopyOnWriteArrayList<>();
  private String uri;
  private Connection connection;
  private Channel channel;
  private boolean expectsEarlyArrivals;

  Fixture() {
    Logs.record();
  }

  /** Moves this test from the shared broker to another. */
  void use(String uri) {
    this.uri = uri;
  }

  String uri() {
    if (uri == null) {
      uri = Brokers.any().uri();
    }
    return uri;
  }

  /** Moves this test to an empty virtual host on a private node, and returns its name. */
  String useOwnVirtualHost() {
    return useOwnVirtualHost(Brokers.administered());
  }

  String useOwnVirtualHost(LocalNode node) {
    node.ctl("add_vhost", name);
    node.ctl("set_permissions", "-p", name, "guest", ".*", ".*", ".*");
    use(node.uri() + "/" + name);
    return name;
  }

  /**
   * Imports into this test's own virtual host, for a user of the test's name. The import goes on
   * after the command has returned; bindings come last.
   */
  void provision(Definitions definitions, Path directory) throws IOException {
    LocalNode node = Brokers.administered();
    Path file =
        Files.writeString(
            directory.resolve("definitions.json"), definitions.forUser(name).toJson());
    long bindings =
        definitions.toJson().lines().filter(line -> line.contains("destination_type")).count();
    node.ctl("import_definitions", file.toString());
    Eventually.holds(
        () ->
            assertThat(
                    node.ctl("list_bindings", "-p", name, "-s")
                        .lines()
                        .filter(
                            line -> line.matches(name + "\\S*\\.(in|after\\.\\w+|strays)\\s.*")))
                .hasSize((int) bindings));
  }

  void expectEarlyArrivals() {
    expectsEarlyArrivals = true;
  }

  DelayQueue.Builder builder() {
    return DelayQueue.builder().uri(uri()).name(name).listener(events);
  }

  /** Makes a client look for deleted queues, bindings and timers several times a second. */
  static DelayQueue.Builder watchful(DelayQueue.Builder builder) {
    Duration often = Duration.ofMillis(300);
    return ((DelayQueueBuilder) builder)
        .timeouts(new Timeouts(Timeouts.DEFAULT.request(), often, often, often));
  }

  DelayClient.Builder clientBuilder() {
    return DelayClient.builder().uri(uri()).name(name);
  }

  DelayQueue open() {
    return open(builder());
  }

  DelayQueue open(DelayQueue.Builder builder) {
    return closeAfter(builder.build());
  }

  TcpProxy proxy() {
    return closeAfter(TcpProxy.to(factory().getHost(), factory().getPort()));
  }

  DelayQueue.Builder builderThrough(TcpProxy proxy) {
    return builder().addresses("127.0.0.1:" + proxy.port());
  }

  <T extends AutoCloseable> T closeAfter(T resource) {
    resources.add(0, resource);
    return resource;
  }

  Recorder recorder(Handler behaviour) {
    Recorder recorder = new Recorder(behaviour);
    recorders.add(recorder);
    return recorder;
  }

  Recorder recorder() {
    return recorder(delivery -> {});
  }

  Recorder consume(DelayQueue queue) {
    Recorder recorder = recorder();
    queue.consume(recorder);
    return recorder;
  }

  ConnectionFactory factory() {
    return aimed(new ConnectionFactory());
  }

  /** Sends one of a client's connections through a proxy: publishing, consuming or keys. */
  ConnectionFactory factoryDiverting(String role, TcpProxy proxy) {
    return aimed(
        new ConnectionFactory() {
          @Override
          public Connection newConnection(List<Address> addresses, String name)
              throws IOException, TimeoutException {
            return super.newConnection(
                name.endsWith(role) ? List.of(new Address("127.0.0.1", proxy.port())) : addresses,
                name);
          }
        });
  }

  /** Its connections are real, but for what the server says of itself. */
  ConnectionFactory factoryWithServerProperties(Consumer<Map<String, Object>> change) {
    return aimed(
        new ConnectionFactory() {
          @Override
          public Connection newConnection(List<Address> addresses, String name)
              throws IOException, TimeoutException {
            Connection real = super.newConnection(addresses, name);
            Map<String, Object> properties = new HashMap<>(real.getServerProperties());
            change.accept(properties);
            return withServerProperties(real, properties);
          }
        });
  }

  private static Connection withServerProperties(Connection real, Map<String, Object> properties) {
    InvocationHandler handler =
        (proxy, method, arguments) -> {
          try {
            return method.getName().equals("getServerProperties")
                ? properties
                : method.invoke(real, arguments);
          } catch (InvocationTargetException thrown) {
            throw thrown.getCause();
          }
        };
    return (Connection)
        Proxy.newProxyInstance(
            Connection.class.getClassLoader(), new Class<?>[] {Connection.class}, handler);
  }

  private ConnectionFactory aimed(ConnectionFactory factory) {
    try {
      factory.setUri(uri());
    } catch (URISyntaxException | GeneralSecurityException failure) {
      throw new AssertionError(failure);
    }
    factory.setAutomaticRecoveryEnabled(false);
    return factory;
  }

  /** Returns a channel of the plain client, a new one if the last has closed. */
  synchronized Channel channel() throws IOException, TimeoutException {
    if (connection == null || !connection.isOpen()) {
      connection = factory().newConnection();
    }
    if (channel == null || !channel.isOpen()) {
      channel = connection.createChannel();
      channel.confirmSelect();
    }
    return channel;
  }

  /** Returns a name of this test's own for a queue that is deleted afterwards. */
  String queueName(String suffix) {
    queues.add(name + "-" + suffix);
    return name + "-" + suffix;
  }

  String declareQueue(String suffix, Map<String, Object> arguments) throws Exception {
    return channel().queueDeclare(queueName(suffix), true, false, false, arguments).getQueue();
  }

  String declareExchange(String type) throws Exception {
    return declareExchange(type, Map.of());
  }

  String declareExchange(String type, Map<String, Object> arguments) throws Exception {
    String exchange = name + "-" + type;
    channel().exchangeDeclare(exchange, type, true, false, arguments);
    exchanges.add(exchange);
    return exchange;
  }

  void publish(String exchange, String routingKey, BasicProperties properties, String text)
      throws Exception {
    channel().basicPublish(exchange, routingKey, properties, text.getBytes(UTF_8));
    channel().waitForConfirmsOrDie(Eventually.TIMEOUT.toMillis());
  }

  /** Waits for the next message of a queue, and takes it with the plain client. */
  GetResponse take(String queue) {
    AtomicReference<GetResponse> got = new AtomicReference<>();
    Eventually.holds(
        () -> {
          got.set(channel().basicGet(queue, true));
          assertThat(got.get()).as("a message in " + queue).isNotNull();
        });
    return got.get();
  }

  long depth(String queue) throws Exception {
    return channel().messageCount(queue);
  }

  boolean exists(String queue) throws Exception {
    try {
      return channel().queueDeclarePassive(queue) != null;
    } catch (IOException notFound) {
      return false;
    }
  }

  /** Waits until the client has a problem of this kind, and returns its words. */
  static String awaitProblem(DelayQueue queue, Health.Kind kind) {
    AtomicReference<String> words = new AtomicReference<>();
    Eventually.holds(
        () -> {
          List<Health.Problem> problems = queue.health().problems();
          assertThat(problems).map(Health.Problem::kind).contains(kind);
          words.set(
              problems.stream()
                  .filter(problem -> problem.kind() == kind)
                  .map(Health.Problem::description)
                  .collect(Collectors.joining("\n")));
        });
    return words.get();
  }

  List<String> threads() {
    return Thread.getAllStackTraces().keySet().stream()
        .map(Thread::getName)
        .filter(thread -> thread.startsWith("delayq-" + name))
        .toList();
  }

  @Override
  public void afterEach(ExtensionContext context) throws Exception {
    for (AutoCloseable resource : resources) {
      resource.close();
    }
    if (uri != null && uri.equals(Brokers.sharedUri())) {
      removeFromBroker();
    }
    if (connection != null) {
      connection.abort();
    }
    Eventually.holds(() -> assertThat(threads()).isEmpty());
    // The early guard would keep a message that came early from the recorders below.
    assertThat(Logs.mentioning(name).stream().anyMatch(line -> line.contains("goes back to wait")))
        .as("whether the early guard put a message back")
        .isEqualTo(expectsEarlyArrivals);
    for (Recorder recorder : recorders) {
      assertThat(recorder.calls())
          .as("early calls")
          .noneMatch(call -> call.lateness().isNegative());
    }
  }

  private void removeFromBroker() throws Exception {
    for (String queue : queues) {
      channel().queueDelete(queue);
      channel().queueDelete(new ResourceNames(name).suspects(queue));
    }
    for (String exchange : exchanges) {
      channel().exchangeDelete(exchange);
    }
    channel().exchangeDelete(name + ".expiring");
    try (DelayQueue queue = DelayQueue.builder().uri(uri).name(name).build()) {
      queue.admin().delete();
    } catch (DelayQueueException anotherKindOfQueue) {
      channel().queueDelete(name);
      removeFromBroker();
    }
  }
}
