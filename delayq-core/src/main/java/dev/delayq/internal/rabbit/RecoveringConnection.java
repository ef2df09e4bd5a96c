package dev.delayq.internal.rabbit;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.internal.broker.Timeouts;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Failures;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A connection that reconnects. Its thread carries out what the {@link ConnectionState} decides.
 */
public final class RecoveringConnection {
  /**
   * amqp-client cannot report a broken connection while a write is stuck on it, so it is polled.
   */
  private static final Duration POLL = Duration.ofMillis(250);

  private static final Duration TIME_TO_CLOSE_UNFIT = Duration.ofSeconds(1);

  /** Beyond the factory's own timeouts for connecting and for the handshake. */
  private static final Duration LONGEST_TRY = Duration.ofMinutes(5);

  private final Connector connector;
  private final ClientThreads threads;
  private final String name;
  private final List<Consumer<AmqpConnection>> checks = new CopyOnWriteArrayList<>();
  private final List<DelayQueueException> firstFailures = new ArrayList<>();
  private final List<Runnable> listeners = new CopyOnWriteArrayList<>();
  private final AtomicReference<@Nullable Socket> connecting = new AtomicReference<>();
  private ConnectionState state = new ConnectionState.Down(0, 0, 0);
  private boolean hasConnected;
  private volatile @Nullable AmqpConnection connection;
  private volatile @Nullable String outage;

  /** The broker shows the name in its list of connections. */
  RecoveringConnection(Connector connector, ClientThreads threads, String name) {
    this.connector = connector;
    this.threads = threads;
    this.name = name;
  }

  /** A new connection is used only if the check returns. Otherwise the next address is tried. */
  public void require(Consumer<AmqpConnection> check) {
    checks.add(check);
  }

  public Timeouts timeouts() {
    return connector.timeouts();
  }

  public boolean isAmazonMq() {
    return connector.isAmazonMq();
  }

  /** Waits until an address has taken the client, and throws if each has failed once. */
  synchronized void awaitFirstRound() {
    BooleanSupplier allFailed = () -> firstFailures.size() == connector.addressCount();
    if (!Deadline.after(LONGEST_TRY.multipliedBy(connector.addressCount()))
        .await(this, () -> hasConnected || allFailed.getAsBoolean())) {
      throw notConnected();
    }
    if (!hasConnected) {
      DelayQueueException mostUseful =
          firstFailures.stream()
              .filter(failure -> !Failures.isTransient(failure))
              .findFirst()
              .orElse(firstFailures.get(0));
      String all =
          firstFailures.stream().map(Throwable::getMessage).collect(Collectors.joining(" / "));
      throw new DelayQueueException(mostUseful.reason(), all, mostUseful.getCause());
    }
  }

  void start() {
    threads.start("reconnect", this::stayConnected);
  }

  /** Runs the listener, which must not block, after each change. */
  public void addListener(Runnable listener) {
    listeners.add(listener);
  }

  public @Nullable AmqpConnection current() {
    AmqpConnection current = connection;
    return current != null && current.isOpen() ? current : null;
  }

  /** Says why the connection is down, or null if it is up or yet to be tried. */
  public @Nullable String outage() {
    return outage;
  }

  /** Tells whether the first try to connect has yet to end. */
  synchronized boolean isUntried() {
    return connection == null && outage == null;
  }

  public @Nullable String blockedBy() {
    AmqpConnection current = current();
    return current == null ? null : current.blockedBy();
  }

  /** Waits for the connection as long as for the answer to a request. */
  public synchronized AmqpConnection await() {
    Deadline.after(timeouts().request()).await(this, () -> current() != null || isClosed());
    AmqpConnection current = current();
    if (current == null) {
      throw isClosed() ? Failures.closed() : notConnected();
    }
    return current;
  }

  private DelayQueueException notConnected() {
    return new DelayQueueException(
        Thread.currentThread().isInterrupted() ? Reason.INTERRUPTED : Reason.UNREACHABLE,
        "Not connected to the broker: " + requireNonNullElse(outage, "still connecting"),
        null);
  }

  public void close(Deadline deadline) {
    synchronized (this) {
      state = new ConnectionState.Closed();
      notifyAll();
    }
    AmqpConnection.reset(connecting.get());
    AmqpConnection last = connection;
    if (last != null) {
      last.close(deadline);
    }
  }

  private void stayConnected() {
    while (!isClosed()) {
      AmqpConnection current = connection;
      if (current == null) {
        if (pauseBeforeConnecting()) {
          connect();
        }
      } else if (awaitLoss(current)) {
        String why = current.whyClosed();
        current.abort(why);
        disconnected(why);
      }
    }
  }

  private synchronized boolean pauseBeforeConnecting() {
    return state instanceof ConnectionState.Down down
        && !Deadline.after(Duration.ofMillis(down.pauseMillis())).await(this, this::isClosed);
  }

  private synchronized boolean awaitLoss(AmqpConnection current) {
    return Deadline.after(POLL).await(this, () -> !current.isOpen() || isClosed()) && !isClosed();
  }

  /** A user's code runs in here, such as a credentials provider, and may throw anything. */
  private void connect() {
    try {
      connected(connector.connect(nextAddress(), name, threads, connecting));
    } catch (RuntimeException | Error thrown) {
      DelayQueueException failure = AmqpErrors.translate("connect", thrown);
      synchronized (this) {
        if (!hasConnected && firstFailures.size() < connector.addressCount()) {
          firstFailures.add(failure);
        }
      }
      disconnected(String.valueOf(failure.getMessage()));
    } finally {
      connecting.set(null);
    }
  }

  private void connected(AmqpConnection opened) {
    // First, so that an alarm during the check is not missed.
    opened.addListener(this::notifyListeners);
    try {
      checks.forEach(check -> check.accept(opened));
    } catch (DelayQueueException unfit) {
      opened.close(Deadline.after(TIME_TO_CLOSE_UNFIT));
      throw unfit;
    } catch (RuntimeException | Error failure) {
      opened.abort("its check failed");
      throw AmqpErrors.translate("check a new connection", failure);
    }
    connecting.set(null);
    synchronized (this) {
      state = state.connected(monotonicMillis());
      if (isClosed()) {
        opened.abort("closed");
        return;
      }
      connection = opened;
      hasConnected = true;
      outage = null;
    }
    notifyListeners();
  }

  private void disconnected(String why) {
    synchronized (this) {
      if (isClosed()) {
        return;
      }
      state =
          state.failed(monotonicMillis(), connector.addressCount(), ThreadLocalRandom.current());
      connection = null;
      outage = why;
    }
    notifyListeners();
  }

  private void notifyListeners() {
    synchronized (this) {
      notifyAll();
    }
    if (!isClosed()) {
      listeners.forEach(Runnable::run);
    }
  }

  private synchronized int nextAddress() {
    return state instanceof ConnectionState.Down down ? down.address() : 0;
  }

  synchronized boolean isClosed() {
    return state instanceof ConnectionState.Closed;
  }

  private static long monotonicMillis() {
    return NANOSECONDS.toMillis(System.nanoTime());
  }
}
