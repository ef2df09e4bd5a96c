package dev.delayq.spring.internal.listener;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;

/**
 * Picks the beans that must be created to see whether they listen. A factory tells only a supertype
 * of what it makes, so it is asked if a class in its package or the application's would fit.
 */
final class LazyBeans {
  private final ConfigurableListableBeanFactory beans;
  private final ListeningClasses listening;
  private final Map<String, List<Class<?>>> byPackage = new HashMap<>();

  LazyBeans(ConfigurableListableBeanFactory beans, ListeningClasses listening) {
    this.beans = beans;
    this.listening = listening;
  }

  boolean mayListen(String name, Class<?> declared) {
    if (!beans.containsBeanDefinition(name)
        || !(beans.getMergedBeanDefinition(name) instanceof RootBeanDefinition definition)) {
      return false;
    }
    boolean hasFactory =
        definition.getFactoryMethodName() != null || definition.getInstanceSupplier() != null;
    if (!beans.isFactoryBean(name) && (!hasFactory || beans.containsSingleton(name))) {
      return false;
    }
    Method method = definition.getResolvedFactoryMethod();
    Class<?> factory =
        method != null ? method.getDeclaringClass() : definition.getResolvableType().toClass();
    // Every application has lazy beans of these two, and should not pay for a scan.
    if (factory.getName().startsWith("org.springframework.")
        || factory.getName().startsWith("dev.delayq.spring.internal.")) {
      return false;
    }
    return packagesAround(factory.getPackageName()).stream()
        .flatMap(each -> byPackage.computeIfAbsent(each, listening::in).stream())
        .anyMatch(declared::isAssignableFrom);
  }

  private List<String> packagesAround(String own) {
    List<String> packages = new ArrayList<>();
    if (AutoConfigurationPackages.has(beans)) {
      packages.addAll(AutoConfigurationPackages.get(beans));
    }
    if (!own.startsWith("java.")
        && packages.stream().noneMatch(each -> own.startsWith(each + "."))) {
      packages.add(own);
    }
    return packages;
  }
}
