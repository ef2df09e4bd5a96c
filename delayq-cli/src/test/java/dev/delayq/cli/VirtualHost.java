package dev.delayq.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import dev.delayq.DelayQueue;
import dev.delayq.LeaderlessQueues;
import dev.delayq.devbroker.LocalNode;
import dev.delayq.devbroker.internal.testing.TestBrokers;
import dev.delayq.inspect.broker.ExpectedTopology;
import java.io.ByteArrayInputStream;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** A virtual host of one test's own, with ways to run the command on it and to break it. */
public final class VirtualHost implements AutoCloseable {
  public static final Duration TIMEOUT = Duration.ofSeconds(90);

  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  public final String name;
  public final Map<String, String> environment = new HashMap<>();

  private final LocalNode node;
  private final List<DelayQueue> clients = new ArrayList<>();
  private final List<Connection> connections = new ArrayList<>();

  public VirtualHost(LocalNode node) {
    this(node, "test-");
  }

  public VirtualHost(LocalNode node, String prefix) {
    this.name = prefix + UUID.randomUUID();
    this.node = node;
    send("PUT", "vhosts/~", "{}");
    send("PUT", "permissions/~/guest", "{'configure':'.*','write':'.*','read':'.*'}");
    environment.put("DELAYQ_URI", uri("guest:guest"));
    environment.put("DELAYQ_MANAGEMENT_URI", node.managementUri());
  }

  public String uri(String login) {
    return "amqp://" + login + "@127.0.0.1:" + node.port() + "/" + encodedName();
  }

  /** Adds a user, named like the virtual host and with no permissions yet. Returns its URI. */
  public String addUser(String tag) {
    send("PUT", "users/~", "{'password':'hunter2','tags':'" + tag + "'}");
    return uri(name + ":hunter2");
  }

  public Run run(String line) {
    return Run.of(environment, Run.words(line));
  }

  public Run answer(String typed, String line) {
    return Run.of(
        environment, new ByteArrayInputStream(typed.getBytes(UTF_8)), true, Run.words(line));
  }

  /** From RabbitMQ 4.4 on, the waiting total is unknown until a new target has statistics. */
  public void awaitStatistics() {
    if (TestBrokers.hasNativeDelay(node) && everything().contains("orders")) {
      await()
          .atMost(TIMEOUT)
          .until(
              () -> {
                JsonNode target = send("GET", "queues/~/orders", "");
                return target.has("messages_delayed")
                    || !target.path("type").asText().equals("quorum");
              });
    }
  }

  public long count(String field) {
    if (field.equals("waiting")) {
      awaitStatistics();
    }
    return run("status orders --json").ok().json().required(field).asLong();
  }

  /** Repeats the command until the check passes, since the broker's statistics lag. */
  public void eventually(String line, Consumer<Run> check) {
    await()
        .pollInSameThread()
        .atMost(TIMEOUT)
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(300))
        .untilAsserted(() -> check.accept(run(line)));
  }

  /** Opens the application's client of "orders". */
  public DelayQueue client(Consumer<DelayQueue.Builder> options) {
    DelayQueue.Builder builder = DelayQueue.builder().uri(uri("guest:guest")).name("orders");
    options.accept(builder);
    DelayQueue client = builder.build();
    clients.add(client);
    return client;
  }

  public DelayQueue client() {
    return client(builder -> {});
  }

  /** Opens a plain AMQP channel, on a connection of its own. */
  public Channel channel() throws Exception {
    ConnectionFactory factory = new ConnectionFactory();
    factory.setUri(uri("guest:guest"));
    factory.setAutomaticRecoveryEnabled(false);
    factory.setChannelRpcTimeout((int) TIMEOUT.toMillis());
    Connection connection = factory.newConnection();
    connections.add(connection);
    return connection.createChannel();
  }

  /** Creates one of the queues of "orders", with its right arguments and no leader. */
  public void createLeaderless(LocalNode on, String queue) {
    ExpectedTopology expected =
        ExpectedTopology.of(DelayQueue.builder().name("orders").sharedWaitQueues("shop"));
    LeaderlessQueues.create(on, name, queue, expected.queues().getOrDefault(queue, Map.of()));
  }

  public void provision(String flags) {
    request("POST", "definitions", run("definitions orders " + flags).ok().out());
  }

  public void policy(String kind, String name, String definition) {
    send(
        "PUT",
        kind + "/~/" + name,
        "{'pattern':'.*','apply-to':'queues','definition':" + definition + "}");
  }

  public void unbind(String exchange, String queue) {
    String path = "bindings/~/e/" + exchange + "/q/" + queue;
    String key = send("GET", path, "").required(0).path("properties_key").asText();
    send("DELETE", path + "/" + URLEncoder.encode(key, UTF_8), "");
  }

  /** Leaves "orders" as an earlier release would have declared it. */
  public void removeRecords() {
    String path = "bindings/~/e/orders.in/e/orders.in";
    for (JsonNode record : send("GET", path, "")) {
      send(
          "DELETE",
          path + "/" + URLEncoder.encode(record.path("properties_key").asText(), UTF_8),
          "");
    }
    assertThat(send("GET", path, "")).isEmpty();
  }

  /** Names every queue and exchange but the broker's own. */
  public List<String> everything() {
    return Stream.of("queues", "exchanges")
        .flatMap(kind -> send("GET", kind + "/~?disable_stats=true", "").valueStream())
        .map(each -> each.path("name").asText())
        .filter(each -> !each.isEmpty() && !each.startsWith("amq."))
        // A client that fails to start can leave its throwaway queue, which expires by itself.
        .filter(each -> !each.contains(".flush."))
        .toList();
  }

  /** In the path ~ is the virtual host, and in the body ' is a double quote. */
  public JsonNode send(String method, String path, String body) {
    return request(method, path.replace("~", encodedName()), body.replace('\'', '"'));
  }

  @Override
  public void close() {
    clients.forEach(DelayQueue::close);
    connections.forEach(connection -> connection.abort(5_000));
    if (node.isRunning()) {
      send("DELETE", "vhosts/~", "");
    }
  }

  private String encodedName() {
    return URLEncoder.encode(name, UTF_8).replace("+", "%20");
  }

  public JsonNode request(String method, String path, String body) {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(node.managementUri() + "/api/" + path))
            .timeout(TIMEOUT)
            .header(
                "Authorization",
                "Basic " + Base64.getEncoder().encodeToString("guest:guest".getBytes(UTF_8)))
            .header("Content-Type", "application/json")
            .method(method, HttpRequest.BodyPublishers.ofString(body))
            .build();
    HttpResponse<String> response =
        HTTP.sendAsync(request, HttpResponse.BodyHandlers.ofString()).join();
    assertThat(response.statusCode())
        .as("%s %s: %s", method, path, response.body())
        .isLessThan(300);
    return Run.parse(response.body());
  }
}
