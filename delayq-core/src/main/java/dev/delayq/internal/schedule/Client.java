package dev.delayq.internal.schedule;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.delayq.ConsumerHandle;
import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.Health;
import dev.delayq.internal.broker.Consuming;
import dev.delayq.internal.broker.DeliveryProcessor;
import dev.delayq.internal.broker.Transport;
import dev.delayq.internal.layout.DeclarationGroup;
import dev.delayq.internal.support.Checks;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Futures;
import dev.delayq.internal.support.InFlightLimiter;
import dev.delayq.internal.support.Text;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

/** What every kind of queue does alike: it limits calls, ends them in time, and closes. */
public final class Client {
  /** The transport ends each call by its deadline; this is for one that fails to. */
  private static final long SLACK_NANOS = SECONDS.toNanos(2);

  private static final Duration TIME_FOR_LAST_EVENTS = Duration.ofSeconds(2);
  private static final Duration TIME_FOR_LAST_RECORDS = Duration.ofMillis(450);

  public static final Health CLOSED =
      new ClientHealth(
          List.of(new Health.Problem(Health.Kind.CLOSED, "the client is closed")), List.of());

  /** A list of problems, as users see it. */
  public record ClientHealth(List<Health.Problem> problems, List<String> paused)
      implements Health {}

  private final ClientSettings settings;
  private final Transport transport;
  private final InFlightLimiter limiter;
  private final CountDownLatch ended = new CountDownLatch(1);
  private final AtomicBoolean closing = new AtomicBoolean();
  private final List<Supplier<List<Health.Problem>>> problems = new CopyOnWriteArrayList<>();
  private final List<Runnable> atClosing = new CopyOnWriteArrayList<>();
  private volatile Journal journal = Journal.OFF;
  private volatile boolean closed;

  public Client(ClientSettings settings, Transport transport, InFlightLimiter.Room room) {
    this.limiter = new InFlightLimiter(room);
    this.settings = settings;
    this.transport = transport;
    problems.add(transport::problems);
  }

  public ClientSettings settings() {
    return settings;
  }

  public Transport transport() {
    return transport;
  }

  public long now() {
    return transport.clock().millis();
  }

  public Deadline publishDeadline() {
    return Deadline.after(settings.publishTimeout(), transport.ticker());
  }

  /** Declares what a new queue starts with, and leaves nothing running if that fails. */
  public void declareOrClose(List<DeclarationGroup> groups) {
    try {
      transport.declare(groups);
    } catch (RuntimeException failure) {
      transport.close(Deadline.after(Duration.ZERO));
      throw failure;
    }
  }

  public <T> T call(ConfirmedCall<T> call) {
    return begin(call).get();
  }

  /** Starts a call, and returns what waits for its end. No callback thread takes part. */
  public <T> Supplier<T> begin(ConfirmedCall<T> call) {
    Deadline deadline = publishDeadline();
    acquire(call, deadline);
    CompletableFuture<T> pending = start(call, deadline);
    Futures.whenDone(pending, (result, failure) -> limiter.release(call.queue(), call.bytes()));
    return () -> {
      T result = await(call, pending, deadline);
      call.onSuccess().accept(result);
      return result;
    };
  }

  public <T> CompletableFuture<T> callAsync(ConfirmedCall<T> call) {
    return callAsync(call, settings.publishTimeout());
  }

  /** The publish timeout applies if it is the shorter. */
  public <T> CompletableFuture<T> callAsync(ConfirmedCall<T> call, Duration timeout) {
    Deadline deadline =
        timeout.compareTo(settings.publishTimeout()) < 0
            ? Deadline.after(timeout, transport.ticker())
            : publishDeadline();
    try {
      acquire(call, deadline);
    } catch (DelayQueueException noRoom) {
      return CompletableFuture.failedFuture(noRoom);
    }
    CompletableFuture<T> forUser = new CompletableFuture<>();
    Executor callbacks = transport.callbacks().forFutures();
    Futures.whenDone(
        start(call, deadline),
        (result, failure) ->
            callbacks.execute(
                () -> {
                  // Released here and not sooner, so that the limit also bounds the callbacks.
                  limiter.release(call.queue(), call.bytes());
                  if (failure == null) {
                    call.onSuccess().accept(result);
                    forUser.complete(result);
                  } else {
                    forUser.completeExceptionally(call.failed(failure));
                  }
                }));
    return forUser;
  }

  public ConsumerHandle subscribe(Consuming.Plan plan, DeliveryProcessor processor) {
    if (!closing.get()) {
      ConsumerHandle consumer = transport.subscribe(plan, processor);
      if (!closing.get()) {
        return consumer;
      }
      consumer.close(Duration.ZERO);
    }
    throw closedError();
  }

  public boolean isClosing() {
    return closing.get();
  }

  public boolean isClosed() {
    return closed;
  }

  public void checkOpen() {
    if (closed) {
      throw closedError();
    }
  }

  /** Adds a feature's problems to {@link #health}. The source must not block. */
  public void report(Supplier<List<Health.Problem>> source) {
    problems.add(source);
  }

  /** Adds a step for when the last call has been made. It must not block. */
  public void whenClosing(Runnable step) {
    atClosing.add(step);
  }

  public void keep(Journal kept) {
    journal = kept;
  }

  public Journal journal() {
    return journal;
  }

  /** Waits for the journal to write what it holds, but never fails for it. */
  public void flushJournal(Deadline deadline) {
    awaitQuietly(journal.flush(), deadline);
  }

  public Health health() {
    return closing.get()
        ? CLOSED
        : new ClientHealth(
            problems.stream().flatMap(source -> source.get().stream()).toList(), List.of());
  }

  public void close(Duration timeout) {
    Deadline deadline = Deadline.after(Checks.timeout(timeout));
    transport.runClose(closing(List.of(this), deadline));
  }

  /** Has these queues take no new consumer, and returns what closes them side by side. */
  public static Runnable closing(List<Client> queues, Deadline deadline) {
    List<Client> first = queues.stream().filter(each -> !each.closing.getAndSet(true)).toList();
    return () -> {
      shutDown(first, deadline);
      // A shutdown hook that comes second must not let the JVM halt while the first still drains.
      queues.forEach(each -> deadline.await(each.ended));
    };
  }

  private static void shutDown(List<Client> queues, Deadline deadline) {
    try {
      // All consumers go first, because their retries and their handlers need any queue's
      // publisher.
      queues.forEach(each -> each.transport.stopConsumers(deadline));
      queues.forEach(each -> each.transport.closeConsumers(deadline));
      queues.forEach(each -> each.closed = true);
      queues.forEach(each -> each.atClosing.forEach(Runnable::run));
      queues.forEach(each -> each.limiter.awaitEmpty(deadline));
      List<CompletableFuture<?>> flushes = new ArrayList<>();
      queues.forEach(each -> flushes.add(each.journal.flush()));
      Deadline flushed = deadline.orSooner(Deadline.after(TIME_FOR_LAST_EVENTS));
      flushes.forEach(flush -> awaitQuietly(flush, flushed));
      queues.forEach(each -> each.journal.close());
      Deadline written = Deadline.after(TIME_FOR_LAST_RECORDS);
      queues.forEach(each -> each.transport.close(written));
    } finally {
      queues.forEach(each -> each.ended.countDown());
    }
  }

  private static void awaitQuietly(CompletableFuture<?> future, Deadline deadline) {
    CountDownLatch done = new CountDownLatch(1);
    Futures.whenDone(future, (result, failure) -> done.countDown());
    var unused = deadline.await(done);
  }

  private void acquire(ConfirmedCall<?> call, Deadline deadline) {
    checkOpen();
    try {
      if (transport.callbacks().isCompletingFutures()
          ? limiter.acquireWithoutWaiting(call.queue(), call.bytes())
          : limiter.acquire(call.queue(), call.bytes(), deadline)) {
        return;
      }
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw call.failed(
          Reason.INTERRUPTED, "interrupted while waiting for room", interrupted, false);
    }
    throw call.failed(Reason.NOT_SENT, "too many earlier calls are still unconfirmed", null, false);
  }

  private <T> CompletableFuture<T> start(ConfirmedCall<T> call, Deadline deadline) {
    try {
      return call.start().apply(deadline);
    } catch (RuntimeException | Error notStarted) {
      limiter.release(call.queue(), call.bytes());
      throw notStarted;
    }
  }

  private static <T> T await(
      ConfirmedCall<T> call, CompletableFuture<T> pending, Deadline deadline) {
    try {
      return pending.get(deadline.remainingNanos() + SLACK_NANOS, NANOSECONDS);
    } catch (ExecutionException failure) {
      throw call.failed(failure);
    } catch (TimeoutException late) {
      throw call.failed(Reason.UNCONFIRMED, "no answer within the publish timeout", late, true);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw call.failed(
          Reason.INTERRUPTED, "interrupted while waiting for the broker", interrupted, true);
    }
  }

  private IllegalStateException closedError() {
    return new IllegalStateException(
        "queue " + Text.quote(settings.names().name()) + " has been closed by close()");
  }
}
