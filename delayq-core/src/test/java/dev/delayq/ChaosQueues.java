package dev.delayq;

import static org.assertj.core.api.Assertions.assertThatNoException;

import dev.delayq.internal.format.ClientNames;
import dev.delayq.internal.layout.Topologies;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** The queues of the chaos run: several on one client, or a lone one with no client. */
record ChaosQueues(String name, int count) {
  ChaosQueues {
    if (count < 1) {
      throw new IllegalArgumentException("chaos.queues is " + count + "; it must be at least 1");
    }
  }

  boolean isShared() {
    return count > 1;
  }

  /** The first is called like the client. */
  String nameOf(int kind) {
    return kind == 0 ? name : name + "-" + kind;
  }

  String strays() {
    return new ClientNames(name).strays();
  }

  /** Hands what must be closed to the owner, even if a queue then fails to open. */
  List<DelayQueue> open(
      String layout,
      String[] addresses,
      Consumer<ClientBuilder<?>> options,
      Consumer<AutoCloseable> owner) {
    if (!isShared()) {
      DelayQueue.Builder builder = builder(name, layout).addresses(addresses);
      options.accept(builder);
      DelayQueue queue = throughFaults(builder::build);
      owner.accept(queue);
      return List.of(queue);
    }
    DelayClient.Builder builder = DelayClient.builder().name(name).addresses(addresses);
    options.accept(builder);
    DelayClient client = throughFaults(builder::build);
    owner.accept(client);
    return IntStream.range(0, count)
        .mapToObj(kind -> builder(nameOf(kind), layout))
        .map(queue -> throughFaults(() -> client.queue(queue)))
        .toList();
  }

  /** A process may start in the middle of a fault, so it tries each step until that works. */
  static <T> T throughFaults(Supplier<T> step) {
    AtomicReference<T> result = new AtomicReference<>();
    Eventually.holds(() -> assertThatNoException().isThrownBy(() -> result.set(step.get())));
    return result.get();
  }

  String waitQueueOf(Duration delay) {
    DelayQueue.Builder builder = DelayQueue.builder().name(name);
    return (isShared() ? builder.sharedWaitQueues(name) : builder)
        .explain(delay)
        .hops()
        .get(0)
        .queue();
  }

  Map<String, Object> waitQueueArguments(Duration delay) {
    Map<String, Object> arguments = new HashMap<>(Topologies.waitQueueArguments(name, delay));
    if (isShared()) {
      arguments.compute(
          "x-dead-letter-exchange",
          (key, own) -> own.toString().replace(name, new ClientNames(name).name()));
    }
    return arguments;
  }

  private static DelayQueue.Builder builder(String name, String layout) {
    DelayQueue.Builder builder = DelayQueue.builder().name(name);
    return switch (layout) {
      case "wait-queues" -> builder;
      case "packing" -> builder.packing();
      case "native" -> builder.nativeDelay();
      case "holding-queue" -> builder.nativeDelay().targetQueue(name);
      default ->
          throw new IllegalArgumentException(
              "chaos.layout is "
                  + layout
                  + "; it must be wait-queues, packing, native or holding-queue");
    };
  }
}
