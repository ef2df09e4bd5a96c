package dev.delayq.internal.client;

import static java.util.Objects.requireNonNullElse;

import com.rabbitmq.client.Address;
import com.rabbitmq.client.ConnectionFactory;
import dev.delayq.DelayQueueListener;
import dev.delayq.Message;
import dev.delayq.internal.broker.Timeouts;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.rabbit.BrokerUri;
import dev.delayq.internal.rabbit.Connector;
import dev.delayq.internal.schedule.ClientSettings;
import dev.delayq.internal.schedule.GuardedListener;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ThreadFactory;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The options of a {@link dev.delayq.ClientBuilder}, as they were when it was used.
 *
 * @param listeners without those of the client that the queue is on
 */
record ClientOptions(
    @Nullable BrokerUri uri,
    @Nullable ConnectionFactory factory,
    List<Address> addresses,
    boolean connectsLazily,
    Timeouts timeouts,
    @Nullable Duration givenPublishTimeout,
    @Nullable ThreadFactory handlerThreads,
    List<DelayQueueListener> listeners,
    List<UnaryOperator<Message>> beforePublish,
    List<ClientSettings.Wrapper> aroundHandler) {
  ClientOptions {
    if (uri != null && factory != null) {
      throw new IllegalStateException("both uri and connectionFactory are set; give only one");
    }
  }

  boolean namesABroker() {
    return uri != null || factory != null || !addresses.isEmpty();
  }

  /** Returns those of a queue on a client, which supplies what the queue does not set. */
  ClientOptions within(ClientOptions client) {
    ClientOptions login = uri != null || factory != null ? this : client;
    return new ClientOptions(
        login.uri,
        login.factory,
        namesABroker() ? addresses : client.addresses,
        connectsLazily || client.connectsLazily,
        client.timeouts,
        givenPublishTimeout != null ? givenPublishTimeout : client.givenPublishTimeout,
        handlerThreads != null ? handlerThreads : client.handlerThreads,
        listeners,
        concat(client.beforePublish, beforePublish),
        concat(client.aroundHandler, aroundHandler));
  }

  /** Returns those for work of delayq's own, in which no code of the user's takes part. */
  ClientOptions unheard() {
    return new ClientOptions(
        uri,
        factory,
        addresses,
        connectsLazily,
        timeouts,
        givenPublishTimeout,
        null,
        List.of(),
        List.of(),
        List.of());
  }

  Duration publishTimeout() {
    return requireNonNullElse(givenPublishTimeout, Duration.ofSeconds(30));
  }

  /** The other listeners are called before its own. */
  ClientSettings settings(ResourceNames names, List<DelayQueueListener> otherListeners) {
    return new ClientSettings(
        names,
        publishTimeout(),
        timeouts,
        new GuardedListener(concat(otherListeners, listeners)),
        beforePublish,
        aroundHandler);
  }

  Connector connector() {
    return uri != null
        ? Connector.of(uri, addresses, timeouts)
        : Connector.of(factory != null ? factory : new ConnectionFactory(), addresses, timeouts);
  }

  private static <T> List<T> concat(List<T> first, List<T> second) {
    return Stream.concat(first.stream(), second.stream()).toList();
  }
}
