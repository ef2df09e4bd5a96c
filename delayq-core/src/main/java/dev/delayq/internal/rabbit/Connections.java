package dev.delayq.internal.rabbit;

import dev.delayq.DelayQueueListener;
import dev.delayq.Health;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Text;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One client's connections and threads. Publishing has a connection to itself, because an alarm
 * stops the broker reading from it, and acknowledgements and declares must get through.
 */
public final class Connections {
  private static final Logger LOG = LoggerFactory.getLogger(Connections.class);

  private final String name;
  private final Connector connector;
  private final ClientThreads threads;
  private final CallbackThreads.Shared callbacks = new CallbackThreads.Shared();
  private final ConnectionEvents events;
  private final RecoveringConnection consuming;
  private final RecoveringConnection publishing;
  private final List<RecoveringConnection> all = new CopyOnWriteArrayList<>();
  private final AtomicBoolean hasWarnedOfProduct = new AtomicBoolean();
  private boolean closed;

  /** Connects to nothing yet. */
  public Connections(String name, Connector connector) {
    this.name = name;
    this.connector = connector;
    this.threads = new ClientThreads(name);
    this.events = new ConnectionEvents(name);
    this.consuming = newConnection("consuming");
    this.publishing = newConnection("publishing");
    consuming.require(this::warnUnlessRabbitMq);
  }

  /**
   * Connects in the background.
   *
   * @param waits whether to wait for that, and throw if no address takes the client
   */
  public void start(boolean waits) {
    for (RecoveringConnection connection : List.of(consuming, publishing)) {
      connection.start();
      if (waits) {
        connection.awaitFirstRound();
      }
    }
    events.watch(consuming);
    events.watch(publishing);
  }

  /** Opens a further connection in the background. The broker shows its role in its name. */
  public RecoveringConnection open(String role) {
    RecoveringConnection connection = openUnwatched(role);
    events.watch(connection);
    return connection;
  }

  /** Like {@link #open}, for one whose outages are not the client's. */
  public synchronized RecoveringConnection openUnwatched(String role) {
    RecoveringConnection connection = newConnection(role);
    if (closed) {
      connection.close(Deadline.after(Duration.ZERO));
    } else {
      connection.start();
    }
    return connection;
  }

  public RecoveringConnection consuming() {
    return consuming;
  }

  public RecoveringConnection publishing() {
    return publishing;
  }

  public ClientThreads threads() {
    return threads;
  }

  /** Each queue has its own, so that its slow callbacks hold up no other's. */
  public CallbackThreads newCallbacks() {
    return new CallbackThreads(threads, callbacks);
  }

  /** Tells a listener of outages and alarms. Returns what ends that. */
  public Runnable listen(DelayQueueListener listener, CallbackThreads callbacks) {
    return events.listen(listener, callbacks);
  }

  /** Returns the outages and alarms, under which every route fails for that one reason. */
  public List<Health.Problem> outages() {
    List<Health.Problem> outages = events.problems();
    return outages.isEmpty() && (consuming.isUntried() || publishing.isUntried())
        ? List.of(new Health.Problem(Health.Kind.DISCONNECTED, "not yet connected to the broker"))
        : outages;
  }

  public void close(Duration timePerStep) {
    synchronized (this) {
      closed = true;
    }
    Deadline deadline = Deadline.after(timePerStep);
    all.forEach(connection -> connection.close(deadline));
    threads.close(timePerStep);
  }

  private RecoveringConnection newConnection(String role) {
    RecoveringConnection connection =
        new RecoveringConnection(connector, threads, "delayq " + name + " " + role);
    all.removeIf(RecoveringConnection::isClosed);
    all.add(connection);
    return connection;
  }

  /**
   * Another broker may accept every declare and ignore its arguments, so nothing else would tell.
   */
  private void warnUnlessRabbitMq(AmqpConnection connection) {
    // Commercial editions put a brand before the name.
    if (!connection.product().contains("RabbitMQ") && !hasWarnedOfProduct.getAndSet(true)) {
      LOG.warn(
          "The broker of {} calls itself {}, not RabbitMQ. delayq relies on RabbitMQ's quorum"
              + " queues and at-least-once dead-lettering; without them, messages can be lost. See"
              + " docs/hosted-brokers.md",
          name,
          Text.quote(connection.product()));
    }
  }
}
