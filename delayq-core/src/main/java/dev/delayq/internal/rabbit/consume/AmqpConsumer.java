package dev.delayq.internal.rabbit.consume;

import dev.delayq.ConsumerHandle;
import dev.delayq.DelayQueueException;
import dev.delayq.Health;
import dev.delayq.internal.broker.Consuming;
import dev.delayq.internal.broker.Consuming.Plan;
import dev.delayq.internal.broker.DeliveryProcessor;
import dev.delayq.internal.rabbit.CallbackThreads;
import dev.delayq.internal.rabbit.Connections;
import dev.delayq.internal.rabbit.Pool;
import dev.delayq.internal.rabbit.declare.TopologyManager;
import dev.delayq.internal.support.Checks;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Failures;
import dev.delayq.internal.support.Futures;
import dev.delayq.internal.support.Text;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;

/** The consumer that users hold: a {@link QueueConsumer} with threads and channels. */
public final class AmqpConsumer implements ConsumerHandle {
  private static final Duration TIME_TO_CLOSE_CHANNELS = Duration.ofMillis(250);

  private final String queue;
  private final CallbackThreads callbacks;
  private final AmqpChannels channels;
  private final HandlerThreads handlers;
  private final QueueConsumer consumer;

  /** Takes a pool of the plan's concurrency for the handlers, and shuts it down at its end. */
  public AmqpConsumer(
      Connections connections,
      TopologyManager topology,
      CallbackThreads callbacks,
      Pool handlerThreads,
      ConsumerContext context,
      Plan plan,
      DeliveryProcessor processor) {
    Pool channelThreads = connections.threads().newPool("consumer", Integer.MAX_VALUE);
    this.queue = plan.source().queue();
    this.callbacks = callbacks;
    this.channels =
        new AmqpChannels(connections.consuming(), topology, plan.source(), channelThreads);
    this.handlers = new HandlerThreads(handlerThreads, this::consumer);
    this.consumer = new QueueConsumer(plan, processor, context, channels, handlers);
    Futures.whenDone(
        consumer.ended,
        (done, failure) -> {
          handlers.shutdown();
          channelThreads.shutdown();
          channels.started.completeExceptionally(Failures.closed());
        });
  }

  /** Lets time pass. The first tick subscribes, in the background. */
  public void tick() {
    consumer.tick();
    channels.endStartIfHopeless();
  }

  /** Waits for the first subscription, and ends the consumer if that fails. */
  public void awaitSubscribed(Duration timeout) {
    try {
      Futures.await(channels.started, Deadline.after(timeout), "consume from " + Text.quote(queue));
    } catch (DelayQueueException failure) {
      abort();
      throw failure;
    }
  }

  @Override
  public void pause() {
    consumer.pause(true);
  }

  @Override
  public void resume() {
    if (!consumer.pause(false)) {
      throw new IllegalStateException(
          "the consumer of " + Text.quote(queue) + " is closed; start another");
    }
  }

  @Override
  public State state() {
    return consumer.state();
  }

  @Override
  public void close() {
    close(Consuming.CLOSE_TIMEOUT);
  }

  @Override
  public void close(Duration timeout) {
    Deadline deadline = Deadline.after(Checks.timeout(timeout));
    if (callbacks.includeCurrentThread() || handlers.current() != null) {
      beginClosing(deadline);
    } else {
      closeAll(List.of(this), deadline);
      callbacks.awaitListeners(Deadline.after(ConsumerState.TIME_TO_HAND_BACK));
    }
  }

  /** Closes them side by side, and waits for all but the one whose handler is calling. */
  public static void closeAll(List<AmqpConsumer> consumers, Deadline deadline) {
    consumers.forEach(each -> each.beginClosing(deadline));
    Deadline end =
        Deadline.after(
            ConsumerState.TIME_TO_HAND_BACK
                .plus(TIME_TO_CLOSE_CHANNELS)
                .plusNanos(deadline.remainingNanos()));
    consumers.stream()
        .filter(each -> each.handlers.current() == null)
        .forEach(each -> each.awaitEnd(end));
  }

  public void beginClosing(Deadline deadline) {
    consumer.close(deadline, handlers.current());
  }

  public void abort() {
    consumer.abort();
  }

  public boolean hasEnded() {
    return consumer.ended.isDone();
  }

  public OptionalLong earliestDue() {
    return consumer.earliestDue();
  }

  public List<Health.Problem> problems() {
    return consumer.problems();
  }

  private void awaitEnd(Deadline deadline) {
    try {
      Futures.await(consumer.ended, deadline, "close a consumer");
    } catch (DelayQueueException lateOrInterrupted) {
      abort();
    }
  }

  private QueueConsumer consumer() {
    return consumer;
  }
}
