package dev.delayq.spring.internal.plugin;

import java.lang.reflect.Method;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.util.ClassUtils;

/** Spring AMQP 4's two clients for AMQP 1.0, which have no channel for the bridge to stand in. */
record Amqp10(ConfigurableListableBeanFactory beans) {
  private static final List<String> PACKAGES =
      List.of("org.springframework.amqp.rabbitmq.client.", "org.springframework.amqp.client.");

  /**
   * Tells whether a bean of the application is such a client or was given one. Spring's own do not
   * count: Boot makes a client that nothing uses for every application with Spring Cloud Stream.
   */
  boolean isUsedBy(Object bean, String name) {
    boolean usesOne =
        isOfAClient(bean.getClass())
            || Stream.of(beans.getDependenciesForBean(name))
                .filter(beans::containsBean)
                .anyMatch(given -> isOfAClient(beans.getType(given, false)));
    return usesOne && isOfTheApplication(bean, name);
  }

  static IllegalStateException refusalOf(String name) {
    return new IllegalStateException(
        ("The bean %s uses AMQP 1.0, where delayq can neither delay nor redirect what is sent to"
                + " a target-exchange. Use RabbitTemplate and @RabbitListener. If only"
                + " DelayTemplate sends to that exchange, set it with a DelayQueueCustomizer in"
                + " place of the property.")
            .formatted(name));
  }

  private boolean isOfTheApplication(Object bean, String name) {
    Method maker =
        beans.containsBeanDefinition(name)
                && beans.getMergedBeanDefinition(name) instanceof RootBeanDefinition definition
            ? definition.getResolvedFactoryMethod()
            : null;
    Class<?> origin = maker == null ? bean.getClass() : maker.getDeclaringClass();
    return !origin.getName().startsWith("org.springframework.");
  }

  private static boolean isOfAClient(@Nullable Class<?> bean) {
    return bean != null
        && Stream.concat(
                Stream.<Class<?>>iterate(bean, Objects::nonNull, Class::getSuperclass),
                ClassUtils.getAllInterfacesForClassAsSet(bean).stream())
            .anyMatch(type -> PACKAGES.stream().anyMatch(type.getName()::startsWith));
  }
}
