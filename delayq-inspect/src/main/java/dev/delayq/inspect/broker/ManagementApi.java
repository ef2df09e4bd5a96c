package dev.delayq.inspect.broker;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeType;
import com.rabbitmq.client.ConnectionFactory;
import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.inspect.support.Failure;
import dev.delayq.inspect.support.Json;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URL;
import java.net.URLEncoder;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Reads from RabbitMQ's management API, and never writes. RabbitMQ's own HTTP client drops fields
 * that the doctor needs: {@code messages_dlx}, {@code online} and {@code operator_policy}.
 */
public final class ManagementApi {
  private static final int CONNECT_MILLIS = 5_000;

  /** What a firewall that drops packets costs a command that can do without the API. */
  private static final int IMPATIENT_CONNECT_MILLIS = 1_000;

  /** The API asks every node, and is slow while one is in trouble. */
  private static final int READ_MILLIS = 45_000;

  /** The broker gives up on a replica that does not answer after six seconds. */
  private static final int QUORUM_STATUS_MILLIS = 8_000;

  private static final String PLUGIN_HINT = "Is the rabbitmq_management plugin enabled?";
  private static final String FLAG_HINT =
      PLUGIN_HINT + " If it listens elsewhere, give --management-uri.";

  private final ManagementUri uri;
  private final String virtualHost;
  private final int connectMillis;
  private final String addressHint;

  /** Without a URI, the API is on the broker's host at port 15672, or 15671 with TLS. */
  public ManagementApi(BrokerAddress broker, @Nullable String uri) {
    this(broker.factory, uri, CONNECT_MILLIS, FLAG_HINT);
  }

  private ManagementApi(
      ConnectionFactory broker, @Nullable String uri, int connectMillis, String addressHint) {
    this.uri = ManagementUri.of(broker, uri);
    this.virtualHost = broker.getVirtualHost();
    this.connectMillis = connectMillis;
    this.addressHint = addressHint;
  }

  static ManagementApi impatient(BrokerAddress broker, @Nullable String uri) {
    return new ManagementApi(broker.factory, uri, IMPATIENT_CONNECT_MILLIS, FLAG_HINT);
  }

  static ManagementApi ofApplication(ConnectionFactory broker, String uri) {
    return new ManagementApi(broker, uri, IMPATIENT_CONNECT_MILLIS, PLUGIN_HINT);
  }

  public String virtualHost() {
    return virtualHost;
  }

  /** Lists the virtual host's "queues", "exchanges" or "operator-policies". */
  public Map<String, JsonNode> byName(String resource, String query) {
    return byName(list(resource, query));
  }

  private static Map<String, JsonNode> byName(JsonNode list) {
    Map<String, JsonNode> named = new HashMap<>();
    list.forEach(each -> named.put(each.path("name").asText(), each));
    return named;
  }

  /** Lists the queues with their arguments and state, which unlike statistics are up to date. */
  Map<String, JsonNode> queues() {
    return byName("queues", "?disable_stats=true&columns=name,state,arguments");
  }

  public String clusterName() {
    return get("cluster-name", JsonNodeType.OBJECT, READ_MILLIS).path("name").asText();
  }

  /** Returns the RabbitMQ version of the node that answers. */
  public String version() {
    return get("overview?disable_stats=true", JsonNodeType.OBJECT, READ_MILLIS)
        .path("rabbitmq_version")
        .asText();
  }

  public Map<String, JsonNode> queueStatistics() {
    return byName(
        "queues",
        "?columns=name,policy,operator_policy,effective_policy_definition,consumers,messages_ready,"
            + "messages_unacknowledged,messages_dlx,message_bytes_ready,message_bytes_dlx,"
            + "message_stats.ack,message_stats.ack_details,type,state,messages_delayed");
  }

  /** Reads one queue's state and statistics. This sends the queue itself nothing. */
  public JsonNode queue(String name, String columns, Duration timeout) {
    String path = "queues/" + encode(virtualHost) + "/" + encode(name) + "?columns=" + columns;
    return get(path, JsonNodeType.OBJECT, (int) timeout.toMillis());
  }

  /**
   * Lists a quorum queue's replicas, as {@code rabbitmq-queues quorum_status} does. It needs no
   * leader, but RabbitMQ 3.13 and 4.2 answer with an error while a replica's node is down.
   */
  public JsonNode quorumStatus(String queue) {
    String path = "queues/quorum/" + encode(virtualHost) + "/" + encode(queue) + "/status";
    return get(path, JsonNodeType.ARRAY, QUORUM_STATUS_MILLIS);
  }

  /** A user without the monitoring tag gets only their own. */
  public JsonNode consumers() {
    return list("consumers", "?columns=queue.name,channel_details.name");
  }

  /** A user without the monitoring tag gets only their own. */
  public JsonNode channels() {
    return get(
        "vhosts/"
            + encode(virtualHost)
            + "/channels?columns=name,messages_unacknowledged,message_stats.ack,"
            + "message_stats.ack_details");
  }

  public Set<Binding> bindings() {
    return list("bindings", "").valueStream().map(Binding::of).collect(Collectors.toSet());
  }

  /** Empty for a user without the monitoring tag. */
  public OptionalInt nodeCount() {
    int count = nodes("disable_stats=true").size();
    return count == 0 ? OptionalInt.empty() : OptionalInt.of(count);
  }

  /** Lists the nodes by name. Empty for a user without the monitoring tag. */
  public Map<String, JsonNode> nodes(String query) {
    try {
      return byName(get("nodes?" + query));
    } catch (DelayQueueException failure) {
      if (failure.reason() != Reason.ACCESS_REFUSED) {
        throw failure;
      }
      return Map.of();
    }
  }

  private JsonNode list(String resource, String query) {
    return get(resource + "/" + encode(virtualHost) + query);
  }

  private static String encode(String segment) {
    return URLEncoder.encode(segment, UTF_8).replace("+", "%20");
  }

  private JsonNode get(String path) {
    return get(path, JsonNodeType.ARRAY, READ_MILLIS);
  }

  private JsonNode get(String path, JsonNodeType expected, int timeoutMillis) {
    try {
      HttpURLConnection http =
          (HttpURLConnection) new URL(uri.base() + "/api/" + path).openConnection();
      http.setConnectTimeout(Math.min(connectMillis, timeoutMillis));
      http.setReadTimeout(timeoutMillis);
      // The login must not follow a redirect to another server.
      http.setInstanceFollowRedirects(false);
      http.setRequestProperty("Accept", "application/json");
      byte[] login = (uri.user() + ":" + uri.password()).getBytes(UTF_8);
      http.setRequestProperty(
          "Authorization", "Basic " + Base64.getEncoder().encodeToString(login));
      if (http.getResponseCode() != HttpURLConnection.HTTP_OK) {
        throw httpError(http.getResponseCode());
      }
      try (InputStream body = http.getInputStream()) {
        JsonNode answer = Json.read(new String(body.readAllBytes(), UTF_8));
        if (answer.getNodeType() != expected) {
          throw notTheApi();
        }
        return answer;
      }
    } catch (JsonProcessingException notJson) {
      throw notTheApi();
    } catch (IOException failure) {
      String why =
          failure instanceof UnknownHostException
              ? "the host name is unknown"
              : failure.getMessage();
      throw Failure.of(
          Reason.UNREACHABLE,
          "Could not reach the management API at %s: %s. %s".formatted(uri, why, addressHint));
    }
  }

  private DelayQueueException httpError(int status) {
    String api = "The management API at " + uri;
    return switch (status) {
      case HttpURLConnection.HTTP_UNAUTHORIZED, HttpURLConnection.HTTP_FORBIDDEN ->
          Failure.of(
              Reason.ACCESS_REFUSED,
              "%s refused user \"%s\". Check the password, and that the user has the monitoring"
                      .formatted(api, uri.user())
                  + " tag and permissions in virtual host \"%s\".".formatted(virtualHost));
      case HttpURLConnection.HTTP_NOT_FOUND ->
          Failure.of(
              Reason.NOT_FOUND,
              api + " has no virtual host \"" + virtualHost + "\", or that is not its address");
      default -> Failure.of(Reason.UNREACHABLE, api + " answered with HTTP status " + status);
    };
  }

  private DelayQueueException notTheApi() {
    return Failure.of(
        Reason.UNREACHABLE, uri + " did not answer like RabbitMQ's management API. " + addressHint);
  }
}
