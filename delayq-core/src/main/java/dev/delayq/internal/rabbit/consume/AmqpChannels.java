package dev.delayq.internal.rabbit.consume;

import static java.util.Objects.requireNonNull;

import dev.delayq.DelayQueueException;
import dev.delayq.internal.broker.Consuming.Source;
import dev.delayq.internal.rabbit.AmqpErrors;
import dev.delayq.internal.rabbit.RecoveringConnection;
import dev.delayq.internal.rabbit.declare.TopologyManager;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Failures;
import dev.delayq.internal.support.Text;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The AMQP calls of one consumer's subscriptions, each made on a thread that may block. */
final class AmqpChannels implements Channels {
  /** Has the result of subscribing to the consumer's own queue for the first time. */
  final CompletableFuture<Boolean> started = new CompletableFuture<>();

  private final RecoveringConnection connection;
  private final TopologyManager topology;
  private final Source source;
  private final Executor executor;

  /**
   * A queue that another client is still creating can cost the connection, so the start retries.
   */
  private final Deadline startDeadline;

  private volatile @Nullable DelayQueueException lastFailure;

  private final Map<Subscription, AmqpSubscriber> open = new ConcurrentHashMap<>();

  /** Random, so that RabbitMQ 4 spreads the single active queues over the instances. */
  private final Map<Feed, Integer> priorities = new ConcurrentHashMap<>();

  private interface Operation {
    void run() throws IOException;
  }

  AmqpChannels(
      RecoveringConnection connection, TopologyManager topology, Source source, Executor executor) {
    this.connection = connection;
    this.topology = topology;
    this.source = source;
    this.executor = executor;
    this.startDeadline = Deadline.after(connection.timeouts().request());
  }

  /** Also runs at each tick, since there is no further try while the connection is down. */
  void endStartIfHopeless() {
    DelayQueueException failure = lastFailure;
    if (failure != null && !Failures.isWorthAnotherTry(failure, startDeadline)) {
      started.completeExceptionally(failure);
    }
  }

  @Override
  public boolean isConnected() {
    return connection.current() != null;
  }

  @Override
  public CompletableFuture<?> open(
      Subscription subscription, boolean redeclare, Listener listener) {
    Feed feed = subscription.feed;
    boolean isMain = feed.kind == Feed.Kind.MAIN;
    return attempt(
        () -> {
          // Also for the suspects, so that a mistyped name leaves no queue behind.
          topology.declareNow(source.needs(), redeclare && isMain);
          if (!isMain) {
            topology.declareNow(feed.source.needs(), redeclare);
          }
          AmqpSubscriber subscriber = new AmqpSubscriber(connection.await(), listener);
          open.put(subscription, subscriber);
          subscriber.consume(feed.source.queue(), subscription.prefetch, argumentsOf(feed));
          listener.subscribed();
          if (isMain) {
            started.complete(true);
          }
        },
        failure -> {
          if (isMain) {
            lastFailure =
                AmqpErrors.translate("consume from " + Text.quote(source.queue()), failure);
            endStartIfHopeless();
          }
          AmqpSubscriber.report(failure, isConnected(), listener);
        });
  }

  @Override
  public CompletableFuture<?> acknowledge(
      Subscription subscription, List<Subscription.Acknowledgement> acknowledgements) {
    AmqpSubscriber subscriber = requireNonNull(open.get(subscription));
    return attempt(() -> subscriber.send(acknowledgements), subscriber::fail);
  }

  @Override
  public CompletableFuture<?> close(Subscription subscription) {
    return attempt(
        () -> Optional.ofNullable(open.remove(subscription)).ifPresent(AmqpSubscriber::close),
        harmless -> {});
  }

  private Map<String, Object> argumentsOf(Feed feed) {
    return feed.kind == Feed.Kind.SINGLE_ACTIVE
        ? Map.of(
            "x-priority",
            priorities.computeIfAbsent(
                feed, first -> ThreadLocalRandom.current().nextInt(Integer.MAX_VALUE)))
        : Map.of();
  }

  private CompletableFuture<?> attempt(Operation operation, Consumer<Throwable> onFailure) {
    return CompletableFuture.runAsync(
        () -> {
          try {
            operation.run();
          } catch (IOException | RuntimeException | Error failure) {
            onFailure.accept(failure);
          }
        },
        executor);
  }
}
