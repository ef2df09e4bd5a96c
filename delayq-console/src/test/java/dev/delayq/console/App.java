package dev.delayq.console;

import static org.awaitility.Awaitility.await;

import dev.delayq.DelayQueue;
import dev.delayq.Delivery;
import dev.delayq.Message;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/** An application with one delay queue. It parks a message once if a header says why. */
final class App implements AutoCloseable {
  private static final String PARK = "park";

  final String name;
  final DelayQueue queue;
  private final Set<String> parked = ConcurrentHashMap.newKeySet();
  private final Map<String, List<Delivery>> handled = new ConcurrentHashMap<>();

  App(String name, DelayQueue.Builder builder) {
    this(name, builder.name(name).cronParser(expression -> after -> after.plusDays(1)).build());
  }

  App(String name, DelayQueue queue) {
    this.name = name;
    this.queue = queue;
    queue.consume(this::handle);
  }

  /** Lets an id be parked again. */
  void forgetParked() {
    parked.clear();
  }

  void handle(Delivery delivery) {
    Object why = delivery.headers().get(PARK);
    if (why != null && delivery.headers().containsKey("retry") && delivery.attempt() == 1) {
      delivery.retryIn(Duration.ZERO);
    } else if (why != null && parked.add(delivery.id())) {
      delivery.park(why.toString());
    } else {
      // An occurrence has its time after the id.
      handled
          .computeIfAbsent(
              delivery.id().replaceFirst("@.*", ""), any -> new CopyOnWriteArrayList<>())
          .add(delivery);
    }
  }

  static Message failing(Message message, String error) {
    return message.withHeader(PARK, error);
  }

  /** Returns once the broker has them all in its parked queue. */
  void park(List<Message> failing) {
    long before = parkedIds().size();
    failing.stream()
        .map(message -> queue.scheduleAsync(message, Duration.ZERO))
        .toList()
        .forEach(sent -> sent.join());
    await().atMost(Stage.PATIENCE).until(() -> parkedIds().size() == before + failing.size());
  }

  void park(String error, Message... messages) {
    park(Stream.of(messages).map(message -> failing(message, error)).toList());
  }

  List<String> parkedIds() {
    return queue.admin().parked().peek(10_000).stream().map(message -> message.id()).toList();
  }

  List<Delivery> runsOf(String id) {
    return handled.getOrDefault(id, List.of());
  }

  Delivery awaitRun(String id) {
    await().atMost(Stage.PATIENCE).until(() -> !runsOf(id).isEmpty());
    return runsOf(id).get(0);
  }

  @Override
  public void close() {
    queue.close();
  }
}
