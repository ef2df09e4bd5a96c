package dev.delayq.spring.internal.queue;

import static java.util.Objects.requireNonNull;

import dev.delayq.DelayClient;
import java.lang.reflect.Method;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.rabbit.connection.AbstractConnectionFactory;
import org.springframework.amqp.rabbit.connection.ConnectionFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.function.SingletonSupplier;

/**
 * Connects as Spring's connection factory does. That already has the properties, the SSL bundle or
 * the service connection, whichever version of Boot made it.
 */
public final class RabbitQueueFactory implements QueueFactory, SmartInitializingSingleton {
  private final AbstractConnectionFactory spring;
  private final Supplier<List<String>> addresses;

  public RabbitQueueFactory(@Nullable ConnectionFactory spring) {
    if (spring == null) {
      throw new IllegalStateException(
          "delayq needs one ConnectionFactory bean of Spring AMQP, or a primary one. Boot makes it"
              + " if you add spring-boot-starter-rabbitmq (from Boot 4.2) or"
              + " spring-boot-starter-amqp (up to Boot 4.1).");
    }
    if (!(spring instanceof AbstractConnectionFactory direct)) {
      throw new IllegalStateException(
          "The ConnectionFactory bean is a "
              + spring.getClass().getName()
              + "; delayq needs a primary one that extends AbstractConnectionFactory.");
    }
    this.spring = direct;
    this.addresses = SingletonSupplier.of(() -> addressesOf(direct));
  }

  /** Later, the lock on the addresses may be held for a minute by whoever makes Spring connect. */
  @Override
  public void afterSingletonsInstantiated() {
    var unused = addresses.get();
  }

  @Override
  public DelayClient connect(DelayClient.Builder client, boolean hasTargets) {
    com.rabbitmq.client.ConnectionFactory factory = spring.getRabbitConnectionFactory().clone();
    factory.setCredentialsProvider(new CurrentLogin(spring.getRabbitConnectionFactory()));
    if (hasTargets) {
      // Spring declares its beans when it first connects, and must do so before delayq looks for
      // the target. delayq would not find the exchange, and would create the queue its own way.
      // A queue that is first used later finds the client connected, so it is done for all.
      factory.setSocketConfigurator(
          factory.getSocketConfigurator().andThen(socket -> spring.createConnection().close()));
    }
    client.connectionFactory(factory).connectLazily();
    List<String> all = addresses.get();
    return (all.isEmpty() ? client : client.addresses(all.toArray(String[]::new))).build();
  }

  @Override
  public Optional<com.rabbitmq.client.ConnectionFactory> broker() {
    return Optional.of(spring.getRabbitConnectionFactory());
  }

  /** Tells whether a factory is known to reach the broker and the virtual host that delayq uses. */
  public boolean connectsLike(AbstractConnectionFactory other) {
    return other.equals(spring)
        || other.equals(spring.getPublisherConnectionFactory())
        || (other.getVirtualHost().equals(spring.getVirtualHost())
            && !Collections.disjoint(
                orHost(addressesOf(other), other), orHost(addresses.get(), spring)));
  }

  private static List<String> orHost(List<String> addresses, AbstractConnectionFactory factory) {
    return addresses.isEmpty() ? List.of(factory.getHost() + ":" + factory.getPort()) : addresses;
  }

  /** The getter is protected, and Boot's own copy of the list has another class in each version. */
  private static List<String> addressesOf(AbstractConnectionFactory factory) {
    Method getter =
        requireNonNull(ReflectionUtils.findMethod(AbstractConnectionFactory.class, "getAddresses"));
    ReflectionUtils.makeAccessible(getter);
    return ReflectionUtils.invokeMethod(getter, factory) instanceof List<?> all
        ? all.stream().map(Object::toString).toList()
        : List.of();
  }
}
