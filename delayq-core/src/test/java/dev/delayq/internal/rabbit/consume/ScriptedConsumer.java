package dev.delayq.internal.rabbit.consume;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;

import com.rabbitmq.client.AMQP.BasicProperties;
import dev.delayq.Message;
import dev.delayq.internal.broker.Consuming;
import dev.delayq.internal.broker.DeliveryProcessor;
import dev.delayq.internal.broker.DeliveryProcessor.Move;
import dev.delayq.internal.broker.DeliveryProcessor.Task;
import dev.delayq.internal.broker.Publishing;
import dev.delayq.internal.broker.Settlement;
import dev.delayq.internal.broker.Timers;
import dev.delayq.internal.format.DelayHeaders;
import dev.delayq.internal.format.InboundMessage;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.layout.Topologies;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.FakeTicker;
import dev.delayq.internal.support.Pace;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;

/** A real consumer whose broker, handlers and clock a test moves by hand. It notes what it does. */
class ScriptedConsumer implements Channels, Handlers, DeliveryProcessor {
  /**
   * What it asked of the broker, such as "open q 32", "ack 3*" for a multiple ack, and "close q".
   */
  final List<String> steps = new ArrayList<>();

  final List<Run> runs = new ArrayList<>();
  final List<CompletableFuture<Long>> copies = new ArrayList<>();
  final List<Link> links = new ArrayList<>();
  final QueueConsumer consumer;
  boolean isOutOfThreads;

  private final FakeTicker ticker = new FakeTicker();
  private final List<Map.Entry<Deadline, Runnable>> timers = new ArrayList<>();
  private final OutboundMessage copy =
      OutboundMessage.direct(
          UserMessage.of(Message.of("")),
          DelayHeaders.blank(new ResourceNames("q")),
          Topologies.of("q").toParked());
  private int lastId;

  /** The broker's end of one subscription. */
  static final class Link {
    final Subscription subscription;
    final Listener listener;
    long lastTag;

    Link(Subscription subscription, Listener listener) {
      this.subscription = subscription;
      this.listener = listener;
    }
  }

  ScriptedConsumer(
      int concurrency, int prefetch, Duration handlerTimeout, Pace pace, ByteBudget budget) {
    Consuming.Plan plan =
        new Consuming.Plan(
            new Consuming.Source("q", List.of()),
            new Consuming.Source("suspects", List.of()),
            concurrency,
            prefetch,
            handlerTimeout,
            pace);
    Publishing publisher =
        (message, deadline) -> {
          copies.add(new CompletableFuture<>());
          return copies.get(copies.size() - 1);
        };
    Timers later = (pause, step) -> timers.add(Map.entry(ticker.in(pause), step));
    consumer =
        new QueueConsumer(
            plan,
            this,
            new ConsumerContext(publisher, ofSeconds(30), later, ticker, budget, line -> {}),
            this,
            this);
    consumer.tick();
  }

  /** Returns the latest subscription to the queue. */
  Link link(String queue) {
    return links.stream()
        .filter(each -> each.subscription.feed.source.queue().equals(queue))
        .reduce((a, b) -> b)
        .orElseThrow();
  }

  void deliver(int deliveries) {
    for (int i = 0; i < deliveries; i++) {
      deliver(link("q"), "m" + ++lastId, 1, 0, 0);
    }
  }

  void deliver(Link on, String id, int messages, int bytes, int deliveryCount) {
    BasicProperties properties =
        new BasicProperties.Builder()
            .messageId(id)
            .headers(Map.of("messages", messages, "x-delivery-count", deliveryCount))
            .build();
    on.listener.delivered(
        ++on.lastTag, new InboundMessage("", properties, new byte[bytes], deliveryCount > 0));
  }

  /** Ends the oldest run. */
  void finish() {
    finish(runs.get(0), Settlement.ACK);
  }

  void finishWithRetry() {
    finish(runs.get(0), Settlement.republish(copy));
  }

  void finish(Run run, Settlement outcome) {
    runs.remove(run);
    consumer.finish(run, Collections.nCopies(run.batch.size(), outcome));
  }

  List<String> running() {
    return runs.stream().flatMap(run -> run.batch.stream()).map(each -> each.id).toList();
  }

  void confirmCopies() {
    List.copyOf(copies).forEach(each -> each.complete(0L));
  }

  void pass(long millis) {
    for (long passed = 0; passed < millis; passed += 10) {
      ticker.advance(ofMillis(10));
      List<Map.Entry<Deadline, Runnable>> due =
          timers.stream().filter(each -> each.getKey().hasPassed()).toList();
      timers.removeAll(due);
      due.forEach(each -> each.getValue().run());
      consumer.tick();
    }
  }

  void close(Duration timeout) {
    consumer.close(ticker.in(timeout), null);
  }

  List<String> takeSteps() {
    List<String> taken = List.copyOf(steps);
    steps.clear();
    return taken;
  }

  @Override
  public boolean isConnected() {
    return true;
  }

  @Override
  public CompletableFuture<?> open(
      Subscription subscription, boolean redeclare, Listener listener) {
    links.add(new Link(subscription, listener));
    CompletableFuture<?> done =
        step("open " + subscription.feed.source.queue() + " " + subscription.prefetch);
    listener.subscribed();
    return done;
  }

  @Override
  public CompletableFuture<?> acknowledge(
      Subscription subscription, List<Subscription.Acknowledgement> all) {
    all.forEach(
        each ->
            steps.add(
                each.reply().name().toLowerCase(Locale.ROOT)
                    + " "
                    + each.tag()
                    + (each.multiple() ? "*" : "")));
    return CompletableFuture.completedFuture(true);
  }

  @Override
  public CompletableFuture<?> close(Subscription subscription) {
    return step("close " + subscription.feed.source.queue());
  }

  @Override
  public void start(Run run) {
    runs.add(run);
  }

  @Override
  public StackTraceElement[] interrupt(Run run) {
    steps.add("interrupt " + run.batch.get(0).id);
    return new StackTraceElement[0];
  }

  @Override
  public List<Task> accept(InboundMessage delivery) {
    int messages = (Integer) delivery.header("messages");
    String id = delivery.properties().getMessageId();
    return IntStream.range(0, messages)
        .<Task>mapToObj(i -> new Scripted(delivery, messages == 1 ? id : id + "." + i))
        .toList();
  }

  @Override
  public void run(List<Task> batch) {
    throw new AssertionError("the test ends each run itself");
  }

  private CompletableFuture<?> step(String step) {
    if (isOutOfThreads) {
      throw new OutOfMemoryError("unable to create native thread");
    }
    steps.add(step);
    return CompletableFuture.completedFuture(true);
  }

  private final class Scripted implements Task {
    private final InboundMessage message;
    private final String id;

    Scripted(InboundMessage delivery, String id) {
      this.message =
          new InboundMessage(
              "", delivery.properties().builder().messageId(id).build(), delivery.body(), false);
      this.id = id;
    }

    @Override
    public InboundMessage message() {
      return message;
    }

    @Override
    public String id() {
      return id;
    }

    @Override
    public Settlement outcome() {
      return Settlement.ACK;
    }

    @Override
    public Settlement timedOut(TimeoutException failure, boolean sharedBatch) {
      steps.add("time out " + id + (sharedBatch ? " with others" : ""));
      return Settlement.republish(copy);
    }

    @Override
    public Optional<Settlement> move(Move to) {
      steps.add(id + " to " + to);
      return Optional.of(Settlement.republish(copy));
    }
  }
}
