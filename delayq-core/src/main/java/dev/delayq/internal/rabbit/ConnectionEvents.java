package dev.delayq.internal.rabbit;

import dev.delayq.DelayQueueListener;
import dev.delayq.Health;
import dev.delayq.internal.broker.Callbacks;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reports an outage or an alarm once, however many of a client's connections it hits. */
final class ConnectionEvents {
  private static final Logger LOG = LoggerFactory.getLogger(ConnectionEvents.class);

  private final String name;
  private final DelayQueueListener listener;
  private final Callbacks callbacks;
  private final List<RecoveringConnection> connections = new CopyOnWriteArrayList<>();
  private boolean hasConnected;
  private boolean down;
  private boolean blocked;

  ConnectionEvents(String name, DelayQueueListener listener, Callbacks callbacks) {
    this.name = name;
    this.listener = listener;
    this.callbacks = callbacks;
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
    if (outage.isPresent() && !down) {
      LOG.warn(
          "{} {}: {}",
          name,
          hasConnected
              ? "lost the broker and is reconnecting"
              : "is not connected yet, and keeps trying",
          outage.get());
      callbacks.tellListener(0, () -> listener.onDisconnected(outage.get()));
    } else if (outage.isEmpty() && down) {
      LOG.info("{} is connected{}", name, hasConnected ? " again" : "");
      callbacks.tellListener(0, listener::onRecovered);
    }
    down = outage.isPresent();
    hasConnected |= !down && connections.stream().noneMatch(RecoveringConnection::isUntried);
    Optional<String> alarm = first(RecoveringConnection::blockedBy);
    if (alarm.isPresent() && !blocked) {
      LOG.warn("The broker blocks publishing to {}: {}", name, alarm.get());
      callbacks.tellListener(0, () -> listener.onBlocked(alarm.get()));
    } else if (alarm.isEmpty() && blocked) {
      LOG.info("The broker no longer blocks publishing to {}", name);
      callbacks.tellListener(0, listener::onUnblocked);
    }
    blocked = alarm.isPresent();
  }

  private Optional<String> first(Function<RecoveringConnection, @Nullable String> problem) {
    return connections.stream()
        .flatMap(connection -> Stream.ofNullable(problem.apply(connection)))
        .findFirst();
  }
}
