package dev.delayq.internal.client;

import com.rabbitmq.client.Address;
import com.rabbitmq.client.ConnectionFactory;
import dev.delayq.BatchHandler;
import dev.delayq.ClientBuilder;
import dev.delayq.DelayQueueListener;
import dev.delayq.Handler;
import dev.delayq.Message;
import dev.delayq.internal.broker.Timeouts;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.rabbit.BrokerUri;
import dev.delayq.internal.schedule.ClientSettings;
import dev.delayq.internal.support.Checks;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadFactory;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Collects the options that every kind of queue has. */
abstract class AbstractClientBuilder<B extends ClientBuilder<B>> implements ClientBuilder<B> {
  /** Bounds how late a key record can be resent, for which its writer must still be remembered. */
  private static final Duration LONGEST_PUBLISH_TIMEOUT = Duration.ofMinutes(5);

  private final List<DelayQueueListener> listeners = new ArrayList<>();
  private final List<UnaryOperator<Message>> beforePublish = new ArrayList<>();
  private final List<ClientSettings.Wrapper> aroundHandler = new ArrayList<>();
  private @Nullable ResourceNames names;
  private @Nullable BrokerUri fromUri;
  private @Nullable ConnectionFactory usersFactory;
  private List<Address> addresses = List.of();
  private boolean connectsLazily;
  private Timeouts timeouts = Timeouts.DEFAULT;
  private @Nullable Duration publishTimeout;
  private @Nullable ThreadFactory handlerThreads;

  abstract B self();

  @Override
  public B name(String name) {
    names = new ResourceNames(name);
    return self();
  }

  @Override
  public B uri(String uri) {
    fromUri = BrokerUri.parse(uri);
    return self();
  }

  @Override
  public B addresses(String... addresses) {
    if (Checks.given("addresses", addresses).length == 0) {
      throw new IllegalArgumentException("addresses is empty; give at least one host or host:port");
    }
    this.addresses = Stream.of(addresses).map(BrokerUri::parseAddress).toList();
    return self();
  }

  @Override
  public B connectionFactory(ConnectionFactory factory) {
    usersFactory = Checks.given("connectionFactory", factory);
    return self();
  }

  @Override
  public B connectLazily() {
    connectsLazily = true;
    return self();
  }

  @Override
  public B publishTimeout(Duration timeout) {
    publishTimeout =
        Checks.between("publishTimeout", timeout, Duration.ofMillis(1), LONGEST_PUBLISH_TIMEOUT);
    return self();
  }

  @Override
  public B listener(DelayQueueListener listener) {
    listeners.add(Checks.given("listener", listener));
    return self();
  }

  @Override
  public B beforePublish(UnaryOperator<Message> step) {
    beforePublish.add(Checks.given("beforePublish", step));
    return self();
  }

  @Override
  public B aroundHandler(UnaryOperator<Handler> wrapper) {
    aroundHandler.add(new ClientSettings.Wrapper(Checks.given("aroundHandler", wrapper), null));
    return self();
  }

  @Override
  public B aroundHandler(UnaryOperator<Handler> wrapper, UnaryOperator<BatchHandler> ofBatches) {
    aroundHandler.add(
        new ClientSettings.Wrapper(
            Checks.given("aroundHandler", wrapper),
            Checks.given("the wrapper of batches", ofBatches)));
    return self();
  }

  @Override
  public B handlerThreads(ThreadFactory factory) {
    handlerThreads = Checks.given("handlerThreads", factory);
    return self();
  }

  /** For tests, which need not wait for as long as a real broker may take. */
  public B timeouts(Timeouts shorter) {
    timeouts = shorter;
    return self();
  }

  ResourceNames names() {
    if (names == null) {
      throw new IllegalStateException("the queue has no name; call name(...) on the builder");
    }
    return names;
  }

  ClientOptions options() {
    return new ClientOptions(
        fromUri,
        usersFactory,
        addresses,
        connectsLazily,
        timeouts,
        publishTimeout,
        handlerThreads,
        List.copyOf(listeners),
        List.copyOf(beforePublish),
        List.copyOf(aroundHandler));
  }
}
