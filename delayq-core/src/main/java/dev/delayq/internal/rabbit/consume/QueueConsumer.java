package dev.delayq.internal.rabbit.consume;

import static java.util.Objects.requireNonNull;

import dev.delayq.ConsumerHandle;
import dev.delayq.Health;
import dev.delayq.internal.broker.Consuming.Plan;
import dev.delayq.internal.broker.DeliveryProcessor;
import dev.delayq.internal.broker.DeliveryProcessor.Move;
import dev.delayq.internal.broker.DeliveryProcessor.Task;
import dev.delayq.internal.broker.Settlement;
import dev.delayq.internal.broker.Settlement.Reply;
import dev.delayq.internal.format.InboundMessage;
import dev.delayq.internal.rabbit.consume.Held.Stage;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Futures;
import dev.delayq.internal.support.LogThrottle;
import dev.delayq.internal.support.Text;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.LongConsumer;
import java.util.function.LongPredicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a {@link ConsumerState}: tells it of each event under one lock, and then carries out its
 * {@link Effects}. It has no threads and no sockets, so the simulation runs it as it is.
 */
final class QueueConsumer implements Settler.Holder {
  private static final Logger LOG = LoggerFactory.getLogger(QueueConsumer.class);
  private static final Settlement AFTER_BUG =
      Settlement.of(Reply.REQUEUE_AS_FAILED).after(Duration.ofMillis(500));

  /** Completes once its channels are closed and its handlers have ended, or been given up on. */
  final CompletableFuture<Boolean> ended = new CompletableFuture<>();

  private final Plan plan;
  private final DeliveryProcessor processor;
  private final ConsumerContext context;
  private final Channels channels;
  private final Handlers handlers;
  private final Settler settler;
  private final ConsumerState state;
  private final Object lock = new Object();
  private final LogThrottle errors = new LogThrottle();
  private final List<Runnable> failedEffects = new ArrayList<>();
  private List<Runnable> toDo = new ArrayList<>();
  private String lastFailure = "";

  QueueConsumer(
      Plan plan,
      DeliveryProcessor processor,
      ConsumerContext context,
      Channels channels,
      Handlers handlers) {
    this.plan = plan;
    this.processor = processor;
    this.context = context;
    this.channels = channels;
    this.handlers = handlers;
    this.settler =
        new Settler(this, context, processor.copies(context.publisher()), plan.source().queue());
    this.state =
        new ConsumerState(
            plan,
            processor.messagesPerDelivery(),
            context.budget(),
            channels::isConnected,
            new Deferred(),
            context.ticker().nanoTime());
  }

  /** Tells whether the consumer is still open. */
  boolean pause(boolean paused) {
    return ask(now -> state.pause(paused));
  }

  void close(Deadline by, @Nullable Run asking) {
    update(now -> state.close(now + by.remainingNanos(), asking));
  }

  void abort() {
    update(state::abort);
  }

  void tick() {
    update(
        now -> {
          toDo.addAll(failedEffects);
          failedEffects.clear();
          state.tick(now);
        });
  }

  ConsumerHandle.State state() {
    synchronized (lock) {
      return state.asSeenByUser();
    }
  }

  OptionalLong earliestDue() {
    synchronized (lock) {
      return state.earliestDue();
    }
  }

  List<Health.Problem> problems() {
    String consumer = "the consumer of " + Text.quote(plan.source().queue()) + " ";
    synchronized (lock) {
      List<Health.Problem> problems = new ArrayList<>(state.problems(context.ticker().nanoTime()));
      if (!failedEffects.isEmpty()) {
        problems.add(
            new Health.Problem(
                Health.Kind.CONSUMER_STALLED, "is held up by " + Text.quote(lastFailure)));
      }
      return problems.stream()
          .map(problem -> new Health.Problem(problem.kind(), consumer + problem.description()))
          .toList();
    }
  }

  /** Calls the handler on this thread, and returns the outcomes to give to {@link #finish}. */
  List<Settlement> handle(Run run) {
    List<Task> tasks = new ArrayList<>(run.batch.size());
    run.batch.forEach(each -> tasks.add(each.task));
    List<Settlement> outcomes = new ArrayList<>(tasks.size());
    try {
      processor.run(tasks);
      tasks.forEach(task -> outcomes.add(task.outcome()));
      return outcomes;
    } catch (RuntimeException | Error bug) {
      return Collections.nCopies(tasks.size(), afterBug(bug));
    }
  }

  void finish(Run run, List<Settlement> outcomes) {
    update(now -> state.handlerEnded(run, outcomes, now));
  }

  @Override
  public boolean holds(Held message) {
    synchronized (lock) {
      return message.stage != Stage.GONE;
    }
  }

  @Override
  public boolean failed(Held message, String why) {
    return ask(now -> state.holdings().failed(message, why, now));
  }

  @Override
  public void settled(Held message, Reply reply) {
    update(now -> state.holdings().release(message, reply, now));
  }

  private void update(LongConsumer event) {
    ask(
        now -> {
          event.accept(now);
          return true;
        });
  }

  private boolean ask(LongPredicate event) {
    boolean answer;
    List<Runnable> effects = List.of();
    synchronized (lock) {
      long now = context.ticker().nanoTime();
      answer = event.test(now);
      state.act(now);
      if (!toDo.isEmpty()) {
        effects = toDo;
        toDo = new ArrayList<>();
      }
    }
    effects.forEach(this::carryOut);
    return answer;
  }

  /** One that throws, as when no thread can be had, is tried again at each tick. */
  private void carryOut(Runnable effect) {
    try {
      effect.run();
    } catch (RuntimeException | Error failure) {
      synchronized (lock) {
        failedEffects.add(effect);
        lastFailure = failure.toString();
      }
      if (errors.allows()) {
        LOG.error(
            "The consumer of {} keeps trying a step that failed",
            Text.quote(plan.source().queue()),
            Text.forLog(failure));
      }
    }
  }

  /** Most answers are there at once, and those of one delivery then take the lock together. */
  private void screen(List<Held> messages) {
    List<LongConsumer> known = new ArrayList<>(messages.size());
    for (Held message : messages) {
      CompletableFuture<Optional<Settlement>> answer = question(message);
      if (answer.isDone() && !answer.isCompletedExceptionally()) {
        known.add(now -> state.holdings().screened(message, answer.join().orElse(null), now));
      } else {
        known.add(now -> awaitAnswer(message, answer));
      }
    }
    update(now -> known.forEach(event -> event.accept(now)));
  }

  private CompletableFuture<Optional<Settlement>> question(Held message) {
    try {
      return message.task.screen();
    } catch (RuntimeException | Error bug) {
      return CompletableFuture.failedFuture(bug);
    }
  }

  private void awaitAnswer(Held message, CompletableFuture<Optional<Settlement>> answer) {
    message.screening = answer;
    if (message.stage != Stage.SCREENING) {
      toDo.add(() -> answer.cancel(false));
      return;
    }
    toDo.add(
        () ->
            Futures.whenDone(
                answer,
                (instead, failure) -> {
                  if (!answer.isCancelled()) {
                    Settlement settlement =
                        failure == null ? instead.orElse(null) : afterBug(failure);
                    update(now -> state.holdings().screened(message, settlement, now));
                  }
                }));
  }

  private void timeOut(List<Held> messages, Run run, boolean isEarlier) {
    TimeoutException failure =
        new TimeoutException(
            (isEarlier ? "the handler of an earlier delivery" : "the handler")
                + " ran for longer than the handlerTimeout of "
                + Text.of(requireNonNull(plan.handlerTimeout())));
    failure.setStackTrace(isEarlier ? new StackTraceElement[0] : handlers.interrupt(run));
    messages.forEach(
        each ->
            settler.settle(each, guarded(() -> each.task.timedOut(failure, run.batch.size() > 1))));
  }

  private void move(Held message, Move to) {
    try {
      message
          .task
          .move(to)
          .ifPresentOrElse(
              copy -> settler.settle(message, copy),
              () -> update(now -> state.holdings().keep(message, now)));
    } catch (RuntimeException | Error bug) {
      settler.settle(message, afterBug(bug));
    }
  }

  private Settlement guarded(Supplier<Settlement> decision) {
    try {
      return decision.get();
    } catch (RuntimeException | Error bug) {
      return afterBug(bug);
    }
  }

  private Settlement afterBug(Throwable bug) {
    LOG.error(
        "A message from {} could not be processed, and goes back",
        Text.quote(plan.source().queue()),
        Text.forLog(bug));
    return AFTER_BUG;
  }

  private Channels.Listener listenerOf(Subscription from) {
    return new Channels.Listener() {
      @Override
      public void subscribed() {
        update(now -> state.subscribed(from));
      }

      @Override
      public void delivered(long tag, InboundMessage delivery) {
        List<Task> tasks =
            state.wants(from, delivery)
                ? processor.accept(delivery, from.feed.source.queue())
                : List.of();
        update(now -> state.delivered(from, tag, delivery, tasks, now));
      }

      @Override
      public void lost(Loss loss, String why) {
        update(now -> state.lost(from, loss, why, now));
      }
    };
  }

  /** Puts each effect off until the lock is free. */
  private final class Deferred implements Effects {
    @Override
    public void open(Subscription subscription) {
      boolean redeclare = subscription.feed.wasMissing;
      onChannel(
          () -> channels.open(subscription, redeclare, listenerOf(subscription)),
          now -> state.opened(subscription));
    }

    @Override
    public void acknowledge(Subscription subscription, List<Subscription.Acknowledgement> all) {
      onChannel(
          () -> channels.acknowledge(subscription, all),
          now -> state.acknowledged(subscription, now));
    }

    @Override
    public void close(Subscription subscription) {
      onChannel(() -> channels.close(subscription), now -> state.closed(subscription));
    }

    @Override
    public void screen(List<Held> messages) {
      toDo.add(() -> QueueConsumer.this.screen(messages));
    }

    @Override
    public void withdraw(Held message) {
      Optional.ofNullable(message.screening)
          .ifPresent(asked -> toDo.add(() -> asked.cancel(false)));
    }

    @Override
    public void released(Held message) {
      toDo.add(message.task::released);
    }

    @Override
    public void start(Run run) {
      toDo.add(() -> handlers.start(run));
    }

    @Override
    public void interrupt(Run run) {
      toDo.add(() -> handlers.interrupt(run));
    }

    @Override
    public void timeOut(List<Held> messages, Run run, boolean isEarlier) {
      toDo.add(() -> QueueConsumer.this.timeOut(messages, run, isEarlier));
    }

    @Override
    public void settle(Held message, Settlement settlement) {
      toDo.add(() -> settler.settle(message, settlement));
    }

    @Override
    public void move(Held message, Move to) {
      toDo.add(() -> QueueConsumer.this.move(message, to));
    }

    @Override
    public void wakeIn(long nanos) {
      toDo.add(() -> context.timers().schedule(Duration.ofNanos(nanos), () -> update(now -> {})));
    }

    @Override
    public void outageBegan(Feed feed, String why) {
      String queue = Text.quote(feed.source.queue());
      toDo.add(
          () ->
              context
                  .log()
                  .execute(
                      () -> LOG.warn("The consumer of {} is subscribing again: {}", queue, why)));
    }

    @Override
    public void ended() {
      toDo.add(() -> ended.complete(true));
    }

    private void onChannel(Supplier<CompletableFuture<?>> operation, LongConsumer whenDone) {
      toDo.add(() -> Futures.whenDone(operation.get(), (result, failure) -> update(whenDone)));
    }
  }
}
