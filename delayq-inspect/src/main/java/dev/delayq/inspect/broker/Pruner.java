package dev.delayq.inspect.broker;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.fasterxml.jackson.databind.JsonNode;
import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Delivery;
import dev.delayq.DelayQueue;
import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.inspect.support.Failure;
import dev.delayq.inspect.support.Json;
import dev.delayq.inspect.support.Pause;
import dev.delayq.inspect.support.Text;
import dev.delayq.internal.format.ClientNames;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.format.RouteNames;
import dev.delayq.internal.layout.Declaration;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;

/**
 * Removes a whole set of wait queues, or none. A quorum queue has no if-empty delete, so each has a
 * consumer from the start: whatever enters it is seen at once, cannot expire, and outlives it.
 */
public final class Pruner implements AutoCloseable {
  private static final Duration POLL_INTERVAL = Duration.ofSeconds(1);
  private static final long TIMEOUT_MILLIS = 30_000;
  private static final int LARGEST_PREFETCH = 65_535;

  private record Caught(String queue, Delivery delivery) {}

  private final ManagementApi api;
  private final RouteNames names;
  private final boolean packs;
  private final List<Declaration> declarations;
  private final PlainConnection connection;
  private final ConcurrentLinkedQueue<Caught> caught = new ConcurrentLinkedQueue<>();
  private final Map<String, CountDownLatch> consumerEnded = new ConcurrentHashMap<>();

  private Pruner(
      BrokerAddress address,
      ManagementApi api,
      RouteNames names,
      boolean packs,
      DelayQueue.Builder builder) {
    String cluster = api.clusterName();
    this.api = api;
    this.names = names;
    this.packs = packs;
    this.declarations = ExpectedTopology.allDeclarations(builder);
    this.connection = new PlainConnection(address, names.name());
    if (!connection.clusterName().equals(cluster)) {
      close();
      throw refusal("the management API belongs to another cluster; see --management-uri");
    }
  }

  public static Pruner ofQueue(
      BrokerAddress address, ManagementApi api, Inventory inventory, String name) {
    return new Pruner(
        address,
        api,
        new ResourceNames(name),
        inventory.packs(name),
        DelayQueue.builder().name(name));
  }

  public static Pruner ofClient(
      BrokerAddress address, ManagementApi api, Inventory inventory, String client) {
    DelayQueue.Builder anyQueue = DelayQueue.builder().name("any").sharedWaitQueues(client);
    return new Pruner(
        address,
        api,
        new ClientNames(client),
        inventory.clientsWithPacks().contains(client),
        anyQueue);
  }

  /**
   * Names those that exist, the shortest first. The discard, holding and packs queues are not of
   * them.
   */
  public List<String> waitQueues() {
    Map<String, JsonNode> listed = api.queues();
    return ExpectedTopology.waitQueueNames(names).stream().filter(listed::containsKey).toList();
  }

  /** Throws unless they are all empty and stay so. The time must outlast the age of statistics. */
  public void observe(List<String> queues, Duration time) {
    checkStatistics(queues, false);
    connection.require("look at the wait queues", on -> checkUnused(on, queues));
    // These change nothing, and show that this user could undo the removal.
    connection.require("declare the wait queues", on -> declare(on, queues));
    connection.require("publish", on -> publishNowhere(on));
    connection.require(
        "consume the wait queues", on -> consume(on.getConnection().createChannel(), queues));
    long start = System.nanoTime();
    boolean over;
    do {
      if (!Pause.of(POLL_INTERVAL)) {
        throw refusal("the command was interrupted");
      }
      over = System.nanoTime() - start >= time.toNanos();
      checkStatistics(queues, over);
      Caught first = caught.peek();
      if (first != null) {
        throw refusal("a message entered \"" + first.queue() + "\", so an instance still uses it");
      }
    } while (!over);
    // An instance that has started meanwhile consumes the strays.
    connection.require("look at the strays", on -> checkUnused(on, List.of()));
  }

  /** Removes the observed queues, and tells the listener of each just before it goes. */
  public void remove(List<String> queues, Consumer<String> listener) {
    List<String> removed = new ArrayList<>();
    try {
      // The shortest first, because a message in one needs only the longer ones.
      for (String queue : queues) {
        CountDownLatch ended = consumerEnded.get(queue);
        if (!caught.isEmpty() || ended == null || ended.getCount() == 0) {
          break;
        }
        listener.accept(queue);
        removed.add(queue);
        connection.require(
            "delete \"" + queue + "\"",
            on -> {
              on.queueDelete(queue);
              // The broker cancels the consumer after its last delivery.
              if (!ended.await(TIMEOUT_MILLIS, MILLISECONDS)) {
                throw new TimeoutException("the consumer of " + queue + " did not end");
              }
            });
      }
      if (!caught.isEmpty() || removed.size() < queues.size() || !waitQueues().isEmpty()) {
        throw Failure.of(Reason.REFUSED, "An instance still uses the wait queues");
      }
    } catch (DelayQueueException failure) {
      throw Failure.of(failure.reason(), failure.getMessage() + ". " + undo(removed));
    }
  }

  /** Gives back what was caught in a queue that still exists, with the time that it had left. */
  @Override
  public void close() {
    connection.close();
  }

  private String undo(List<String> removed) {
    List<Delivery> orphans =
        caught.stream()
            .filter(each -> removed.contains(each.queue()))
            .map(Caught::delivery)
            .toList();
    try {
      connection.require("declare the wait queues", on -> declare(on, removed));
      connection.require("put messages back", on -> putBack(on, orphans));
      return "All that was removed is back, with " + Text.messages(orphans.size(), packs) + ".";
    } catch (DelayQueueException failure) {
      return "%s. Restart the application or import its definitions. These messages may be lost: %s"
          .formatted(
              failure.getMessage(),
              orphans.stream().map(each -> each.getProperties().getMessageId()).toList());
    }
  }

  /** Only statistics show dead letters, which go with their queue. */
  private void checkStatistics(List<String> queues, boolean required) {
    Map<String, JsonNode> statistics = api.queueStatistics();
    List<String> all = new ArrayList<>(queues);
    if (names instanceof ClientNames client && statistics.containsKey(client.strays())) {
      all.add(client.strays());
    }
    for (String name : all) {
      JsonNode queue = statistics.getOrDefault(name, Json.object());
      if (QueueState.isDown(queue.path("state").asText())) {
        throw refusal("\"" + name + "\" is down");
      } else if (required && !queue.has("messages_dlx")) {
        throw refusal("the management API has no statistics of \"" + name + "\"");
      } else if (required && queue.path("messages_dlx").asLong() > 0) {
        throw refusal(
            "\"" + name + "\" holds messages that it cannot forward; see 'delayq doctor'");
      }
    }
  }

  /** Every instance on a client consumes its strays. */
  private void checkUnused(Channel channel, List<String> queues) throws IOException {
    List<String> all = new ArrayList<>(queues);
    if (names instanceof ClientNames client && api.queues().containsKey(client.strays())) {
      all.add(client.strays());
    }
    for (String queue : all) {
      AMQP.Queue.DeclareOk depth = channel.queueDeclarePassive(queue);
      if (depth.getMessageCount() != 0) {
        throw refusal("\"" + queue + "\" holds " + Text.messages(depth.getMessageCount(), packs));
      } else if (depth.getConsumerCount() != 0) {
        throw refusal("\"" + queue + "\" has a consumer, so an instance still uses it");
      }
    }
  }

  private void consume(Channel channel, List<String> queues) throws IOException {
    channel.basicQos(LARGEST_PREFETCH);
    for (String queue : queues) {
      CountDownLatch ended = new CountDownLatch(1);
      consumerEnded.put(queue, ended);
      channel.basicConsume(
          queue,
          false,
          (tag, delivery) -> caught.add(new Caught(queue, delivery)),
          tag -> ended.countDown(),
          (tag, signal) -> ended.countDown());
    }
  }

  private void declare(Channel channel, List<String> queues) throws IOException {
    for (Declaration each : declarations) {
      if (each instanceof Declaration.Queue queue && queues.contains(queue.name())) {
        channel.queueDeclare(queue.name(), true, false, false, queue.arguments());
      } else if (each instanceof Declaration.Binding binding
          && queues.contains(binding.destination().name())) {
        channel.queueBind(binding.destination().name(), binding.source(), "", binding.arguments());
      }
    }
    // Clients that count then look for new queues again.
    channel.queueDelete(names.watchQueue());
  }

  private void publishNowhere(Channel channel)
      throws IOException, InterruptedException, TimeoutException {
    channel.confirmSelect();
    channel.basicPublish("", "", null, new byte[0]);
    // The others would give it to their alternate exchange, and so to the strays.
    for (String exchange :
        names instanceof ClientNames ? List.of(names.entry()) : names.exchanges()) {
      channel.basicPublish(exchange, "", null, new byte[0]);
    }
    channel.waitForConfirmsOrDie(TIMEOUT_MILLIS);
  }

  /** Each takes the way that it came and starts its stay anew, so it cannot be early. */
  private static void putBack(Channel channel, List<Delivery> messages)
      throws IOException, InterruptedException, TimeoutException {
    channel.confirmSelect();
    for (Delivery message : messages) {
      channel.basicPublish(
          message.getEnvelope().getExchange(),
          message.getEnvelope().getRoutingKey(),
          // The broker refuses another user's id.
          message.getProperties().builder().userId(null).build(),
          message.getBody());
    }
    channel.waitForConfirmsOrDie(TIMEOUT_MILLIS);
  }

  private static DelayQueueException refusal(String why) {
    return Failure.of(Reason.REFUSED, "Nothing was removed, because " + why);
  }
}
