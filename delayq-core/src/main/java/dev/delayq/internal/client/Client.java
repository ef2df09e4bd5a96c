package dev.delayq.internal.client;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.delayq.ConsumerHandle;
import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.DelayQueueListener;
import dev.delayq.Health;
import dev.delayq.internal.layout.DeclarationGroup;
import dev.delayq.internal.spi.ClientSettings;
import dev.delayq.internal.spi.Consuming;
import dev.delayq.internal.spi.DeliveryProcessor;
import dev.delayq.internal.spi.Transport;
import dev.delayq.internal.support.Checks;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Futures;
import dev.delayq.internal.support.InFlightLimiter;
import dev.delayq.internal.support.Text;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** What every kind of queue does alike: it limits calls, ends them in time, and closes. */
final class Client {
  /** The transport ends each call by its deadline; this is for one that fails to. */
  private static final long SLACK_NANOS = SECONDS.toNanos(2);

  private record ClientHealth(List<Health.Problem> details) implements Health {
    @Override
    public List<String> problems() {
      return details.stream().map(Health.Problem::description).toList();
    }
  }

  private final ClientSettings settings;
  private final Transport transport;
  private final DropChecks dropChecks;
  private final InFlightLimiter limiter = new InFlightLimiter();
  private final CountDownLatch ended = new CountDownLatch(1);
  private final AtomicBoolean closing = new AtomicBoolean();
  private volatile boolean closed;

  Client(ClientSettings settings, Transport transport) {
    this.settings = settings;
    this.transport = transport;
    this.dropChecks = new DropChecks(transport);
  }

  ClientSettings settings() {
    return settings;
  }

  Transport transport() {
    return transport;
  }

  DropChecks dropChecks() {
    return dropChecks;
  }

  long now() {
    return transport.clock().millis();
  }

  Deadline publishDeadline() {
    return Deadline.after(settings.publishTimeout());
  }

  /** Declares what a new queue starts with, and leaves nothing running if that fails. */
  void declareOrClose(List<DeclarationGroup> groups) {
    try {
      transport.declare(groups);
    } catch (RuntimeException failure) {
      transport.close();
      throw failure;
    }
  }

  <T> T call(ConfirmedCall<T> call) {
    Deadline deadline = publishDeadline();
    acquire(call, deadline);
    CompletableFuture<T> pending = start(call, deadline);
    Futures.whenDone(pending, (result, failure) -> limiter.release(call.queue(), call.bytes()));
    T result = await(call, pending, deadline);
    call.onSuccess().accept(result);
    return result;
  }

  <T> CompletableFuture<T> callAsync(ConfirmedCall<T> call) {
    return callAsync(call, settings.publishTimeout());
  }

  /** The publish timeout applies if it is the shorter. */
  <T> CompletableFuture<T> callAsync(ConfirmedCall<T> call, Duration timeout) {
    Deadline deadline =
        timeout.compareTo(settings.publishTimeout()) < 0
            ? Deadline.after(timeout)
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

  ConsumerHandle subscribe(Consuming.Source source, DeliveryProcessor processor) {
    if (!closing.get()) {
      ConsumerHandle consumer = transport.subscribe(source, processor);
      if (!closing.get()) {
        return consumer;
      }
      consumer.close(Duration.ZERO);
    }
    throw closedError();
  }

  void checkOpen() {
    if (closed) {
      throw closedError();
    }
  }

  /** Tells the listeners of a delivery's fate, without holding its acknowledgement up. */
  void tellListener(ReceivedMessage about, Consumer<DelayQueueListener> event) {
    DelayQueueListener listener = settings.listener();
    if (!(listener instanceof GuardedListener guarded && guarded.isEmpty())) {
      transport
          .callbacks()
          .tellListener(about.content().body().length, () -> event.accept(listener));
    }
  }

  Health health() {
    return new ClientHealth(
        closing.get()
            ? List.of(new Health.Problem(Health.Kind.CLOSED, "the client is closed"))
            : List.copyOf(transport.problems()));
  }

  void close(Duration timeout) {
    Deadline deadline = Deadline.after(Checks.timeout(timeout));
    boolean first = !closing.getAndSet(true);
    transport.runClose(first ? () -> shutDown(deadline) : () -> awaitEnd(deadline));
  }

  private void shutDown(Deadline deadline) {
    try {
      // Consumers go first, because their retries and their handlers need the publisher.
      transport.closeConsumers(deadline);
      closed = true;
      limiter.awaitEmpty(deadline);
      transport.close();
    } finally {
      ended.countDown();
    }
  }

  /** A shutdown hook that comes second must not let the JVM halt while the first still drains. */
  private void awaitEnd(Deadline deadline) {
    try {
      var unused = ended.await(deadline.remainingNanos(), NANOSECONDS);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
    }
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
