package dev.delayq.spring.internal.plugin;

import static java.util.Objects.requireNonNull;

import com.rabbitmq.client.Channel;
import dev.delayq.spring.internal.queue.DelayQueues;
import dev.delayq.spring.internal.queue.DelayqProperties;
import dev.delayq.spring.internal.queue.QueueFactory;
import dev.delayq.spring.internal.queue.RabbitQueueFactory;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.rabbit.connection.AbstractConnectionFactory;
import org.springframework.amqp.rabbit.connection.AbstractRoutingConnectionFactory;
import org.springframework.amqp.rabbit.core.BatchingRabbitTemplate;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.function.SingletonSupplier;

/**
 * Puts the bridge on every channel of Spring AMQP's connection factories. It replaces their private
 * fields, because the method that opens a connection is final. {@code META-INF/shared.beans} has
 * Spring Cloud Stream take it into the contexts of binders that connect by themselves.
 */
public final class PluginBridge implements BeanPostProcessor, SmartInitializingSingleton {
  private final Amqp10 amqp10;
  private final Supplier<PluginExchanges> exchanges;
  private final Supplier<QueueFactory> queueFactory;
  private final Supplier<DelayQueues> queues;
  private final Set<Object> bridged = ConcurrentHashMap.newKeySet();

  public PluginBridge(ConfigurableListableBeanFactory beans) {
    this.amqp10 = new Amqp10(beans);
    this.exchanges =
        SingletonSupplier.of(() -> new PluginExchanges(beans.getBean(DelayqProperties.class)));
    this.queueFactory = SingletonSupplier.of(() -> beans.getBean(QueueFactory.class));
    this.queues = SingletonSupplier.of(() -> beans.getBean(DelayQueues.class));
  }

  @Override
  public Object postProcessBeforeInitialization(Object bean, String name) {
    // The properties are read only when needed, since they are a bean that passes here too.
    if (amqp10.isUsedBy(bean, name) && !exchanges.get().isEmpty()) {
      throw Amqp10.refusalOf(name);
    }
    if (bean instanceof BatchingRabbitTemplate && !exchanges.get().isEmpty()) {
      DirectFieldAccessor fields = new DirectFieldAccessor(bean);
      Object strategy = requireNonNull(fields.getPropertyValue("batchingStrategy"));
      fields.setPropertyValue(
          "batchingStrategy", Proxies.of(strategy, new DelayedAlone(exchanges.get())));
    }
    bridge(bean instanceof RabbitTemplate template ? template.getConnectionFactory() : bean, name);
    return bean;
  }

  @Override
  public void afterSingletonsInstantiated() {
    if (!exchanges.get().isEmpty()) {
      // The first channel may be opened at the shutdown, when beans can no longer be looked up.
      var unused = queueFactory.get();
    }
  }

  private void bridge(@Nullable Object candidate, String bean) {
    if (candidate instanceof AbstractRoutingConnectionFactory) {
      DirectFieldAccessor fields = new DirectFieldAccessor(candidate);
      bridge(fields.getPropertyValue("defaultTargetConnectionFactory"), bean);
      if (fields.getPropertyValue("targetConnectionFactories") instanceof Map<?, ?> targets) {
        targets.values().forEach(target -> bridge(target, bean));
      }
    } else if (candidate instanceof AbstractConnectionFactory spring
        && !exchanges.get().isEmpty()
        && bridged.add(spring)) {
      new DirectFieldAccessor(spring)
          .setPropertyValue(
              "rabbitConnectionFactory",
              Proxies.ofChannels(
                  plainFactoryOf(spring),
                  channel -> closingOnRefusal(channel, advice(channel, spring, bean))));
      bridge(spring.getPublisherConnectionFactory(), bean);
      // Its @Bean method may have connected already.
      spring.resetConnection();
    }
  }

  private MethodInterceptor advice(Channel channel, AbstractConnectionFactory spring, String bean) {
    return queueFactory.get() instanceof RabbitQueueFactory rabbit && !rabbit.connectsLike(spring)
        ? new ForeignChannel(exchanges.get(), "of the bean " + bean)
        : new DelayingChannel(channel, exchanges.get(), queues);
  }

  /** A channel whose send was refused is closed, or Spring would keep it for a confirm for ever. */
  private static MethodInterceptor closingOnRefusal(
      Channel channel, MethodInterceptor interceptor) {
    return call -> {
      try {
        return interceptor.invoke(call);
      } catch (RuntimeException refusal) {
        if (call.getMethod().getName().equals("basicPublish")
            && channel.getNextPublishSeqNo() > 0) {
          channel.abort();
        }
        throw refusal;
      }
    };
  }

  /** One of Spring's factories may have been made from another's. */
  private static com.rabbitmq.client.ConnectionFactory plainFactoryOf(
      AbstractConnectionFactory spring) {
    return AopProxyUtils.getSingletonTarget(spring.getRabbitConnectionFactory())
            instanceof com.rabbitmq.client.ConnectionFactory plain
        ? plain
        : spring.getRabbitConnectionFactory();
  }
}
