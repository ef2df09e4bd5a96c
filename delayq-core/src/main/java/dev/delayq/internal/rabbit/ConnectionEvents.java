package dev.delayq.internal.rabbit;

import dev.delayq.DelayQueueListener;
import dev.delayq.Health;
import dev.delayq.internal.broker.Callbacks;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reports an outage or an alarm once, however many of a client's connections it hits. */
final class ConnectionEvents {
  private static final Logger LOG = LoggerFactory.getLogger(ConnectionEvents.class);

  private final String name;
  private final List<Consumer<Consumer<DelayQueueListener>>> listeners = new ArrayList<>();
  private final List<RecoveringConnection> connections = new CopyOnWriteArrayList<>();
  private boolean hasConnected;
  private Optional<String> down = Optional.empty();
  private Optional<String> blocked = Optional.empty();

  ConnectionEvents(String name) {
    this.name = name;
  }

  /** Tells of an outage or an alarm that has begun already too. Returns what ends the listening. */
  synchronized Runnable listen(DelayQueueListener listener, Callbacks callbacks) {
    Consumer<Consumer<DelayQueueListener>> told =
        event -> callbacks.tellListener(0, () -> event.accept(listener));
    down.ifPresent(why -> told.accept(each -> each.onDisconnected(why)));
    blocked.ifPresent(why -> told.accept(each -> each.onBlocked(why)));
    listeners.add(told);
    return () -> {
      synchronized (this) {
        listeners.remove(told);
      }
    };
  }

  void watch(RecoveringConnection connection) {
    connections.add(connection);
    connection.addListener(this::report);
    report();
  }

  List<Health.Problem> problems() {
    List<Health.Problem> problems = new ArrayList<>();
    first(RecoveringConnection::outage)
        .map(why -> "not connected to the broker: " + why)
        .ifPresent(words -> problems.add(new Health.Problem(Health.Kind.DISCONNECTED, words)));
    first(RecoveringConnection::blockedBy)
        .map(why -> "the broker has an alarm and blocks publishing: " + why)
        .ifPresent(words -> problems.add(new Health.Problem(Health.Kind.BROKER_ALARM, words)));
    return problems;
  }

  private synchronized void report() {
    Optional<String> outage = first(RecoveringConnection::outage);
    if (outage.isPresent() && down.isEmpty()) {
      LOG.warn(
          "{} {}: {}",
          name,
          hasConnected
              ? "lost the broker and is reconnecting"
              : "is not connected yet, and keeps trying",
          outage.get());
      tell(listener -> listener.onDisconnected(outage.get()));
    } else if (outage.isEmpty() && down.isPresent()) {
      LOG.info("{} is connected{}", name, hasConnected ? " again" : "");
      tell(DelayQueueListener::onRecovered);
    }
    down = outage;
    hasConnected |=
        down.isEmpty() && connections.stream().noneMatch(RecoveringConnection::isUntried);
    Optional<String> alarm = first(RecoveringConnection::blockedBy);
    if (alarm.isPresent() && blocked.isEmpty()) {
      LOG.warn("The broker blocks publishing to {}: {}", name, alarm.get());
      tell(listener -> listener.onBlocked(alarm.get()));
    } else if (alarm.isEmpty() && blocked.isPresent()) {
      LOG.info("The broker no longer blocks publishing to {}", name);
      tell(DelayQueueListener::onUnblocked);
    }
    blocked = alarm;
  }

  private void tell(Consumer<DelayQueueListener> event) {
    listeners.forEach(listener -> listener.accept(event));
  }

  private Optional<String> first(Function<RecoveringConnection, @Nullable String> problem) {
    return connections.stream()
        .flatMap(connection -> Stream.ofNullable(problem.apply(connection)))
        .findFirst();
  }
}
